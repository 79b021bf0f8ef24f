//! A product whose arguments have been checked, and the ways to compute one.

use super::shape::Layout;
use super::{Epilogue, Matmul};
use crate::host::{self, fail};
use crate::num::Number;
use crate::tensor::element::Factor;
use crate::{DeviceType, Executor, Readable, Result, View, ViewMut};

/// A product with at least one element of output.
pub struct Job<'a, T, O, I, E> {
    pub(super) on: &'a dyn Executor,
    pub(super) layout: Layout,
    pub(super) a: View<'a, T>,
    pub(super) b: View<'a, T>,
    pub(super) c: ViewMut<'a, O>,
    pub(super) epilogue: E,
    pub(super) inputs: [View<'a, I>; 3],
    /// Into how many parts the summed axis is cut. Each has its own batch of outputs.
    pub(super) parts: usize,
}

impl<T, O, I, E> Job<'_, T, O, I, E> {
    /// For each operand, whether it is made of whole, aligned runs of 16 bytes.
    pub(super) fn whole_runs(&self) -> [bool; 2] {
        let operands = [(self.a, self.layout.a), (self.b, self.layout.b)];
        operands.map(|(data, all)| all.lines.are_whole_runs(data, &[all.apart]))
    }

    pub(super) fn is_in_whole_runs(&self) -> bool {
        self.whole_runs() == [true; 2]
    }
}

/// One implementation of the product.
pub trait Method<T: Factor> {
    /// Queues the product, or says why this implementation cannot.
    fn run<O: Number, I: DeviceType, E: Epilogue<T::Sum, O, I>>(
        &self,
        job: Job<'_, T, O, I, E>,
    ) -> Result<()>;
}

/// [`matmul_with`](super::matmul_with), by the given implementation.
pub fn matmul_by<T: Factor, O: Number, I: DeviceType>(
    method: &impl Method<T>,
    on: &dyn Executor,
    shape: Matmul,
    (a, b, mut c): (View<'_, T>, View<'_, T>, ViewMut<'_, O>),
    epilogue: impl Epilogue<T::Sum, O, I>,
    inputs: &[&dyn Readable<I>],
) -> Result<()> {
    let layout = shape.resolve([a.len(), b.len(), c.len()])?;
    if inputs.len() > 3 {
        fail!(InvalidArgument, "matmul: an epilogue takes up to 3 inputs, not {}", inputs.len());
    }
    let (m, n) = layout.size();
    if m == 0 || n == 0 || layout.batches == 0 {
        return Ok(());
    }
    let nothing;
    let absent = match inputs.first() {
        Some(&first) => host::view(first).view(..0)?,
        None => {
            nothing = host::scratch::<I>(on, 0)?;
            host::view(&nothing)
        }
    };
    let inputs = [0, 1, 2].map(|at| inputs.get(at).map_or(absent, |&input| host::view(input)));
    method.run(Job { on, layout, a, b, c: host::view_mut(&mut c), epilogue, inputs, parts: 1 })
}
