//! The end of a process whose device is still at work.

use super::*;

#[test]
fn a_program_exits_cleanly_with_work_in_flight() {
    if is_child() {
        let device = Device::best().unwrap();
        let mut x = device.upload(&[1, 2]).unwrap();
        (0..50).for_each(|_| double::launch(&device, Grid::threads(2), &mut x).unwrap());
        std::process::exit(0);
    }
    let folder = TempFolder::empty();
    for spec in ["cpu", "vulkan", "opencl"].into_iter().filter(|spec| open(spec).is_some()) {
        // With no cache, PoCL compiles on its own threads after the launch has returned.
        let cache = ("POCL_CACHE_DIR", folder.to_str().unwrap());
        child(&folder, &[("SAREK_DEVICE", spec), ("SAREK_CACHE_BYTES", "0"), cache]);
    }
}
