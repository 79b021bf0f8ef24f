//! What emitted PTX and the CUDA backend agree on. Offsets are in bytes.
//!
//! A kernel has one parameter, a byte array aligned to [`ARGS_ALIGN`]: a header (the `ARG_`
//! constants), then the user's arguments where [`ArgLayout`] puts them.
//!
//! From [`WAITS_SINCE_SM`] on, a kernel first waits for the one before it in its stream, so it may be
//! launched with programmatic stream serialisation.
//!
//! Each queue has a *fault state* in device memory (`STATE_`), which points to a ring of *slots* in
//! mapped host memory (`SLOT_`). The one thread that raises [`STATE_LAST_FAULTED`] to its launch's
//! number fills slot `number % RING_SLOTS`. The host reads it once the launch has ended.

use sarek_ir::ir::{MAX_FAULT_ARGS, Module, Space};

/// The first target that has `griddepcontrol.wait`.
pub const WAITS_SINCE_SM: u32 = 90;

/// The alignment of the parameter.
pub const ARGS_ALIGN: usize = 16;
/// A `u64`: the address of the fault state.
pub const ARG_FAULT_STATE: usize = 0;
/// A `u64`: the launch's number, from 1 and rising.
pub const ARG_LAUNCH_NUMBER: usize = 8;
/// Three `u64`s: the extents along x, y and z.
pub const ARG_EXTENT: usize = 16;
/// A `u64`: the size of dynamic shared memory in bytes.
pub const ARG_SHARED_BYTES: usize = 40;
/// The size of the header.
pub const ARG_HEADER_BYTES: usize = 48;

/// Within a buffer argument, a `u64`: the address of the first element.
pub const BUFFER_ADDRESS: usize = 0;
/// Within a buffer argument, a `u64`: the number of elements.
pub const BUFFER_LEN: usize = 8;
/// The size of a buffer argument, which is aligned to 8.
pub const BUFFER_BYTES: usize = 16;

/// The size of a `CUtensorMap`.
pub const TENSOR_MAP_BYTES: usize = 128;
/// Its alignment, and that of a parameter that holds one.
pub const TENSOR_MAP_ALIGN: usize = 64;

/// A `u64`: the number of the last launch that faulted, or 0.
pub const STATE_LAST_FAULTED: usize = 0;
/// A `u64`: the device's address of the ring.
pub const STATE_RING: usize = 8;
/// The size of the fault state.
pub const STATE_BYTES: usize = 16;

/// The number of slots in the ring: a power of two.
pub const RING_SLOTS: usize = 2048;
/// The size of a slot.
pub const SLOT_BYTES: usize = 128;
/// A `u64`: the number of the launch whose fault this is.
pub const SLOT_LAUNCH_NUMBER: usize = 0;
/// A `u32`: the site.
pub const SLOT_SITE: usize = 8;
/// A `u32`: the check's lane.
pub const SLOT_LANE: usize = 12;
/// Three `u64`s: the global index of the device's thread.
pub const SLOT_THREAD: usize = 16;
/// Eight `u64`s: the site's values, as the zero-extended bits of the site's types. Those past the
/// site's number of values are unspecified.
pub const SLOT_ARGS: usize = 40;

const _: () = assert!(SLOT_ARGS + 8 * MAX_FAULT_ARGS <= SLOT_BYTES && RING_SLOTS.is_power_of_two());

/// Where a kernel's arguments go in its parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgLayout {
    /// The offset of each of [`Module::params`].
    pub offsets: Vec<usize>,
    /// The offset of each tensor map, which the backend encodes. They follow the arguments.
    pub tensor_maps: Vec<usize>,
    /// The size of the whole parameter, header included: a multiple of [`ARGS_ALIGN`].
    pub size: usize,
}

impl ArgLayout {
    /// The layout for `module`.
    pub fn of(module: &Module) -> Self {
        let mut end = ARG_HEADER_BYTES;
        let place = module.params().iter().map(|param| {
            let (size, align) = match param.space {
                Space::Argument { bytes } => (bytes as usize, param.align.max(1) as usize),
                _ => (BUFFER_BYTES, 8),
            };
            let offset = end.next_multiple_of(align);
            end = offset + size;
            offset
        });
        let offsets = place.collect();
        let maps = module.hardware.tensor_maps.iter().map(|_| {
            end = end.next_multiple_of(TENSOR_MAP_ALIGN) + TENSOR_MAP_BYTES;
            end - TENSOR_MAP_BYTES
        });
        Self { offsets, tensor_maps: maps.collect(), size: end.next_multiple_of(ARGS_ALIGN) }
    }
}
