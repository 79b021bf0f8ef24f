//! One function: where its values are, and which module writes each instruction.

use sarek_ir::analysis::Uniformity;
use sarek_ir::eval;
use sarek_ir::ir::{Arena, BinOp, CmpOp, Function, Inst, Op, Space, Type, UnOp, Value};

use super::address::Addresses;
use super::asm::{Asm, Class, Operand, imm, put, suffix};
use super::coalesce::coalesce_sums;
use super::control::Target;
use super::fault::Faults;
use super::induction::Pointers;
use super::kernel::{ARGS, Kernel};
use super::usage::{Demand, Usage};
use super::{abi, lines};

pub(super) struct Emitter<'a> {
    pub kernel: &'a Kernel<'a>,
    pub function: &'a Function,
    /// The function's place in the module's `all_functions`.
    pub index: usize,
    pub usage: &'a Usage,
    pub asm: Asm,
    /// Where each value is. Values may share a register: only jumps write one twice, and they
    /// leave the scope of whatever shared it.
    pub operands: Arena<Value, Operand>,
    /// The pure operation that gave each value.
    pub sources: Arena<Value, Option<&'a Op>>,
    /// In a helper, the registers of the hidden parameters, by their place in the header.
    pub hidden: [Option<Operand>; abi::ARG_HEADER_BYTES / 8],
    pub uniformity: Option<Uniformity<'a>>,
    /// The constructs around the instruction in hand, from the function itself inwards.
    pub targets: Vec<Target>,
    pub addresses: Addresses,
    pub pointers: Pointers<'a>,
    pub faults: Faults<'a>,
    pub located: lines::Located,
}

impl<'a> Emitter<'a> {
    /// The function will follow `text`.
    pub fn new(kernel: &'a Kernel<'a>, function: &'a Function, index: usize, text: String) -> Self {
        let (usage, values) = (&kernel.usages[index], function.values.items());
        Self {
            kernel,
            function,
            index,
            usage,
            asm: Asm::new(text, kernel.module.fast_math),
            operands: values
                .iter()
                .map(|v| Operand::Const(v.ty, v.constant.unwrap_or(0)))
                .collect(),
            sources: Arena::filled(values.len(), None),
            hidden: Default::default(),
            uniformity: usage.has_barrier.then(|| Uniformity::of(kernel.module, function)),
            targets: Vec::new(),
            addresses: Addresses::new(values.len()),
            pointers: Pointers::default(),
            faults: Faults::default(),
            located: lines::Located::default(),
        }
    }

    pub fn write(mut self) -> String {
        self.signature();
        put!(self.asm.text, "{\n");
        let start = self.asm.text.len();
        for &id in &self.usage.memories {
            let (memory, symbol) =
                (&self.kernel.module.memories[id], self.kernel.memory_symbol(id));
            if let Space::Local { bytes } = memory.space {
                put!(self.asm.text, "\t.local .align ", memory.align, " .b8 ", symbol);
                put!(self.asm.text, "[", bytes.max(1), "];\n");
            }
        }
        self.locate(lines::first(self.function));
        if self.is_entry() && self.kernel.sm >= abi::WAITS_SINCE_SM {
            self.wait_for_previous_kernel();
        }
        self.receive_arguments();
        self.load_bases();
        let results = self.body();
        if self.asm.reachable {
            self.give_results(&results);
        }
        self.report_faults();
        self.asm.flush();
        if self.kernel.module.hardware.is_specific() {
            let code = self.asm.text.split_off(start);
            self.asm.text += &coalesce_sums(&code);
        }
        let registers = self.asm.register_declarations();
        self.asm.text.insert_str(start, &registers);
        self.asm.text + "}\n"
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn is_exact(&self, value: Value) -> bool {
        self.usage.demands[value] == Demand::Exact
    }

    /// The `u64` at `offset` in the kernel's parameter, or its low half as a `u32`.
    pub fn launch_field(&mut self, offset: usize, ty: Type) -> Operand {
        if let Some(&Some(hidden)) = self.hidden.get(offset / 8) {
            return self.asm.convert(Type::U64, ty, hidden, true);
        }
        let result = self.asm.reg(Class::of(ty));
        put!(self.asm.text, "\tld.param", result.class().suffix(), " ", result);
        put!(self.asm.text, ", [", ARGS, "+", offset, "];\n");
        result
    }

    /// An instruction that holds no region.
    pub fn simple(&mut self, inst: &'a Inst) {
        match inst.op {
            _ if inst.op.is_pure() => self.pure(&inst.op, inst.results[0]),
            Op::Intrinsic(intrinsic) => self.effect(intrinsic, inst),
            Op::Load { access, guard } => self.load(access, guard, &inst.results),
            Op::Store(access, ref values) => self.store(access, values),
            Op::Atomic(op, access, ref values) => self.atomic(op, access, values, &inst.results),
            Op::Subgroup(op, ref operands) => self.subgroup(op, operands, inst.results[0]),
            Op::Inline(ref code, ref operands) => self.inline(code, operands, &inst.results),
            Op::Address(pointee) => self.operands[inst.results[0]] = self.address_of(pointee),
            Op::Check { holds, site, lane, ref args } => {
                self.check(holds, site, lane, args, inst.pos)
            }
            Op::Call(callee, ref args) => self.call(callee, args, &inst.results),
            _ => unreachable!("`sequence` takes the instructions that hold regions"),
        }
        self.step_pointers_after(inst);
    }

    fn pure(&mut self, op: &'a Op, result: Value) {
        if self.usage.demands[result] == Demand::Unused {
            return;
        }
        let ty = self.ty(result);
        let known = |value| Some((self.ty(value), self.operands[value].constant()?));
        self.operands[result] = match eval::pure(op, ty, known) {
            Some(bits) => Operand::Const(ty, bits),
            None => self.compute(op, ty, self.is_exact(result)),
        };
        self.sources[result] = Some(op);
        self.note_index_terms(op, result);
    }

    fn compute(&mut self, op: &Op, ty: Type, exact: bool) -> Operand {
        let (asm, at) = (&mut self.asm, &self.operands);
        match *op {
            Op::Unary(op, a) if ty.is_float() => asm.float_unary(op, ty, at[a], exact),
            Op::Unary(op @ (UnOp::F16ToF32 | UnOp::F32ToF16 | UnOp::F32ToBf16), a) => {
                asm.convert_half(op, at[a], self.kernel.sm)
            }
            Op::Unary(op, a) => asm.int_unary(op, ty, at[a], exact),
            Op::Binary(op, a, b) if ty.is_float() => {
                self.contract(op, ty, a, b).unwrap_or_else(|| {
                    self.asm.float_binary(op, ty, self.operands[a], self.operands[b])
                })
            }
            Op::Binary(op, a, b) => asm.int_binary(op, ty, at[a], at[b], exact),
            Op::Compare(op, a, b) => asm.compare(op, self.function.ty(a), at[a], at[b]),
            Op::Fma(a, b, c) => asm.float("fma.rn", ty, &[at[a], at[b], at[c]]),
            Op::Select(condition, a, b) => asm.select(ty, at[condition], at[a], at[b]),
            Op::Convert(a) => asm.convert(self.function.ty(a), ty, at[a], exact),
            Op::Bitcast(a) => at[a],
            Op::Intrinsic(intrinsic) => self.query(intrinsic, ty),
            Op::Len(id) => match self.kernel.module.memories[id].space {
                Space::DynamicShared { stride } => {
                    let bytes = self.launch_field(abi::ARG_SHARED_BYTES, Type::U32);
                    let len = self.asm.int_binary(BinOp::Div, Type::U32, bytes, imm(stride), true);
                    self.asm.convert(Type::U32, ty, len, true)
                }
                _ => self
                    .launch_field(self.kernel.layout.offsets[id.0 as usize] + abi::BUFFER_LEN, ty),
            },
            _ => unreachable!("the operation is pure"),
        }
    }
}

impl Asm {
    pub fn compare(&mut self, op: CmpOp, ty: Type, a: Operand, b: Operand) -> Operand {
        let name = match op {
            CmpOp::Eq => "setp.eq",
            // On floats, PTX's `ne` is false for a NaN.
            CmpOp::Ne if ty.is_float() => "setp.neu",
            CmpOp::Ne => "setp.ne",
            CmpOp::Lt => "setp.lt",
            CmpOp::Le => "setp.le",
        };
        self.calc(Class::Pred, &[name, self.flush_mode(ty), suffix(ty)], &[a, b])
    }

    pub fn select(&mut self, ty: Type, condition: Operand, a: Operand, b: Operand) -> Operand {
        match condition.constant() {
            Some(0) => b,
            Some(_) => a,
            // `selp` cannot choose between predicates.
            None if ty == Type::Bool => {
                let otherwise = self.bitwise("not", ty, &[condition]);
                let arms =
                    [[condition, a], [otherwise, b]].map(|arm| self.bitwise("and", ty, &arm));
                self.bitwise("or", ty, &arms)
            }
            None => self.typed("selp", ty, &[a, b, condition]),
        }
    }
}
