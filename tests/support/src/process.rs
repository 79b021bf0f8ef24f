//! Other makers' tools, and tests that need a process of their own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use crate::{TempFile, missing};

pub(crate) const CHILD: &str = "SAREK_TEST_CHILD";

/// What a program wrote.
#[derive(Debug)]
pub struct Printed {
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

/// The file that the first of `variables` to be set names, or else `name` on `PATH`, unless it is
/// [`missing`]. `scripts/tools` gets each.
#[track_caller]
pub fn tool(variables: &[&str], name: &str) -> Option<PathBuf> {
    let on_path = || {
        let folders = env::var_os("PATH").unwrap_or_default();
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        env::split_paths(&folders).map(|folder| folder.join(&file)).find(|path| path.is_file())
    };
    let found = variables.iter().find_map(env::var_os).map(PathBuf::from).or_else(on_path);
    if found.is_none() {
        missing(format!("put {name} on PATH, or name it in {}", variables[0]));
    }
    found
}

/// Runs `command`, which must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> Printed {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&done.stdout, &done.stderr].map(|text| String::from_utf8_lossy(text).into());
    assert!(done.status.success(), "{command:?}: {}\n{out}{err}", done.status);
    Printed { out, err }
}

/// The standard output of `command`, which must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    run(command).out
}

/// What `program` writes for `input`, given `options` that are separated by spaces.
#[track_caller]
pub fn build(program: &Path, options: &str, input: &TempFile) -> Vec<u8> {
    let (built, mut command) = (TempFile::new("out", ""), Command::new(program));
    output(command.args(options.split_whitespace()).arg(input.path()).arg("-o").arg(built.path()));
    fs::read(built.path()).unwrap()
}

/// Starts the calling test again, alone in a process.
pub fn this_test() -> Command {
    let (mut command, test) = (Command::new(env::current_exe().unwrap()), thread::current());
    command.args(["--exact", "--nocapture", test.name().unwrap()]).env(CHILD, "1");
    command.env_remove("SAREK_PROFILE");
    command
}

/// Whether [`this_test`] started this process.
pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// Runs a child, which must find its one test and end well.
#[track_caller]
pub fn passes(child: &mut Command) -> Printed {
    let printed = run(child);
    assert!(printed.out.contains("running 1 test"), "{printed:?}");
    printed
}

/// Runs `body` in a child with these variables.
#[track_caller]
pub fn in_child(variables: &[(&str, &OsStr)], body: impl FnOnce()) {
    if is_child() {
        return body();
    }
    passes(this_test().envs(variables.iter().copied()));
}
