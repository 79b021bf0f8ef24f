//! The inherent methods of integers and floats: one row each, with the function that kernels run.

use std::cmp::Ordering;

use super::methods;
use crate::intrinsics;
use crate::library::numbers::{Half, Integer, Signed, Unsigned};
use crate::library::transcendental::{self, Transcendental};
use crate::library::{ascii, float, integer, strict};
use crate::support::{Call, Fill, Receiver, never};

/// The type of a method's receiver: `T`, unless its row says otherwise after `on`.
macro_rules! receiver {
    () => {
        T
    };
    ($ty:ty) => {
        $ty
    };
}

/// Defines the siblings of a family's methods twice, for `x.method()` and for `Type::method(x)`,
/// and a macro that finds the latter before any trait's sibling of the same name.
macro_rules! family {
    (
        $dollar:tt $bound:ident: $methods:ident, $functions:ident, $lookup:ident else $next:ident;
        methods { $($name:ident $(on $this:ty,)? ($($arg:ty),*) -> $result:ty = $module:ident::$function:ident;)* }
        constructors { $($new:ident($from:ty) = $new_module:ident::$new_function:ident;)* }
    ) => {
        pub trait $methods<T: $bound> {
            $(fn $name(&self $(, _: $arg)*) -> Call<impl Fill, $result> {
                $module::$function::__device(never::<receiver!($($this)?)>() $(, never::<$arg>())*)
            })*
        }

        // With `&self`, a reference finds these where it finds the method that takes `self`.
        impl<T: $bound> $methods<T> for Receiver<T> {}
        impl<T: $bound> $methods<T> for &T {}
        impl<T: $bound> $methods<T> for &mut T {}

        pub trait $functions<T: $bound> {
            $(fn $name(x: receiver!($($this)?) $(, _: $arg)*) -> Call<impl Fill, $result> {
                $module::$function::__device(x $(, never::<$arg>())*)
            })*
            $(fn $new(from: $from) -> Call<impl Fill, T> {
                $new_module::$new_function::__device(from)
            })*
        }

        impl<T: $bound> $functions<T> for T {}

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $lookup {
            $(($dollar ty:ty, $name) => {
                <$dollar ty as $dollar crate::__private::methods::$functions<$dollar ty>>::$name
            };)*
            $(($dollar ty:ty, $new) => {
                <$dollar ty as $dollar crate::__private::methods::$functions<$dollar ty>>::$new
            };)*
            ($dollar ty:ty, $dollar name:ident) => {
                $dollar crate::__private::$next!($dollar ty, $dollar name)
            };
        }
        pub use $lookup;
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! other_function {
    ($ty:ty, $name:ident) => {
        <$ty>::$name
    };
}
pub use other_function;

family! {
    $ Integer: IntegerMethods, IntegerFunctions, integer_function else other_function;
    methods {
        __device_wrapping_add(T) -> T = integer::wrapping_add;
        __device_wrapping_sub(T) -> T = integer::wrapping_sub;
        __device_wrapping_mul(T) -> T = integer::wrapping_mul;
        __device_wrapping_div(T) -> T = integer::wrapping_div;
        __device_wrapping_rem(T) -> T = integer::wrapping_rem;
        __device_wrapping_div_euclid(T) -> T = integer::wrapping_div_euclid;
        __device_wrapping_rem_euclid(T) -> T = integer::wrapping_rem_euclid;
        __device_saturating_add(T) -> T = integer::saturating_add;
        __device_saturating_sub(T) -> T = integer::saturating_sub;
        __device_saturating_mul(T) -> T = integer::saturating_mul;
        __device_saturating_div(T) -> T = integer::saturating_div;
        __device_div_euclid(T) -> T = integer::div_euclid;
        __device_rem_euclid(T) -> T = integer::rem_euclid;
        __device_midpoint(T) -> T = integer::midpoint;
        __device_wrapping_shl(u32) -> T = integer::wrapping_shl;
        __device_wrapping_shr(u32) -> T = integer::wrapping_shr;
        __device_wrapping_pow(u32) -> T = integer::wrapping_pow;
        __device_pow(u32) -> T = integer::pow;
        __device_saturating_pow(u32) -> T = integer::saturating_pow;
        __device_rotate_left(u32) -> T = integer::rotate_left;
        __device_rotate_right(u32) -> T = integer::rotate_right;
        __device_unbounded_shl(u32) -> T = integer::unbounded_shl;
        __device_unbounded_shr(u32) -> T = integer::unbounded_shr;
        __device_wrapping_neg() -> T = intrinsics::negate;
        __device_reverse_bits() -> T = intrinsics::reverse_bits;
        __device_swap_bytes() -> T = integer::swap_bytes;
        __device_to_be() -> T = integer::swap_bytes;
        __device_to_le() -> T = integer::identity;
        __device_isqrt() -> T = integer::isqrt;
        __device_checked_add(T) -> Option<T> = integer::checked_add;
        __device_checked_sub(T) -> Option<T> = integer::checked_sub;
        __device_checked_mul(T) -> Option<T> = integer::checked_mul;
        __device_checked_div(T) -> Option<T> = integer::checked_div;
        __device_checked_rem(T) -> Option<T> = integer::checked_rem;
        __device_checked_shl(u32) -> Option<T> = integer::checked_shl;
        __device_checked_shr(u32) -> Option<T> = integer::checked_shr;
        __device_checked_pow(u32) -> Option<T> = integer::checked_pow;
        __device_checked_neg() -> Option<T> = integer::checked_neg;
        __device_overflowing_add(T) -> (T, bool) = integer::overflowing_add;
        __device_overflowing_sub(T) -> (T, bool) = integer::overflowing_sub;
        __device_overflowing_mul(T) -> (T, bool) = integer::overflowing_mul;
        __device_overflowing_div(T) -> (T, bool) = integer::overflowing_div;
        __device_overflowing_rem(T) -> (T, bool) = integer::overflowing_rem;
        __device_overflowing_shl(u32) -> (T, bool) = integer::overflowing_shl;
        __device_overflowing_shr(u32) -> (T, bool) = integer::overflowing_shr;
        __device_overflowing_pow(u32) -> (T, bool) = integer::overflowing_pow;
        __device_overflowing_neg() -> (T, bool) = integer::overflowing_neg;
        __device_checked_div_euclid(T) -> Option<T> = integer::checked_div_euclid;
        __device_checked_rem_euclid(T) -> Option<T> = integer::checked_rem_euclid;
        __device_overflowing_div_euclid(T) -> (T, bool) = integer::overflowing_div_euclid;
        __device_overflowing_rem_euclid(T) -> (T, bool) = integer::overflowing_rem_euclid;
        __device_checked_ilog2() -> Option<u32> = integer::checked_ilog2;
        __device_checked_ilog10() -> Option<u32> = integer::checked_ilog10;
        __device_checked_ilog(T) -> Option<u32> = integer::checked_ilog;
        __device_strict_add(T) -> T = strict::add;
        __device_strict_sub(T) -> T = strict::sub;
        __device_strict_mul(T) -> T = strict::mul;
        __device_strict_div(T) -> T = strict::div;
        __device_strict_rem(T) -> T = strict::rem;
        __device_strict_pow(u32) -> T = strict::pow;
        __device_strict_shl(u32) -> T = strict::shl;
        __device_strict_shr(u32) -> T = strict::shr;
        __device_strict_neg() -> T = strict::neg;
        __device_count_ones() -> u32 = intrinsics::count_ones;
        __device_count_zeros() -> u32 = integer::count_zeros;
        __device_leading_zeros() -> u32 = intrinsics::leading_zeros;
        __device_trailing_zeros() -> u32 = integer::trailing_zeros;
        __device_leading_ones() -> u32 = integer::leading_ones;
        __device_trailing_ones() -> u32 = integer::trailing_ones;
        __device_ilog2() -> u32 = integer::ilog2;
        __device_ilog10() -> u32 = integer::ilog10;
        __device_ilog(T) -> u32 = integer::ilog;
        __device_abs_diff(T) -> T::Unsigned = integer::abs_diff;
        __device_to_le_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_ne_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_be_bytes() -> T::Bytes = integer::to_be_bytes;
    }
    constructors {
        __device_from_le(T) = integer::identity;
        __device_from_be(T) = integer::swap_bytes;
        __device_from_le_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_ne_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_be_bytes(T::Bytes) = integer::from_be_bytes;
    }
}

family! {
    $ Signed: SignedMethods, SignedFunctions, signed_function else integer_function;
    methods {
        __device_abs() -> T = integer::strict_abs;
        __device_wrapping_abs() -> T = intrinsics::abs;
        __device_strict_abs() -> T = strict::abs;
        __device_saturating_abs() -> T = integer::saturating_abs;
        __device_saturating_neg() -> T = integer::saturating_neg;
        __device_signum() -> T = integer::signum;
        __device_checked_abs() -> Option<T> = integer::checked_abs;
        __device_unsigned_abs() -> T::Unsigned = integer::unsigned_abs;
        __device_cast_unsigned() -> T::Unsigned = intrinsics::convert;
        __device_overflowing_abs() -> (T, bool) = integer::overflowing_abs;
        __device_checked_isqrt() -> Option<T> = integer::checked_isqrt;
        __device_checked_add_unsigned(T::Unsigned) -> Option<T> = integer::checked_add_unsigned;
        __device_checked_sub_unsigned(T::Unsigned) -> Option<T> = integer::checked_sub_unsigned;
        __device_saturating_add_unsigned(T::Unsigned) -> T = integer::saturating_add_unsigned;
        __device_saturating_sub_unsigned(T::Unsigned) -> T = integer::saturating_sub_unsigned;
        __device_overflowing_add_unsigned(T::Unsigned) -> (T, bool) = integer::overflowing_add_unsigned;
        __device_overflowing_sub_unsigned(T::Unsigned) -> (T, bool) = integer::overflowing_sub_unsigned;
        __device_is_negative() -> bool = integer::is_negative;
        __device_is_positive() -> bool = integer::is_positive;
        __device_wrapping_add_unsigned(T::Unsigned) -> T = integer::wrapping_add_other;
        __device_wrapping_sub_unsigned(T::Unsigned) -> T = integer::wrapping_sub_other;
    }
    constructors {}
}

family! {
    $ Unsigned: UnsignedMethods, UnsignedFunctions, unsigned_function else integer_function;
    methods {
        __device_carrying_add(T, bool) -> (T, bool) = integer::carrying_add;
        __device_borrowing_sub(T, bool) -> (T, bool) = integer::borrowing_sub;
        __device_carrying_mul(T, T) -> (T, T) = integer::carrying_mul;
        __device_carrying_mul_add(T, T, T) -> (T, T) = integer::carrying_mul_add;
        __device_div_ceil(T) -> T = integer::div_ceil;
        __device_next_multiple_of(T) -> T = integer::next_multiple_of;
        __device_is_multiple_of(T) -> bool = integer::is_multiple_of;
        __device_is_power_of_two() -> bool = integer::is_power_of_two;
        __device_next_power_of_two() -> T = integer::next_power_of_two;
        __device_checked_next_power_of_two() -> Option<T> = integer::checked_next_power_of_two;
        __device_checked_next_multiple_of(T) -> Option<T> = integer::checked_next_multiple_of;
        __device_cast_signed() -> T::Signed = intrinsics::convert;
        __device_wrapping_add_signed(T::Signed) -> T = integer::wrapping_add_other;
        __device_wrapping_sub_signed(T::Signed) -> T = integer::wrapping_sub_other;
        __device_saturating_add_signed(T::Signed) -> T = integer::saturating_add_signed;
        __device_checked_add_signed(T::Signed) -> Option<T> = integer::checked_add_signed;
        __device_overflowing_add_signed(T::Signed) -> (T, bool) = integer::overflowing_add_signed;
        __device_saturating_sub_signed(T::Signed) -> T = integer::saturating_sub_signed;
        __device_checked_sub_signed(T::Signed) -> Option<T> = integer::checked_sub_signed;
        __device_overflowing_sub_signed(T::Signed) -> (T, bool) = integer::overflowing_sub_signed;
        __device_checked_signed_diff(T) -> Option<T::Signed> = integer::checked_signed_diff;
    }
    constructors {}
}

family! {
    $ Transcendental: FloatMethods, FloatFunctions, float_function else other_function;
    methods {
        __device_abs() -> T = intrinsics::abs;
        __device_sqrt() -> T = intrinsics::sqrt;
        __device_floor() -> T = intrinsics::floor;
        __device_ceil() -> T = intrinsics::ceil;
        __device_trunc() -> T = intrinsics::trunc;
        __device_round_ties_even() -> T = intrinsics::round_even;
        __device_min(T) -> T = intrinsics::min;
        __device_max(T) -> T = intrinsics::max;
        __device_mul_add(T, T) -> T = intrinsics::fma;
        __device_to_bits() -> T::Unsigned = intrinsics::bitcast;
        __device_round() -> T = float::round;
        __device_fract() -> T = float::fract;
        __device_recip() -> T = float::recip;
        __device_signum() -> T = float::signum;
        __device_to_degrees() -> T = float::to_degrees;
        __device_to_radians() -> T = float::to_radians;
        __device_copysign(T) -> T = float::copysign;
        __device_div_euclid(T) -> T = float::div_euclid;
        __device_rem_euclid(T) -> T = float::rem_euclid;
        __device_clamp(T, T) -> T = float::clamp;
        __device_midpoint(T) -> T = float::midpoint;
        __device_next_up() -> T = float::next_up;
        __device_next_down() -> T = float::next_down;
        __device_total_cmp on &T, (&T) -> Ordering = float::total_cmp;
        __device_is_nan() -> bool = float::is_nan;
        __device_is_infinite() -> bool = float::is_infinite;
        __device_is_finite() -> bool = float::is_finite;
        __device_is_normal() -> bool = float::is_normal;
        __device_is_subnormal() -> bool = float::is_subnormal;
        __device_is_sign_negative() -> bool = float::is_sign_negative;
        __device_is_sign_positive() -> bool = float::is_sign_positive;
        __device_to_le_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_ne_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_be_bytes() -> T::Bytes = integer::to_be_bytes;
        __device_exp() -> T = transcendental::exp;
        __device_exp2() -> T = transcendental::exp2;
        __device_exp_m1() -> T = transcendental::exp_m1;
        __device_ln() -> T = transcendental::ln;
        __device_log2() -> T = transcendental::log2;
        __device_log10() -> T = transcendental::log10;
        __device_ln_1p() -> T = transcendental::ln_1p;
        __device_sin() -> T = transcendental::sin;
        __device_cos() -> T = transcendental::cos;
        __device_tan() -> T = transcendental::tan;
        __device_asin() -> T = transcendental::asin;
        __device_acos() -> T = transcendental::acos;
        __device_atan() -> T = transcendental::atan;
        __device_sinh() -> T = transcendental::sinh;
        __device_cosh() -> T = transcendental::cosh;
        __device_tanh() -> T = transcendental::tanh;
        __device_asinh() -> T = transcendental::asinh;
        __device_acosh() -> T = transcendental::acosh;
        __device_atanh() -> T = transcendental::atanh;
        __device_cbrt() -> T = transcendental::cbrt;
        __device_log(T) -> T = transcendental::log;
        __device_powf(T) -> T = transcendental::powf;
        __device_atan2(T) -> T = transcendental::atan2;
        __device_hypot(T) -> T = transcendental::hypot;
        __device_powi(i32) -> T = transcendental::powi;
        __device_sin_cos() -> (T, T) = transcendental::sin_cos;
    }
    constructors {
        __device_from_bits(T::Unsigned) = intrinsics::bitcast;
        __device_from_le_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_ne_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_be_bytes(T::Bytes) = integer::from_be_bytes;
    }
}

family! {
    $ Half: HalfMethods, HalfFunctions, half_function else other_function;
    methods {
        __device_to_f32() -> f32 = intrinsics::convert;
        __device_to_f32_const() -> f32 = intrinsics::convert;
        __device_to_f64() -> f64 = intrinsics::convert;
        __device_to_bits() -> u16 = intrinsics::bitcast;
        __device_min(T) -> T = float::first_min;
        __device_max(T) -> T = float::first_max;
        __device_clamp(T, T) -> T = float::clamp;
        __device_signum() -> T = float::signum;
        __device_copysign(T) -> T = float::copysign;
        __device_total_cmp on &T, (&T) -> Ordering = float::total_cmp;
        __device_is_nan() -> bool = float::is_nan;
        __device_is_infinite() -> bool = float::is_infinite;
        __device_is_finite() -> bool = float::is_finite;
        __device_is_normal() -> bool = float::is_normal;
        __device_is_sign_negative() -> bool = float::is_sign_negative;
        __device_is_sign_positive() -> bool = float::is_sign_positive;
        __device_to_le_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_ne_bytes() -> T::Bytes = integer::to_le_bytes;
        __device_to_be_bytes() -> T::Bytes = integer::to_be_bytes;
    }
    constructors {
        __device_from_f32(f32) = intrinsics::convert;
        __device_from_f32_const(f32) = intrinsics::convert;
        __device_from_f64(f64) = intrinsics::convert;
        __device_from_bits(u16) = intrinsics::bitcast;
        __device_from_le_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_ne_bytes(T::Bytes) = integer::from_le_bytes;
        __device_from_be_bytes(T::Bytes) = integer::from_be_bytes;
    }
}

pub trait AsciiMethods {
    methods! {
        __device_is_ascii(&self) [] -> bool = ascii::is_ascii<>;
        __device_is_ascii_digit(&self) [] -> bool = ascii::is_digit<>;
        __device_is_ascii_lowercase(&self) [] -> bool = ascii::is_lowercase<>;
        __device_is_ascii_uppercase(&self) [] -> bool = ascii::is_uppercase<>;
        __device_is_ascii_alphabetic(&self) [] -> bool = ascii::is_alphabetic<>;
        __device_is_ascii_alphanumeric(&self) [] -> bool = ascii::is_alphanumeric<>;
        __device_is_ascii_whitespace(&self) [] -> bool = ascii::is_whitespace<>;
        __device_is_ascii_hexdigit(&self) [] -> bool = ascii::is_hexdigit<>;
        __device_is_ascii_graphic(&self) [] -> bool = ascii::is_graphic<>;
        __device_is_ascii_punctuation(&self) [] -> bool = ascii::is_punctuation<>;
        __device_is_ascii_control(&self) [] -> bool = ascii::is_control<>;
        __device_eq_ignore_ascii_case(&self) [&u8] -> bool = ascii::eq_ignore_case<>;
        __device_to_ascii_lowercase(&self) [] -> u8 = ascii::to_lowercase<>;
        __device_to_ascii_uppercase(&self) [] -> u8 = ascii::to_uppercase<>;
    }
}

impl AsciiMethods for u8 {}
