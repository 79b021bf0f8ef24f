//! Methods of `Option` and `Result`.
#![allow(
    clippy::manual_map,
    clippy::manual_filter,
    clippy::manual_unwrap_or,
    clippy::manual_ok_err
)]
#![allow(clippy::redundant_pattern_matching, clippy::question_mark, clippy::match_as_ref)]

use std::fmt::Debug;

use super::library;
use crate::DeviceType;
use crate::intrinsics::replace;

library! {
    pub fn is_some<T>(option: &Option<T>) -> bool { matches!(option, Some(_)) }
    pub fn is_none<T>(option: &Option<T>) -> bool { matches!(option, None) }
    pub fn unwrap_option<T>(option: Option<T>) -> T {
        let Some(value) = option else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }
    pub fn unwrap_option_or<T>(option: Option<T>, default: T) -> T {
        if let Some(value) = option { value } else { default }
    }
    pub fn is_ok<T, E>(result: &Result<T, E>) -> bool { matches!(result, Ok(_)) }
    pub fn is_err<T, E>(result: &Result<T, E>) -> bool { matches!(result, Err(_)) }
    pub fn unwrap_result<T, E: DeviceType + Debug>(result: Result<T, E>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }
    pub fn unwrap_err<T: DeviceType + Debug, E>(result: Result<T, E>) -> E {
        match result {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(error) => error,
        }
    }
    pub fn unwrap_result_or<T, E>(result: Result<T, E>, default: T) -> T {
        if let Ok(value) = result { value } else { default }
    }

    pub fn map<T, U: DeviceType>(option: Option<T>, map: impl FnOnce(T) -> U) -> Option<U> {
        if let Some(value) = option { Some(map(value)) } else { None }
    }
    pub fn map_or<T, U>(option: Option<T>, default: U, map: impl FnOnce(T) -> U) -> U {
        if let Some(value) = option { map(value) } else { default }
    }
    pub fn and_then<T, U: DeviceType>(option: Option<T>, next: impl FnOnce(T) -> Option<U>) -> Option<U> {
        if let Some(value) = option { next(value) } else { None }
    }
    pub fn filter<T: DeviceType>(option: Option<T>, keeps: impl FnOnce(&T) -> bool) -> Option<T> {
        if let Some(value) = option && keeps(&value) { Some(value) } else { None }
    }
    pub fn is_some_and<T>(option: Option<T>, test: impl FnOnce(T) -> bool) -> bool { map_or(option, false, test) }
    pub fn or<T>(option: Option<T>, other: Option<T>) -> Option<T> { if is_some(&option) { option } else { other } }
    pub fn unwrap_or_else<T>(option: Option<T>, default: impl FnOnce() -> T) -> T {
        if let Some(value) = option { value } else { default() }
    }
    pub fn ok_or<T: DeviceType, E: DeviceType>(option: Option<T>, error: E) -> Result<T, E> {
        if let Some(value) = option { Ok(value) } else { Err(error) }
    }
    pub fn copied<T: DeviceType + Copy>(option: Option<&T>) -> Option<T> { map(option, |value| *value) }
    pub fn ok<T: DeviceType, E>(result: Result<T, E>) -> Option<T> {
        if let Ok(value) = result { Some(value) } else { None }
    }
    pub fn err<T, E: DeviceType>(result: Result<T, E>) -> Option<E> {
        if let Err(error) = result { Some(error) } else { None }
    }
    pub fn map_ok<T, E: DeviceType, U: DeviceType>(result: Result<T, E>, map: impl FnOnce(T) -> U) -> Result<U, E> {
        Ok(map(result?))
    }
    pub fn map_err<T: DeviceType, E, U: DeviceType>(result: Result<T, E>, map: impl FnOnce(E) -> U) -> Result<T, U> {
        match result {
            Ok(value) => Ok(value),
            Err(error) => Err(map(error)),
        }
    }
    pub fn unwrap_or_default<T: DeviceType + Default>(option: Option<T>) -> T { unwrap_option_or(option, T::default()) }
    pub fn map_or_else<T, U>(option: Option<T>, default: impl FnOnce() -> U, map: impl FnOnce(T) -> U) -> U {
        if let Some(value) = option { map(value) } else { default() }
    }
    pub fn is_none_or<T>(option: Option<T>, test: impl FnOnce(T) -> bool) -> bool { map_or(option, true, test) }
    pub fn or_else<T>(option: Option<T>, other: impl FnOnce() -> Option<T>) -> Option<T> {
        if is_some(&option) { option } else { other() }
    }
    pub fn and<T, U: DeviceType>(option: Option<T>, other: Option<U>) -> Option<U> { if is_some(&option) { other } else { None } }
    pub fn xor<T: DeviceType>(a: Option<T>, b: Option<T>) -> Option<T> { if is_some(&a) & is_some(&b) { None } else { or(a, b) } }
    pub fn zip<T: DeviceType, U: DeviceType>(a: Option<T>, b: Option<U>) -> Option<(T, U)> { Some((a?, b?)) }
    pub fn ok_or_else<T: DeviceType, E: DeviceType>(option: Option<T>, error: impl FnOnce() -> E) -> Result<T, E> {
        if let Some(value) = option { Ok(value) } else { Err(error()) }
    }
    pub fn as_ref<T: DeviceType>(option: &Option<T>) -> Option<&T> { if let Some(value) = option { Some(value) } else { None } }
    pub fn as_mut<T: DeviceType>(option: &mut Option<T>) -> Option<&mut T> { if let Some(value) = option { Some(value) } else { None } }
    pub fn take<T: DeviceType>(option: &mut Option<T>) -> Option<T> { replace(option, None) }
    pub fn replace_some<T: DeviceType>(option: &mut Option<T>, value: T) -> Option<T> { replace(option, Some(value)) }
    pub fn get_or_insert<T: DeviceType>(option: &mut Option<T>, value: T) -> &mut T { get_or_insert_with(option, || value) }

    pub fn get_or_insert_with<T: DeviceType>(option: &mut Option<T>, value: impl FnOnce() -> T) -> &mut T {
        if is_none(option) {
            *option = Some(value());
        }
        unwrap_option(as_mut(option))
    }

    pub fn flatten<T: DeviceType>(option: Option<Option<T>>) -> Option<T> { option? }
    pub fn insert<T: DeviceType>(option: &mut Option<T>, value: T) -> &mut T {
        *option = None;
        get_or_insert(option, value)
    }
    pub fn take_if<T: DeviceType>(option: &mut Option<T>, test: impl FnOnce(&mut T) -> bool) -> Option<T> {
        if is_some_and(as_mut(option), test) { take(option) } else { None }
    }
    pub fn inspect<T>(option: Option<T>, visit: impl FnOnce(&T)) -> Option<T> {
        if let Some(value) = &option {
            visit(value);
        }
        option
    }
    pub fn unzip<T: DeviceType, U: DeviceType>(pair: Option<(T, U)>) -> (Option<T>, Option<U>) {
        if let Some((a, b)) = pair { (Some(a), Some(b)) } else { (None, None) }
    }
    pub fn transpose_option<T: DeviceType, E: DeviceType>(option: Option<Result<T, E>>) -> Result<Option<T>, E> {
        Ok(if let Some(result) = option { Some(result?) } else { None })
    }
    pub fn transpose_result<T: DeviceType, E: DeviceType>(result: Result<Option<T>, E>) -> Option<Result<T, E>> {
        Some(match result {
            Ok(option) => Ok(option?),
            Err(error) => Err(error),
        })
    }

    pub fn unwrap_result_or_else<T, E>(result: Result<T, E>, default: impl FnOnce(E) -> T) -> T {
        match result {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }
    pub fn unwrap_result_or_default<T: DeviceType + Default, E>(result: Result<T, E>) -> T { unwrap_result_or(result, T::default()) }
    pub fn map_ok_or<T, E, U>(result: Result<T, E>, default: U, map: impl FnOnce(T) -> U) -> U {
        if let Ok(value) = result { map(value) } else { default }
    }
    pub fn map_ok_or_else<T, E, U>(result: Result<T, E>, default: impl FnOnce(E) -> U, map: impl FnOnce(T) -> U) -> U {
        match result {
            Ok(value) => map(value),
            Err(error) => default(error),
        }
    }

    pub fn is_err_and<T, E>(result: Result<T, E>, test: impl FnOnce(E) -> bool) -> bool { map_ok_or_else(result, test, |_| false) }
    pub fn is_ok_and<T, E>(result: Result<T, E>, test: impl FnOnce(T) -> bool) -> bool { map_ok_or(result, false, test) }
    pub fn and_then_ok<T, E: DeviceType, U: DeviceType>(result: Result<T, E>, next: impl FnOnce(T) -> Result<U, E>) -> Result<U, E> {
        next(result?)
    }
    pub fn or_else_err<T: DeviceType, E, U: DeviceType>(result: Result<T, E>, next: impl FnOnce(E) -> Result<T, U>) -> Result<T, U> {
        match result {
            Ok(value) => Ok(value),
            Err(error) => next(error),
        }
    }
    pub fn and_ok<T, E: DeviceType, U: DeviceType>(result: Result<T, E>, next: Result<U, E>) -> Result<U, E> { and_then_ok(result, |_| next) }
    pub fn or_err<T: DeviceType, E, U: DeviceType>(result: Result<T, E>, next: Result<T, U>) -> Result<T, U> { or_else_err(result, |_| next) }
    pub fn result_as_ref<T: DeviceType, E: DeviceType>(result: &Result<T, E>) -> Result<&T, &E> {
        match result {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn result_as_mut<T: DeviceType, E: DeviceType>(result: &mut Result<T, E>) -> Result<&mut T, &mut E> {
        match result {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    pub fn then<T: DeviceType>(holds: bool, value: impl FnOnce() -> T) -> Option<T> { if holds { Some(value()) } else { None } }
    pub fn then_some<T: DeviceType>(holds: bool, value: T) -> Option<T> { if holds { Some(value) } else { None } }
}

/// What the standard library's unstable `Try` is, for an `Option` or a `Result`.
#[sarek_macros::device]
#[diagnostic::on_unimplemented(
    message = "in a kernel, this works only on an `Option` or a `Result`"
)]
pub trait Try: DeviceType + Sized {
    type Output: DeviceType;
    fn success(output: Self::Output) -> Self;
    /// The output, or else the failure itself.
    fn branch(self) -> Result<Self::Output, Self>;
}

#[sarek_macros::device]
impl<T: DeviceType> Try for Option<T> {
    type Output = T;
    fn success(output: T) -> Self {
        Some(output)
    }
    fn branch(self) -> Result<T, Self> {
        ok_or(self, None)
    }
}

#[sarek_macros::device]
impl<T: DeviceType, E: DeviceType> Try for Result<T, E> {
    type Output = T;
    fn success(output: T) -> Self {
        Ok(output)
    }
    fn branch(self) -> Result<T, Self> {
        map_err(self, |error| Err(error))
    }
}
