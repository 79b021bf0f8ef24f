//! The program, run as a user runs it.

use std::fs;
use std::process::Command;

use sarek_runtime::backend::DiskCache;
use sarek_test_support::TempFolder;
use serde_json::{Value, json};

/// The program, on a machine whose only drivers are those that cannot be hidden.
fn sarek(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sarek"));
    command.args(line.split_whitespace());
    command.env_remove("SAREK_DEVICE").env_remove("SAREK_CACHE_BYTES");
    for name in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"] {
        command.env(name, "/nonexistent");
    }
    command
}

/// What it prints, when it succeeds.
#[track_caller]
fn text(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn parsed(command: &mut Command) -> Value {
    serde_json::from_str(&text(command.arg("--json"))).unwrap()
}

#[track_caller]
fn fails(command: &mut Command, code: i32, words: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(code), vec![]), "{message}");
    assert!(message.starts_with("sarek: ") && message.contains(words), "{message}");
}

#[test]
fn help_and_the_version_are_printed() {
    assert_eq!(text(&mut sarek("--version")), format!("sarek {}\n", env!("CARGO_PKG_VERSION")));
    for name in ["devices", "cache"] {
        assert!(text(&mut sarek("--help")).contains(&format!("\n  {name}  ")));
        let help = text(&mut sarek(&format!("{name} --json -h")));
        assert!(help.contains(&format!("Usage: sarek {name} [--json]")));
        assert_eq!(text(&mut sarek(&format!("help {name}"))), help);
    }
}

#[test]
fn a_wrong_command_line_exits_with_2_and_says_where_help_is() {
    let cases = [
        ("", "name a command: devices, cache"),
        ("device", "\"device\" is not one of the commands"),
        ("help me", "\"me\" is not one of the commands"),
        ("--json", "'--json'\nTry `sarek --help`."),
        ("devices --jsn", "'--jsn'\nTry `sarek devices --help`."),
        ("devices --json=1", "--json"),
        ("devices cpu", "\"cpu\""),
        ("cache clean", "\"clean\""),
        ("cache clear all", "\"all\""),
    ];
    cases.into_iter().for_each(|(line, words)| fails(&mut sarek(line), 2, words));
}

#[test]
fn each_listed_spec_opens_its_device_and_each_absence_has_a_reason() {
    let survey = parsed(&mut sarek("devices"));
    let (devices, absent) =
        (survey["devices"].as_array().unwrap(), survey["absent"].as_array().unwrap());
    let table = text(&mut sarek("devices"));
    for device in devices {
        let spec = device["spec"].as_str().unwrap();
        let opened = sarek::Device::open(spec).unwrap();
        assert_eq!(device["name"], opened.name());
        assert_eq!(device["capabilities"]["subgroup_size"], opened.capabilities().subgroup_size);
        assert!(table.contains(&format!("{spec}  {}\n", opened.name())), "{table}");
    }
    for backend in sarek::Backend::all() {
        let is_its = |entry: &Value| {
            entry["spec"].as_str().unwrap().split(':').next() == Some(backend.name())
        };
        assert!(devices.iter().chain(absent).any(is_its), "{backend:?} is not in {survey}");
    }
    let opencl = absent.iter().find(|entry| entry["spec"] == "opencl").unwrap();
    let reason = opencl["reason"].as_str().unwrap();
    assert!(reason.contains("OpenCL") && table.contains(reason), "{table}");
    assert!(devices.iter().any(|device| device["spec"] == survey["best"]));
}

#[test]
fn every_capability_is_listed() {
    let fields = format!("{:#?}", sarek::Capabilities::default());
    let mut fields: Vec<_> =
        fields.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    fields.sort_unstable();
    let survey = parsed(&mut sarek("devices"));
    let listed = survey["devices"][0]["capabilities"].as_object().unwrap();
    assert_eq!(listed.keys().collect::<Vec<_>>(), fields);
}

#[test]
fn a_bad_variable_is_explained_and_the_command_goes_on() {
    let survey = parsed(sarek("devices").env("SAREK_DEVICE", "cpu:x"));
    assert!(survey["best"].is_null() && survey["devices"][0].is_object());
    assert!(
        survey["best_error"].as_str().unwrap().starts_with("SAREK_DEVICE: cannot open `cpu:x`")
    );
    assert!(!text(sarek("devices").env("SAREK_DEVICE", "\x1b[2J")).contains('\x1b'));

    let output = sarek("cache").env("SAREK_CACHE_BYTES", "-1").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("\"-1\" is not a number of bytes"));
    assert!(String::from_utf8(output.stdout).unwrap().contains("limit    256 MiB"));
    assert!(parsed(sarek("cache clear").env_clear())["folder"].is_null());
}

#[test]
fn clearing_removes_the_entries_that_were_shown_and_no_other_file() {
    let folder = TempFolder::empty();
    let run = |line| {
        let mut command = sarek(line);
        command.env("SAREK_CACHE_DIR", &*folder);
        command
    };
    for (device, bytes) in [("a", 10), ("b", 5000)] {
        DiskCache::in_folder(&folder, 1 << 20, "cuda", device).entry(&[]).write(&vec![0; bytes]);
    }
    let hash = "0123456789abcdef";
    fs::create_dir(folder.join(format!("{hash}-{hash}.sarek"))).unwrap();
    let others = ["notes.txt", "my.sarek", "#-mine.sarek", "#-#.sarek.bak", "#-#.sarek/#-#.sarek"];
    let others = others.map(|name| folder.join(name.replace('#', hash)));
    others.iter().for_each(|path| fs::write(path, "mine").unwrap());

    let shown = json!({"folder": &*folder, "entries": 2, "bytes": 12288, "limit_bytes": 256 << 20});
    assert_eq!(parsed(&mut run("cache")), shown);
    let table =
        format!("folder   {}\nentries  2\nsize     12 KiB\nlimit    256 MiB\n", folder.display());
    assert_eq!(text(&mut run("cache")), table);
    assert!(text(run("cache").env("SAREK_CACHE_BYTES", "0")).contains("the cache is off"));

    let cleared = text(run("cache clear").env("SAREK_CACHE_BYTES", "0"));
    assert_eq!(cleared, format!("Removed 2 entries (12 KiB) from {}\n", folder.display()));
    assert_eq!(parsed(&mut run("cache clear"))["removed_entries"], 0);
    assert!(others.iter().all(|path| path.exists()));
}

#[test]
fn a_missing_folder_is_empty_and_a_file_in_its_place_is_an_error() {
    let parent = TempFolder::empty();
    let path = parent.join("cache");
    for line in ["cache", "cache clear"] {
        assert!(text(sarek(line).env("SAREK_CACHE_DIR", &path)).contains("0 B"));
        assert!(!path.exists());
    }
    fs::write(&path, "mine").unwrap();
    for line in ["cache", "cache clear --json"] {
        fails(sarek(line).env("SAREK_CACHE_DIR", &path), 1, "cannot read the disk cache in");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sarek("devices").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_an_argument_that_is_not_text_are_errors() {
    use std::os::unix::ffi::OsStrExt;
    fails(sarek("cache").stdout(fs::File::create("/dev/full").unwrap()), 1, "cannot print");
    fails(sarek("").arg(std::ffi::OsStr::from_bytes(b"\xff")), 2, r#""\xFF""#);
}
