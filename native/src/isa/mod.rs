//! Operations on one register.
//!
//! `definitions` defines each a lane at a time. An instruction set's module takes those, and replaces
//! the ones that it has instructions for. A name ends with the type of its lanes, or their bits.
#![allow(
    dead_code,
    unused_unsafe,
    unnecessary_transmutes,
    reason = "tables treat their rows alike"
)]
#![allow(clippy::missing_transmute_annotations, clippy::useless_transmute, reason = "as above")]

/// Functions from registers to a register. In the body, each has the type that its use asks for.
macro_rules! registers {
    (#[$attribute:meta] $($name:ident($($operand:ident),*) = $body:expr;)*) => {$(
        #[$attribute]
        pub fn $name($($operand: Reg),*) -> Reg {
            // SAFETY: every type here is plain bits.
            unsafe {
                $(let $operand = std::mem::transmute($operand);)*
                std::mem::transmute($body)
            }
        }
    )*};
}

/// The same for functions from two registers to a mask.
macro_rules! comparisons {
    (#[$attribute:meta] $($name:ident($($operand:ident),*) = $body:expr;)*) => {$(
        #[$attribute]
        pub fn $name($($operand: Reg),*) -> u32 {
            // SAFETY: every type here is plain bits.
            unsafe {
                $(let $operand = std::mem::transmute($operand);)*
                ($body) as u32
            }
        }
    )*};
}

/// A load in assembly. Rust's rules then treat it as relaxed atomic loads, which do not vectorise.
#[allow(unused_macros, reason = "some architectures have no table")]
macro_rules! racy_load {
    ($code:literal, $class:ident, $at:expr) => {{
        let value;
        std::arch::asm!($code, out($class) value, in(reg) $at, options(nostack, preserves_flags, readonly));
        value
    }};
}

/// The same for a store.
#[allow(unused_macros, reason = "some architectures have no table")]
macro_rules! racy_store {
    ($code:literal, $class:ident, $at:expr, $value:expr) => {
        std::arch::asm!($code, in($class) $value, in(reg) $at, options(nostack, preserves_flags))
    };
}

/// `opaque` and `pin`, from a comment in assembly that names a register.
#[allow(unused_macros, reason = "some architectures have no table")]
macro_rules! hints {
    (#[$attribute:meta] $comment:literal, $class:ident) => {
        #[$attribute]
        pub fn opaque(mut a: Reg) -> Reg {
            // SAFETY: it does nothing.
            unsafe { std::arch::asm!($comment, inout($class) a, options(pure, nomem, nostack, preserves_flags)) };
            a
        }

        #[$attribute]
        pub fn pin(a: Reg) {
            // SAFETY: it does nothing.
            unsafe { std::arch::asm!($comment, in($class) a, options(nomem, nostack, preserves_flags)) };
        }
    };
}

/// A module for an instruction set, with its definitions and the tables that replace some.
macro_rules! isa {
    (#[$attribute:meta] $register:ty; registers $registers:tt comparisons $comparisons:tt $($item:item)*) => {
        pub type Reg = $register;

        mod definitions {
            use super::Reg;
            definitions!(#[$attribute]);
        }
        pub use definitions::*;

        isa!(@registers #[$attribute] $registers);
        isa!(@comparisons #[$attribute] $comparisons);
        $(#[$attribute] $item)*

        #[cfg(test)]
        isa!(@test $registers $comparisons);
    };
    (@$table:ident #[$attribute:meta] { $($rows:tt)* }) => {
        $table!(#[$attribute] $($rows)*);
    };
    (@test $({ $($name:ident($($operand:ident),*) = $body:expr;)* })*) => {
        #[test]
        fn instructions_agree_with_the_definitions() {
            if !ISA.is_present() {
                return sarek_test_support::skip(format!("this processor lacks {ISA:?}"));
            }
            $($(for seed in 0..2000 {
                let mut samples = super::tests::Samples::new(stringify!($name), seed);
                $(let $operand = samples.register();)*
                // SAFETY: the processor has the instructions.
                let results = unsafe { [$name($($operand),*), definitions::$name($($operand),*)] };
                samples.compare(results);
            })*)*
        }
    };
}

#[macro_use]
mod definitions;
#[cfg(target_arch = "x86_64")]
#[macro_use]
mod x86;

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
pub mod neon;
#[cfg(test)]
mod tests;

/// Orders this thread's streaming stores before its later ones, which then publish them.
pub fn finish_streams() {
    // SAFETY: every x86-64 has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// For any processor. Nothing is inlined, so that code which seldom runs is cheap to compile.
pub mod baseline {
    pub type Reg = [u32; 32];
    definitions!(#[inline(never)]);
}
