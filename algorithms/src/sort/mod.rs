//! Stable radix sorts, a byte at a time from the lowest.

mod key;
mod passes;
pub mod sweep;
mod tile;

pub use self::key::RadixKey;
use self::passes::sort_in_passes;
use self::sweep::sort_in_sweeps;
use crate::chain::Chain;
use crate::host::{self, fail};
use crate::{Buffer, DeviceType, Executor, Result, ViewMut, Writable};

// The shape of a sweep: see `sort_in_sweeps`.
const THREADS: usize = 256;
const WARPS: usize = THREADS / crate::plan::WARP;
const WORDS: usize = 48;
/// With values a tile has fewer keys, so it takes more where there is room.
const PAIR_WORDS: usize = 64;
const REACH: usize = 4;

/// Sorts `keys` from the least to the greatest. Floats are in the order of `total_cmp`, and keep
/// their bits.
///
/// It takes as much memory again while it runs.
pub fn sort<K: RadixKey>(
    on: &(impl Executor + ?Sized),
    keys: &mut (impl Writable<K> + ?Sized),
) -> Result<()> {
    let mut nothing = host::scratch::<()>(on, host::view(keys).len())?;
    sort_pairs(on, keys, &mut nothing)
}

/// Like [`sort`], and each element of `values` moves with its key. Equal keys stay in their order.
///
/// Lengths that differ are an `InvalidArgument` error.
pub fn sort_pairs<K: RadixKey, V: DeviceType + Copy + 'static>(
    on: &(impl Executor + ?Sized),
    keys: &mut (impl Writable<K> + ?Sized),
    values: &mut (impl Writable<V> + ?Sized),
) -> Result<()> {
    let (keys, values) = (host::view_mut(keys), host::view_mut(values));
    if const { size_of::<V>() > 0 } && sweep::fits::<K, V, THREADS, WARPS, PAIR_WORDS>(on) {
        sort_in_sweeps::<K, V, THREADS, WARPS, PAIR_WORDS, REACH>(on, keys, values)
    } else if sweep::fits::<K, V, THREADS, WARPS, WORDS>(on) {
        sort_in_sweeps::<K, V, THREADS, WARPS, WORDS, REACH>(on, keys, values)
    } else {
        sort_in_passes(on, keys, values)
    }
}

/// Keys, and as many values.
struct Side<'a, K, V> {
    keys: ViewMut<'a, K>,
    values: ViewMut<'a, V>,
}

/// The caller's buffers, and spare ones for the passes to go back and forth.
struct Sides<'a, K, V> {
    own: Side<'a, K, V>,
    spare: (Buffer<K>, Buffer<V>),
}

impl<'a, K: RadixKey, V: DeviceType + Copy + 'static> Sides<'a, K, V> {
    /// `None` if there is nothing to sort.
    fn new(
        on: &(impl Executor + ?Sized),
        keys: ViewMut<'a, K>,
        values: ViewMut<'a, V>,
    ) -> Result<Option<Self>> {
        let len = keys.len();
        if len != values.len() {
            fail!(InvalidArgument, "cannot sort {len} keys with {} values", values.len());
        }
        if len < 2 {
            return Ok(None);
        }
        let spare = (host::scratch(on, len)?, host::scratch(on, len)?);
        Ok(Some(Self { own: Side { keys, values }, spare }))
    }

    fn len(&self) -> usize {
        self.own.keys.len()
    }

    /// Has `pass` move everything from one side to the other for each byte of a key, and leaves the
    /// result with the caller.
    fn each_pass(
        &mut self,
        on: &(impl Executor + ?Sized),
        mut pass: impl FnMut(usize, &Side<'_, K, V>, &mut Side<'_, K, V>) -> Result<()>,
    ) -> Result<()> {
        let own = &mut self.own;
        let spare =
            &mut Side { keys: self.spare.0.view_mut(..)?, values: self.spare.1.view_mut(..)? };
        for byte in 0..size_of::<K>() {
            if byte % 2 == 0 { pass(byte, own, spare) } else { pass(byte, spare, own) }?;
        }
        if const { size_of::<K>() % 2 == 1 } {
            Chain::new(&spare.keys).write(on, &mut own.keys)?;
            if const { size_of::<V>() > 0 } {
                Chain::new(&spare.values).write(on, &mut own.values)?;
            }
        }
        Ok(())
    }
}
