//! CUDA's names for types and operations.

use sarek_ir::ir::Type::{self, *};
use sarek_ir::ir::{AtomicOp, BinOp, Intrinsic, SubgroupOp, UnOp};

use crate::c::syntax::{Builtin, Syntax};
use crate::ptx::abi;

pub(super) const SYNTAX: Syntax = Syntax {
    type_name,
    vector_name,
    builtin,
    routines: ROUTINES,
    is_shader: false,
    has_undefined_shifts: true,
    hides_flags: false,
    wide_suffixes: ["ll", ""],
    helper_prefix: "static __device__ __noinline__ ",
};

fn type_name(ty: Type) -> &'static str {
    match ty {
        F32 => "float",
        F64 => "double",
        _ => ty.name(),
    }
}

fn vector_name(word: Type, words: usize) -> String {
    let stem = match word {
        I32 => "int",
        U32 => "uint",
        I64 => "longlong",
        U64 => "ulonglong",
        _ => type_name(word),
    };
    format!("{stem}{words}")
}

/// The size and the members of the vector with this name.
pub(super) fn vector_members(name: &str) -> Option<(u32, String)> {
    let shapes = [I32, U32, F32, I64, U64, F64].into_iter().flat_map(|word| [(word, 2), (word, 4)]);
    let (word, words) =
        shapes.into_iter().find(|&(word, words)| vector_name(word, words) == name)?;
    let members = ["x", "y", "z", "w"][..words].join(", ");
    Some((word.size() * words as u32, format!("{} {members}", type_name(word))))
}

fn builtin(builtin: Builtin, ty: Type) -> Option<&'static str> {
    // The row for 32 bits, and that for 64.
    let sized = |narrow, wide| if ty.bits() == 64 { wide } else { narrow };
    Some(match (builtin, ty) {
        (Builtin::Unary(op), _) => match op {
            UnOp::Abs => sized("fabsf($0)", "fabs($0)"),
            UnOp::CountOnes => sized("__popc($0)", "__popcll($0)"),
            UnOp::LeadingZeros => sized("__clz($0)", "__clzll($0)"),
            UnOp::ReverseBits => sized("__brev($0)", "__brevll($0)"),
            UnOp::Sqrt => sized("sqrtf($0)", "sqrt($0)"),
            UnOp::Floor => sized("floorf($0)", "floor($0)"),
            UnOp::Ceil => sized("ceilf($0)", "ceil($0)"),
            UnOp::Trunc => sized("truncf($0)", "trunc($0)"),
            UnOp::RoundEven => sized("rintf($0)", "rint($0)"),
            UnOp::FastRsqrt => "rsqrtf($0)",
            UnOp::FastExp2 => "exp2f($0)",
            UnOp::FastLog2 => "__log2f($0)",
            UnOp::FastSin => "__sinf($0)",
            UnOp::FastCos => "__cosf($0)",
            UnOp::F16ToF32 => "sk_f16_to_f32($0)",
            UnOp::F32ToF16 => "sk_f32_to_f16($0)",
            UnOp::F32ToBf16 => "sk_f32_to_bf16($0)",
            UnOp::Neg | UnOp::Not => return None,
        },
        // These are never contracted, whatever the compiler's options.
        (Builtin::Binary(BinOp::Mul), F32 | F64) => sized("__fmul_rn($0, $1)", "__dmul_rn($0, $1)"),
        (Builtin::Binary(BinOp::Min), F32 | F64) => sized("fminf($0, $1)", "fmin($0, $1)"),
        (Builtin::Binary(BinOp::Max), F32 | F64) => sized("fmaxf($0, $1)", "fmax($0, $1)"),
        (Builtin::Binary(BinOp::Min), _) => "min($0, $1)",
        (Builtin::Binary(BinOp::Max), _) => "max($0, $1)",
        (Builtin::Binary(BinOp::MulHigh), I32 | I64) => {
            sized("__mulhi($0, $1)", "__mul64hi($0, $1)")
        }
        (Builtin::Binary(BinOp::MulHigh), _) => sized("__umulhi($0, $1)", "__umul64hi($0, $1)"),
        (Builtin::Fma, _) => sized("fmaf($0, $1, $2)", "fma($0, $1, $2)"),
        (Builtin::Opaque, _) => "sk_opaque($0)",
        (Builtin::FastDivide, _) => "__fdividef($0, $1)",
        (Builtin::FastSqrt, _) => "sqrtf($0)",
        (Builtin::Bitcast, F32 | F64) => {
            sized("__float_as_uint($0)", "(u64)__double_as_longlong($0)")
        }
        (Builtin::Bitcast, _) => sized("__uint_as_float($0)", "__longlong_as_double($0)"),
        // The compiler takes a float that is out of range as undefined in its own conversions.
        (Builtin::SaturateExactly(I32), F32) => "sk_f32_to_i32($0)",
        (Builtin::SaturateExactly(U32), F32) => "sk_f32_to_u32($0)",
        (Builtin::Saturate(I32), F64) => "sk_f64_to_i32($0)",
        (Builtin::Saturate(U32), F64) => "sk_f64_to_u32($0)",
        (Builtin::Saturate(I64), _) => sized("sk_f32_to_i64($0)", "sk_f64_to_i64($0)"),
        (Builtin::Saturate(U64), _) => sized("sk_f32_to_u64($0)", "sk_f64_to_u64($0)"),
        (Builtin::Atomic(op, is_shared), _) => match (op, ty) {
            (AtomicOp::Load, _) => "sk_load($0)",
            (AtomicOp::Store, _) => "sk_store($0, $1)",
            (AtomicOp::Min, _) => "atomicMin(&$0, $1)",
            (AtomicOp::Max, _) => "atomicMax(&$0, $1)",
            (AtomicOp::Add, F32) if !is_shared => "sk_add(&$0, $1)",
            (_, I64) => return None,
            (AtomicOp::Add, _) => "atomicAdd(&$0, $1)",
            (_, F32 | F64) => return None,
            (AtomicOp::Swap, _) => "atomicExch(&$0, $1)",
            (AtomicOp::CompareExchange, _) => "atomicCAS(&$0, $1, $2)",
            (AtomicOp::And, _) => "atomicAnd(&$0, $1)",
            (AtomicOp::Or, _) => "atomicOr(&$0, $1)",
            (AtomicOp::Xor, _) => "atomicXor(&$0, $1)",
        },
        (Builtin::FastAtomicAdd, F32) => "atomicAdd(&$0, $1)",
        (Builtin::Subgroup(op), _) => match op {
            SubgroupOp::Size => "32u",
            SubgroupOp::Lane => "sk_lane()",
            SubgroupOp::Ballot => "sk_ballot($1, $0)",
            SubgroupOp::Shuffle => "__shfl_sync($2, $0, $1)",
        },
        (Builtin::Intrinsic(Intrinsic::Extent(_)), _) => {
            sized("(u32)launch.extent[$1]", "launch.extent[$1]")
        }
        (Builtin::Intrinsic(intrinsic), U32) => match intrinsic {
            Intrinsic::ThreadIdx(_) => "threadIdx.$0",
            Intrinsic::BlockIdx(_) => "blockIdx.$0",
            Intrinsic::BlockDim(_) => "blockDim.$0",
            Intrinsic::GridDim(_) => "gridDim.$0",
            Intrinsic::Barrier => "__syncthreads()",
            Intrinsic::FenceBlock => "sk_fence_block()",
            Intrinsic::FenceDevice => "sk_fence_device()",
            Intrinsic::StopIfFaulted => "sk_stop_if_faulted(launch.faults, launch.number)",
            _ => return None,
        },
        (Builtin::RaggedBarrier, _) => "__barrier_sync(0)",
        (Builtin::Report, U64) => "sk_fault(launch, $0)",
        (Builtin::Vector, _) => "$0{$1}",
        _ => return None,
    })
}

/// A routine that is one instruction from one register to another.
macro_rules! instruction {
    ($name:literal, $to:literal $out:literal, $from:literal $input:literal, $code:literal) => {
        (
            $name,
            concat!(
                "static __device__ ",
                $to,
                " ",
                $name,
                "(",
                $from,
                " x) {\n    ",
                $to,
                " y;\n",
                "    asm(\"",
                $code,
                "\" : \"=",
                $out,
                "\"(y) : \"",
                $input,
                "\"(x));\n",
                "    return y;\n}"
            ),
        )
    };
}

const ROUTINES: &[(&str, &str)] = &[
    ("i8", "typedef signed char i8;"),
    ("u8", "typedef unsigned char u8;"),
    ("i16", "typedef short i16;"),
    ("u16", "typedef unsigned short u16;"),
    ("i32", "typedef int i32;"),
    ("u32", "typedef unsigned int u32;"),
    ("i64", "typedef long long i64;"),
    ("u64", "typedef unsigned long long u64;"),
    instruction!("sk_f32_to_i32", "i32" "r", "float" "f", "cvt.rzi.s32.f32 %0, %1;"),
    instruction!("sk_f32_to_u32", "u32" "r", "float" "f", "cvt.rzi.u32.f32 %0, %1;"),
    instruction!("sk_f32_to_i64", "i64" "l", "float" "f", "cvt.rzi.s64.f32 %0, %1;"),
    instruction!("sk_f32_to_u64", "u64" "l", "float" "f", "cvt.rzi.u64.f32 %0, %1;"),
    instruction!("sk_f64_to_i32", "i32" "r", "double" "d", "cvt.rzi.s32.f64 %0, %1;"),
    instruction!("sk_f64_to_u32", "u32" "r", "double" "d", "cvt.rzi.u32.f64 %0, %1;"),
    instruction!("sk_f64_to_i64", "i64" "l", "double" "d", "cvt.rzi.s64.f64 %0, %1;"),
    instruction!("sk_f64_to_u64", "u64" "l", "double" "d", "cvt.rzi.u64.f64 %0, %1;"),
    instruction!("sk_f16_to_f32", "u32" "r", "u32" "r", "{ .reg .b16 h; cvt.u16.u32 h, %1; cvt.f32.f16 %0, h; }"),
    instruction!("sk_f32_to_f16", "u32" "r", "u32" "r", "{ .reg .b16 h; cvt.rn.f16.f32 h, %1; cvt.u32.u16 %0, h; }"),
    (
        "sk_f32_to_bf16",
        r#"static __device__ u32 sk_f32_to_bf16(u32 x) {
#if __CUDA_ARCH__ >= 800
    u32 y;
    asm("{ .reg .b16 h; cvt.rn.bf16.f32 h, %1; cvt.u32.u16 %0, h; }" : "=r"(y) : "r"(x));
    return y;
#else
    return (x & 0x7fffffffu) > 0x7f800000u ? 0x7fffu : (x + 0x7fffu + ((x >> 16) & 1u)) >> 16;
#endif
}"#,
    ),
    (
        "sk_opaque",
        r#"// Hides a value from the optimiser, since ptxas gets some negations wrong.
static __device__ u32 sk_opaque(u32 x) {
    asm("" : "+r"(x));
    return x;
}"#,
    ),
    (
        "sk_lane",
        r#"static __device__ u32 sk_lane() {
    u32 lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}"#,
    ),
    (
        "sk_ballot",
        "// Threads with other members may run the same vote at the same time.
static __device__ u64 sk_ballot(u32 members, bool vote) {
    return __ballot_sync(members, vote) & members;
}",
    ),
    ("sk_load", "template <typename T> static __device__ T sk_load(volatile T& x) { return x; }"),
    (
        "sk_store",
        "template <typename T, typename U> static __device__ void sk_store(volatile T& x, U y) { x = y; }",
    ),
    (
        "sk_fence_block",
        r#"static __device__ void sk_fence_block() { asm volatile("fence.acq_rel.cta;" ::: "memory"); }"#,
    ),
    (
        "sk_fence_device",
        r#"static __device__ void sk_fence_device() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }"#,
    ),
    (
        "sk_add",
        "// The hardware's addition flushes subnormals, which matters only to an `x` under 2^-100.
static __device__ float sk_add(float* to, float x) {
    if (!(fabsf(x) < 7.888609e-31f)) return atomicAdd(to, x);
    u32 old = *(volatile u32*)to;
    while (true) {
        const u32 expected = old, sum = __float_as_uint(__fadd_rn(__uint_as_float(old), x));
        if (sum == expected || (old = atomicCAS((u32*)to, expected, sum)) == expected) break;
    }
    return __uint_as_float(old);
}",
    ),
    (
        "sk_stop_if_faulted",
        r#"static __device__ __forceinline__ void sk_stop_if_faulted(u64 faults, u64 number) {
    // The loop never repeats. It makes the warp turn to threads that have a fault to report.
    u64 last;
    do last = *(volatile u64*)faults; while (last == ~0ull);
    if (last >= number) asm volatile("exit;");
}"#,
    ),
];

/// The routines that report a fault with `args` values, as `ptx::abi` lays it out.
pub(super) fn fault_routines(args: usize) -> [(String, String); 2] {
    const _: () = assert!(abi::STATE_LAST_FAULTED == 0 && abi::STATE_RING == 8);
    const _: () = assert!(abi::SLOT_SITE == 8 && abi::SLOT_LANE == 12 && abi::SLOT_THREAD == 16);
    const _: () = assert!(abi::SLOT_LAUNCH_NUMBER == 0 && abi::SLOT_ARGS == 40);
    let each = |text: fn(usize) -> String| (0..args).map(text).collect::<String>();
    let (params, given) = (each(|n| format!(", u64 a{n}")), each(|n| format!(", a{n}")));
    let stores = each(|n| format!("    slot[{}] = a{n};\n", 5 + n));
    let (slots, words) = (abi::RING_SLOTS, abi::SLOT_BYTES / 8);
    let report = format!(
        "// The launch's first thread to fault fills in its slot of the ring.
static __device__ __noinline__ void sk_report(u64* faults, u64 number, u32 site, u32 lane{params}) {{
    if (*(volatile u64*)faults >= number || atomicMax(faults, number) >= number) return;
    u64* const slot = (u64*)faults[1] + number % {slots} * {words};
    slot[0] = number;
    slot[1] = site | (u64)lane << 32;
    slot[2] = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    slot[3] = (u64)blockIdx.y * blockDim.y + threadIdx.y;
    slot[4] = (u64)blockIdx.z * blockDim.z + threadIdx.z;
{stores}}}"
    );
    let fault = format!(
        "// A trap would ruin the context, so the thread only ends.
static __device__ __forceinline__ void sk_fault(const sk_launch launch, u32 site, u32 lane{params}) {{
    sk_report((u64*)launch.faults, launch.number, site, lane{given});
    asm volatile(\"exit;\");
    __builtin_unreachable();
}}"
    );
    [("sk_report".to_owned(), report), ("sk_fault".to_owned(), fault)]
}
