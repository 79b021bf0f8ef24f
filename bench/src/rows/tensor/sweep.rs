//! Variants of the tensors' kernels, named as the library's source would spell them.

use sarek::prelude::*;
use sarek_algorithms::tuning::tensor::{
    Best, Cooperative, Flash, Hopper, HopperAttention, Portable, Rows, Split, Tiled,
};

use super::attention;
use super::product::{self, AWKWARD, Size};
use super::row_wise::{self, Kind};
use crate::sweep::{Sweep, Variant};

/// Variants for a `$problem`, whose `alone` takes each method.
macro_rules! variants {
    ($problem:ty; $($method:expr),* $(,)?) => {
        Vec::<Variant<$problem>>::from([$((
            stringify!($method).replace(char::is_whitespace, ""),
            Box::new(|problem: &$problem| problem.alone(&$method)) as Box<_>,
        )),*])
    };
}

/// Layers of the example `search`, for its batch of 256.
const LAYERS: [Size; 2] = [([16_384, 1536, 384], true), ([16_384, 384, 1536], true)];
const CUBES: [Size; 2] = [([4096; 3], false), ([8192; 3], false)];

pub fn run(sweep: &mut Sweep<'_>) {
    single(sweep);
    half(sweep);
    portable(sweep);
    rows(sweep);
    attention(sweep);
}

fn products<'a, T: sarek::algorithms::Real<Sum = f32>>(
    sweep: &mut Sweep<'a>,
    name: &str,
    size @ ([m, n, k], _): Size,
    variants: &[Variant<product::Problem<'a, T>>],
) {
    let (rig, title) = (sweep.rig, format!("product-{name}/{m}x{n}x{k}"));
    sweep.add(&title, || product::Problem::new(rig, &rig.device, size), variants);
}

fn single<'a>(sweep: &mut Sweep<'a>) {
    let variants = variants!(product::Problem<'a, f32>;
        Best,
        Tiled::<128, 256, 8, 8, 16>,
        Tiled::<128, 128, 16, 8, 16>,
        Tiled::<128, 128, 16, 16, 8>,
        Tiled::<128, 128, 8, 8, 8>,
        Tiled::<128, 128, 16, 8, 8>,
        Tiled::<256, 128, 8, 16, 8>,
        Tiled::<128, 64, 16, 8, 8>,
        Tiled::<64, 64, 8, 8, 4>,
    );
    for size in [CUBES[0]].into_iter().chain(LAYERS) {
        products(sweep, "f32", size, &variants);
    }
}

fn half<'a>(sweep: &mut Sweep<'a>) {
    let large = variants!(product::Problem<'a, bf16>;
        Best,
        Hopper::<2, 4, 16, 4, 2, 2>,
        Hopper::<2, 4, 16, 3, 2, 4>,
        Hopper::<2, 4, 16, 3, 1, 4>,
        Hopper::<2, 3, 12, 4, 2, 3>,
        Hopper::<2, 2, 8, 6, 2, 2>,
        Hopper::<2, 2, 8, 6, 1, 2>,
    );
    let skinny = variants!(product::Problem<'a, bf16>;
        Best,
        Hopper::<2, 1, 4, 8, 1, 1>,
        Hopper::<1, 2, 8, 8, 1, 2>,
        Hopper::<1, 1, 4, 12, 1, 1>,
        Split(Hopper::<1, 2, 8, 8, 1, 2>, 2),
        Split(Hopper::<2, 2, 8, 6, 1, 2>, 4),
        Split(Hopper::<2, 2, 8, 6, 1, 2>, 32),
        Split(Hopper::<1, 1, 4, 12, 1, 1>, 8),
    );
    let unaligned = variants!(product::Problem<'a, bf16>;
        Best,
        Cooperative::<16, 16, 32, 2, 4, 4, 2, 32, 0>,
        Cooperative::<16, 16, 32, 2, 4, 4, 4, 32, 0>,
        Cooperative::<16, 16, 32, 2, 4, 4, 2, 64, 0>,
    );
    for size @ ([m, n, k], _) in CUBES.into_iter().chain(AWKWARD) {
        let aligned = if m.min(n) <= 256 { &skinny } else { &large };
        products(sweep, "bf16", size, if k.is_multiple_of(8) { aligned } else { &unaligned });
    }
}

fn portable<'a>(sweep: &mut Sweep<'a>) {
    let variants = variants!(product::Problem<'a, bf16>;
        Portable,
        Cooperative::<16, 16, 32, 2, 2, 4, 4, 32, 0>,
        Cooperative::<16, 16, 32, 2, 4, 4, 4, 64, 0>,
        Cooperative::<16, 16, 32, 2, 2, 4, 4, 64, 1>,
        Cooperative::<16, 16, 32, 2, 4, 4, 4, 64, 1>,
        Cooperative::<16, 16, 32, 2, 2, 4, 4, 32, 2>,
    );
    products(sweep, "coopmat", CUBES[0], &variants);
}

fn rows<'a>(sweep: &mut Sweep<'a>) {
    let variants = variants!(row_wise::Problem<'a>; Rows::<32>, Rows::<8>, Rows::<16>, Rows::<64>);
    for kind in [Kind::Softmax, Kind::LayerNorm] {
        let rig = sweep.rig;
        sweep.add(kind.name(), || row_wise::Problem::new(rig, kind), &variants);
    }
}

fn attention<'a>(sweep: &mut Sweep<'a>) {
    let wide = variants!(attention::Problem<'a>;
        Best,
        HopperAttention::<2, 8, 2, false>,
        HopperAttention::<2, 8, 3, true>,
        HopperAttention::<2, 8, 3, false>,
        Flash::<2, 4, 8>,
        Flash::<2, 2, 8>,
        Flash::<1, 4, 8>,
    );
    let narrow = variants!(attention::Problem<'a>;
        Best,
        HopperAttention::<1, 4, 4, false>,
        Flash::<2, 4, 4>,
        Flash::<1, 4, 4>,
    );
    for (width, causal, variants) in [(128, false, &wide), (128, true, &wide), (64, false, &narrow)]
    {
        let (rig, title) = (sweep.rig, format!("attention/width={width},causal={causal}"));
        sweep.add(&title, || attention::Problem::new(rig, width, causal), variants);
    }
}
