//! What a `tracing` subscriber hears.

use std::fmt::Debug;
use std::mem;
use std::sync::Mutex;

use sarek::cache::Level;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Metadata, Subscriber};

use super::*;

/// A line for each span and event, indented by the spans that are entered, and their number.
static HEARD: Mutex<(Vec<String>, usize)> = Mutex::new((Vec::new(), 0));

struct Listener;

fn hear(name: &str, record: impl FnOnce(&mut dyn tracing::field::Visit)) {
    let (lines, depth) = &mut *HEARD.lock().unwrap();
    let mut line = format!("{}{name}", "  ".repeat(*depth));
    record(&mut |field: &Field, value: &dyn Debug| {
        if ["kernel", "language", "cache", "message"].contains(&field.name()) {
            line += &format!(" {value:?}").replace('"', "");
        }
    });
    lines.push(line);
}

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "sarek"
    }
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        hear(span.metadata().name(), |visit| span.record(visit));
        Id::from_u64(1)
    }
    fn event(&self, event: &tracing::Event<'_>) {
        hear("!", |visit| event.record(visit));
    }
    fn enter(&self, _: &Id) {
        HEARD.lock().unwrap().1 += 1;
    }
    fn exit(&self, _: &Id) {
        HEARD.lock().unwrap().1 -= 1;
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

fn heard(during: impl FnOnce()) -> Vec<String> {
    during();
    mem::take(&mut HEARD.lock().unwrap().0)
}

#[test]
fn compiles_are_spans_and_cache_hits_are_events() {
    if !is_child() {
        let variables = [("SAREK_CACHE_DIR", "cache"), ("SAREK_CACHE_BYTES", "")];
        return eprint!("{}", child(&TempFolder::empty(), &variables));
    }
    tracing::subscriber::set_global_default(Listener).unwrap();
    let launch = |device: &Device, stream: &Stream| {
        heard(|| double::launch(stream, Grid::threads(1), &mut device.zeros(1).unwrap()).unwrap())
    };
    let cpu = Device::cpu().unwrap();
    let stream = cpu.stream().unwrap();
    let compile = ["compile double", "  specialise double", "  driver double"];
    assert_eq!(
        launch(&cpu, &stream),
        [&["lower double", "optimise double"][..], &compile].concat()
    );
    assert_eq!(launch(&cpu, &stream), [""; 0]);
    assert_eq!(launch(&cpu, &cpu.stream().unwrap()), ["! cache hit memory double"]);
    let emit = heard(|| drop(double::kernel().emit(Target::Ptx)));
    assert_eq!(emit, ["specialise double", "emit double PTX"]);

    let Some(device) = open("opencl") else { return };
    let stream = device.stream().unwrap();
    for event in ["    ! cache miss disk", "    ! cache hit disk"] {
        let lines = launch(&device, &stream);
        assert_eq!(lines, [&compile[..], &["    emit double OpenCL C", event]].concat());
        stream.sync().unwrap();
        device.clear_cache(Level::Memory).unwrap();
    }
}
