use std::collections::BTreeMap;
use std::time::Instant;

use sarek::foreign::{Args, ForeignKernel, Language, Source};
use sarek::profile::Profiler;
use serde_json::{Value, json};

use super::*;

const THREADS: u64 = 3;
const LAUNCHES: u64 = 5;

/// A foreign kernel called `main` or `idle`, if the device takes any.
fn foreign(device: &Device) -> Option<ForeignKernel> {
    let ptx = ".version 6.0\n.target sm_70\n.address_size 64\n.visible .entry idle() { ret; }";
    let glsl = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}";
    let compile = |language: &Language| match language {
        Language::Ptx => ForeignKernel::compile(device, Source::ptx(ptx), "idle").ok(),
        Language::Glsl => ForeignKernel::compile(device, Source::glsl(glsl), "main").ok(),
        Language::OpenClC => Some(
            ForeignKernel::compile(device, Source::opencl_c("kernel void idle() {}"), "idle")
                .unwrap(),
        ),
        _ => None,
    };
    device.languages().iter().find_map(compile)
}

/// Works on a stream for each thread and on the device itself. Gives each row's name and count.
fn work(device: &Device) -> BTreeMap<String, u64> {
    let streams: Vec<_> = (0..THREADS).map(|_| device.stream().unwrap()).collect();
    let on_stream = |stream: &Stream| {
        let (mut x, mut y) = (device.upload(&[1; 64]).unwrap(), device.zeros(64).unwrap());
        (0..LAUNCHES).for_each(|_| double::launch(stream, Grid::threads(64), &mut x).unwrap());
        y.copy_from(&x).unwrap();
        assert_eq!(y.to_vec().unwrap(), [1 << LAUNCHES; 64]);
    };
    thread::scope(|scope| streams.iter().for_each(|s| _ = scope.spawn(|| on_stream(s))));
    let copies = ["[upload]", "[zero]", "[copy]", "[download]"].map(|name| (name.into(), THREADS));
    let mut rows = BTreeMap::from(copies);
    rows.insert("double".into(), THREADS * LAUNCHES);
    if let Some(kernel) = foreign(device) {
        // SAFETY: it does nothing. Only the profiler waits for it.
        unsafe { kernel.launch(device, Grid::blocks(2, 1), &Args::new()).unwrap() };
        rows.insert(kernel.name().into(), 1);
    }
    rows
}

fn nanos(micros: &Value) -> u128 {
    (micros.as_f64().unwrap() * 1e3).round() as u128
}

#[test]
fn every_device_times_kernels_and_copies_from_all_threads() {
    if !is_child() {
        return eprint!("{}", child(&TempFolder::empty(), &[]));
    }
    let mut devices: Vec<_> = ["cpu", "vulkan", "opencl"].into_iter().filter_map(open).collect();
    devices.extend(Device::open("cuda"));
    let (began, profiler) = (Instant::now(), Profiler::start());
    let wanted: Vec<_> = devices.iter().map(work).collect();
    let (profile, elapsed) = (profiler.finish().unwrap(), began.elapsed());
    eprintln!("{profile}");
    assert!(profile.rows().is_sorted_by(|a, b| a.total >= b.total));
    assert_eq!(profile.save_trace("absent/trace.json").unwrap_err().kind(), sarek::ErrorKind::Io);
    profile.save_trace("trace.json").unwrap();
    let trace: Value = serde_json::from_slice(&fs::read("trace.json").unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();

    for (device, wanted) in devices.iter().zip(wanted) {
        let spec = format!("{}:{}", device.backend(), device.index());
        let rows: Vec<_> = profile.rows().iter().filter(|row| row.device == spec).collect();
        let counts: BTreeMap<_, _> = rows.iter().map(|row| (row.name.clone(), row.count)).collect();
        assert_eq!(counts, wanted, "{device}");

        let pid = &events.iter().find(|e| e["args"]["name"] == device.to_string()).unwrap()["pid"];
        let own = || events.iter().filter(|event| event["pid"] == *pid);
        for row in rows {
            assert!(
                row.min <= row.mean() && row.mean() <= row.max && row.max <= elapsed,
                "{row:?}"
            );
            let slices = own().filter(|event| event["name"] == row.name);
            assert_eq!(
                slices.map(|slice| nanos(&slice["dur"])).sum::<u128>(),
                row.total.as_nanos()
            );
            assert!(row.name != "double" || !row.total.is_zero());
        }
        let upload = own().find(|event| event["name"] == "[upload]").unwrap();
        assert_eq!(upload["args"], json!({"bytes": 256}));

        let mut launches = Vec::new();
        for track in own().filter(|event| event["name"] == "thread_name") {
            let slices = || own().filter(|e| e["tid"] == track["tid"] && e["ph"] == "X");
            let ends = slices().flat_map(|s| [nanos(&s["ts"]), nanos(&s["ts"]) + nanos(&s["dur"])]);
            assert!(ends.is_sorted(), "slices overlap on {track}");
            let count = slices().filter(|slice| slice["name"] == "double").count() as u64;
            launches.push((track["args"]["name"] == "default stream", count));
        }
        launches.sort_unstable();
        assert_eq!(launches, [(false, LAUNCHES), (false, LAUNCHES), (false, LAUNCHES), (true, 0)]);
    }
}
