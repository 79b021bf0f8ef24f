//! Running a test against the mock driver. The including module names its source, `MOCK_SOURCE`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use sarek_test_support::{passes, this_test};

#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "each test program uses some")]
pub enum Library {
    Unloadable,
    Incomplete,
    /// From before graphs.
    Graphless,
    Complete,
}

/// A folder that holds `library` under both of the driver's names, and so hides a real driver.
fn folder(library: Library) -> &'static Path {
    static BUILT: [OnceLock<PathBuf>; 4] = [const { OnceLock::new() }; 4];
    BUILT[library as usize].get_or_init(|| {
        let name = format!("libcuda-{}-{library:?}", env!("CARGO_CRATE_NAME"));
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        // Built aside and renamed, since another test process may be loading the last build.
        let draft = dir.join(std::process::id().to_string());
        fs::create_dir_all(&draft).unwrap();
        let built = draft.join("libcuda.so");
        if let Library::Unloadable = library {
            fs::write(&built, "not a library").unwrap();
        } else {
            let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
            rustc.args(["--edition=2021", "--crate-type=cdylib", "-Cdebug-assertions=off"]);
            rustc.arg(super::MOCK_SOURCE);
            rustc.args(matches!(library, Library::Incomplete).then_some("--cfg=incomplete"));
            rustc.args(matches!(library, Library::Graphless).then_some("--cfg=graphless"));
            assert!(rustc.arg("-o").arg(&built).status().unwrap().success());
        }
        // One file, or a process that opens both names would have two drivers.
        fs::hard_link(&built, draft.join("libcuda.so.1")).unwrap();
        for name in ["libcuda.so", "libcuda.so.1"] {
            fs::rename(draft.join(name), dir.join(name)).unwrap();
        }
        fs::remove_dir_all(draft).unwrap();
        dir
    })
}

/// Runs `body` in a child process that has `library`, behaving as `scenario` says.
pub fn in_child(library: Library, scenario: &str, body: impl FnOnce()) {
    if let Ok(ours) = env::var("MOCK_CUDA") {
        if ours == scenario {
            body();
            println!("the child's body ran");
        }
        return;
    }
    let mut child = this_test();
    let child = child.env("LD_LIBRARY_PATH", folder(library)).env("MOCK_CUDA", scenario);
    let child = child.env("SAREK_LINE_INFO", if scenario == "lines" { "1" } else { "" });
    let printed = passes(child.env("SAREK_CACHE_BYTES", "0"));
    assert!(printed.out.contains("the child's body ran"), "{printed:?}");
}
