//! Checks what `Profile` promises of a module's form. The machine checks what shows only in a run.

use std::collections::HashMap;

use sarek_ir::ir::{
    BinOp, Exit, Function, Inst, Intrinsic, Label, Module, Op, Region, Space, SubgroupOp, Type,
    UnOp,
};
use sarek_legalise::{FloatAtomics, Profile};

pub fn check(module: &Module, has: &Profile) {
    let mut elements = HashMap::new();
    module.entry.body.walk(&mut |inst| {
        let is_plain = matches!(inst.op, Op::Loop { .. })
            || !inst.op.regions().any(|r| r.any(&mut Inst::is_barrier));
        assert!(is_plain || !has.plain_barriers, "a barrier is conditional in\n{module}");
    });
    for function in module.all_functions() {
        assert!(has.jumps || jumps_are_near(&function.body, None), "a far jump in\n{module}");
        function.body.walk(&mut |inst| {
            let is_allowed = has_operation(module, function, inst, has)
                && has_types(function, inst, has)
                && inst.op.access().is_none_or(|access| {
                    let ty = function.accessed_type(inst).unwrap();
                    let first = *elements.entry(access.memory).or_insert(ty);
                    has_access(&module.memories[access.memory].space, inst, [ty, first], has)
                });
            assert!(is_allowed, "{inst:?} breaks {has:?} in\n{module}");
        });
    }
}

fn jumps_are_near(region: &Region, innermost: Option<Label>) -> bool {
    !matches!(region.exit, Exit::Break(to, _) | Exit::Continue(to, _) if Some(to) != innermost)
        && region.insts.iter().all(|inst| match &inst.op {
            Op::Block(..) => false,
            Op::Loop { label, body, .. } => jumps_are_near(body, Some(*label)),
            op => op.regions().all(|arm| jumps_are_near(arm, innermost)),
        })
}

fn has_operation(module: &Module, function: &Function, inst: &Inst, has: &Profile) -> bool {
    let ty = inst.results.first().map_or(Type::Bool, |&result| function.ty(result));
    let bit_operation = ty.size() < 8 || has.wide_bit_operations;
    match inst.op {
        Op::Check { .. } | Op::Intrinsic(Intrinsic::StopIfFaulted) => has.exits,
        Op::Intrinsic(Intrinsic::Barrier) => has.exits || std::ptr::eq(function, &module.entry),
        Op::Load { guard: Some(_), .. } => has.guarded_loads,
        Op::Unary(UnOp::ReverseBits, _) => has.reverse_bits && bit_operation,
        Op::Unary(UnOp::CountOnes | UnOp::LeadingZeros, _) | Op::Binary(BinOp::MulHigh, ..) => {
            bit_operation
        }
        Op::Unary(UnOp::F16ToF32 | UnOp::F32ToF16 | UnOp::F32ToBf16, _) => has.half_conversions,
        Op::Binary(BinOp::Min | BinOp::Max, ..) => ty.is_int() || has.float_min_max,
        Op::Binary(BinOp::Rem, ..) => !ty.is_signed() || has.signed_remainder,
        Op::Fma(..) if ty == Type::F32 => has.exact_f32.fma || module.fast_math,
        Op::Fma(..) => has.exact_f64.fma,
        Op::Convert(a) if function.ty(a).is_float() && ty.is_int() && ty.size() == 8 => {
            has.wide_casts
        }
        Op::Convert(a) if function.ty(a).is_float() => ty.size() >= 4 || has.saturating_casts,
        Op::Convert(a) => function.ty(a).size() < 8 || ty != Type::F32 || has.wide_casts,
        Op::Subgroup(SubgroupOp::Shuffle, _) => ty.size() == 4 || has.any_shuffle,
        _ => true,
    }
}

fn has_types(function: &Function, inst: &Inst, has: &Profile) -> bool {
    let mut types: Vec<_> = inst.results.iter().map(|&result| function.ty(result)).collect();
    inst.op.for_each_operand(|operand| types.push(function.ty(operand)));
    let only_moves = match inst.op {
        Op::Convert(_) => types.contains(&Type::U32),
        _ => inst.op.access().is_some(),
    };
    types.iter().filter(|ty| ty.is_int()).all(|ty| match ty.size() {
        8 => has.int64,
        4 => true,
        _ => has.narrow_arithmetic || only_moves && !ty.is_signed(),
    })
}

fn has_access(space: &Space, inst: &Inst, [ty, first]: [Type; 2], has: &Profile) -> bool {
    let is_buffer = matches!(space, Space::Buffer { .. });
    let storage = if is_buffer { has.buffers } else { has.variables };
    let count = if let Op::Store(_, values) = &inst.op { values.len() } else { inst.results.len() };
    let atomics = if ty == Type::F32 { has.atomic_f32 } else { has.atomic_f64 };
    let is_float_atomic = matches!(inst.op, Op::Atomic(..)) && ty.is_float();
    (storage.untyped || ty == if let Space::Argument { .. } = space { Type::U32 } else { first })
        && (storage.narrow || ty.size() >= 4)
        && (count <= 1 || storage.wide && (count <= 4 || storage.narrow && has.narrow_arithmetic))
        && (has.stored_bools || ty != Type::Bool)
        && !(is_float_atomic && atomics[usize::from(!is_buffer)] == FloatAtomics::None)
}
