//! Attention.

use std::any::{type_name, type_name_of_val};

use sarek::algorithms::{Attention, Real, attention, attention_masked};
use sarek::prelude::*;
use sarek_algorithms::tuning::tensor::{AttentionMethod, Best, attention_by};
use sarek_test_support::skip;
use sarek_tests::{Random, assert_error, device};

use crate::data::{POISON, assert_close, is_chosen, random, rounding};

const SEQUENCES: usize = 2;
const HEADS: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Case {
    pub queries: usize,
    pub keys: usize,
    pub width: usize,
    pub causal: bool,
    pub masked: bool,
    /// Both heads have the same keys.
    pub shared: bool,
    /// Heads are inside tokens, with this many unused elements after each token.
    pub by_token: Option<usize>,
}

pub fn case(queries: usize, keys: usize, width: usize) -> Case {
    Case { queries, keys, width, ..Case::default() }
}

impl Case {
    pub fn check<T: Real>(self, method: &impl AttentionMethod<T>) {
        let name = (type_name_of_val(method), self);
        if !is_chosen((name, type_name::<T>())) {
            return;
        }
        let Self { queries, keys, width, causal, masked, shared, by_token } = self;
        let key_heads = if shared { 1 } else { HEADS };
        let sizes = [(HEADS, queries), (key_heads, keys), (key_heads, keys), (HEADS, queries)];
        let strides = sizes.map(|(heads, _)| heads * width + by_token.unwrap_or(0));
        let start = |which: usize, sequence: usize, head: usize, token: usize| {
            let (heads, tokens) = sizes[which];
            match by_token {
                Some(_) => (sequence * tokens + token) * strides[which] + head % heads * width,
                None => ((sequence * heads + head % heads) * tokens + token) * width,
            }
        };
        let len = |which: usize| start(which, SEQUENCES, 0, 0);
        let inputs = [0, 1, 2].map(|which| random::<T>(which as u64, len(which), 2.0));
        let [q, k, v] = inputs.each_ref().map(|x| x.iter().map(|x| x.to_f64()).collect::<Vec<_>>());
        // The first sequence is padded on the left and has holes, and the second on the right.
        let mut holes = Random(7);
        let mask: Vec<bool> =
            (0..SEQUENCES * keys)
                .map(|at| {
                    if at < keys { at >= keys / 2 && holes.below(4) > 0 } else { at < keys * 4 / 3 }
                })
                .collect();

        let mut want = vec![POISON; len(3)];
        for at in 0..SEQUENCES * HEADS * queries {
            let (sequence, head, query) =
                (at / queries / HEADS, at / queries % HEADS, at % queries);
            let row = |which, token| start(which, sequence, head, token);
            let (own, mut total, mut sums) = (&q[row(0, query)..][..width], 0.0, vec![0.0; width]);
            for key in (0..keys).filter(|key| !masked || mask[sequence * keys + key]) {
                if !causal || key + queries <= query + keys {
                    let score: f64 = own.iter().zip(&k[row(1, key)..]).map(|(q, k)| q * k).sum();
                    let weight = (score / (width as f64).sqrt()).exp();
                    total += weight;
                    sums.iter_mut().zip(&v[row(2, key)..]).for_each(|(sum, v)| *sum += weight * v);
                }
            }
            for (column, sum) in sums.into_iter().enumerate() {
                want[row(3, query) + column] = if total == 0.0 { 0.0 } else { sum / total };
            }
        }

        let shape = Attention::new(SEQUENCES, HEADS, queries, keys, width).key_heads(key_heads);
        let shape = if causal { shape.causal() } else { shape };
        let shape = if by_token.is_some() { shape.token_strides(strides) } else { shape };
        let run = |device: Device| -> sarek::Result<Vec<T>> {
            let [q, k, v] = inputs.each_ref().map(|x| device.upload(x).unwrap());
            let mut output = device.upload(&vec![T::from_f64(POISON); len(3)])?;
            let (views, mask) = ([q.view(..)?, k.view(..)?, v.view(..)?], device.upload(&mask)?);
            let mask = masked.then_some(mask.view(..)?);
            attention_by(method, &device.stream()?, shape, views, mask, output.view_mut(..)?)?;
            output.to_vec()
        };
        match run(device()) {
            // Tensor cores take the weights rounded to `T`.
            Ok(got) => {
                let slack = rounding::<T::Sum>() * 100.0 + rounding::<T>() * 2.0;
                assert_close(&got, &want, slack, &name);
            }
            Err(error) if error.kind() == sarek::ErrorKind::Refused => {
                assert!(device().backend() != "checker", "{name:?}: {error}");
                skip(format!("{name:?}: {error}"));
            }
            Err(error) => panic!("{name:?}: {error}"),
        }
    }
}

#[test]
fn every_size_is_right() {
    for (queries, keys, width) in
        [(0, 3, 4), (3, 0, 4), (3, 3, 0), (1, 1, 1), (261, 5, 3), (5, 9, 75)]
    {
        case(queries, keys, width).check::<f32>(&Best);
    }
}

#[test]
fn masks_and_layouts_are_right() {
    let square = case(19, 19, 32);
    Case { masked: true, by_token: Some(128), ..square }.check::<f32>(&Best);
    Case { masked: true, causal: true, shared: true, ..square }.check::<f32>(&Best);
    Case { causal: true, by_token: Some(1), ..case(5, 22, 8) }.check::<f32>(&Best);
    Case { causal: true, ..case(22, 5, 8) }.check::<f32>(&Best);
}

#[test]
fn every_type_is_right() {
    let case = Case { masked: true, ..case(17, 21, 32) };
    case.check::<f16>(&Best);
    case.check::<bf16>(&Best);
    case.check::<f64>(&Best);
}

#[test]
fn large_scores_do_not_overflow_and_the_scale_is_the_users() -> sarek::Result<()> {
    let device = device();
    let (q, k) = (device.upload(&[1e3f32, -1e3])?, device.upload(&[1.0, 2.0, 3.0])?);
    let (v, mut output) = (device.upload(&[10.0, 20.0, 30.0])?, device.zeros(2)?);
    let shape = Attention::new(1, 1, 2, 3, 1);
    attention(&device, shape.scale(-1.0), &q, &k, &v, &mut output)?;
    assert_close(&output.to_vec()?, &[10.0, 30.0], 1e-5, &shape);
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() -> sarek::Result<()> {
    let device = device();
    let (x, mut y) = (device.zeros::<f32>(24)?, device.zeros::<f32>(24)?);
    let shape = Attention::new(1, 3, 2, 2, 4);
    for (shape, message) in [
        (Attention::new(1, 3, 2, 3, 4), "`k` needs 36 elements, but has 24"),
        (Attention::new(usize::MAX, 3, 2, 2, 4), "the size of `q` overflows"),
        (shape.key_heads(2), "3 heads cannot share 2"),
        (shape.key_heads(0), "3 heads cannot share 0"),
        (shape.token_strides([12, 12, 12, 4]), "`output` overlaps itself"),
        (shape.strides([[0, 8, 4], [0, 0, 0], [0, 9, 4], [0, 8, 4]]), "`v` needs 26"),
    ] {
        assert_error!(attention(&device, shape, &x, &x, &x, &mut y), InvalidArgument, message);
    }
    let short = attention_masked(&device, shape, &x, &x, &x, &device.zeros(1)?, &mut y);
    assert_error!(short, InvalidArgument, "`mask` needs 2 elements");
    Ok(())
}
