//! Inlines the helpers that hold barriers.

use sarek_ir::CompileError;
use sarek_ir::ir::{Arena, Function, FunctionId, Id, Inst, MAX_NESTING, Module, Op, Region};
use sarek_ir::passes::tidy;

use crate::rewrite::{Copier, rewrite, same};
use crate::term::Term;

/// The most instructions that inlining may lead to.
const MAX_SIZE: usize = 200_000;

/// What a region amounts to once those helpers are inlined.
#[derive(Clone, Copy, Default)]
struct Extent {
    has_barrier: bool,
    size: usize,
    depth: usize,
}

fn extent(region: &Region, helpers: &[Extent]) -> Extent {
    let mut total = Extent { size: region.insts.len(), ..Extent::default() };
    for inst in &region.insts {
        total.has_barrier |= inst.is_barrier();
        let called = inlined(inst, helpers).map(|callee| helpers[callee.index()]);
        for inner in inst.op.regions().map(|inner| extent(inner, helpers)).chain(called) {
            total.has_barrier |= inner.has_barrier;
            total.size = total.size.saturating_add(inner.size);
            total.depth = total.depth.max(inner.depth + 1);
        }
    }
    total
}

fn inlined(inst: &Inst, helpers: &[Extent]) -> Option<FunctionId> {
    match inst.op {
        Op::Call(callee, _) if helpers[callee.index()].has_barrier => Some(callee),
        _ => None,
    }
}

pub fn inline_helpers(module: &mut Module) -> Result<(), CompileError> {
    let mut helpers = Vec::new();
    for function in module.functions.items() {
        helpers.push(extent(&function.body, &helpers));
    }
    let mut calls = module.entry.body.insts.iter();
    let is_inlined = &mut |inst: &Inst| inlined(inst, &helpers).is_some();
    let Some(first) =
        calls.find(|inst| is_inlined(inst) || inst.op.regions().any(|inner| inner.any(is_inlined)))
    else {
        return Ok(());
    };
    let total = extent(&module.entry.body, &helpers);
    if total.size > MAX_SIZE || total.depth > MAX_NESTING {
        let message = "this device needs helpers that hold a barrier inlined, which makes this \
            kernel too large: call them from a loop, or move the barrier into the kernel";
        return Err(CompileError::unsupported(message, module.location(first.pos)));
    }
    let functions = &module.functions;
    rewrite(&mut module.entry, same, &|copier, inst| replace(copier, inst, functions, &helpers));
    tidy(module);
    Ok(())
}

fn replace<'a>(
    copier: &Copier<'a>,
    inst: &Inst,
    functions: &Arena<FunctionId, Function>,
    helpers: &[Extent],
) -> Option<Vec<Term<'a>>> {
    let (Some(callee), Op::Call(_, args)) = (inlined(inst, helpers), &inst.op) else { return None };
    Some(copier.inline(&functions[callee], args, &|copier, inst| {
        replace(copier, inst, functions, helpers)
    }))
}
