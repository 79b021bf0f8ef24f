//! A device in use.

use std::ffi::c_void;
use std::ptr::{self, null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use opencl_sys::{
    CL_CONTEXT_PLATFORM, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_QUEUE_PROFILING_ENABLE,
    cl_event, cl_mem, cl_mem_flags,
};
use sarek_runtime::Result;

use crate::api::call;
use crate::event::ClEvent;
use crate::exit;
use crate::hardware::Hardware;
use crate::object::{Object, own};

pub(crate) struct Context {
    pub hardware: Arc<Hardware>,
    /// For what allocating takes, which must not wait for kernels.
    pub service: Commands,
    pub object: Object,
    /// The bytes of all buffers that are alive.
    pub allocated: AtomicU64,
    /// The number of queues so far.
    pub queues: AtomicUsize,
}

impl Context {
    pub fn new(hardware: Arc<Hardware>) -> Result<Self> {
        let platform = hardware.platform.0.expose_provenance() as isize;
        let properties = [CL_CONTEXT_PLATFORM, platform, 0];
        // SAFETY: the list of properties ends with zero, and there is one device and no callback.
        let object = unsafe {
            own!(
                clCreateContext(properties.as_ptr(), 1, &hardware.device.0, None, null_mut()),
                clReleaseContext
            )?
        };
        let (service, (allocated, queues)) =
            (Commands::new(&object, &hardware)?, Default::default());
        Ok(Self { hardware, service, object, allocated, queues })
    }

    /// # Safety
    ///
    /// `host` is null, or has `bytes` for as long as `flags` ask.
    pub unsafe fn buffer(
        &self,
        flags: cl_mem_flags,
        bytes: usize,
        host: *mut c_void,
    ) -> Result<Object> {
        // SAFETY: the caller's promise.
        unsafe { own!(clCreateBuffer(self.object.raw(), flags, bytes, host), clReleaseMemObject) }
    }

    /// A buffer that kernels only read, with a copy of `contents`.
    pub fn constant_buffer<T>(&self, contents: &[T]) -> Result<Object> {
        let (flags, host) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, contents.as_ptr().cast_mut());
        // SAFETY: the driver only reads these bytes, and does so before it returns.
        unsafe { self.buffer(flags, size_of_val(contents), host.cast()) }
    }
}

/// A command queue, which runs in order.
pub(crate) struct Commands(pub Arc<Object>);

impl Commands {
    pub fn new(context: &Object, hardware: &Hardware) -> Result<Self> {
        let (context, device) = (context.raw(), hardware.device.0);
        // SAFETY: the context is alive, and is that of the device.
        let queue = Arc::new(unsafe {
            own!(
                clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE),
                clReleaseCommandQueue
            )?
        });
        if hardware.capabilities.is_cpu {
            exit::watch(&queue);
        }
        Ok(Self(queue))
    }

    #[inline]
    pub fn raw(&self) -> *mut c_void {
        self.0.raw()
    }

    /// Has the device start on the work so far, which a driver may otherwise keep to itself.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFlush(self.raw())) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.raw())) }
    }

    /// An event that ends after the work so far.
    pub fn marker(&self) -> Result<ClEvent> {
        // SAFETY: the queue is alive, and `event` is a place for one.
        ClEvent::of(|event| unsafe {
            call!(clEnqueueMarkerWithWaitList(self.raw(), 0, null(), event))
        })
    }

    /// Queues the zeroing of `bytes` from `offset`.
    ///
    /// # Safety
    ///
    /// The range is in `buffer`, and `event` is null or a place for one.
    pub unsafe fn zero(
        &self,
        buffer: cl_mem,
        offset: usize,
        bytes: usize,
        event: *mut cl_event,
    ) -> Result<()> {
        // A pattern of words is the faster, but only whole ones can be filled.
        let width = if (offset | bytes).is_multiple_of(4) { 4 } else { 1 };
        let pattern = ptr::from_ref(&0u32).cast();
        // SAFETY: the caller's promise. The driver copies the pattern before it returns.
        unsafe {
            call!(clEnqueueFillBuffer(
                self.raw(),
                buffer,
                pattern,
                width,
                offset,
                bytes,
                0,
                null(),
                event
            ))
        }
    }

    /// Copies from `buffer` to the host, and waits for that if `blocks`.
    ///
    /// # Safety
    ///
    /// The range is in `buffer`, and `to` is the driver's to write until the copy ends. `event` is
    /// null or a place for one.
    pub unsafe fn read(
        &self,
        (buffer, offset): (cl_mem, usize),
        to: *mut [u8],
        blocks: bool,
        event: *mut cl_event,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(clEnqueueReadBuffer(
                self.raw(),
                buffer,
                blocks.into(),
                offset,
                to.len(),
                to.cast(),
                0,
                null(),
                event
            ))
        }
    }

    /// Copies from the host to `buffer`, and waits for that if `blocks`.
    ///
    /// # Safety
    ///
    /// The range is in `buffer`, and `from` stays as it is until the copy ends.
    pub unsafe fn write(
        &self,
        (buffer, offset): (cl_mem, usize),
        from: *const [u8],
        blocks: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(clEnqueueWriteBuffer(
                self.raw(),
                buffer,
                blocks.into(),
                offset,
                from.len(),
                from.cast(),
                0,
                null(),
                null_mut()
            ))
        }
    }
}
