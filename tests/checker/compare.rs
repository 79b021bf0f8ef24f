//! Runs the planted bugs under other tools, and prints the table of `docs/checker.md`.

use std::fs::{self, File};
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;
use std::{env, iter, process, thread};

use sarek::prelude::*;

use crate::own_test;
use crate::planted::{self, Planted};

/// How long one run may take, in seconds.
const PATIENCE: u64 = 20;
/// What a run prints before it launches, and after that if Sarek itself reports nothing.
const MARKS: [&str; 2] = ["@launching", "@completed"];

struct Tool {
    name: &'static str,
    /// Goes before the program.
    command: &'static [&'static str],
    spec: &'static str,
    /// It has found something if its output holds one of these.
    signs: &'static [&'static str],
}

/// The program `oclgrind` preloads its library, which a loader that is opened later never calls. So
/// this names it to the loader instead, where Debian has it.
macro_rules! oclgrind {
    ($name:literal, $($variable:literal)*: $($sign:literal),*) => {
        Tool {
            name: $name,
            command: &["env", "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so", $($variable),*],
            spec: "opencl",
            signs: &["divergence detected", "Invalid ", $($sign),*],
        }
    };
}

const OCLGRIND: [Tool; 2] = [
    oclgrind!("data-races", "OCLGRIND_DATA_RACES=1" "OCLGRIND_UNIFORM_WRITES=1": "data race"),
    oclgrind!("uninitialized", "OCLGRIND_UNINITIALIZED=1": "ninitialized value", "Uninitialized address"),
];

macro_rules! sanitizer {
    ($name:literal: $($sign:literal),*) => {
        Tool { name: $name, command: &["compute-sanitizer", "--tool", $name], spec: "cuda", signs: &[$($sign),*] }
    };
}

const SANITIZERS: [Tool; 4] = [
    sanitizer!("memcheck": "= Invalid "),
    sanitizer!("racecheck": "Race reported", "hazard detected"),
    sanitizer!("initcheck": "= Uninitialized "),
    sanitizer!("synccheck": "Barrier error"),
];

impl Tool {
    /// What it makes of a bug, or of its twin. All output is kept in `folder`.
    fn outcome(&self, planted: &Planted, bug: bool, folder: &str) -> &'static str {
        let twin = if bug { "bug" } else { "twin" };
        let path = format!("{folder}/{}.{twin}.{}.txt", planted.name, self.name);
        let log = File::create(&path).unwrap();
        // `timeout` ends its whole process group, and so the program under the tool too.
        let mut child = Command::new("timeout");
        child
            .args(["--signal=KILL", &PATIENCE.to_string()])
            .args(self.command)
            .args(own_test("compare::one_run"));
        child
            .env("SAREK_DEVICE", self.spec)
            .env("SAREK_TEST_PLANTED", format!("{}.{twin}", planted.name));
        let start = Instant::now();
        child.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(text.contains(MARKS[0]), "{} did not get to a launch:\n{text}", self.name);
        match () {
            _ if text.contains("FATAL ERROR") => "fails",
            _ if self.signs.iter().any(|sign| text.contains(sign)) => "found",
            _ if text.contains(MARKS[1]) => "silent",
            _ if text.contains("Fault: ") => "fault",
            _ if text.contains("Refused: ") || text.contains("Compile: ") => "refused",
            _ if start.elapsed().as_secs() >= PATIENCE => "hangs",
            _ => "fails",
        }
    }

    /// Its entry in the table. The twin runs only if the tool has something to say of the bug.
    fn cell(&self, planted: &Planted, folder: &str) -> String {
        match self.outcome(planted, true, folder) {
            bug @ ("silent" | "refused") => bug.to_owned(),
            bug => match self.outcome(planted, false, folder) {
                "silent" => bug.to_owned(),
                twin if bug == twin => format!("{bug}; twin too"),
                twin => format!("{bug}; twin {twin}"),
            },
        }
    }
}

fn row(planted: &Planted, tools: &[Tool], folder: &str) -> String {
    let own = match [true, false].map(|bug| planted.run(&planted.checker(), bug, false).is_err()) {
        [true, false] if planted.needs_option() => "found, with an option",
        [true, false] => "found",
        _ => "wrong",
    };
    let cells: Vec<_> = thread::scope(|scope| {
        let runs: Vec<_> =
            tools.iter().map(|tool| scope.spawn(|| tool.cell(planted, folder))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    format!("| {} | {own} | {} |", planted.name.replace('_', " "), cells.join(" | "))
}

fn print_table(tools: &[Tool]) {
    let folder = env::temp_dir().join(format!("sarek-planted-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let folder = &*folder.to_string_lossy();
    let names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
    println!(
        "\n| Bug | Checker | {} |\n| --- | --- |{}",
        names.join(" | "),
        " --- |".repeat(names.len())
    );
    let at_once = thread::available_parallelism().map_or(1, usize::from).div_ceil(tools.len());
    let left = Mutex::new(planted::all().collect::<Vec<_>>().into_iter());
    let next = || left.lock().unwrap().next();
    // Rows come as they end, so that one which hangs holds up no other.
    let work = || iter::from_fn(next).for_each(|one| println!("{}", row(one, tools, folder)));
    thread::scope(|scope| (0..at_once).for_each(|_| _ = scope.spawn(work)));
    println!("\nThe tools' output is in {folder}");
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind() {
    print_table(&OCLGRIND);
}

#[test]
#[ignore = "needs compute-sanitizer and a GPU"]
fn compute_sanitizer() {
    print_table(&SANITIZERS);
}

#[test]
#[ignore = "the others run it"]
fn one_run() {
    let Ok(wanted) = env::var("SAREK_TEST_PLANTED") else { return };
    let (name, twin) = wanted.split_once('.').unwrap();
    let (planted, device) =
        (planted::all().find(|p| p.name == name).unwrap(), Device::best().unwrap());
    println!("{} on {device}", MARKS[0]);
    match planted.run(&device, twin == "bug", false) {
        Ok(()) => println!("{}", MARKS[1]),
        Err(error) => println!("{error:?}"),
    }
}
