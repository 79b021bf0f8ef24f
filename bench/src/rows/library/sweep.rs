//! Tries other shapes of tile for the sum, the scan and the sort. Each row's name has the numbers
//! that the constants at the top of that algorithm's `mod.rs` would take.

use sarek::algorithms::{Chain, Sum};
use sarek::num::Number;
use sarek::prelude::*;
use sarek_algorithms::tuning::{self, Buffers, Method, Plan, Running, Shape};

use super::problem::{Problem, Solver};
use crate::Result;
use crate::check::Element;
use crate::contest::Rig;
use crate::sweep::{Sweep, Variant};

type Variants<T> = Vec<(String, Box<Solver<T>>)>;

fn sums<const WORDS: usize>(all: &mut Variants<f32>) {
    for (threads, blocks) in [(128, 32), (256, 8), (256, 16), (256, 32), (256, 40)] {
        let shape = Shape { threads, blocks_per_multiprocessor: blocks };
        all.push((
            format!("threads={threads},words={WORDS},blocks={blocks}"),
            Box::new(move |on, input, total| {
                let total = &mut total.view_mut(..)?;
                tuning::fold::<_, _, WORDS>(on, Chain::new(input), Sum, shape, total)
            }),
        ));
    }
}

fn scans<const THREADS: usize, const WORDS: usize>(all: &mut Variants<u32>) {
    for pause in [0, 100] {
        all.push((
            format!("threads={THREADS},words={WORDS},pause={pause}"),
            Box::new(move |on, input, output| {
                let (input, mut total) = (input.view(..)?, tuning::scratch(on, 1)?);
                let (output, total) = (output.view_mut(..)?, total.view_mut(..)?);
                let buffers = Buffers { input, items: input, output, total };
                tuning::in_one_pass::<_, THREADS, WORDS>(
                    on,
                    Running::new(Sum, true),
                    pause,
                    buffers,
                )
            }),
        ));
    }
}

fn sorts<const THREADS: usize, const WARPS: usize, const WORDS: usize, const REACH: usize>(
    all: &mut Variants<u32>,
) {
    all.push((
        format!("threads={THREADS},words={WORDS},reach={REACH}"),
        Box::new(|on: &Device, _, keys| {
            let mut nothing = tuning::scratch::<()>(on, keys.len())?;
            let (keys, values) = (keys.view_mut(..)?, nothing.view_mut(..)?);
            tuning::sort_in_sweeps::<_, _, THREADS, WARPS, WORDS, REACH>(on, keys, values)
        }),
    ));
}

fn pairs<const THREADS: usize, const WARPS: usize, const WORDS: usize, const REACH: usize>(
    all: &mut Variants<u32>,
) {
    all.push((
        format!("threads={THREADS},words={WORDS},reach={REACH}"),
        Box::new(|on: &Device, _, words| {
            let (keys, values) = words.split_at_mut(words.len() / 2)?;
            tuning::sort_in_sweeps::<_, _, THREADS, WARPS, WORDS, REACH>(on, keys, values)
        }),
    ));
}

/// The library's own code for this device and for any GPU, and the variants that `adders` give.
fn add<'a, T: Element + Number>(
    sweep: &mut Sweep<'a>,
    title: &str,
    make: fn(&'a Rig<'a>) -> Result<Problem<'a, T>>,
    solve: &'static Solver<T>,
    adders: &[fn(&mut Variants<T>)],
) {
    let (rig, plan) = (sweep.rig, |method| Plan { method, piece_bytes: usize::MAX });
    let in_tiles = move |on: &_, input: &_, output: &mut _| {
        plan(Method::Tiles).force(|| solve(on, input, output))
    };
    let mut all: Variants<T> =
        vec![("best".into(), Box::new(solve)), ("tiles".into(), Box::new(in_tiles))];
    // Only there may blocks wait for each other. A CPU then checks the same code as a GPU runs.
    if ["cuda", "cpu"].iter().any(|backend| rig.device.backend().starts_with(backend)) {
        let mut shapes = Variants::new();
        adders.iter().for_each(|add| add(&mut shapes));
        for (name, solve) in shapes {
            let forced = move |on: &_, input: &_, output: &mut _| {
                plan(Method::SinglePass).force(|| solve(on, input, output))
            };
            all.push((name, Box::new(forced)));
        }
    }
    let variant = |(name, solve): (String, Box<Solver<T>>)| -> Variant<Problem<'a, T>> {
        (name, Box::new(move |problem| problem.speed(&*solve, None)))
    };
    sweep.add(title, || make(rig), &all.into_iter().map(variant).collect::<Vec<_>>());
}

pub fn run(sweep: &mut Sweep<'_>) {
    add(sweep, "sum", Problem::sum, &super::sum_on_device, &[sums::<16>, sums::<32>]);
    let scans = [
        scans::<128, 64>,
        scans::<128, 80>,
        scans::<128, 128>,
        scans::<256, 32>,
        scans::<256, 48>,
        scans::<64, 96>,
        scans::<512, 32>,
    ];
    add(sweep, "scan", Problem::scan, &super::scan_words, &scans);
    let sorts = [
        sorts::<256, 8, 32, 4>,
        sorts::<256, 8, 64, 4>,
        sorts::<256, 8, 40, 4>,
        sorts::<256, 8, 48, 2>,
        sorts::<384, 12, 20, 4>,
        sorts::<384, 12, 28, 4>,
        sorts::<512, 16, 24, 4>,
    ];
    add(sweep, "sort", Problem::sort, &super::sort_keys, &sorts);
    let pairs = [pairs::<256, 8, 48, 4>, pairs::<384, 12, 40, 4>];
    add(sweep, "sort-pairs", Problem::sort_pairs, &super::sort_halves, &pairs);
}
