//! An application's own device, with no more than WebGPU's default features and limits.

use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use sarek::ErrorKind::{Driver, Fault, InvalidArgument, Refused};
use sarek::prelude::*;
use sarek::wgpu::Shared;
use sarek::wgpu::wgpu::{self, BufferUsages};
use sarek_test_support::needed;

use super::{assert_error, hash};

const USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

struct App {
    device: wgpu::Device,
    queue: wgpu::Queue,
    shared: Shared,
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("wgpu's futures are ready at once"),
    }
}

impl App {
    fn open() -> Option<Self> {
        static ADAPTER: LazyLock<Option<wgpu::Adapter>> = LazyLock::new(|| {
            ready(wgpu::Instance::default().request_adapter(&Default::default())).ok()
        });
        let adapter = needed(ADAPTER.as_ref().ok_or("wgpu has no adapter"))?;
        let (device, queue) = ready(adapter.request_device(&Default::default())).unwrap();
        Some(Self { shared: Shared::new(&device, &queue).unwrap(), device, queue })
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let asked = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&asked)
    }

    /// Reads words by wgpu alone.
    fn read(&self, from: &wgpu::Buffer, bytes: std::ops::Range<u64>) -> Vec<u32> {
        let size = bytes.end - bytes.start;
        let to = self.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(from, bytes.start, &to, 0, size);
        encoder.map_buffer_on_submit(&to, wgpu::MapMode::Read, .., Result::unwrap);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = to.get_mapped_range(..).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

#[kernel]
fn triple(x: &[u32], out: &mut [u32]) {
    out[global_id()] = 3 * x[global_id()];
}

#[test]
fn both_sides_see_each_others_work_in_order_with_no_wait() {
    let Some(app) = App::open() else { return };
    let (device, theirs) = (app.shared.device(), app.buffer(12, USAGE));
    assert_eq!(Shared::new(&app.device, &app.queue).unwrap().device().id(), device.id());
    let (mut imported, mut ours) =
        (app.shared.import::<u32>(&theirs).unwrap(), device.zeros(5).unwrap());

    app.queue.write_buffer(&theirs, 0, [1u32, 2, 3].map(u32::to_le_bytes).as_flattened());
    triple::launch(device, Grid::threads(3), &imported, &mut ours.view_mut(2..).unwrap()).unwrap();
    let (exported, bytes) = app.shared.export(&ours.view(1..).unwrap()).unwrap();
    assert_eq!(app.read(&exported, bytes), [0, 3, 6, 9]);

    triple::launch(
        &device.stream().unwrap(),
        Grid::threads(3),
        &ours.view(2..).unwrap(),
        &mut imported,
    )
    .unwrap();
    drop(imported);
    // The application's buffer does not go into Sarek's pool.
    let _other = device.upload(&[5u32; 3]).unwrap();
    assert_eq!(app.read(&theirs, 0..12), [9, 18, 27]);
}

#[test]
fn a_buffer_that_sarek_cannot_use_is_an_error() {
    let (Some(app), Some(other)) = (App::open(), App::open()) else { return };
    let import = |buffer: wgpu::Buffer| app.shared.import::<u8>(&buffer);
    assert_error(
        import(app.buffer(8, BufferUsages::STORAGE)),
        InvalidArgument,
        "COPY_SRC | COPY_DST",
    );
    assert_error(import(app.buffer(6, USAGE)), InvalidArgument, "6 bytes");
    assert_error(import(other.buffer(8, USAGE)), InvalidArgument, "cannot use the wgpu buffer");
    assert_error(Shared::new(&app.device, &other.queue), Driver, "wgpu");
    let elsewhere = other.shared.device().zeros::<u8>(4).unwrap();
    assert_error(app.shared.export(&elsewhere), InvalidArgument, "a buffer of wgpu");
    assert!(import(app.buffer(0, USAGE)).unwrap().to_vec().unwrap().is_empty());

    let flags = app.buffer(4, USAGE);
    app.queue.write_buffer(&flags, 0, &[0, 1, 2, 1]);
    assert_error(app.shared.import::<bool>(&flags).unwrap().to_vec(), Fault, "element 2");

    let destroyed = app.buffer(8, USAGE);
    let imported = import(destroyed.clone()).unwrap();
    destroyed.destroy();
    assert_error(imported.to_vec(), Driver, "destroyed");
}

#[test]
fn a_lost_device_gives_errors() {
    let Some(app) = App::open() else { return };
    let device = app.shared.device();
    let (x, mut out) = (device.upload(&[1]).unwrap(), device.zeros(1).unwrap());
    triple::launch(device, Grid::threads(1), &x, &mut out).unwrap();
    app.device.destroy();
    assert_error(out.to_vec(), Driver, "lost");
    let again = triple::launch(device, Grid::threads(1), &x, &mut out).and_then(|()| device.sync());
    assert_error(again, Driver, "lost");
}

#[test]
fn the_gate_keeps_to_webgpus_defaults() {
    #[kernel]
    fn seven(a: &[u8], b: &[u8], c: &[u8], d: &[u8], e: &[u8], f: &[u8], out: &mut [u8]) {
        out[0] = a[0] + b[0] + c[0] + d[0] + e[0] + f[0];
    }

    /// With faults and a table, it has all eight storage buffers.
    #[kernel]
    fn six(a: &[u8], b: &[u8], c: &[u8], d: &[u8], e: &[u8], out: &mut [u8]) {
        const TABLE: [u8; 300] = [7; 300];
        out[a[0] as usize] = TABLE[b[0] as usize] + c[0] + d[0] + e[0];
    }

    #[kernel]
    fn halve(x: &mut [f64]) {
        x[0] /= 2.0;
    }

    let Some(app) = App::open() else { return };
    let device = app.shared.device();
    assert!(device.check(&seven::kernel()).to_string().contains("7 buffers, and the limit is 6"));
    let (x, mut out) = (device.upload(&[1]).unwrap(), device.zeros(2).unwrap());
    six::launch(device, Grid::threads(1), &x, &x, &x, &x, &x, &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [0, 10]);
    assert_error(
        halve::launch(device, Grid::threads(1), &mut device.zeros(1).unwrap()),
        Refused,
        "fp64",
    );

    let (input, salt) = ([0, 1, 77, u32::MAX], (1 << 35) + 6);
    let (x, mut out) = (device.upload(&input).unwrap(), device.zeros(4).unwrap());
    hash::launch(device, Grid::threads(4), salt, &x, &mut out).unwrap();
    let expected = input
        .map(|x| u64::from(x).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17) / (salt | 1));
    assert_eq!(out.to_vec().unwrap(), expected);
}

#[test]
fn one_launch_reads_and_writes_parts_of_one_buffer() {
    let Some(app) = App::open() else { return };
    let mut whole = app.shared.device().upload(&[1, 2, 0, 0]).unwrap();
    let (low, mut high) = whole.split_at_mut(2).unwrap();
    triple::launch(app.shared.device(), Grid::threads(2), &low, &mut high).unwrap();
    assert_eq!(whole.to_vec().unwrap(), [1, 2, 3, 6]);
}

#[test]
fn copies_start_and_end_at_any_byte() {
    let Some(app) = App::open() else { return };
    let mut expected: Vec<u8> = (0..39).collect();
    let mut buffer = app.shared.device().upload(&expected).unwrap();
    for (nth, len) in [1, 2, 4, 7, 12].into_iter().enumerate() {
        for (from, to) in (0..16).map(|n| (n / 4, n % 4)) {
            let data: Vec<u8> =
                (0..len).map(|n| (n + 16 * from + 4 * to + 50 * nth) as u8).collect();
            let (mut low, mut high) = buffer.split_at_mut(20).unwrap();
            low.view_mut(from..from + len).unwrap().write(&data).unwrap();
            let source = low.view(from..from + len).unwrap();
            high.view_mut(to..to + len).unwrap().copy_from(&source).unwrap();
            expected[from..from + len].copy_from_slice(&data);
            expected[20 + to..][..len].copy_from_slice(&data);
            assert_eq!(buffer.view(from..).unwrap().to_vec().unwrap(), expected[from..]);
        }
    }
}
