//! Signatures and calls.
//!
//! A helper takes the fields of the launch's header that it needs, then its own parameters. Its
//! results come back in one byte array. `ptxas` keeps all of these in registers.

use sarek_ir::ir::{Function, FunctionId, Id, Type, Value};

use super::abi;
use super::asm::{Class, Operand, put};
use super::function::Emitter;
use super::kernel::ARGS;
use super::memory::spilled;

/// The offset of each of a helper's results, and the size of them all.
fn result_layout(function: &Function) -> (Vec<u32>, u32) {
    let mut end = 0u32;
    let place = function.results.iter().map(|ty| {
        let size = ty.size().max(4);
        end = end.next_multiple_of(size) + size;
        end - size
    });
    (place.collect(), end.next_multiple_of(8))
}

impl Emitter<'_> {
    pub fn is_entry(&self) -> bool {
        self.index == self.kernel.module.functions.len()
    }

    pub fn signature(&mut self) {
        let (kernel, is_entry) = (self.kernel, self.is_entry());
        let text = &mut self.asm.text;
        if is_entry {
            put!(*text, "\n.visible .entry ", kernel.entry_symbol(), "(.param .align ");
            let has_maps = !kernel.layout.tensor_maps.is_empty();
            let align = if has_maps { abi::TENSOR_MAP_ALIGN } else { abi::ARGS_ALIGN };
            put!(*text, align, " .b8 ", ARGS, "[", kernel.layout.size, "])\n");
            // This also makes `ptxas` use few enough registers for the block. Without it, the most
            // that a thread can have, 255, still leaves room for 256 threads.
            if let Some([x, y, z]) = kernel.module.block {
                put!(*text, ".reqntid ", x, ", ", y, ", ", z, "\n");
                // Without a known number of registers at the start, `setmaxnreg` is ignored.
                if kernel.module.hardware.is_specific() {
                    put!(*text, ".minnctapersm 1\n");
                }
            }
            if let Some(blocks) = kernel.module.hardware.cluster {
                put!(*text, ".explicitcluster\n.reqnctapercluster ", blocks, ", 1, 1\n");
            }
            return;
        }
        put!(*text, "\n.func ");
        if let (_, size @ 1..) = result_layout(self.function) {
            put!(*text, "(.param .align 8 .b8 results[", size, "]) ");
        }
        put!(*text, kernel.function_symbol(FunctionId::new(self.index)), "(");
        let hidden = self.usage.header_fields().map(|_| Class::B64);
        let own = self.function.params.iter().map(|&param| spilled(self.function.ty(param)));
        for (index, class) in hidden.chain(own).enumerate() {
            put!(*text, if index > 0 { ", " } else { "" }, ".param ", class.suffix(), " in", index);
        }
        put!(*text, ")\n");
    }

    pub fn receive_arguments(&mut self) {
        if self.is_entry() {
            return;
        }
        let (asm, mut index) = (&mut self.asm, 0u32);
        let mut receive = |ty| {
            let word = asm.reg(spilled(ty));
            put!(asm.text, "\tld.param", word.class().suffix(), " ", word, ", [in", index, "];\n");
            index += 1;
            asm.restore(ty, word)
        };
        for offset in self.usage.header_fields() {
            self.hidden[offset / 8] = Some(receive(Type::U64));
        }
        for &param in &self.function.params {
            self.operands[param] = receive(self.function.ty(param));
        }
    }

    pub fn give_results(&mut self, results: &[Operand]) {
        let (offsets, _) = result_layout(self.function);
        for ((&result, &ty), offset) in results.iter().zip(&self.function.results).zip(offsets) {
            let word = self.asm.spill(ty, result);
            put!(
                self.asm.text,
                "\tst.param",
                spilled(ty).suffix(),
                " [results+",
                offset,
                "], ",
                word,
                ";\n"
            );
        }
        put!(self.asm.text, "\tret;\n");
        self.asm.reachable = false;
    }

    pub fn call(&mut self, callee: FunctionId, args: &[Value], results: &[Value]) {
        let kernel = self.kernel;
        let hidden = kernel.usages[callee.index()].header_fields();
        let mut words: Vec<_> = hidden.map(|offset| self.launch_field(offset, Type::U64)).collect();
        words.extend(
            args.iter().map(|&arg| self.asm.spill(self.function.ty(arg), self.operands[arg])),
        );
        let (offsets, size) = result_layout(&kernel.module.functions[callee]);

        let asm = &mut self.asm;
        put!(asm.text, "\t{\n");
        for (index, &word) in words.iter().enumerate() {
            put!(asm.text, "\t.param ", word.class().suffix(), " out", index, ";\n");
            put!(asm.text, "\tst.param", word.class().suffix(), " [out", index, "], ", word, ";\n");
        }
        if size > 0 {
            put!(asm.text, "\t.param .align 8 .b8 got[", size, "];\n");
        }
        put!(asm.text, "\tcall ", if size > 0 { "(got), " } else { "" });
        put!(asm.text, kernel.function_symbol(callee), ", (");
        (0..words.len()).for_each(|n| put!(asm.text, if n > 0 { ", out" } else { "out" }, n));
        put!(asm.text, ");\n");
        for (&result, offset) in results.iter().zip(offsets) {
            let word = asm.reg(spilled(self.function.ty(result)));
            put!(
                asm.text,
                "\tld.param",
                word.class().suffix(),
                " ",
                word,
                ", [got+",
                offset,
                "];\n"
            );
            self.operands[result] = word;
        }
        put!(asm.text, "\t}\n");
        for &result in results {
            self.operands[result] = asm.restore(self.function.ty(result), self.operands[result]);
        }
    }
}
