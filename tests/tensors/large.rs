//! Calls that fill a GPU, where a missing wait would show. The plain kernels are their reference.

use std::any::type_name_of_val;

use sarek::algorithms::{Attention, Matmul};
use sarek::prelude::*;
use sarek_algorithms::tuning::tensor::{
    AttentionMethod, Best, Cast, DirectAttention, Method, Portable, Tiled, attention_by, matmul_by,
};
use sarek_test_support::skip;

use crate::data::{POISON, assert_close, random, rounding};

/// The device, if it is a GPU. On a CPU, the library's choice is a plain kernel too.
fn gpu() -> Option<Device> {
    let device = sarek_tests::device();
    if device.capabilities().is_cpu {
        skip("this needs a GPU");
        return None;
    }
    Some(device)
}

/// Runs `call` over poison several times, which must all give the same bits.
fn steady(device: &Device, len: usize, call: impl Fn(&mut Buffer<f16>)) -> Vec<f16> {
    let once = || {
        let mut output = device.upload(&vec![f16::from_f64(POISON); len]).unwrap();
        call(&mut output);
        output.to_vec().unwrap()
    };
    let first = once();
    assert!((0..3).all(|_| once() == first), "the result differs from run to run");
    first
}

fn wide(numbers: Vec<f16>) -> Vec<f64> {
    numbers.into_iter().map(f16::to_f64).collect()
}

fn product(
    device: &Device,
    method: &impl Method<f16>,
    shape: Matmul,
    [m, n, k]: [usize; 3],
) -> Vec<f16> {
    let a = device.upload(&random(1, m * k, 1.0)).unwrap();
    let b = device.upload(&random(2, k * n, (k as f64).sqrt().recip())).unwrap();
    steady(device, m * n, |c| {
        let buffers = (a.view(..).unwrap(), b.view(..).unwrap(), c.view_mut(..).unwrap());
        matmul_by::<_, _, f16>(method, device, shape, buffers, Cast, &[]).unwrap();
    })
}

#[test]
fn products_agree_with_the_plain_kernel() {
    let Some(device) = gpu() else { return };
    let has_matrices =
        device.capabilities().coop_matrices.iter().flatten().any(|it| it.shape == (16, 16, 16));
    // Each of Hopper's tiles, with more of them than multiprocessors or in parts.
    for (sizes @ [m, n, k], [flip_a, flip_b]) in [
        ([4096, 4096, 512], [false, false]),
        ([4000, 4091, 328], [true, true]),
        ([1000, 3000, 1000], [false, true]),
        ([128, 2048, 8192], [true, false]),
        ([16, 14_336, 1024], [false, true]),
    ] {
        let shape = Matmul::new(m, n, k);
        let shape = if flip_a { shape.transpose_a() } else { shape };
        let shape = if flip_b { shape.transpose_b() } else { shape };
        let want = wide(product(&device, &Tiled::<64, 64, 8, 8, 4>, shape, sizes));
        let slack = 4.0 * rounding::<f16>();
        assert_close(&product(&device, &Best, shape, sizes), &want, slack, &shape);
        if has_matrices && device.capabilities().subgroup_size == 32 {
            let name = (type_name_of_val(&Portable), shape);
            assert_close(&product(&device, &Portable, shape, sizes), &want, slack, &name);
        }
    }
}

fn attention(
    device: &Device,
    method: &impl AttentionMethod<f16>,
    shape: Attention,
    len: usize,
) -> Vec<f16> {
    let inputs = [1, 2, 3].map(|seed| device.upload(&random(seed, len, 2.0)).unwrap());
    steady(device, len, |output| {
        let inputs = inputs.each_ref().map(|input| input.view(..).unwrap());
        attention_by(method, device, shape, inputs, None, output.view_mut(..).unwrap()).unwrap();
    })
}

#[test]
fn attention_agrees_with_the_plain_kernel() {
    let Some(device) = gpu() else { return };
    for (width, causal) in [(128, false), (128, true), (64, false), (32, true)] {
        let (shape, len) = (Attention::new(3, 20, 700, 700, width), 3 * 20 * 700 * width);
        let shape = if causal { shape.causal() } else { shape };
        let want = wide(attention(&device, &DirectAttention::<32>, shape, len));
        assert_close(
            &attention(&device, &Best, shape, len),
            &want,
            4.0 * rounding::<f16>(),
            &shape,
        );
    }
}
