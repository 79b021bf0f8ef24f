//! One wgpu device: its errors, submitting to it, and waiting for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Mutex, MutexGuard};
use std::task::{self, Poll, Waker};

use sarek_runtime::{Error, ErrorKind, Result};
use sarek_shaders::Exactness;
use wgpu::{Buffer, BufferUsages, CommandEncoder, ErrorFilter, PollType, SubmissionIndex};

use crate::event::Clock;
use crate::hardware::Hardware;
use crate::readback::SMALL_BYTES;
use crate::transfer::Mover;
use crate::{exit, fail, lock};

/// It lasts as long as the process, as the runtime's devices do.
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub hardware: Hardware,
    scratch: Mutex<Scratch>,
    /// Small buffers to read back through, which nothing is using.
    pub spare: Mutex<Vec<Buffer>>,
    pub exact: Exactness,
}

/// What one submission after another uses. The queue runs them in order.
pub(crate) struct Scratch {
    pub arguments: Buffer,
    /// A launch's flag, then its record.
    pub fault: Buffer,
    /// What is bound in place of an empty buffer, to read and to write.
    pub stand_ins: [Buffer; 2],
    pub mover: Option<Mover>,
    pub clock: Option<Clock>,
}

/// Outside a browser, wgpu has done the work by the time that it gives a future.
pub(crate) fn ready<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) =
            future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
        {
            return output;
        }
        std::thread::yield_now();
    }
}

/// Runs `work`, and turns what wgpu would panic with, or tell the application, into an error.
pub(crate) fn guarded<T>(device: &wgpu::Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    // Each thread has its own scopes.
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| ready(scope.pop())).collect();
    match (errors.first(), outcome) {
        (Some(wgpu::Error::OutOfMemory { .. }), _) => fail!(OutOfMemory, "wgpu is out of memory"),
        (_, Ok(Err(error))) if error.kind() == ErrorKind::Internal => Err(error),
        (Some(error), _) => fail!(Driver, "wgpu reports: {}", error.to_string().trim_end()),
        (None, Ok(result)) => result,
        (None, Err(panic)) => {
            let text = panic.downcast_ref::<String>().map_or("no message", String::as_str);
            fail!(Driver, "wgpu panicked: {text}")
        }
    }
}

pub(crate) fn new_buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> Buffer {
    let label = Some("Sarek");
    device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
}

pub(crate) fn lost() -> Error {
    Error::new(ErrorKind::Driver, "the wgpu device is lost")
}

impl Context {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        hardware: Hardware,
    ) -> Result<&'static Self> {
        let scratch = guarded(&device, || {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let small = || new_buffer(&device, SMALL_BYTES, usage);
            let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
            let arguments = new_buffer(&device, hardware.max_uniform_bytes() as u64, uniform);
            // This fails if the queue is another device's.
            queue.write_buffer(&arguments, 0, &[0; 4]);
            let (fault, stand_ins) = (small(), [small(), small()]);
            Ok(Mutex::new(Scratch { arguments, fault, stand_ins, mover: None, clock: None }))
        })?;
        if hardware.info.device_type == wgpu::DeviceType::Cpu {
            exit::watch(&device);
        }
        let (spare, exact) = Default::default();
        Ok(Box::leak(Box::new(Self { device, queue, hardware, scratch, spare, exact })))
    }

    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        guarded(&self.device, work)
    }

    /// Held from filling any of it until the submission that uses that.
    pub fn scratch(&self) -> MutexGuard<'_, Scratch> {
        lock(&self.scratch)
    }

    /// Submits the commands that `record` gives, after any writes through the queue.
    pub fn submit<T>(
        &self,
        record: impl FnOnce(&mut CommandEncoder) -> Result<T>,
    ) -> Result<(SubmissionIndex, T)> {
        self.guarded(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let output = record(&mut encoder)?;
            Ok((self.queue.submit([encoder.finish()]).ok_or_else(lost)?, output))
        })
    }

    pub fn wait(&self, index: &SubmissionIndex) -> Result<()> {
        let until = PollType::Wait { submission_index: Some(index.clone()), timeout: None };
        self.guarded(|| match self.device.poll(until) {
            Ok(_) => Ok(()),
            Err(error) => fail!(Driver, "cannot wait for the wgpu device: {error}"),
        })
    }
}
