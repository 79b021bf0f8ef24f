//! Matrix products.

use std::any::type_name_of_val;

use sarek::algorithms::{Entry, Epilogue, Factor, Matmul, matmul, matmul_with};
use sarek::num::{Float, Number};
use sarek::prelude::*;
use sarek_algorithms::tuning::tensor::{Best, Cast, Direct, Method, Split, Tiled, matmul_by};
use sarek_test_support::skip;
use sarek_tests::{assert_error, device};

use crate::data::{POISON, assert_close, is_chosen, random, rounding};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    sizes: [usize; 3],
    transposed: [bool; 2],
    batches: usize,
    /// The unused elements before each buffer's first, and after each of its rows.
    gap: usize,
}

pub fn case(m: usize, n: usize, k: usize, transposed: [bool; 2]) -> Case {
    Case { sizes: [m, n, k], transposed, batches: 1, gap: 0 }
}

pub const NN: [bool; 2] = [false, false];
pub const NT: [bool; 2] = [false, true];
pub const TN: [bool; 2] = [true, false];
pub const TT: [bool; 2] = [true, true];

/// A bias for each column, a residual for each element, and then GELU.
#[derive(Clone, Copy, DeviceType)]
pub struct Layer {
    pub rows: usize,
    pub columns: usize,
}

#[device]
fn gelu<S: Float>(x: S) -> S {
    let inner = S::from_f32(0.797_884_6) * (x + S::from_f32(0.044_715) * x * x * x);
    S::from_f32(0.5) * x * (S::ONE + inner.tanh())
}

#[device]
impl<T: Float> Epilogue<f32, T> for Layer {
    fn apply(self, entry: Entry<f32, T>, [bias, residual, _]: [&[T]; 3]) -> T {
        let at = (entry.batch * self.rows + entry.row) * self.columns + entry.column;
        gelu(entry.sum + bias[entry.column].to_f32() + residual[at].to_f32()).cast()
    }
}

impl Case {
    pub fn batches(self, batches: usize) -> Self {
        Self { batches, ..self }
    }

    pub fn gap(self, gap: usize) -> Self {
        Self { gap, ..self }
    }

    /// The number of stored rows of `a`, `b` and `c`, and their strides.
    fn storage(self) -> [(usize, usize); 3] {
        let ([m, n, k], [a, b]) = (self.sizes, self.transposed);
        let stored = [if a { (k, m) } else { (m, k) }, if b { (n, k) } else { (k, n) }, (m, n)];
        stored.map(|(rows, width)| (rows, width + self.gap))
    }

    fn shape(self) -> Matmul {
        let ([m, n, k], [a, b]) = (self.sizes, self.transposed);
        let shape = Matmul::new(m, n, k).batches(self.batches);
        let shape = if a { shape.transpose_a() } else { shape };
        let shape = if b { shape.transpose_b() } else { shape };
        if self.gap == 0 { shape } else { shape.leading(self.storage().map(|(_, stride)| stride)) }
    }

    pub fn check<T: Factor, O: Number>(self, method: &impl Method<T>) {
        self.check_with::<T, O>(method, Cast, [&[], &[]], |sum, _| sum);
    }

    pub fn check_layer<T: Factor<Sum = f32> + Float>(self, method: &impl Method<T>) {
        let [rows, columns, _] = self.sizes;
        let bias = random::<T>(3, columns, 1.0);
        let residual = random::<T>(4, self.batches * rows * columns, 1.0);
        let want = |sum, at: usize| gelu(sum + bias[at % columns].to_f64() + residual[at].to_f64());
        self.check_with::<T, T>(method, Layer { rows, columns }, [&bias, &residual], want);
    }

    /// `finish` is the epilogue, given the sum and its number.
    fn check_with<T: Factor, O: Number>(
        self,
        method: &impl Method<T>,
        epilogue: impl Epilogue<T::Sum, O>,
        inputs: [&[O]; 2],
        finish: impl Fn(f64, usize) -> f64,
    ) {
        let name = (type_name_of_val(method), self);
        if !is_chosen((name, type_name_of_val(&T::ZERO))) {
            return;
        }
        let (Self { sizes: [m, n, k], transposed, batches, gap }, storage) = (self, self.storage());
        let lens = storage.map(|(rows, stride)| gap + batches * rows * stride);
        let index = |which: usize, batch: usize, row: usize, column: usize| {
            let flip = transposed.get(which) == Some(&true);
            let ((rows, stride), (row, column)) =
                (storage[which], if flip { (column, row) } else { (row, column) });
            gap + (batch * rows + row) * stride + column
        };
        let (a, b) = (random::<T>(1, lens[0], 1.0), random::<T>(2, lens[1], 1.0));
        let wide = |x: &[T]| x.iter().map(|x| x.to_f64()).collect::<Vec<_>>();
        let (left, right, mut want) = (wide(&a), wide(&b), vec![POISON; lens[2]]);
        let steps = [0, 1].map(|which| index(which, 0, which, 1 - which) - gap);
        for at in 0..batches * m * n {
            let (batch, row, column) = (at / (m * n), at / n % m, at % n);
            let (mut x, mut y) = (index(0, batch, row, 0), index(1, batch, 0, column));
            let (mut sum, end) = (0.0, x + k * steps[0]);
            while x < end {
                (sum, x, y) = (sum + left[x] * right[y], x + steps[0], y + steps[1]);
            }
            want[index(2, batch, row, column)] = finish(sum, at);
        }

        let run = |device: Device| -> sarek::Result<Vec<O>> {
            let (a, b) = (device.upload(&a)?, device.upload(&b)?);
            let mut c = device.upload(&vec![O::from_f64(POISON); lens[2]])?;
            let (x, y) = (device.upload(inputs[0])?, device.upload(inputs[1])?);
            let buffers = (a.view(gap..)?, b.view(gap..)?, c.view_mut(gap..)?);
            matmul_by(method, &device.stream()?, self.shape(), buffers, epilogue, &[&x, &y])?;
            c.to_vec()
        };
        match run(device()) {
            Ok(got) => {
                assert_close(&got, &want, rounding::<T::Sum>() * (k + 8) as f64 * 4.0, &name)
            }
            Err(error) if error.kind() == sarek::ErrorKind::Refused => {
                let is_emulated = ["cpu", "checker"].contains(&device().backend());
                assert!(!is_emulated, "{name:?}: {error}");
                skip(format!("{name:?}: {error}"));
            }
            Err(error) => panic!("{name:?}: {error}"),
        }
    }
}

#[test]
fn every_size_is_right() {
    for [m, n, k] in [[0, 3, 3], [3, 0, 3], [3, 5, 0], [1, 1, 1], [1, 300, 7], [37, 1, 65]] {
        case(m, n, k, NN).check::<f32, f32>(&Best);
    }
    case(3, 3, 3, NN).batches(0).check::<f32, f32>(&Best);
    for transposed in [NN, NT, TN, TT] {
        case(35, 67, 19, transposed).batches(2).gap(3).check::<f32, f32>(&Best);
    }
}

#[test]
fn every_type_is_right() {
    let case = case(40, 72, 48, NT);
    case.check::<f16, f16>(&Best);
    case.check::<bf16, f32>(&Best);
    case.check::<f64, f64>(&Best);
    case.check::<i8, i32>(&Best);
}

#[test]
fn an_epilogue_reads_its_inputs() {
    let case = case(21, 38, 24, NT).batches(2);
    case.check_layer::<f32>(&Best);
    case.check_layer::<f16>(&Best);
    case.gap(1).check_layer::<f32>(&Direct::<4>);
}

#[test]
fn tiles_are_right_in_every_layout_and_at_their_edges() {
    let small = Tiled::<64, 64, 8, 8, 4>;
    for transposed in [NN, NT, TN, TT] {
        case(67, 70, 21, transposed).gap(1).check::<f32, f32>(&small);
    }
    case(64, 128, 16, NT).batches(2).check_layer::<f32>(&small);
    // Over a band of tiles, with a last band that is not whole.
    case(9 * 64 + 1, 66, 3, NN).check_layer::<f32>(&small);
    case(5, 5, 0, NN).check::<f32, f32>(&small);
    case(33, 20, 40, TN).check::<i8, i32>(&small);
    case(33, 20, 40, NT).check::<f64, f64>(&small);
    case(130, 132, 20, NN).check::<f32, f32>(&Tiled::<128, 128, 8, 16, 8>);
    case(17, 130, 36, NT).check::<bf16, f32>(&Tiled::<16, 128, 16, 4, 4>);
}

#[test]
fn sums_in_parts_are_right() {
    for parts in [3, 20] {
        let method = Split(Tiled::<64, 64, 8, 8, 4>, parts);
        case(9, 70, 100, NT).batches(2).gap(4).check_layer::<f32>(&method);
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Blend(f32, f32);

#[device]
impl Epilogue<f32, f32> for Blend {
    fn apply(self, entry: Entry<f32, f32>, _: [&[f32]; 3]) -> f32 {
        self.0 * entry.sum + self.1 * entry.old
    }
}

#[test]
fn a_batch_shares_a_matrix_and_adds_to_the_output() -> sarek::Result<()> {
    let device = device();
    let (a, b) = (device.upload(&[1.0f32, 2.0, 3.0, 4.0])?, device.upload(&[10.0, 1.0])?);
    let mut c = device.upload(&[1.0, 7.0, 2.0])?;
    let shape = Matmul::new(1, 1, 2).batches(2).batch_strides([2, 0, 2]);
    matmul_with(&device, shape, &a, &b, &mut c, Blend(2.0, 100.0), &[])?;
    assert_eq!(c.to_vec()?, [124.0, 7.0, 268.0]);
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_and_writes_nothing() -> sarek::Result<()> {
    let device = device();
    let (x, mut c) = (device.upload(&[1.0f32; 12])?, device.zeros::<f32>(12)?);
    let shape = Matmul::new(2, 2, 2);
    for (shape, message) in [
        (Matmul::new(4, 1, 4), "`a` needs 16 elements, but has 12"),
        (Matmul::new(1, 4, 4), "`b` needs 16 elements"),
        (Matmul::new(4, 4, 1), "`c` needs 16 elements"),
        (Matmul::new(usize::MAX, 2, 2), "the size of `a` overflows"),
        (shape.batches(4), "`a` needs 16 elements"),
        (shape.leading([2, 1, 2]), "the leading dimension of `b` is 1"),
        (shape.batches(2).batch_strides([0, 0, 3]), "`c` overlaps itself"),
    ] {
        assert_error!(matmul(&device, shape, &x, &x, &mut c), InvalidArgument, message);
    }
    let four = matmul_with(&device, shape, &x, &x, &mut c, Blend(1.0, 0.0), &[&x, &x, &x, &x]);
    assert_error!(four, InvalidArgument, "up to 3 inputs");
    assert_eq!(c.to_vec()?, [0.0; 12]);
    Ok(())
}

#[test]
fn an_epilogue_that_reads_too_far_faults_at_its_own_line() -> sarek::Result<()> {
    if !is_chosen("a fault") {
        return Ok(());
    }
    let device = device();
    let (x, mut c) = (device.upload(&[1.0f32; 4])?, device.zeros::<f32>(4)?);
    let (stream, layer) = (device.stream()?, Layer { rows: 2, columns: 2 });
    matmul_with(&stream, Matmul::new(2, 2, 2), &x, &x, &mut c, layer, &[&x])?;
    assert_error!(stream.sync(), Fault, "products.rs", "the len is 0");
    Ok(())
}

/// Whether a launch takes a buffer of over 4 GiB.
fn takes_huge_buffers() -> bool {
    let takes = device().capabilities().max_binding_bytes.is_none();
    if !takes {
        skip("the device limits a buffer argument");
    }
    takes
}

#[test]
#[ignore = "takes 9 GB, and minutes on a CPU"]
fn an_output_past_two_to_the_32_elements_is_right() -> sarek::Result<()> {
    if !takes_huge_buffers() {
        return Ok(());
    }
    let (device, side) = (device(), 65_544);
    let (a, b) = (random::<f16>(1, side * 8, 1.0), random::<f16>(2, side * 8, 1.0));
    let mut c = device.zeros::<f16>(side * side)?;
    let shape = Matmul::new(side, side, 8).transpose_b();
    matmul(&device, shape, &device.upload(&a)?, &device.upload(&b)?, &mut c)?;
    for row in [0, side / 2, side - 1] {
        let dot =
            |b: &[f16]| b.iter().zip(&a[row * 8..]).map(|(x, y)| x.to_f64() * y.to_f64()).sum();
        let want: Vec<f64> = b.chunks(8).map(dot).collect();
        assert_close(&c.view(row * side..(row + 1) * side)?.to_vec()?, &want, 1e-5, &row);
    }
    Ok(())
}

#[test]
#[ignore = "takes 4 GB"]
fn rows_past_two_to_the_32_elements_are_found() -> sarek::Result<()> {
    if !takes_huge_buffers() {
        return Ok(());
    }
    let (device, stride) = (device(), (1 << 31) + 16);
    let (mut a, b) = (device.zeros::<i8>(2 * stride + 2)?, device.upload(&[10, 1])?);
    for (row, values) in [[1, 2], [3, 4], [5, 6]].iter().enumerate() {
        a.view_mut(row * stride..row * stride + 2)?.write(values)?;
    }
    let (shape, mut c) = (Matmul::new(3, 1, 2).leading([stride, 1, 1]), device.zeros::<i32>(6)?);
    matmul(&device, shape, &a, &b, &mut c)?;
    let buffers = (a.view(..)?, b.view(..)?, c.view_mut(3..)?);
    matmul_by::<_, _, i32>(&Tiled::<64, 64, 8, 8, 4>, &device, shape, buffers, Cast, &[])?;
    assert_eq!(c.to_vec()?, [12, 34, 56, 12, 34, 56]);
    Ok(())
}
