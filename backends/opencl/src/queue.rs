//! Work in order.

use std::mem::MaybeUninit;
use std::ptr::{self, null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use opencl_sys::cl_mem;
use sarek_runtime::Result;
use sarek_runtime::backend::{Event, FaultRecord, Launch, Program, Queue, Span};

use crate::api::call;
use crate::context::{Commands, Context};
use crate::event::{ClEvent, Mark};
use crate::faults::Faults;
use crate::lock;
use crate::memory::{PinnedMemory, locate};
use crate::object::ours;

/// The most bytes for one command. Drivers have been known to count them in 32 bits.
const PIECE: usize = 1 << 30;
/// NVIDIA's fill writes out of range from offsets that do not fit in an `int`.
const FILLS_BELOW: usize = 1 << 30;
/// The size of the zeros that are copied there.
const ZEROS: usize = 32 << 20;
/// A word of the faults that no kernel uses, as a byte offset.
const SPARE_WORD: usize = 4;

pub(crate) struct ClQueue {
    pub faults: Mutex<Faults>,
    pub commands: Commands,
    pub context: Arc<Context>,
    /// Its place among the device's queues.
    pub index: usize,
}

/// The start and the size of each piece of `bytes`.
fn pieces(bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..bytes).step_by(PIECE).map(move |start| (start, PIECE.min(bytes - start)))
}

impl ClQueue {
    /// # Safety
    ///
    /// The range is in `buffer`, and nothing else uses it.
    unsafe fn copy_zeros(&self, buffer: cl_mem, offset: usize, bytes: usize) -> Result<()> {
        // The driver keeps it until the copies have ended.
        let zeros = self.context.constant_buffer(&vec![0u8; ZEROS.min(bytes)])?;
        for start in (0..bytes).step_by(ZEROS) {
            let (queue, at, len) = (self.commands.raw(), offset + start, ZEROS.min(bytes - start));
            // SAFETY: the caller's promise, for a part of the range.
            unsafe {
                call!(clEnqueueCopyBuffer(
                    queue,
                    zeros.raw(),
                    buffer,
                    0,
                    at,
                    len,
                    0,
                    null(),
                    null_mut()
                ))?
            };
        }
        Ok(())
    }

    pub fn new(context: Arc<Context>) -> Result<Self> {
        let commands = Commands::new(&context.object, &context.hardware)?;
        let faults = Mutex::new(Faults::new(&context, &commands)?);
        Ok(Self { faults, commands, index: context.queues.fetch_add(1, Relaxed), context })
    }

    /// Comes before whatever tells the host that launches have ended.
    fn count_faults(&self) -> Result<()> {
        lock(&self.faults).count(&self.commands)
    }
}

impl Queue for ClQueue {
    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run(ours(program)?, launch) }
    }

    unsafe fn write(&self, to: Span<'_>, from: &[MaybeUninit<u8>]) -> Result<()> {
        pieces(from.len()).try_for_each(|(start, len)| {
            let from = ptr::slice_from_raw_parts(from[start..].as_ptr().cast(), len);
            // SAFETY: the caller's promise, and `from` is borrowed until the copy has ended.
            unsafe { self.commands.write(locate(to.skip(start))?, from, true) }
        })
    }

    unsafe fn read(&self, from: Span<'_>, to: &mut [MaybeUninit<u8>]) -> Result<()> {
        if to.is_empty() {
            return self.sync();
        }
        self.count_faults()?;
        pieces(to.len()).try_for_each(|(start, len)| {
            let to = ptr::slice_from_raw_parts_mut(to[start..].as_mut_ptr().cast(), len);
            // SAFETY: the caller's promise, and `to` is borrowed until the copy has ended.
            unsafe { self.commands.read(locate(from.skip(start))?, to, true, null_mut()) }
        })
    }

    unsafe fn zero(&self, to: Span<'_>, bytes: usize) -> Result<()> {
        let (buffer, offset) = locate(to)?;
        let near = FILLS_BELOW.saturating_sub(offset).min(bytes);
        if near < bytes {
            // SAFETY: the caller's promise, for the end of the range.
            unsafe { self.copy_zeros(buffer, offset + near, bytes - near)? };
        }
        let bytes = near;
        let head = (offset.wrapping_neg() % 4).min(bytes);
        let words = (bytes - head) / 4 * 4;
        for (first, bytes) in [(0, head), (head, words), (head + words, bytes - head - words)] {
            for (start, len) in pieces(bytes) {
                // SAFETY: the caller's promise, for a part of the range.
                unsafe { self.commands.zero(buffer, offset + first + start, len, null_mut())? };
            }
        }
        self.commands.flush()
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        let queue = &self.commands;
        for (start, len) in pieces(bytes) {
            let (from, to) = (from.skip(start), to.skip(start));
            // SAFETY: the caller's promise, for a part of the range.
            unsafe {
                match (PinnedMemory::range(from, len), PinnedMemory::range(to, len)) {
                    (Some(from), _) => queue.write(locate(to)?, from, false)?,
                    (_, Some(to)) => queue.read(locate(from)?, to, false, null_mut())?,
                    (None, None) => {
                        let ((source, from), (target, to)) = (locate(from)?, locate(to)?);
                        call!(clEnqueueCopyBuffer(
                            queue.raw(),
                            source,
                            target,
                            from,
                            to,
                            len,
                            0,
                            null(),
                            null_mut()
                        ))?;
                    }
                }
            }
        }
        queue.flush()
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Event>> {
        let (queue, faults) = (&self.commands, lock(&self.faults).buffer.raw());
        // Drivers differ on the time of a marker, but not on that of a command that does work.
        let mark = || match timed {
            // SAFETY: the faults are alive, and `event` is a place for one.
            true => ClEvent::of(|event| unsafe { queue.zero(faults, SPARE_WORD, 4, event) }),
            false => queue.marker(),
        };
        let reached = timed.then(mark).transpose()?;
        self.count_faults()?;
        let event = Mark { reached, passed: mark()? };
        // Another queue may wait for it only once it is flushed (OpenCL 1.2, section 5.13).
        queue.flush()?;
        Ok(Box::new(event))
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let event = ours::<Mark>(event)?.passed.0.raw();
        // SAFETY: the list is one event, which is alive and of this context.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.commands.raw(), 1, &event, null_mut())) }
    }

    fn sync(&self) -> Result<()> {
        self.count_faults()?;
        self.commands.finish()
    }

    fn take_fault(&self, number: u64) -> Option<FaultRecord> {
        lock(&self.faults).take(&self.commands, number)
    }
}

impl Drop for ClQueue {
    fn drop(&mut self) {
        let _ = self.commands.finish();
    }
}
