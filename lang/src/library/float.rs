//! Float methods that are exact. The transcendental ones are in `math`.
#![allow(clippy::eq_op)]

use std::cmp::Ordering;

use super::library;
use super::numbers::{Float, Number};
use crate::intrinsics::{abs, bitcast, cmp, trunc};

library! {
    pub fn is_nan<T: Float>(x: T) -> bool { x != x }
    pub fn is_infinite<T: Float>(x: T) -> bool { abs(x) == T::INFINITE }
    pub fn is_finite<T: Float>(x: T) -> bool { abs(x) < T::INFINITE }
    pub fn is_normal<T: Float>(x: T) -> bool { is_finite(x) & (abs(x) >= T::LEAST_NORMAL) }
    /// By the bits, since a device may compare such a number as zero.
    pub fn is_subnormal<T: Float>(x: T) -> bool {
        let (bits, least): (T::Word, T::Word) = (bitcast(x), bitcast(T::LEAST_NORMAL));
        let magnitude = bits & (<T::Word>::GREATEST >> 1);
        (magnitude != <T::Word>::ZERO) & (magnitude < least)
    }
    pub fn is_sign_negative<T: Float>(x: T) -> bool {
        let bits: T::Word = bitcast(x);
        bits >> (T::WIDTH - 1) != <T::Word>::ZERO
    }
    pub fn is_sign_positive<T: Float>(x: T) -> bool { !is_sign_negative(x) }
    pub fn copysign<T: Float>(magnitude: T, sign: T) -> T {
        let (magnitude, sign): (T::Word, T::Word) = (bitcast(magnitude), bitcast(sign));
        let rest = <T::Word>::GREATEST >> 1;
        bitcast((magnitude & rest) | (sign & !rest))
    }
    pub fn signum<T: Float>(x: T) -> T { if is_nan(x) { x } else { copysign(T::ONE, x) } }
    /// Adding one half would carry the greatest value below it up to one.
    pub fn round<T: Float>(x: T) -> T { trunc(x + copysign(T::NEARLY_HALF, x)) }
    pub fn fract<T: Float>(x: T) -> T { x - trunc(x) }
    pub fn recip<T: Float>(x: T) -> T { T::ONE / x }
    pub fn to_degrees<T: Float>(x: T) -> T { x * T::DEGREES_PER_RADIAN }
    pub fn to_radians<T: Float>(x: T) -> T { x * T::RADIANS_PER_DEGREE }
    pub fn clamp<T: Float>(x: T, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        let x = if x < min { min } else { x };
        if x > max { max } else { x }
    }
    /// As `half` has it: of two zeros, the first.
    pub fn first_min<T: Float>(a: T, b: T) -> T { if is_nan(a) | (b < a) { b } else { a } }
    pub fn first_max<T: Float>(a: T, b: T) -> T { if is_nan(a) | (b > a) { b } else { a } }
    pub fn total_cmp<T: Float>(a: &T, b: &T) -> Ordering { cmp(&rank(*a), &rank(*b)) }
    /// An integer that orders floats as `total_cmp` does.
    fn rank<T: Float>(x: T) -> T::Word {
        let bits: T::Word = bitcast(x);
        if is_sign_negative(x) { !bits } else { bits | !(<T::Word>::GREATEST >> 1) }
    }
    /// The next number towards the infinity that has the `sign` bit. Only integers carry it, which no
    /// device flushes.
    fn neighbour<T: Float>(x: T, sign: T::Word) -> T {
        let (bits, infinite): (T::Word, T::Word) = (bitcast(x), bitcast(T::INFINITE));
        let (magnitude, one) = (bits & (<T::Word>::GREATEST >> 1), <T::Word>::ONE);
        let step = if (bits ^ magnitude) == sign { bits + one } else { bits - one };
        let next = if magnitude == <T::Word>::ZERO { sign | one } else { step };
        bitcast(if (magnitude > infinite) | (bits == (sign | infinite)) { bits } else { next })
    }
    pub fn next_up<T: Float>(x: T) -> T { neighbour(x, <T::Word>::ZERO) }
    pub fn next_down<T: Float>(x: T) -> T { neighbour(x, !(<T::Word>::GREATEST >> 1)) }
    /// Halving first would lose a subnormal's last bit, and adding first may overflow.
    pub fn midpoint<T: Float>(a: T, b: T) -> T {
        let two = T::ONE + T::ONE;
        let is_small = (abs(a) <= T::GREATEST / two) & (abs(b) <= T::GREATEST / two);
        if is_small { (a + b) / two } else { a / two + b / two }
    }
    pub fn div_euclid<T: Float>(a: T, b: T) -> T {
        let quotient = trunc(a / b);
        let rounded_down = if b > T::ZERO { quotient - T::ONE } else { quotient + T::ONE };
        if a % b < T::ZERO { rounded_down } else { quotient }
    }
    pub fn rem_euclid<T: Float>(a: T, b: T) -> T {
        let rest = a % b;
        if rest < T::ZERO { rest + abs(b) } else { rest }
    }
}
