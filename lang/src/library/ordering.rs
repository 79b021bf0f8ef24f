//! Methods of `Ordering`, and of the traits that compare.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::library;

library! {
    pub fn eq<T: PartialEq + ?Sized>(a: &T, b: &T) -> bool { a == b }
    pub fn ne<T: PartialEq + ?Sized>(a: &T, b: &T) -> bool { a != b }
    pub fn lt<T: PartialOrd + ?Sized>(a: &T, b: &T) -> bool { a < b }
    pub fn le<T: PartialOrd + ?Sized>(a: &T, b: &T) -> bool { a <= b }
    pub fn gt<T: PartialOrd + ?Sized>(a: &T, b: &T) -> bool { a > b }
    pub fn ge<T: PartialOrd + ?Sized>(a: &T, b: &T) -> bool { a >= b }

    pub fn min_by<T>(a: T, b: T, order: impl FnOnce(&T, &T) -> Ordering) -> T { if is_le(order(&a, &b)) { a } else { b } }
    pub fn max_by<T>(a: T, b: T, order: impl FnOnce(&T, &T) -> Ordering) -> T { if is_gt(order(&a, &b)) { a } else { b } }
    pub fn min_by_key<T, K: Ord>(a: T, b: T, mut key: impl FnMut(&T) -> K) -> T { if key(&b) < key(&a) { b } else { a } }
    pub fn max_by_key<T, K: Ord>(a: T, b: T, mut key: impl FnMut(&T) -> K) -> T { if key(&b) < key(&a) { a } else { b } }

    pub fn is_eq(order: Ordering) -> bool { order as i8 == 0 }
    pub fn is_ne(order: Ordering) -> bool { order as i8 != 0 }
    pub fn is_lt(order: Ordering) -> bool { (order as i8) < 0 }
    pub fn is_le(order: Ordering) -> bool { order as i8 <= 0 }
    pub fn is_gt(order: Ordering) -> bool { order as i8 > 0 }
    pub fn is_ge(order: Ordering) -> bool { order as i8 >= 0 }
    pub fn reverse(order: Ordering) -> Ordering {
        match order {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }
    pub fn then(order: Ordering, next: Ordering) -> Ordering { if is_eq(order) { next } else { order } }
    pub fn then_with(order: Ordering, next: impl FnOnce() -> Ordering) -> Ordering {
        if is_eq(order) { next() } else { order }
    }
}
