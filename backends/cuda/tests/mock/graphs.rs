//! Graphs and peer copies, by the calls that the driver gets.

use std::ffi::{CStr, c_char};

use sarek_runtime::Graph;
use sarek_runtime::backend::Command;

use super::*;

/// The driver's entry points that were called since the last time, but for those of contexts.
pub fn calls() -> String {
    // SAFETY: the mock is loaded, has this function, and leaks the string.
    let all = unsafe {
        let mock = libloading::Library::new("libcuda.so.1").unwrap();
        let take = mock.get::<extern "C" fn() -> *const c_char>("mock_calls");
        CStr::from_ptr(take.unwrap()()).to_str().unwrap()
    };
    all.split(' ').filter(|name| !name.ends_with("Current")).collect::<Vec<_>>().join(" ")
}

/// A graph of a zeroing, `sum` and a copy, and the buffer that the copy writes.
fn summing(device: &Device) -> Result<(Graph, sarek_runtime::Buffer<u64>)> {
    let (kernel, x) = (sum(device, "sum")?, Box::leak(Box::new(device.upload(&[77u64])?)));
    let mut out = device.zeros(5)?;
    let work = || {
        let (mut sums, mut args) = (device.zeros(5)?, Args::new());
        args.pointer(3, x.cuda_address().unwrap()).value(2, [1u32, 2, 3]).value(1, 9.5f64);
        args.buffer_mut(0, &mut sums).with_lengths();
        // SAFETY: the mock writes four words to `sums`, and reads the one of `x`.
        unsafe { kernel.launch(device, Grid::blocks(1, 1), &args)? };
        out.copy_from(&sums)?;
        calls();
        Ok(())
    };
    // SAFETY: `x` is never freed.
    Ok((unsafe { Graph::record_unchecked(device, work)? }, out))
}

#[test]
fn a_graph_is_captured_once_for_each_stream_and_replayed_in_one_call() {
    with_driver(Library::Complete, "healthy", |registry| {
        let device = registry.open("cuda:1").unwrap();
        let (graph, mut out) = summing(&device).unwrap();
        let capture = "cuStreamCreate cuStreamBeginCapture_v2 cuMemsetD8Async cuLaunchKernel \
            cuMemcpyAsync cuStreamEndCapture cuGraphInstantiateWithFlags cuGraphDestroy \
            cuStreamSynchronize cuStreamDestroy_v2";
        assert_eq!(calls(), capture);
        assert_eq!(out.to_vec().unwrap(), [0; 5]);
        device.clear_cache(sarek_runtime::cache::Level::Memory).unwrap();
        calls();
        (0..2).for_each(|_| graph.replay(&device).unwrap());
        assert_eq!(calls(), "cuGraphLaunch cuGraphLaunch");

        let stream = device.stream().unwrap();
        for captures in [1, 0] {
            out.write(&[1; 5]).unwrap();
            graph.replay(&device).unwrap();
            graph.replay(&stream).unwrap();
            assert_eq!(calls().matches(capture).count(), captures);
            assert_eq!(out.to_vec().unwrap(), [5, 9, 6, 77, 0]);
        }
        graph.replay(&stream).unwrap();
        drop(graph);
        // The one that may be running goes when its stream has been waited for.
        assert_eq!(calls().matches("cuGraphExecDestroy").count(), 1);
        stream.sync().unwrap();
        assert_eq!(calls().matches("cuGraphExecDestroy").count(), 1);
    });
}

#[test]
fn an_old_driver_replays_in_a_loop_and_a_failed_capture_is_an_error() {
    with_driver(Library::Graphless, "graphless", |registry| {
        let device = registry.open("cuda").unwrap();
        let (graph, out) = summing(&device).unwrap();
        graph.replay(&device).unwrap();
        assert_eq!(calls(), "cuMemsetD8Async cuLaunchKernel cuMemcpyAsync");
        assert_eq!(out.to_vec().unwrap(), [5, 9, 6, 77, 0]);
    });
    with_driver(Library::Complete, "no graph memory", |registry| {
        let device = registry.open("cuda").unwrap();
        expect(summing(&device), ErrorKind::OutOfMemory, &["cuGraphInstantiateWithFlags"]);
        assert!(calls().contains("cuGraphDestroy"));
    });
}

#[test]
fn each_replay_in_flight_keeps_its_own_first_fault() {
    with_driver(Library::Complete, "healthy", |_| {
        let gpu = &CudaBackend.devices().unwrap()[0];
        let (queue, program) = (gpu.queue().unwrap(), gpu.compile(&echo()).unwrap());
        let memory = gpu.allocate(256).unwrap();
        let out = Span { allocation: &*memory, offset: 0 };
        let sites = [0, 255, 255].map(|site| [MaybeUninit::new(site)]);
        let args = sites.each_ref().map(|site| [Arg::Value(site), Arg::Buffer(Some(out), 11)]);
        let commands = args.each_ref().map(|args| {
            let (grid, block, extent) = ([1; 3], [1; 3], [1; 3]);
            let launch = Launch { number: 0, grid, block, extent, shared_bytes: 0, args };
            Command::Launch { program: &*program, launch, has_checks: true }
        });
        // SAFETY: the arguments are `echo`'s, and the span has 96 bytes.
        let graph = unsafe { queue.graph(&commands) }.unwrap().unwrap();
        let faults = |replay: usize| replay % 3 == 1;
        // Three times round the ring, so that each slot is used again both with and without a fault.
        for first in (0..6000).step_by(2000) {
            for replay in first..first + 2000 {
                // SAFETY: as above.
                unsafe {
                    queue
                        .write(out.skip(88), &[MaybeUninit::new(faults(replay).into()); 8])
                        .unwrap();
                    queue.replay(&*graph).unwrap();
                }
            }
            queue.sync().unwrap();
            for replay in first..first + 2000 {
                let found = graph.take_fault().map(|(command, record)| (command, record.thread));
                assert_eq!(found, faults(replay).then_some((1, [7, 8, 9])), "replay {replay}");
            }
        }
    });
}

#[test]
fn an_earlier_fault_stops_no_kernel_that_must_finish() {
    with_driver(Library::Complete, "healthy", |_| {
        let gpu = &CudaBackend.devices().unwrap()[0];
        let hopper = ECHO.replace("kernel \"echo\"", "unit nvidia\nneeds sm90");
        let programs = [echo(), sarek_ir::text::parse(&hopper).unwrap()];
        let [plain, hopper] = programs.map(|module| gpu.compile(&module).unwrap());
        let (queue, memory) = (gpu.queue().unwrap(), gpu.allocate(256).unwrap());
        let out = Span { allocation: &*memory, offset: 0 };
        // A launch that would stop for another's fault is one that cannot report its own.
        for (sites, reporter) in [([1, 0, 0, 0], 0), ([1, 1, 0, 0], 1), ([1, 1, 1, 1], 2)] {
            let sites = sites.map(|site| [MaybeUninit::new(site)]);
            let args = sites.each_ref().map(|site| [Arg::Value(site), Arg::Buffer(Some(out), 11)]);
            let commands =
                [(&plain, 0), (&hopper, 1), (&hopper, 2), (&plain, 3)].map(|(code, nth)| {
                    let (grid, block, extent, args) = ([1; 3], [1; 3], [1; 3], &args[nth]);
                    let launch = Launch { number: 0, grid, block, extent, shared_bytes: 0, args };
                    Command::Launch { program: &**code, launch, has_checks: true }
                });
            // SAFETY: the arguments are `echo`'s, and the span has 96 bytes.
            let graph = unsafe { queue.graph(&commands) }.unwrap().unwrap();
            // SAFETY: as above.
            unsafe { queue.replay(&*graph) }.and_then(|()| queue.sync()).unwrap();
            assert_eq!(graph.take_fault().unwrap().0, reporter);
        }
    });
}

#[test]
fn the_prologue_of_a_graph_assembles() {
    for options in ["-arch sm_75", "-arch sm_90"] {
        let cubin = sarek_abi_tests::ptxas(include_str!("../../src/prologue.ptx"), options);
        assert!(cubin.is_none_or(|cubin| cubin.starts_with(b"\x7FELF")));
    }
}

#[test]
fn a_copy_between_gpus_is_queued_and_ordered_on_both() {
    with_driver(Library::Complete, "healthy", |registry| {
        let [first, second] = ["cuda:0", "cuda:1"].map(|spec| registry.open(spec).unwrap());
        let (seven, mut from) = (first.upload(&[7u8; 3]).unwrap(), first.zeros(3).unwrap());
        let mut to = second.zeros(4).unwrap();
        for asks in [1, 0] {
            from.copy_from(&seven).unwrap();
            calls();
            to.view_mut(1..).unwrap().copy_from(&from).unwrap();
            let calls = calls();
            assert!(
                calls.contains("cuMemcpyPeerAsync") && !calls.contains("Synchronize"),
                "{calls}"
            );
            assert_eq!(calls.matches("cuCtxEnablePeerAccess").count(), asks);
            from.write(&[1; 3]).unwrap();
            assert_eq!(to.to_vec().unwrap(), [0, 7, 7, 7]);
        }
    });
}
