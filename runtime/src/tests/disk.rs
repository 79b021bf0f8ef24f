//! The disk cache, in folders of the tests' own.

use std::path::Path;
use std::process::{self, Child, Stdio};
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use sarek_test_support::{TempFolder, this_test};

use crate::cache::DiskCache;

const LIMIT: u64 = 1 << 20;

/// This test again, in a process that is to use `folder`.
fn start(folder: &Path) -> Child {
    this_test().env("CHILD_FOLDER", folder).stdout(Stdio::null()).spawn().unwrap()
}

fn open(folder: &Path) -> DiskCache {
    DiskCache::in_folder(folder, LIMIT, "gpu", "driver 1")
}

fn payload(key: u8) -> Vec<u8> {
    vec![key; 20_000 + usize::from(key)]
}

#[test]
fn every_part_of_a_key_counts() {
    let scratch = TempFolder::empty();
    let cache = open(&scratch);
    cache.entry(&[b"ab", b"c"]).write(b"code");
    assert_eq!(open(&scratch).entry(&[b"ab", b"c"]).read().unwrap(), b"code");
    for parts in [&[&b"a"[..], b"bc"][..], &[b"abc"], &[b"ab", b"c", b""]] {
        assert_eq!(cache.entry(parts).read(), None);
    }
    for (backend, identity) in [("gpu", "driver 2"), ("other", "driver 1")] {
        let other = DiskCache::in_folder(&scratch, LIMIT, backend, identity);
        assert_eq!(other.entry(&[b"ab", b"c"]).read(), None);
        other.clear().unwrap();
    }
    assert_eq!(scratch.files("sarek").len(), 1);
    cache.clear().unwrap();
    assert_eq!(cache.entry(&[b"ab", b"c"]).read(), None);
}

#[test]
fn an_entry_under_another_keys_name_is_a_miss() {
    let scratch = TempFolder::empty();
    let cache = open(&scratch);
    cache.entry(&[b"one"]).write(b"1");
    let first = scratch.files("sarek").remove(0);
    cache.entry(&[b"two"]).write(b"2");
    let second = scratch.files("sarek").into_iter().find(|path| *path != first).unwrap();
    fs::copy(first, second).unwrap();
    assert_eq!(cache.entry(&[b"two"]).read(), None);
}

#[test]
fn an_entry_cut_short_anywhere_is_a_miss_until_it_is_written_again() {
    let scratch = TempFolder::empty();
    let cache = open(&scratch);
    let entry = cache.entry(&[b"key"]);
    entry.write(b"code");
    let path = scratch.files("sarek").remove(0);
    let whole = fs::read(&path).unwrap();
    for len in 0..whole.len() {
        fs::write(&path, &whole[..len]).unwrap();
        assert_eq!(entry.read(), None);
    }
    entry.write(b"code");
    assert_eq!(entry.read().unwrap(), b"code");
}

#[test]
fn a_folder_that_cannot_be_made_only_misses() {
    let scratch = TempFolder::empty();
    fs::write(scratch.join("file"), "").unwrap();
    let cache = open(&scratch.join("file/cache"));
    cache.entry(&[b"key"]).write(b"code");
    assert_eq!(cache.entry(&[b"key"]).read(), None);
    cache.clear().unwrap();
}

#[test]
fn the_folder_stays_within_its_limit_and_keeps_what_is_used_or_is_not_ours() {
    let scratch = TempFolder::empty();
    let cache = open(&scratch);
    cache.entry(&[b"too large"]).write(&vec![0; LIMIT as usize]);
    cache.entry(&[b"used"]).write(b"code");
    let (notes, draft) =
        (scratch.join("my.sarek"), "0123456789abcdef-0123456789abcdef-1-1.sarek-draft");
    let draft = scratch.join(draft);
    for key in 0..200 {
        if key % 20 == 0 {
            for path in scratch.files("sarek").iter().chain([&notes, &draft]) {
                let file = fs::File::options().append(true).create(true).open(path).unwrap();
                file.set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
            }
            assert_eq!(cache.entry(&[b"used"]).read().unwrap(), b"code");
        }
        cache.entry(&[&[key]]).write(&payload(key));
        let sizes = scratch.files("sarek").into_iter().map(|path| path.metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= LIMIT);
    }
    assert_eq!(cache.entry(&[&[199]]).read().unwrap(), payload(199));
    assert!(notes.exists() && !draft.exists());
}

#[test]
fn eight_processes_share_an_empty_folder() {
    if let Some(folder) = env::var_os("CHILD_FOLDER") {
        let cache = open(folder.as_ref());
        for key in (0..4).cycle().take(100) {
            let entry = cache.entry(&[&[key]]);
            assert!(entry.read().is_none_or(|found| found == payload(key)));
            entry.write(&payload(key));
        }
        return;
    }
    let scratch = TempFolder::empty();
    for mut child in [(); 8].map(|()| start(&scratch)) {
        assert!(child.wait().unwrap().success());
    }
    (0..4).for_each(|key| assert_eq!(open(&scratch).entry(&[&[key]]).read(), Some(payload(key))));
}

#[test]
fn killing_a_writer_loses_nothing() {
    if let Some(folder) = env::var_os("CHILD_FOLDER") {
        let cache = open(folder.as_ref());
        // It ends by itself if its parent is gone.
        for key in (0..4).cycle().take(100_000) {
            cache.entry(&[&[key]]).write(&payload(key));
            cache.entry(&[b"writing"]).write(&process::id().to_le_bytes());
        }
        return;
    }
    let scratch = TempFolder::empty();
    let cache = open(&scratch);
    (0..4).for_each(|key| cache.entry(&[&[key]]).write(&payload(key)));
    for round in 0..20 {
        let mut child = start(&scratch);
        while cache.entry(&[b"writing"]).read() != Some(child.id().to_le_bytes().to_vec()) {
            assert!(child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_micros(100 + 37 * round));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        (0..4).for_each(|key| assert_eq!(cache.entry(&[&[key]]).read(), Some(payload(key))));
    }
}
