//! What an H100 would be given for full-sized calls: which kernel, with no checks and wide accesses.

use std::process::Command;

use sarek::algorithms::{
    Attention, Entry, Epilogue, Matmul, attention_masked, inclusive_scan, layer_norm, matmul,
    matmul_with, softmax, sort, sum,
};
use sarek::prelude::*;
use sarek_algorithms::tuning::{Method, Plan};
use sarek_test_support::{TempFile, run, skip, tool};

use crate::dry::{Code, launches};
use crate::products::Layer;

/// `ptxas` keeps everything in registers, and gives up neither `setmaxnreg` nor overlapped products.
fn assemble(name: &str, ptx: &str) {
    let Some(ptxas) = tool(&["SAREK_TEST_PTXAS"], "ptxas") else { return };
    let (source, cubin) = (TempFile::new("ptx", ptx), TempFile::new("cubin", ""));
    let mut ptxas = Command::new(ptxas);
    let log =
        run(ptxas.args(["-v", "-arch", "sm_90a", "-o"]).args([cubin.path(), source.path()])).err;
    let is_slowed = ["serialized", "ignored"].iter().any(|word| log.contains(word));
    assert!(log.contains(" 0 bytes stack frame") && !is_slowed, "{name}: {log}");
}

/// The kernels have these names and no checks, and the first has each of the `instructions`.
#[track_caller]
fn assert_clean(launched: &[Code], names: &[&str], instructions: &[&str]) {
    assert_eq!(launched.iter().map(|code| &code.name).collect::<Vec<_>>(), names);
    for Code { name, checks, ptx } in launched {
        assert!(checks.is_empty(), "{name} keeps checks at {checks:#?}");
        assemble(name, ptx);
    }
    for instruction in instructions {
        assert!(launched[0].ptx.contains(instruction), "{} lacks {instruction}", names[0]);
    }
}

/// These tests do not depend on the device, so they run once.
fn is_due() -> bool {
    let is_due = sarek_tests::device().backend() == "cpu";
    if !is_due {
        skip("this is tested on `cpu`");
    }
    is_due
}

fn product<T: sarek::algorithms::Factor>([m, n, k]: [usize; 3]) -> Vec<Code> {
    launches(|device| {
        let (a, b) = (device.zeros::<T>(m * k)?, device.zeros(k * n)?);
        matmul(device, Matmul::new(m, n, k), &a, &b, &mut device.zeros::<T>(m * n)?)
    })
}

#[test]
fn products_in_single_precision() {
    if !is_due() {
        return;
    }
    let wide = ["ld.global.nc.v4.f32", "ld.shared.v4.f32", "st.global.v4.f32"];
    // The loads for the next step are coherent, which keeps them ahead of the barrier.
    let ahead = [&wide[..], &["ld.global.v4.f32"]].concat();
    assert_clean(&product::<f32>([4096; 3]), &["matmul_tiled"], &ahead);
    assert_clean(&product::<f32>([70_001, 50_003, 33]), &["matmul_tiled"], &[]);
    assert_clean(&product::<f32>([8, 1024, 8192]), &["matmul_tiled", "matmul_add_parts"], &wide);
    let layer = launches(|device| {
        let (m, n, k) = (8001, 384, 384);
        let (a, b, mut c) =
            (device.zeros::<f32>(m * k)?, device.zeros(n * k)?, device.zeros(m * n)?);
        let (bias, residual) = (device.zeros::<f32>(n)?, device.zeros(m * n)?);
        let (shape, epilogue) = (Matmul::new(m, n, k).transpose_b(), Layer { rows: m, columns: n });
        matmul_with(device, shape, &a, &b, &mut c, epilogue, &[&bias, &residual])
    });
    assert_clean(&layer, &["matmul_tiled"], &wide);
}

#[test]
fn rows_move_sixteen_bytes_at_a_time() {
    if !is_due() {
        return;
    }
    for (rows, width) in [(32_768, 4096), (1 << 23, 384)] {
        let launched = launches(|device| {
            let (x, mut y) = (device.zeros::<bf16>(rows * width)?, device.zeros(rows * width)?);
            softmax(device, width, &x, &mut y)?;
            layer_norm(device, &x, &x.view(..width)?, &x.view(..width)?, 1e-5, &mut y)
        });
        assert_clean(&launched, &["softmax_rows", "normalise_rows"], &[]);
        for code in &launched {
            let accesses = || code.ptx.lines().filter(|line| line.contains(".global"));
            assert!(accesses().count() > 4 && accesses().all(|line| line.contains(".v4.")));
        }
    }
}

#[test]
fn attention_in_single_precision() {
    if !is_due() {
        return;
    }
    let launched = launches(|device| {
        let (tokens, hidden) = (8 * 100, 384);
        let (qkv, mask) = (device.zeros::<f32>(tokens * 3 * hidden)?, device.zeros(tokens)?);
        let (k, v, all) = (qkv.view(hidden..)?, qkv.view(2 * hidden..)?, 3 * hidden);
        let shape = Attention::new(8, 12, 100, 100, 32).token_strides([all, all, all, hidden]);
        attention_masked(device, shape, &qkv, &k, &v, &mask, &mut device.zeros(tokens * hidden)?)
    });
    assert_clean(&launched, &["attend_direct"], &["ld.global.nc.v4.f32"]);
}

#[test]
fn products_on_tensor_cores() {
    if !is_due() {
        return;
    }
    let hopper = ["wgmma.mma_async.sync.aligned.m64n256k16", ".multicast::cluster", "st.global.v4"];
    assert_clean(&product::<bf16>([8192; 3]), &["matmul_hopper"], &hopper);
    for (sizes, width) in [
        ([4096; 3], 256),
        ([1024, 512, 256], 64),
        ([2048, 1024, 512], 128),
        ([1000, 3000, 5000], 192),
    ] {
        assert_clean(&product::<bf16>(sizes), &["matmul_hopper"], &[&format!("m64n{width}k16")]);
    }
    assert_clean(&product::<f16>([16, 1024, 16_384]), &["matmul_hopper", "matmul_add_parts"], &[]);
    assert_clean(&product::<bf16>([4097, 4095, 4099]), &["matmul_cooperative"], &["ldmatrix"]);
    let on_older = |lacks: &[Feature]| {
        launches(|device| {
            let device = lacks.iter().fold(device.clone(), |device, &lack| device.without(lack));
            let (a, mut c) = (device.zeros::<bf16>(1 << 24)?, device.zeros::<bf16>(1 << 24)?);
            matmul(&device, Matmul::new(4096, 4096, 4096), &a, &a, &mut c)
        })
    };
    let (name, portable) = (["matmul_cooperative"], ["mma.sync", "ldmatrix", "ld.global.v4"]);
    assert_clean(&on_older(&[Feature::Sm90a]), &name, &["mma.sync", "cp.async.cg"]);
    assert_clean(&on_older(&[Feature::Sm90a, Feature::Sm80]), &name, &portable);
}

#[test]
fn attention_on_tensor_cores() {
    if !is_due() {
        return;
    }
    let on = |device: &Device| {
        let (x, mut y) = (device.zeros::<bf16>(1 << 25)?, device.zeros(1 << 25)?);
        sarek::algorithms::attention(
            device,
            Attention::new(4, 16, 4096, 4096, 128),
            &x,
            &x,
            &x,
            &mut y,
        )
    };
    assert_clean(&launches(on), &["attend_hopper"], &["wgmma.mma_async"]);
    let older = launches(|device| on(&device.without(Feature::Sm90a)));
    assert_clean(&older, &["attend_flash"], &["mma.sync", "ldmatrix", "cp.async.cg"]);
}

/// No launch can prove its index.
#[derive(Clone, Copy, DeviceType)]
struct LookUp;

#[device]
impl Epilogue<f32, bf16> for LookUp {
    fn apply(self, entry: Entry<f32, bf16>, [table, ..]: [&[bf16]; 3]) -> bf16 {
        table[entry.sum as usize]
    }
}

#[test]
fn a_check_in_an_epilogue_does_not_serialise_products() {
    if !is_due() {
        return;
    }
    let launched = launches(|device| {
        let (a, mut c) = (device.zeros::<bf16>(1 << 24)?, device.zeros(1 << 24)?);
        matmul_with(device, Matmul::new(64, 8192, 256), &a, &a, &mut c, LookUp, &[&a])
    });
    let [Code { name, checks, ptx }] = &launched[..] else { panic!("it is not one launch") };
    assert!(name == "matmul_hopper" && !checks.is_empty());
    assemble(name, ptx);
}

#[test]
fn the_sum_the_scan_and_the_sort() {
    if !is_due() {
        return;
    }
    let launched = launches(|device| {
        let (mut keys, mut sums) = (device.zeros::<u32>(1 << 28)?, device.zeros(1 << 28)?);
        Plan { method: Method::SinglePass, piece_bytes: usize::MAX }.force(|| {
            sum(device, &keys)?;
            inclusive_scan(device, &keys, &mut sums)?;
            sort(device, &mut keys)
        })
    });
    let wide = &["ld.global.nc.v4"][..];
    for (name, instructions) in [("reduce_tiles", wide), ("scan_in_one_pass", wide), ("sweep", &[])]
    {
        let at = launched.iter().position(|code| code.name == name).expect(name);
        assert_clean(&launched[at..=at], &[name], instructions);
    }
}
