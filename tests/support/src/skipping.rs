//! Saying that a test, or a part of one, does not run.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::{env, thread};

/// Says why something is skipped. Each reason is given once, with the first test that has it.
pub fn skip(why: impl Display) {
    static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (why, mut said) = (why.to_string(), SAID.lock().unwrap_or_else(PoisonError::into_inner));
    if !said.contains(&why) {
        let line = format!("skipped in {}: {why}\n", thread::current().name().unwrap_or("a test"));
        // The test harness would swallow `eprintln!`.
        let _ = io::stderr().write_all(line.as_bytes());
        said.push(why);
    }
}

/// Skips for want of a driver or a tool. With `CI` set, it fails the test.
#[track_caller]
pub fn missing(why: impl Display) {
    assert!(env::var_os("CI").is_none(), "{why}");
    skip(why);
}

/// What a test needs, unless that is [`missing`].
#[track_caller]
pub fn needed<T>(found: Result<T, impl Display>) -> Option<T> {
    if let Err(why) = &found {
        missing(why);
    }
    found.ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{is_child, passes, this_test};

    #[test]
    fn a_skip_shows_though_the_test_passes_and_is_a_failure_in_ci() {
        if is_child() {
            return (0..2).for_each(|_| assert_eq!(needed(Err::<(), _>("no driver")), None));
        }
        let name = thread::current().name().unwrap().to_owned();
        let mut captured = std::process::Command::new(env::current_exe().unwrap());
        captured.args(["--exact", &name]).env(crate::process::CHILD, "1").env_remove("CI");
        assert_eq!(passes(&mut captured).err, format!("skipped in {name}: no driver\n"));
        assert!(!this_test().env("CI", "true").output().unwrap().status.success());
    }
}
