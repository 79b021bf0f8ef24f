//! OpenCL's names for types and operations.

use sarek_ir::ir::Type::{self, *};
use sarek_ir::ir::{AtomicOp, BinOp, Intrinsic, SubgroupOp, UnOp};

use super::abi;
use crate::c::syntax::{Builtin, Syntax};

pub(super) const SYNTAX: Syntax = Syntax {
    type_name,
    vector_name: |word, words| format!("{}{words}", type_name(word)),
    builtin,
    routines: ROUTINES,
    is_shader: false,
    has_undefined_shifts: false,
    hides_flags: true,
    wide_suffixes: ["l", ""],
    helper_prefix: "__attribute__((noinline)) ",
};

fn type_name(ty: Type) -> &'static str {
    match ty {
        Bool => "bool",
        I8 => "char",
        U8 => "uchar",
        I16 => "short",
        U16 => "ushort",
        I32 => "int",
        U32 => "uint",
        I64 | Isize => "long",
        U64 | Usize => "ulong",
        F32 => "float",
        F64 => "double",
    }
}

fn builtin(builtin: Builtin, ty: Type) -> Option<&'static str> {
    // The row for 32 bits, and that for 64.
    let sized = |narrow, wide| if ty.bits() == 64 { wide } else { narrow };
    Some(match (builtin, ty) {
        (Builtin::Unary(op), _) => match op {
            UnOp::Abs => "fabs($0)",
            UnOp::CountOnes => "popcount($0)",
            UnOp::LeadingZeros => "clz($0)",
            UnOp::Sqrt => "sqrt($0)",
            UnOp::Floor => "floor($0)",
            UnOp::Ceil => "ceil($0)",
            UnOp::Trunc => "trunc($0)",
            UnOp::RoundEven => "rint($0)",
            UnOp::FastRsqrt => "native_rsqrt($0)",
            UnOp::FastExp2 => "native_exp2($0)",
            UnOp::FastLog2 => "native_log2($0)",
            UnOp::FastSin => "native_sin($0)",
            UnOp::FastCos => "native_cos($0)",
            UnOp::F16ToF32 => "sk_f16_to_f32($0)",
            UnOp::F32ToF16 => "sk_f32_to_f16($0)",
            UnOp::F32ToBf16 => "sk_f32_to_bf16($0)",
            UnOp::Neg | UnOp::Not | UnOp::ReverseBits => return None,
        },
        (Builtin::Binary(BinOp::Min), F32 | F64) => "fmin($0, $1)",
        (Builtin::Binary(BinOp::Max), F32 | F64) => "fmax($0, $1)",
        (Builtin::Binary(BinOp::Min), _) => "min($0, $1)",
        (Builtin::Binary(BinOp::Max), _) => "max($0, $1)",
        (Builtin::Binary(BinOp::MulHigh), _) => "mul_hi($0, $1)",
        (Builtin::Fma, _) => "fma($0, $1, $2)",
        (Builtin::Opaque, _) => "sk_opaque($0)",
        (Builtin::FastDivide, _) => "native_divide($0, $1)",
        (Builtin::FastSqrt, _) => "native_sqrt($0)",
        (Builtin::Bitcast, F32 | F64) => sized("as_uint($0)", "as_ulong($0)"),
        (Builtin::Bitcast, _) => sized("as_float($0)", "as_double($0)"),
        // Section 6.2.3.3 says only that a NaN "should" give zero.
        (Builtin::Saturate(I32), _) => "convert_int_sat($0)",
        (Builtin::Saturate(U32), _) => "convert_uint_sat($0)",
        (Builtin::Saturate(I64), _) => "convert_long_sat($0)",
        (Builtin::Saturate(U64), _) => "convert_ulong_sat($0)",
        (Builtin::Atomic(op, is_shared), _) => match (op, ty, is_shared) {
            (AtomicOp::Add, F32 | F64, false) => {
                sized("sk_add_f32(&$0, $1)", "sk_add_f64(&$0, $1)")
            }
            (_, F32 | F64, _) | (AtomicOp::Load | AtomicOp::Store, I32 | I64, _) => return None,
            (AtomicOp::Load, _, false) => {
                sized("(*(volatile __global uint*)&$0)", "(*(volatile __global ulong*)&$0)")
            }
            (AtomicOp::Load, _, true) => {
                sized("(*(volatile __local uint*)&$0)", "(*(volatile __local ulong*)&$0)")
            }
            (AtomicOp::Store, _, false) => {
                sized("*(volatile __global uint*)&$0 = $1", "*(volatile __global ulong*)&$0 = $1")
            }
            (AtomicOp::Store, _, true) => {
                sized("*(volatile __local uint*)&$0 = $1", "*(volatile __local ulong*)&$0 = $1")
            }
            (AtomicOp::Swap, ..) => sized("atomic_xchg(&$0, $1)", "atom_xchg(&$0, $1)"),
            (AtomicOp::CompareExchange, ..) => {
                sized("atomic_cmpxchg(&$0, $1, $2)", "atom_cmpxchg(&$0, $1, $2)")
            }
            (AtomicOp::Add, ..) => sized("atomic_add(&$0, $1)", "atom_add(&$0, $1)"),
            (AtomicOp::Min, ..) => sized("atomic_min(&$0, $1)", "atom_min(&$0, $1)"),
            (AtomicOp::Max, ..) => sized("atomic_max(&$0, $1)", "atom_max(&$0, $1)"),
            (AtomicOp::And, ..) => sized("atomic_and(&$0, $1)", "atom_and(&$0, $1)"),
            (AtomicOp::Or, ..) => sized("atomic_or(&$0, $1)", "atom_or(&$0, $1)"),
            (AtomicOp::Xor, ..) => sized("atomic_xor(&$0, $1)", "atom_xor(&$0, $1)"),
        },
        (Builtin::FastAtomicAdd, F32) => "sk_fast_add_f32(&$0, $1)",
        (Builtin::Subgroup(op), _) => match op {
            SubgroupOp::Size => super::SUBGROUP_SIZE,
            SubgroupOp::Lane => "get_sub_group_local_id()",
            SubgroupOp::Ballot => "as_ulong(sub_group_ballot($0).xy)",
            SubgroupOp::Shuffle => "sub_group_shuffle($0, $1)",
        },
        (Builtin::Intrinsic(Intrinsic::Extent(_)), _) => {
            sized("(uint)launch.extent[$1]", "launch.extent[$1]")
        }
        (Builtin::Intrinsic(intrinsic), _) => match intrinsic {
            Intrinsic::ThreadIdx(_) => sized("(uint)get_local_id($1)", "(ulong)get_local_id($1)"),
            Intrinsic::BlockIdx(_) => sized("(uint)get_group_id($1)", "(ulong)get_group_id($1)"),
            Intrinsic::BlockDim(_) => {
                sized("(uint)get_local_size($1)", "(ulong)get_local_size($1)")
            }
            Intrinsic::GridDim(_) => sized("(uint)get_num_groups($1)", "(ulong)get_num_groups($1)"),
            Intrinsic::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
            Intrinsic::FenceBlock => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
            Intrinsic::FenceDevice => "sk_fence_device()",
            _ => return None,
        },
        (Builtin::Report, U32) => "sk_report(faults, launch.number, launch.tag, $0)",
        (Builtin::Faulted, _) => "sk_faulted(faults, launch.number, launch.tag)",
        (Builtin::Vector, _) => "($0)($1)",
        _ => return None,
    })
}

const FP64: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";
const BASE_ATOMICS: &str = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable";
const MORE_ATOMICS: &str = "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable";
const SUBGROUPS: &str =
    "#ifdef cl_khr_subgroups\n#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n#endif";

const ROUTINES: &[(&str, &str)] = &[
    ("double", FP64),
    ("atom_xchg", BASE_ATOMICS),
    ("atom_cmpxchg", BASE_ATOMICS),
    ("atom_add", BASE_ATOMICS),
    ("atom_min", MORE_ATOMICS),
    ("atom_max", MORE_ATOMICS),
    ("atom_and", MORE_ATOMICS),
    ("atom_or", MORE_ATOMICS),
    ("atom_xor", MORE_ATOMICS),
    ("get_max_sub_group_size", SUBGROUPS),
    ("get_sub_group_local_id", SUBGROUPS),
    (super::SUBGROUP_SIZE, "// Define it as the device's own: in a small block, this function may give less.
#ifndef SK_SUBGROUP_SIZE
#define SK_SUBGROUP_SIZE get_max_sub_group_size()
#endif"),
    ("sk_f16_to_f32", "uint sk_f16_to_f32(uint x) {
    const uchar2 bytes = as_uchar2((ushort)x);
    return as_uint(vload_half(0, (const half*)&bytes));
}"),
    ("sk_f32_to_f16", "uint sk_f32_to_f16(uint x) {
    uchar2 bytes;
    vstore_half_rte(as_float(x), 0, (half*)&bytes);
    return as_ushort(bytes);
}"),
    ("sk_f32_to_bf16", "uint sk_f32_to_bf16(uint x) {
    return (x & 0x7fffffffu) > 0x7f800000u ? 0x7fffu : (x + 0x7fffu + ((x >> 16) & 1u)) >> 16;
}"),
    ("sk_opaque", r#"// Hides a value from NVIDIA's optimiser, which gets some negations wrong.
uint sk_opaque(uint x) {
#if defined(cl_nv_pragma_unroll)
    __asm("mov.u32 %0, %1;" : "=r"(x) : "r"(x));
#endif
    return x;
}"#),
    ("sk_fence_device", r#"// OpenCL 1.2 orders memory only within a block.
void sk_fence_device(void) {
#if defined(cl_nv_pragma_unroll)
    __asm volatile("membar.gl;" ::: "memory");
#elif defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__) || defined(__AMDGCN__))
    __sync_synchronize();
#elif __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_device)
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
#else
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}"#),
    ("sk_add_f64", r#"double sk_add_f64(__global double* to, double x) {
    double old;
    __asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"(to), "d"(x) : "memory");
    return old;
}"#),
    ("sk_fast_add_f32", r#"float sk_fast_add_f32(__global float* to, float x) {
    float old;
    __asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(to), "f"(x) : "memory");
    return old;
}"#),
    ("sk_add_f32", "// The hardware's addition flushes subnormals, which matters only to an `x` under 2^-100.
float sk_add_f32(__global float* to, float x) {
    if (!(fabs(x) < 0x1p-100f)) return sk_fast_add_f32(to, x);
    uint old = *(volatile __global uint*)to;
    while (true) {
        const uint expected = old, sum = as_uint(as_float(old) + x);
        if (sum == expected || (old = atomic_cmpxchg((__global uint*)to, expected, sum)) == expected) break;
    }
    return as_float(old);
}"),
];

/// The routines that look for a fault, and report one with `args` values.
pub(super) fn fault_routines(args: usize) -> [(String, String); 2] {
    use abi::{SLOT_ARGS, SLOT_LANE, SLOT_SITE, SLOT_TAG, SLOT_THREAD};
    let context = "volatile __global uint* faults, ulong number, uint tag";
    let slot = format!("{} + number % {} * {}", abi::RING, abi::RING_SLOTS, abi::SLOT_WORDS);
    let params: String = (0..2 * args).map(|n| format!(", uint w{n}")).collect();
    let stores: String =
        (0..2 * args).map(|n| format!("    slot[{}] = w{n};\n", SLOT_ARGS + n)).collect();
    let faulted = format!(
        "bool sk_faulted({context}) {{\n    return faults[{slot} + {SLOT_TAG}] == tag;\n}}"
    );
    let thread = |axis: usize| {
        let at = SLOT_THREAD + 2 * axis;
        format!("    thread = (ulong)get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis});
    slot[{at}] = thread, slot[{}] = thread >> 32;\n", at + 1)
    };
    let thread: String = (0..3).map(thread).collect();
    let report = format!(
        "// The launch's first thread to fault fills in its slot of the ring.
__attribute__((noinline)) void sk_report({context}, uint site, uint lane{params}) {{
    volatile __global uint* const slot = faults + {slot};
    if (slot[{SLOT_TAG}] == tag || atomic_xchg(&slot[{SLOT_TAG}], tag) == tag) return;
    atomic_inc(faults);
    slot[{SLOT_SITE}] = site;
    slot[{SLOT_LANE}] = lane;
    ulong thread;
{thread}{stores}}}"
    );
    [("sk_faulted".to_owned(), faulted), ("sk_report".to_owned(), report)]
}
