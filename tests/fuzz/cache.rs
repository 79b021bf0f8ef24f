//! The disk cache's reader gives what was written, or nothing.

use std::fs;

use sarek_runtime::backend::DiskCache;
use sarek_test_support::TempFolder;

use crate::{mutate, rounds};

#[test]
fn a_changed_entry_is_a_miss() {
    let folder = TempFolder::empty();
    let cache = DiskCache::in_folder(&folder, 1 << 20, "gpu", "driver");
    let (entry, payload) = (cache.entry(&[b"kind", b"source"]), b"a driver's binary");
    entry.write(payload);
    let path = folder.files("sarek").remove(0);
    let (whole, bytes) = (fs::read(&path).unwrap(), Vec::from_iter(0..=255));

    for (seed, mut random) in rounds() {
        let mut changed = whole.clone();
        if random.below(4) == 0 {
            // Lengths that are huge, or that wrap round when something is added to them.
            let length = random.pick(&[0, 1 << 31, 1 << 40, 1 << 63, u64::MAX - 7, u64::MAX]);
            changed[random.below(whole.len() - 7)..][..8].copy_from_slice(&length.to_le_bytes());
        } else {
            mutate(&mut random, &mut changed, &bytes);
        }
        fs::write(&path, &changed).unwrap();
        assert_eq!(entry.read(), (changed == whole).then(|| payload.to_vec()), "seed {seed}");
    }
}
