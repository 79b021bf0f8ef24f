//! The library's rows and the sweeps run in a worker process. A kernel that hangs, or ruins CUDA's
//! context, then loses only its own row: another worker goes on from the next.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs};

use sarek::Device;
use serde_json::json;

use crate::Result;
use crate::process::{follow, tell};
use crate::report::Outcome;

/// The seconds that a GPU's row may take, and those for slow work and for a CPU.
const PATIENCE: (u64, u64) = (20, 180);
/// So many lost workers show a fault that most rows have, and waiting for each would take long.
const MOST_LOSSES: usize = 6;
/// The file that names the rows which earlier workers started.
const STARTED: &str = "started";

/// Each row's name and outcome, in order.
pub type Outcomes = Vec<(String, Outcome)>;

/// In a worker, the folder that lasts for the whole run.
static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Where peers keep their files.
pub fn folder() -> Result<&'static Path> {
    Ok(FOLDER.get().ok_or("this peer runs only in a worker")?)
}

fn allow(seconds: u64) {
    if FOLDER.get().is_some() {
        tell(json!({ "patience": seconds }));
    }
}

/// Does what may take much longer than a GPU's row.
pub fn slowly<R>(work: impl FnOnce() -> R) -> R {
    allow(PATIENCE.1);
    let result = work();
    allow(PATIENCE.0);
    result
}

/// Where rows are recorded.
#[derive(Default)]
pub struct Log {
    skipped: Vec<String>,
    pub outcomes: Outcomes,
}

impl Log {
    /// Makes this process a worker, whose log also goes to its parent.
    pub fn of_worker(folder: PathBuf) -> Result<Self> {
        let started = fs::read_to_string(FOLDER.get_or_init(|| folder).join(STARTED))?;
        Ok(Self { skipped: started.lines().map(str::to_owned).collect(), outcomes: Vec::new() })
    }

    /// Runs a row on `device`, unless an earlier worker has.
    pub fn row(&mut self, device: &Device, name: &str, run: impl FnOnce() -> Result<Outcome>) {
        if self.skipped.iter().any(|skipped| skipped == name) {
            return;
        }
        let is_worker = FOLDER.get().is_some();
        if is_worker {
            tell(json!({ "started": name, "device": device.to_string() }));
            allow(if device.capabilities().is_cpu { PATIENCE.1 } else { PATIENCE.0 });
        }
        let outcome = Outcome::of(run);
        if is_worker {
            tell(json!({ "outcome": outcome.to_json() }));
            // A fault is reported once, and a ruined context for ever.
            if device.sync().is_err() && device.sync().is_err() {
                process::exit(1);
            }
        }
        self.outcomes.push((name.to_owned(), outcome));
    }

    /// Tells the parent that no row is left.
    pub fn finish(self) {
        tell(json!({ "finished": true }));
    }
}

/// Starts workers with `arguments` until one finishes, and adds their devices to `devices`.
pub fn run(arguments: &[&str], devices: &mut Vec<String>) -> Result<Outcomes> {
    let folder = env::temp_dir().join(format!("sarek-bench-{}", process::id()));
    fs::create_dir(&folder)?;
    let outcomes = supervise(&folder, devices, || {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--isolated").arg(&folder).args(arguments);
        Ok(command)
    });
    let _ = fs::remove_dir_all(&folder);
    outcomes
}

fn supervise(
    folder: &Path,
    devices: &mut Vec<String>,
    worker: impl Fn() -> Result<Command>,
) -> Result<Outcomes> {
    let (mut outcomes, mut why) = (Outcomes::new(), String::new());
    for _ in 0..MOST_LOSSES {
        let names: Vec<_> = outcomes.iter().map(|(name, _)| name.as_str()).collect();
        fs::write(folder.join(STARTED), names.join("\n"))?;
        let (before, mut running, mut is_finished) = (outcomes.len(), None, false);
        why = follow(worker()?, Duration::from_secs(PATIENCE.1), |message| {
            is_finished |= message["finished"] == true;
            if let (Some(name), Some(device)) =
                (message["started"].as_str(), message["device"].as_str())
            {
                running = Some(name.to_owned());
                devices.extend(Some(device.to_owned()).filter(|device| !devices.contains(device)));
            } else if let Some(name) = running.take_if(|_| message["outcome"].is_object()) {
                // Should the whole run be stopped, this much is known.
                eprintln!("{name}: {}", message["outcome"]);
                outcomes.push((name, Outcome::from_json(&message["outcome"])));
            }
        })?;
        if is_finished {
            return Ok(outcomes);
        }
        outcomes.extend(running.map(|name| (name, Outcome::Failed(why.clone()))));
        if outcomes.len() == before {
            break;
        }
    }
    outcomes.push(("the rest".into(), Outcome::Failed(why)));
    Ok(outcomes)
}

#[cfg(all(test, unix))]
#[test]
fn a_row_that_ends_its_process_or_hangs_loses_no_other() {
    const WORKER: &str = r#"for row in first ends hangs last; do
        if grep -qx "$row" "$1/started"; then continue; fi
        echo "sarek-bench: {\"started\": \"$row\", \"device\": \"a GPU\"}"
        if [ "$row" = ends ]; then exit 3; fi
        if [ "$row" = hangs ]; then echo 'sarek-bench: {"patience": 0}'; exec sleep 600; fi
        echo 'sarek-bench: {"outcome": {"skipped": "fine"}}'
    done
    echo 'sarek-bench: {"finished": true}'"#;
    let folder = sarek_test_support::TempFolder::empty();
    let mut devices = Vec::new();
    let outcomes = supervise(&folder, &mut devices, || {
        let mut command = Command::new("sh");
        command.args(["-c", WORKER, "sh"]).arg(&*folder);
        Ok(command)
    });
    let outcomes = outcomes.unwrap();
    let lost = outcomes.iter().map(|(name, it)| (&**name, matches!(it, Outcome::Failed(_))));
    let want = [("first", false), ("ends", true), ("hangs", true), ("last", false)];
    assert_eq!((lost.collect::<Vec<_>>(), devices), (want.into(), vec!["a GPU".to_owned()]));
}
