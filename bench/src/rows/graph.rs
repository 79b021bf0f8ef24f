//! A replayed graph of small kernels, against a CUDA graph that is built by hand.

use sarek::prelude::*;

use super::launch::saxpy;
use crate::contest::Rig;
use crate::measure::{Measurement, interleave, median, seconds_each};
use crate::peer::Argument::{self, Float, Int, Output};
use crate::peer::{self, Kernel, Shape};
use crate::{Result, check, random};

const THREADS: usize = 256;
const KERNELS: usize = 100;

/// No launch can prove this check away, so its graph has to report faults.
#[kernel]
fn checked_saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id();
    assert!(x[i] > 0.0);
    y[i] += a * x[i];
}

pub fn plain(rig: &Rig) -> Result<Measurement> {
    run(rig, "saxpy", |on, x, y| saxpy::launch(on, Grid::threads(THREADS), 2.0, x, y))
}

pub fn checked(rig: &Rig) -> Result<Measurement> {
    run(rig, "checked_saxpy", |on, x, y| {
        checked_saxpy::launch(on, Grid::threads(THREADS), 2.0, x, y)
    })
}

type Launch = fn(&Device, &Buffer<f32>, &mut Buffer<f32>) -> sarek::Result<()>;

/// Kernels in a second, over several replays and the wait for them.
fn rate(
    replays: usize,
    replay: impl Fn() -> Result<()>,
    sync: impl Fn() -> Result<()>,
) -> Result<f64> {
    let all = || (0..replays).try_for_each(|_| replay()).and_then(|()| sync());
    Ok((replays * KERNELS) as f64 / seconds_each(1, all)?)
}

fn run(rig: &Rig, name: &str, launch: Launch) -> Result<Measurement> {
    let (device, rounds, replays) = (&rig.device, rig.size(1, 101), rig.size(2, 20));
    // Small integers keep every sum exact, so the result counts the launches.
    let x = random::tabulate(THREADS, |i| (1 + random::word(1, i) % 8) as f32);
    let (device_x, mut device_y) = (device.upload(&x)?, device.zeros::<f32>(THREADS)?);
    let work = || (0..KERNELS).try_for_each(|_| launch(device, &device_x, &mut device_y));
    let graph = Graph::record(device, work)?;
    let ours = || rate(replays, || Ok(graph.replay(device)?), || Ok(device.sync()?));
    let want = |i: usize| 2.0 * x[i] * ((rounds + 1) * replays * KERNELS) as f32;

    let (sarek, peer) = if let Some(gpu) = rig.gpu {
        let mut y = [0.0f32; THREADS];
        let arguments = [Float(2.0), Argument::input(&x), Output, Int(THREADS)];
        // SAFETY: these are the parameters in `launch.cu`, and both arrays have `THREADS` elements.
        let peer = unsafe { Kernel::new(gpu, peer::LAUNCH, name, &arguments, &y)? };
        let chain = peer.chain(Shape { grid: (1, 1), block: (THREADS, 1) }, KERNELS)?;
        let (sarek, bare) =
            interleave(rounds, ours, || rate(replays, || chain.launch(), || gpu.sync()))?;
        peer.read_output(&mut y)?;
        check::sample(&y, want, 0.0).map_err(|error| format!("the peer's {error}"))?;
        (sarek, Some(bare / 1e6))
    } else {
        (median((0..=rounds).map(|_| ours()).collect::<Result<_>>()?), None)
    };
    check::sample(&device_y.to_vec()?, want, 0.0)?;
    Ok(Measurement { sarek: sarek / 1e6, peer, unit: "M kernels/s".into(), note: String::new() })
}
