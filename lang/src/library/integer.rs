//! Integer methods.

use super::library;
use super::numbers::{Integer, Number, Signed, Unsigned};
use crate::DeviceType;
use crate::intrinsics::{
    self, convert, count_ones, high_product, leading_zeros, negate, nothing, reverse_bits,
};

// Arithmetic that says whether it overflowed, and all that follows from that.
library! {
    pub fn overflowing_add<T: Integer>(a: T, b: T) -> (T, bool) {
        let sum = a + b;
        (sum, if T::IS_SIGNED { (sum ^ a) & (sum ^ b) < T::ZERO } else { sum < a })
    }
    pub fn overflowing_sub<T: Integer>(a: T, b: T) -> (T, bool) {
        let difference = a - b;
        (difference, if T::IS_SIGNED { (a ^ b) & (a ^ difference) < T::ZERO } else { a < b })
    }
    pub fn overflowing_mul<T: Integer>(a: T, b: T) -> (T, bool) {
        let product = a * b;
        let extension = if T::IS_SIGNED { product >> (T::WIDTH - 1) } else { T::ZERO };
        (product, high_product(a, b) != extension)
    }
    pub fn overflowing_neg<T: Integer>(x: T) -> (T, bool) {
        overflowing_sub(T::ZERO, x)
    }
    pub fn overflowing_div<T: Integer>(a: T, b: T) -> (T, bool) {
        let overflows = division_overflows(a, b);
        (a / if overflows { T::ONE } else { b }, overflows)
    }
    pub fn overflowing_rem<T: Integer>(a: T, b: T) -> (T, bool) {
        let overflows = division_overflows(a, b);
        (a % if overflows { T::ONE } else { b }, overflows)
    }
    pub fn overflowing_shl<T: Integer>(x: T, by: u32) -> (T, bool) {
        (x << by, by >= T::WIDTH)
    }
    pub fn overflowing_shr<T: Integer>(x: T, by: u32) -> (T, bool) {
        (x >> by, by >= T::WIDTH)
    }
    pub fn overflowing_pow<T: Integer>(mut base: T, mut exponent: u32) -> (T, bool) {
        let (mut power, mut overflowed) = (T::ONE, false);
        while exponent != 0 {
            if exponent & 1 == 1 {
                let (product, overflows) = overflowing_mul(power, base);
                (power, overflowed) = (product, overflowed | overflows);
            }
            exponent >>= 1;
            let (square, overflows) = overflowing_mul(base, base);
            (base, overflowed) = (square, overflowed | (overflows & (exponent != 0)));
        }
        (power, overflowed)
    }
    pub fn overflowing_add_signed<T: Unsigned>(a: T, b: T::Signed) -> (T, bool) {
        let (sum, carries) = overflowing_add(a, convert(b));
        (sum, carries != is_negative(b))
    }
    pub fn overflowing_sub_signed<T: Unsigned>(a: T, b: T::Signed) -> (T, bool) {
        let (difference, borrows) = overflowing_sub(a, convert(b));
        (difference, borrows != is_negative(b))
    }
    pub fn carrying_add<T: Unsigned>(a: T, b: T, carry: bool) -> (T, bool) {
        let sum = a + b + convert(carry);
        (sum, (sum < a) | (carry & (sum == a)))
    }

    pub fn borrowing_sub<T: Unsigned>(a: T, b: T, borrow: bool) -> (T, bool) {
        (a - b - convert(borrow), (a < b) | (borrow & (a == b)))
    }

    pub fn carrying_mul<T: Unsigned>(a: T, b: T, carry: T) -> (T, T) {
        let low = a * b + carry;
        (low, high_product(a, b) + convert(low < carry))
    }

    pub fn carrying_mul_add<T: Unsigned>(a: T, b: T, carry: T, addend: T) -> (T, T) {
        let (low, high) = carrying_mul(a, b, carry);
        (low + addend, high + convert(low + addend < addend))
    }

    fn division_overflows<T: Integer>(a: T, b: T) -> bool {
        T::IS_SIGNED && a == T::LEAST && b == !T::ZERO
    }
    fn unless<T: DeviceType>((value, overflows): (T, bool)) -> Option<T> {
        if overflows { None } else { Some(value) }
    }
    /// The value, or the bound on the side where the true result lies.
    fn saturate<T: Integer>((value, overflows): (T, bool), below: bool) -> T {
        let bound = if below { T::LEAST } else { T::GREATEST };
        if overflows { bound } else { value }
    }

    pub fn wrapping_add<T: Integer>(a: T, b: T) -> T { a + b }
    pub fn wrapping_sub<T: Integer>(a: T, b: T) -> T { a - b }
    pub fn wrapping_mul<T: Integer>(a: T, b: T) -> T { a * b }
    pub fn wrapping_div<T: Integer>(a: T, b: T) -> T { overflowing_div(a, b).0 }
    pub fn wrapping_rem<T: Integer>(a: T, b: T) -> T { overflowing_rem(a, b).0 }
    pub fn wrapping_shl<T: Integer>(x: T, by: u32) -> T { x << by }
    pub fn wrapping_shr<T: Integer>(x: T, by: u32) -> T { x >> by }
    pub fn wrapping_pow<T: Integer>(base: T, exponent: u32) -> T { overflowing_pow(base, exponent).0 }
    pub fn pow<T: Integer>(base: T, exponent: u32) -> T { strict_product(overflowing_pow(base, exponent)) }
    pub fn wrapping_add_other<T: Integer, U>(a: T, b: U) -> T { a + convert(b) }
    pub fn wrapping_sub_other<T: Integer, U>(a: T, b: U) -> T { a - convert(b) }
    pub fn wrapping_div_euclid<T: Integer>(a: T, b: T) -> T {
        div_euclid(a, if division_overflows(a, b) { T::ONE } else { b })
    }
    pub fn wrapping_rem_euclid<T: Integer>(a: T, b: T) -> T {
        rem_euclid(a, if division_overflows(a, b) { T::ONE } else { b })
    }

    pub fn checked_add<T: Integer>(a: T, b: T) -> Option<T> { unless(overflowing_add(a, b)) }
    pub fn checked_sub<T: Integer>(a: T, b: T) -> Option<T> { unless(overflowing_sub(a, b)) }
    pub fn checked_mul<T: Integer>(a: T, b: T) -> Option<T> { unless(overflowing_mul(a, b)) }
    pub fn checked_neg<T: Integer>(x: T) -> Option<T> { unless(overflowing_neg(x)) }
    pub fn checked_shl<T: Integer>(x: T, by: u32) -> Option<T> { unless(overflowing_shl(x, by)) }
    pub fn checked_shr<T: Integer>(x: T, by: u32) -> Option<T> { unless(overflowing_shr(x, by)) }
    pub fn checked_pow<T: Integer>(x: T, n: u32) -> Option<T> { unless(overflowing_pow(x, n)) }
    pub fn checked_abs<T: Signed>(x: T) -> Option<T> { unless((intrinsics::abs(x), x == T::LEAST)) }
    pub fn checked_add_signed<T: Unsigned>(a: T, b: T::Signed) -> Option<T> {
        unless(overflowing_add_signed(a, b))
    }
    pub fn checked_sub_signed<T: Unsigned>(a: T, b: T::Signed) -> Option<T> {
        unless(overflowing_sub_signed(a, b))
    }
    pub fn checked_signed_diff<T: Unsigned>(a: T, b: T) -> Option<T::Signed> {
        let difference: T::Signed = convert(a - b);
        unless((difference, (a < b) != is_negative(difference)))
    }
    pub fn checked_div<T: Integer>(a: T, b: T) -> Option<T> {
        if b == T::ZERO { None } else { unless(overflowing_div(a, b)) }
    }
    pub fn checked_rem<T: Integer>(a: T, b: T) -> Option<T> {
        if b == T::ZERO { None } else { unless(overflowing_rem(a, b)) }
    }

    pub fn saturating_add<T: Integer>(a: T, b: T) -> T {
        if T::IS_SIGNED { saturate(overflowing_add(a, b), b < T::ZERO) } else { a + intrinsics::min(b, !a) }
    }
    pub fn saturating_sub<T: Integer>(a: T, b: T) -> T {
        if T::IS_SIGNED { saturate(overflowing_sub(a, b), b > T::ZERO) } else { intrinsics::max(a, b) - b }
    }
    pub fn saturating_mul<T: Integer>(a: T, b: T) -> T { saturate(overflowing_mul(a, b), a ^ b < T::ZERO) }
    pub fn saturating_div<T: Integer>(a: T, b: T) -> T { saturate(overflowing_div(a, b), false) }
    pub fn saturating_neg<T: Signed>(x: T) -> T { saturate(overflowing_neg(x), false) }
    pub fn saturating_abs<T: Signed>(x: T) -> T { saturate((intrinsics::abs(x), x == T::LEAST), false) }
    pub fn saturating_pow<T: Integer>(base: T, exponent: u32) -> T {
        saturate(overflowing_pow(base, exponent), base < T::ZERO && exponent & 1 == 1)
    }
    pub fn saturating_add_signed<T: Unsigned>(a: T, b: T::Signed) -> T {
        saturate(overflowing_add_signed(a, b), is_negative(b))
    }
    pub fn saturating_sub_signed<T: Unsigned>(a: T, b: T::Signed) -> T {
        saturate(overflowing_sub_signed(a, b), !is_negative(b))
    }
}

// Signs and division.
library! {
    pub fn is_negative<T: Signed>(x: T) -> bool { x < T::ZERO }
    pub fn is_positive<T: Signed>(x: T) -> bool { x > T::ZERO }
    pub fn signum<T: Signed>(x: T) -> T { intrinsics::max(intrinsics::min(x, T::ONE), !T::ZERO) }
    pub fn unsigned_abs<T: Signed>(x: T) -> T::Unsigned { convert(intrinsics::abs(x)) }
    pub fn abs_diff<T: Integer>(a: T, b: T) -> T::Unsigned {
        convert(intrinsics::max(a, b) - intrinsics::min(a, b))
    }
    pub fn midpoint<T: Integer>(a: T, b: T) -> T {
        let floor = ((a ^ b) >> 1) + (a & b);
        if floor < T::ZERO { floor + ((a ^ b) & T::ONE) } else { floor }
    }
    pub fn div_euclid<T: Integer>(a: T, b: T) -> T {
        let quotient = a / b;
        if a % b >= T::ZERO { quotient } else if b > T::ZERO { quotient - T::ONE } else { quotient + T::ONE }
    }
    pub fn rem_euclid<T: Integer>(a: T, b: T) -> T {
        let rest = a % b;
        if rest >= T::ZERO { rest } else if b > T::ZERO { rest + b } else { rest - b }
    }
    pub fn div_ceil<T: Unsigned>(a: T, b: T) -> T { a / b + intrinsics::min(a % b, T::ONE) }
    pub fn next_multiple_of<T: Unsigned>(a: T, b: T) -> T {
        let rest = a % b;
        if rest == T::ZERO { a } else { a + (b - rest) }
    }
    pub fn is_multiple_of<T: Unsigned>(a: T, b: T) -> bool {
        if b == T::ZERO { a == T::ZERO } else { a % b == T::ZERO }
    }
    pub fn ilog2<T: Integer>(x: T) -> u32 {
        assert!(x > T::ZERO, "argument of integer logarithm must be positive");
        T::WIDTH - 1 - leading_zeros(x)
    }
    pub fn ilog<T: Integer>(mut x: T, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        assert!(x > T::ZERO, "argument of integer logarithm must be positive");
        let mut logarithm = 0;
        while x >= base {
            (x, logarithm) = (x / base, logarithm + 1);
        }
        logarithm
    }
    pub fn ilog10<T: Integer>(x: T) -> u32 { ilog(x, convert(10u32)) }
    /// Finds the root one bit at a time, from the top.
    pub fn isqrt<T: Integer>(x: T) -> T {
        assert!(x >= T::ZERO, "argument of integer square root cannot be negative");
        let (mut rest, mut root, mut bit) = (x, T::ZERO, T::ONE << (T::WIDTH - 2));
        while bit != T::ZERO {
            let trial = root + bit;
            (rest, root) = if rest >= trial { (rest - trial, (root >> 1) + bit) } else { (rest, root >> 1) };
            bit = bit >> 2;
        }
        root
    }
}

// What the other signedness, or another width, makes of a number.
library! {
    pub fn try_convert<T: Integer, U: Integer, E: DeviceType>(x: T) -> Result<U, E> {
        let y: U = convert(x);
        if (convert::<U, T>(y) == x) & ((y < U::ZERO) == (x < T::ZERO)) { Ok(y) } else { Err(nothing()) }
    }
    pub fn overflowing_abs<T: Signed>(x: T) -> (T, bool) { (intrinsics::abs(x), x == T::LEAST) }
    pub fn overflowing_add_unsigned<T: Signed>(a: T, b: T::Unsigned) -> (T, bool) {
        let sum = a + convert(b);
        (sum, sum < a)
    }
    pub fn overflowing_sub_unsigned<T: Signed>(a: T, b: T::Unsigned) -> (T, bool) {
        let difference = a - convert(b);
        (difference, difference > a)
    }
    pub fn checked_add_unsigned<T: Signed>(a: T, b: T::Unsigned) -> Option<T> { unless(overflowing_add_unsigned(a, b)) }
    pub fn checked_sub_unsigned<T: Signed>(a: T, b: T::Unsigned) -> Option<T> { unless(overflowing_sub_unsigned(a, b)) }
    pub fn saturating_add_unsigned<T: Signed>(a: T, b: T::Unsigned) -> T { saturate(overflowing_add_unsigned(a, b), false) }
    pub fn saturating_sub_unsigned<T: Signed>(a: T, b: T::Unsigned) -> T { saturate(overflowing_sub_unsigned(a, b), true) }
    pub fn overflowing_div_euclid<T: Integer>(a: T, b: T) -> (T, bool) { (wrapping_div_euclid(a, b), division_overflows(a, b)) }
    pub fn overflowing_rem_euclid<T: Integer>(a: T, b: T) -> (T, bool) { (wrapping_rem_euclid(a, b), division_overflows(a, b)) }
    pub fn checked_div_euclid<T: Integer>(a: T, b: T) -> Option<T> {
        if b == T::ZERO { None } else { unless(overflowing_div_euclid(a, b)) }
    }
    pub fn checked_rem_euclid<T: Integer>(a: T, b: T) -> Option<T> {
        if b == T::ZERO { None } else { unless(overflowing_rem_euclid(a, b)) }
    }
    pub fn checked_ilog2<T: Integer>(x: T) -> Option<u32> { if x > T::ZERO { Some(ilog2(x)) } else { None } }
    pub fn checked_ilog10<T: Integer>(x: T) -> Option<u32> { if x > T::ZERO { Some(ilog10(x)) } else { None } }
    pub fn checked_ilog<T: Integer>(x: T, base: T) -> Option<u32> {
        if x > T::ZERO && base > T::ONE { Some(ilog(x, base)) } else { None }
    }
    pub fn checked_isqrt<T: Signed>(x: T) -> Option<T> { if x >= T::ZERO { Some(isqrt(x)) } else { None } }
    pub fn checked_next_power_of_two<T: Unsigned>(x: T) -> Option<T> {
        let power = next_power_of_two(x);
        unless((power, power == T::ZERO))
    }
    pub fn checked_next_multiple_of<T: Unsigned>(a: T, b: T) -> Option<T> {
        let rest = checked_rem(a, b)?;
        if rest == T::ZERO { Some(a) } else { checked_add(a, b - rest) }
    }
}

// Bits and bytes.
library! {
    pub fn count_zeros<T: Integer>(x: T) -> u32 { count_ones(!x) }
    pub fn trailing_zeros<T: Integer>(x: T) -> u32 { leading_zeros(reverse_bits(x)) }
    pub fn leading_ones<T: Integer>(x: T) -> u32 { leading_zeros(!x) }
    pub fn trailing_ones<T: Integer>(x: T) -> u32 { trailing_zeros(!x) }
    pub fn rotate_left<T: Integer>(x: T, by: u32) -> T {
        let bits: T::Unsigned = convert(x);
        convert((bits << by) | (bits >> negate(by)))
    }
    pub fn rotate_right<T: Integer>(x: T, by: u32) -> T { rotate_left(x, negate(by)) }
    pub fn unbounded_shl<T: Integer>(x: T, by: u32) -> T { if by < T::WIDTH { x << by } else { T::ZERO } }
    pub fn unbounded_shr<T: Integer>(x: T, by: u32) -> T {
        if by < T::WIDTH { x >> by } else { x >> (T::WIDTH - 1) >> 1 }
    }
    pub fn swap_bytes<T: Integer>(x: T) -> T { from_be_bytes(to_le_bytes(x)) }
    pub fn is_power_of_two<T: Unsigned>(x: T) -> bool { count_ones(x) == 1 }
    pub fn next_power_of_two<T: Unsigned>(x: T) -> T {
        if x <= T::ONE { T::ONE } else { (T::GREATEST >> leading_zeros(x - T::ONE)) + T::ONE }
    }
    pub fn identity<T>(x: T) -> T { x }
}

intrinsics::intrinsics! {
    /// `abs`, whose overflow the checker can report.
    pub fn strict_abs[T](x: T) -> T { crate::host::kernels_only("abs") }
    /// The wrapped value. The flag is an overflow that the checker can report.
    pub fn strict_product[T](product: (T, bool)) -> T { crate::host::kernels_only("pow") }
    pub fn to_le_bytes[T: Number](x: T) -> T::Bytes { crate::host::kernels_only("to_le_bytes") }
    pub fn to_be_bytes[T: Number](x: T) -> T::Bytes { crate::host::kernels_only("to_be_bytes") }
    pub fn from_le_bytes[T: Number](bytes: T::Bytes) -> T where with T { crate::host::kernels_only("from_le_bytes") }
    pub fn from_be_bytes[T: Number](bytes: T::Bytes) -> T where with T { crate::host::kernels_only("from_be_bytes") }
}
