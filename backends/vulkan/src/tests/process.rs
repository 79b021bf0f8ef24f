//! What depends on the process's environment or its end. Each test runs itself again as a child.

use std::fs;

use sarek_runtime::ErrorKind;
use sarek_runtime::backend::{Arg, Backend};
use sarek_test_support::{TempFolder, in_child};

use super::{ONE_THREAD, Rig, STEP, hardware, uninit, view};
use crate::VulkanBackend;

fn assert_no_device(backend: &dyn Backend, words: &str) {
    let error = backend.devices().err().unwrap();
    assert!(error.kind() == ErrorKind::NoDevice && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_missing_driver_is_a_reason() {
    let variables = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "no.json".as_ref()));
    in_child(&variables, || assert_no_device(&VulkanBackend, "no "));
}

#[test]
#[cfg(target_os = "linux")]
fn a_broken_loader_is_a_reason() {
    let folder = TempFolder::empty();
    for name in ["libvulkan.so.1", "libvulkan.so"] {
        fs::write(folder.join(name), [0; 1024]).unwrap();
    }
    in_child(&[("LD_LIBRARY_PATH", folder.as_os_str())], || {
        assert_no_device(&VulkanBackend, "loader")
    });
}

#[test]
#[cfg(not(feature = "naga"))]
fn a_missing_compiler_of_glsl_says_what_to_do() {
    if hardware().is_some() {
        let variables = [("SAREK_GLSLANG", "".as_ref()), ("PATH", "".as_ref())];
        in_child(&variables, || assert_no_device(&crate::VulkanGlslBackend, "install glslang"));
    }
}

#[test]
fn a_process_exits_cleanly_with_work_in_flight() {
    if hardware().is_none() {
        return;
    }
    in_child(&[("MESA_SHADER_CACHE_DISABLE", "true".as_ref())], || {
        let rig = Rig::native().unwrap();
        let (program, buffer) = (rig.compile(STEP).unwrap(), rig.upload(&[0; 4]));
        for _ in 0..100 {
            let args = [view(&buffer, 0, 1), Arg::Value(&uninit(&[1; 4]))];
            rig.launch(&program, ONE_THREAD, &args).unwrap();
        }
        std::process::exit(0);
    });
}
