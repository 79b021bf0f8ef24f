//! The disk cache, as processes see it. Each test runs again in children that have a folder of
//! their own. The CPU compiles too quickly to keep anything there, and wgpu gives
//! nothing to keep: both must leave it empty.

use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use sarek::cache::{self, Level};
use sarek::prelude::*;
use sarek_test_support::{TempFolder, this_test};
use sarek_tests::device;

/// Two builds of one program, in which only the helper differs.
macro_rules! builds {
    ($($module:ident = $value:literal),*) => {$(
        mod $module {
            #[sarek::device]
            fn helper(x: u32) -> u32 {
                x * $value
            }

            #[sarek::kernel]
            pub fn outer(out: &mut [u32]) {
                out[0] = helper(out[0]);
            }
        }
    )*};
}
builds!(old = 3, new = 5);

/// In a child: does as it is told, prints the outcome and returns true.
fn is_child() -> bool {
    let Ok(task) = env::var("CHILD_TASK") else { return false };
    let (device, grid) = (device(), Grid::threads(1));
    let mut out = device.upload(&[7]).unwrap();
    match &*task {
        "old" => old::outer::launch(&device, grid, &mut out).unwrap(),
        "new" => new::outer::launch(&device, grid, &mut out).unwrap(),
        _ => cache::clear(Level::MemoryAndDisk).unwrap(),
    }
    println!("result {}, hit {}", out.to_vec().unwrap()[0], device.disk_hits() > 0);
    true
}

fn start(folder: &Path, task: &str) -> Child {
    let mut child = this_test();
    child.env("SAREK_CACHE_DIR", folder).env_remove("SAREK_CACHE_BYTES").env("CHILD_TASK", task);
    // PoCL's own cache is not safe for processes that build one program at once.
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    let own = folder.ancestors().find(|path| path.is_dir()).unwrap();
    child.env("POCL_CACHE_DIR", own.join(format!("pocl-{}", STARTED.fetch_add(1, Relaxed))));
    child.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn prints(child: Child, words: &str) {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains(words), "no `{words}` in: {output:?}");
}

#[test]
fn a_changed_helper_runs_though_the_cache_is_kept() {
    if is_child() {
        return;
    }
    let (folder, keeps) =
        (TempFolder::empty(), !matches!(device().backend(), "cpu" | "checker" | "wgpu"));
    prints(start(&folder, "old"), "result 21, hit false");
    prints(start(&folder, "new"), "result 35, hit false");
    prints(start(&folder, "old"), &format!("result 21, hit {keeps}"));
    assert_eq!(folder.files("sarek").is_empty(), !keeps);
    prints(start(&folder, "clear"), "result 7");
    assert!(folder.files("sarek").is_empty());
}

#[test]
fn eight_processes_share_an_empty_cache_and_a_damaged_or_unwritable_one_does_no_harm() {
    if is_child() {
        return;
    }
    let (folder, keeps) =
        (TempFolder::empty(), !matches!(device().backend(), "cpu" | "checker" | "wgpu"));
    [(); 8]
        .map(|()| start(&folder, "old"))
        .into_iter()
        .for_each(|child| prints(child, "result 21"));
    for entry in folder.files("sarek") {
        let whole = fs::read(&entry).unwrap();
        fs::write(entry, &whole[..whole.len() - 20]).unwrap();
    }
    prints(start(&folder, "old"), "result 21, hit false");
    prints(start(&folder, "old"), &format!("result 21, hit {keeps}"));
    fs::write(folder.join("file"), "").unwrap();
    prints(start(&folder.join("file/cache"), "old"), "result 21, hit false");
}

/// An optimised build may give each caller its own copy of a kernel's definition.
#[test]
fn copies_of_one_kernel_share_its_code_and_other_instances_do_not() {
    use sarek::__private::{definition, kernel};
    use sarek_ir::quote::KernelDef;

    #[kernel]
    fn put<const N: u32>(out: &mut [u32]) {
        out[0] = N;
    }
    let copy = |of| kernel(Box::leak(Box::new(KernelDef { ..*definition(of) })));
    let (device, [one, other]) = (device(), [put::kernel::<1>(), put::kernel::<2>()].map(copy));
    let mut out = device.zeros(1).unwrap();
    // Another test may clear the cache at any time.
    let is_shared = (0..100).any(|_| {
        put::launch::<1>(&device, Grid::threads(1), &mut out).unwrap();
        device.origin(&one).is_some()
    });
    assert!(is_shared && device.origin(&other).is_none());
}
