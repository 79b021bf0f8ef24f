//! Methods of `Option` and `Result`.

use std::fmt::Debug;
use std::option;

use super::methods;
use crate::DeviceType;
use crate::library::{fallible as library, iterator};
use crate::support::{Call, Fill, never};

pub trait OptionMethods<T>: Sized {
    methods! {
        __device_is_some(&self) [] -> bool = library::is_some<T>;
        __device_is_none(&self) [] -> bool = library::is_none<T>;
        __device_unwrap(self) [] -> T = library::unwrap_option<T>;
        __device_unwrap_or(self) [T] -> T = library::unwrap_option_or<T>;
        __device_unwrap_or_else[F: FnOnce() -> T](self) [F] -> T = library::unwrap_or_else<T>;
        __device_map[U: DeviceType, F: FnOnce(T) -> U](self) [F] -> Option<U> = library::map<T, U>;
        __device_map_or[U, F: FnOnce(T) -> U](self) [U, F] -> U = library::map_or<T, U>;
        __device_and_then[U: DeviceType, F: FnOnce(T) -> Option<U>](self) [F] -> Option<U> = library::and_then<T, U>;
        __device_filter[F: FnOnce(&T) -> bool](self) [F] -> Option<T> where [T: DeviceType] = library::filter<T>;
        __device_is_some_and[F: FnOnce(T) -> bool](self) [F] -> bool = library::is_some_and<T>;
        __device_or(self) [Option<T>] -> Option<T> = library::or<T>;
        __device_unwrap_or_default(self) [] -> T where [T: DeviceType + Default] = library::unwrap_or_default<T>;
        __device_map_or_else[U, D: FnOnce() -> U, F: FnOnce(T) -> U](self) [D, F] -> U = library::map_or_else<T, U>;
        __device_is_none_or[F: FnOnce(T) -> bool](self) [F] -> bool = library::is_none_or<T>;
        __device_or_else[F: FnOnce() -> Option<T>](self) [F] -> Option<T> = library::or_else<T>;
        __device_and[U: DeviceType](self) [Option<U>] -> Option<U> = library::and<T, U>;
        __device_xor(self) [Option<T>] -> Option<T> where [T: DeviceType] = library::xor<T>;
        __device_zip[U: DeviceType](self) [Option<U>] -> Option<(T, U)> where [T: DeviceType] = library::zip<T, U>;
        __device_as_ref['a](&self) [] -> Option<&'a T> where [T: DeviceType + 'a] = library::as_ref<T>;
        __device_as_mut['a](&self) [] -> Option<&'a mut T> where [T: DeviceType + 'a] = library::as_mut<T>;
        __device_get_or_insert['a](&self) [T] -> &'a mut T where [T: DeviceType + 'a] = library::get_or_insert<T>;
        __device_get_or_insert_with['a, F: FnOnce() -> T](&self) [F] -> &'a mut T where [T: DeviceType + 'a] = library::get_or_insert_with<T>;
        __device_insert['a](&self) [T] -> &'a mut T where [T: DeviceType + 'a] = library::insert<T>;
        __device_take_if[F: FnOnce(&mut T) -> bool](&self) [F] -> Option<T> where [T: DeviceType] = library::take_if<T>;
        __device_inspect[F: FnOnce(&T)](self) [F] -> Option<T> = library::inspect<T>;
        __device_iter['a](&self) [] -> option::Iter<'a, T> where [T: 'a] = iterator::iterator_iter<(), _>;
        __device_take(&self) [] -> Option<T> where [T: DeviceType] = library::take<T>;
        __device_replace(&self) [T] -> Option<T> where [T: DeviceType] = library::replace_some<T>;
        __device_ok_or_else[E: DeviceType, F: FnOnce() -> E](self) [F] -> Result<T, E> where [T: DeviceType] = library::ok_or_else<T, E>;
        __device_ok_or[E: DeviceType](self) [E] -> Result<T, E> where [T: DeviceType] = library::ok_or<T, E>;
    }
}

impl<T> OptionMethods<T> for Option<T> {}

pub trait BorrowedOptionMethods<T: DeviceType + Copy>: Sized {
    methods! {
        __device_copied(self) [] -> Option<T> = library::copied<T>;
        __device_cloned(self) [] -> Option<T> = library::copied<T>;
    }
}

impl<T: DeviceType + Copy> BorrowedOptionMethods<T> for Option<&T> {}

pub trait NestedOptionMethods<T: DeviceType>: Sized {
    methods! { __device_flatten(self) [] -> Option<T> = library::flatten<T>; }
}

impl<T: DeviceType> NestedOptionMethods<T> for Option<Option<T>> {}

pub trait PairOptionMethods<T: DeviceType, U: DeviceType>: Sized {
    methods! { __device_unzip(self) [] -> (Option<T>, Option<U>) = library::unzip<T, U>; }
}

impl<T: DeviceType, U: DeviceType> PairOptionMethods<T, U> for Option<(T, U)> {}

pub trait OptionOfResultMethods<T: DeviceType, E: DeviceType>: Sized {
    methods! { __device_transpose(self) [] -> Result<Option<T>, E> = library::transpose_option<T, E>; }
}

impl<T: DeviceType, E: DeviceType> OptionOfResultMethods<T, E> for Option<Result<T, E>> {}

pub trait ResultOfOptionMethods<T: DeviceType, E: DeviceType>: Sized {
    methods! { __device_transpose(self) [] -> Option<Result<T, E>> = library::transpose_result<T, E>; }
}

impl<T: DeviceType, E: DeviceType> ResultOfOptionMethods<T, E> for Result<Option<T>, E> {}

pub trait ResultMethods<T, E>: Sized {
    methods! {
        __device_is_ok(&self) [] -> bool = library::is_ok<T, E>;
        __device_is_err(&self) [] -> bool = library::is_err<T, E>;
        __device_unwrap(self) [] -> T where [E: DeviceType + Debug] = library::unwrap_result<T, E>;
        __device_unwrap_err(self) [] -> E where [T: DeviceType + Debug] = library::unwrap_err<T, E>;
        __device_unwrap_or_else[F: FnOnce(E) -> T](self) [F] -> T = library::unwrap_result_or_else<T, E>;
        __device_unwrap_or_default(self) [] -> T where [T: DeviceType + Default] = library::unwrap_result_or_default<T, E>;
        __device_map_or[U, F: FnOnce(T) -> U](self) [U, F] -> U = library::map_ok_or<T, E, U>;
        __device_map_or_else[U, D: FnOnce(E) -> U, F: FnOnce(T) -> U](self) [D, F] -> U = library::map_ok_or_else<T, E, U>;
        __device_is_err_and[F: FnOnce(E) -> bool](self) [F] -> bool = library::is_err_and<T, E>;
        __device_is_ok_and[F: FnOnce(T) -> bool](self) [F] -> bool = library::is_ok_and<T, E>;
        __device_and_then[U: DeviceType, F: FnOnce(T) -> Result<U, E>](self) [F] -> Result<U, E> where [E: DeviceType] = library::and_then_ok<T, E, U>;
        __device_or_else[U: DeviceType, F: FnOnce(E) -> Result<T, U>](self) [F] -> Result<T, U> where [T: DeviceType] = library::or_else_err<T, E, U>;
        __device_unwrap_or(self) [T] -> T = library::unwrap_result_or<T, E>;
        __device_ok(self) [] -> Option<T> where [T: DeviceType] = library::ok<T, E>;
        __device_err(self) [] -> Option<E> where [E: DeviceType] = library::err<T, E>;
        __device_map[U: DeviceType, F: FnOnce(T) -> U](self) [F] -> Result<U, E> where [E: DeviceType] = library::map_ok<T, E, U>;
        __device_map_err[U: DeviceType, F: FnOnce(E) -> U](self) [F] -> Result<T, U> where [T: DeviceType] = library::map_err<T, E, U>;
        __device_and[U: DeviceType](self) [Result<U, E>] -> Result<U, E> where [E: DeviceType] = library::and_ok<T, E, U>;
        __device_or[U: DeviceType](self) [Result<T, U>] -> Result<T, U> where [T: DeviceType] = library::or_err<T, E, U>;
        __device_as_ref['a](&self) [] -> Result<&'a T, &'a E> where [T: DeviceType + 'a, E: DeviceType + 'a] = library::result_as_ref<T, E>;
        __device_as_mut['a](&self) [] -> Result<&'a mut T, &'a mut E> where [T: DeviceType + 'a, E: DeviceType + 'a] = library::result_as_mut<T, E>;
    }
}

impl<T, E> ResultMethods<T, E> for Result<T, E> {}

pub trait BoolMethods: Sized {
    methods! {
        __device_then_some[T: DeviceType](self) [T] -> Option<T> = library::then_some<T>;
        __device_then[T: DeviceType, F: FnOnce() -> T](self) [F] -> Option<T> = library::then<T>;
    }
}

impl BoolMethods for bool {}
