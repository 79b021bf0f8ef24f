//! The mock's time is the number of steps, so the variant with the fewest launches wins.

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::{env, fs, thread};

use sarek_ir::Feature;
use sarek_test_support::{TempFolder, this_test};

use super::mock::{MEMORY, device};
use super::warm::ALLOCATIONS;
use super::*;
use crate::Device;
use crate::tune::{Question, Search, Store};

const LAUNCHES: [usize; 4] = [3, 1, 2, 1];

/// A store in a folder that is yet to be made.
struct Folder(Store, #[expect(dead_code, reason = "it removes the store")] TempFolder);

impl Folder {
    fn new() -> Self {
        let parent = TempFolder::empty();
        Self(Store(parent.join("store")), parent)
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(&self.0.0).unwrap().map(|file| file.unwrap().path()).collect()
    }
}

/// What a new process would choose, and whether it timed anything for that.
fn ask(store: &Store, key: &str, change: impl FnOnce(Device) -> Device) -> (usize, bool) {
    let (device, mock) = device();
    let device = &change(device);
    let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    let variants = LAUNCHES.iter().map(|launches| format!("Steps({launches})")).collect();
    let question = Question::new(device, "steps", key.to_owned(), variants);
    let launch = &mut |index: usize| {
        (0..LAUNCHES[index]).try_for_each(|_| step_on(device, Grid::threads(1), 0, &x, &mut y))
    };
    let search = Search { device, stream: None, question, store: Some(store), launch };
    let index = search.answer((device.id(), 0)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [0]);
    (index, mock.world().launches > 0)
}

fn plain(store: &Store, key: &str) -> (usize, bool) {
    ask(store, key, |device| device)
}

fn fixture() -> (PathBuf, String) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/tuning-1");
    let path = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    (path.file_name().unwrap().into(), fs::read_to_string(path).unwrap())
}

#[test]
fn the_first_of_the_fastest_is_kept_for_its_device_and_key() {
    let Folder(store, _) = &Folder::new();
    let awkward = "line\nchosen 0\nend\r\\ \u{3000}";
    for key in ["(8, 9)", awkward, ""] {
        assert_eq!([plain(store, key), plain(store, key)], [(1, true), (1, false)]);
    }
    assert_eq!(ask(store, "", |device| device.without(Feature::Fp64)), (1, true));
    fs::write(store.0.join("notes.tuning"), "not Sarek's").unwrap();
    store.forget(&device().0).unwrap();
    assert_eq!(fs::read_dir(&store.0).unwrap().count(), 1);
    assert_eq!(plain(store, ""), (1, true));
}

#[test]
fn version_1_is_read_as_editors_and_git_save_it() {
    let (folder, (name, text)) = (Folder::new(), fixture());
    fs::create_dir(&folder.0.0).unwrap();
    let text = text.replace('\r', "");
    let saved = [
        text.clone(),
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        text.replace('\n', " \n\n"),
        text.trim_end().to_owned(),
        text.replace("chosen", "later field\nchosen"),
    ];
    for text in saved {
        fs::write(folder.0.0.join(&name), &text).unwrap();
        // Timing would never choose this one.
        assert_eq!(plain(&folder.0, r#"("f32", 20)"#), (2, false), "{text}");
    }
}

#[test]
fn a_damaged_result_is_found_again_and_costs_no_other() {
    let folder = Folder::new();
    plain(&folder.0, "damaged");
    let path = folder.files().remove(0);
    plain(&folder.0, "other");
    let whole = fs::read_to_string(&path).unwrap();
    let cut = (0..whole.len() - 1).step_by(7).map(|len| whole[..len].into());
    let wrong = [whole.replace("chosen 1", "chosen 4"), whole.replace("(3)", "(4)")];
    for damaged in cut.chain(wrong.map(String::into_bytes)).chain([vec![0xFF; 99]]) {
        fs::write(&path, damaged).unwrap();
        assert_eq!(plain(&folder.0, "damaged"), (1, true));
        assert_eq!(fs::read_to_string(&path).unwrap(), whole);
    }
    assert_eq!(plain(&folder.0, "other"), (1, false));

    let newer = whole.replace("sarek-tuning 1", "sarek-tuning 2");
    fs::write(&path, &newer).unwrap();
    assert_eq!(plain(&folder.0, "damaged"), (1, true));
    assert_eq!(fs::read_to_string(&path).unwrap(), newer);
    assert_eq!(plain(&Store(path), "a folder that cannot be made"), (1, true));
}

#[test]
fn writers_that_share_a_folder_lose_nothing() {
    let folder = Folder::new();
    let keys = |writer| ["common".to_owned(), format!("own {writer}")];
    thread::scope(|scope| {
        for writer in 0..8 {
            let store = &folder.0;
            scope.spawn(move || keys(writer).map(|key| plain(store, &key)));
        }
    });
    assert_eq!(folder.files().len(), 9);
    assert!((0..8).flat_map(keys).all(|key| plain(&folder.0, &key) == (1, false)));
}

#[test]
fn a_warm_call_allocates_nothing() {
    let (device, mock) = device();
    let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    let mut call = || {
        let launch = |&threads: &_| step_on(&device, Grid::threads(threads), 0, &x, &mut y);
        crate::tune::launch(&device, "warm", ("u32", 1), &[1, 2], launch).unwrap();
    };
    call();
    mock.world().idle = true;
    call();
    let before = ALLOCATIONS.get();
    (0..100).for_each(|_| call());
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn with_no_room_for_copies_the_first_variant_runs() {
    let (device, mock) = device();
    let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(MEMORY / 6).unwrap());
    let launch =
        |&n: &_| (0..n).try_for_each(|_| step_on(&device, Grid::threads(1), 0, &x, &mut y));
    crate::tune::launch(&device, "crowded", (), &LAUNCHES, launch).unwrap();
    assert_eq!(mock.world().launches, 3);
}

#[test]
fn processes_share_results_and_clearing_the_caches_keeps_them() {
    if let Ok(task) = env::var("CHILD_TASK") {
        let (device, mock) = device();
        let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        match &*task {
            "clear" => crate::cache::clear(crate::cache::Level::MemoryAndDisk).unwrap(),
            "forget" => crate::tune::forget(&device).unwrap(),
            _ => {}
        }
        let launch =
            |&n: &_| (0..n).try_for_each(|_| step_on(&device, Grid::threads(1), 0, &x, &mut y));
        let chosen = crate::tune::choose(&device, "steps", (), &LAUNCHES, launch);
        return println!("<{chosen:?}, timed: {}>", mock.world().launches > 0);
    }
    let folder = Folder::new();
    let start = |task, (variable, value): (&str, &str)| {
        let mut child = this_test();
        child.env("CHILD_TASK", task);
        for inherited in ["SAREK_TUNE", "SAREK_TUNING_DIR", "SAREK_CACHE_BYTES"] {
            child.env_remove(inherited);
        }
        child.env("SAREK_CACHE_DIR", &folder.0.0).env(variable, value);
        child.stdout(Stdio::piped()).spawn().unwrap()
    };
    let answer = |child: Child| {
        let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        text.split(['<', '>']).nth(1).unwrap_or(&text).to_owned()
    };
    let (run, tuning) = (|task, setting| answer(start(task, setting)), ("SAREK_TUNE", "1"));
    let racers = [(); 4].map(|()| start("", tuning));
    assert!(racers.map(answer).iter().all(|outcome| outcome.starts_with("Ok(1)")));
    assert_eq!(run("clear", tuning), "Ok(1), timed: false");
    assert_eq!(run("forget", tuning), "Ok(1), timed: true");
    assert_eq!(run("", ("SAREK_CACHE_BYTES", "0")), "Ok(1), timed: true");
    assert_eq!(run("", ("SAREK_TUNE", "0")), "Ok(3), timed: false");
    assert!(run("", ("SAREK_TUNE", "off")).contains("SAREK_TUNE is \"off\""));
}
