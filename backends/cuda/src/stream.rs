//! A CUDA stream, and what it does with other libraries' streams and other GPUs.

use std::ffi::c_void;
use std::ptr;

use sarek_runtime::Result;
use sarek_runtime::backend::{CudaStream, Launch, Span};

use crate::api::{Api, Handle, call, ours};
use crate::context::Context;
use crate::event::CudaEvent;
use crate::parameters;
use crate::program::CudaProgram;
use crate::sys::{
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, CU_STREAM_NON_BLOCKING, CUdeviceptr,
    CUlaunchAttribute, CUlaunchConfig, CUstream,
};

/// Lets a kernel start once the blocks of the one before it have ended, without waiting for their
/// writes to arrive.
static START_EARLY: CUlaunchAttribute = CUlaunchAttribute {
    id: CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    value: [1, 0, 0, 0, 0, 0, 0, 0],
};

/// A stream that does not wait for other libraries' work on the default stream.
pub(crate) struct Stream {
    pub context: Context,
    pub handle: Handle<CUstream>,
}

impl Stream {
    pub fn new(context: Context) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        context.with(|api| unsafe {
            call!(api, cuStreamCreate(&mut handle, CU_STREAM_NON_BLOCKING))
        })?;
        Ok(Self { context, handle: Handle(handle) })
    }

    /// Copies to the device and waits, since the driver may read `from` after the call returns.
    ///
    /// # Safety
    ///
    /// `to` has room for `from`, and only this stream uses it meanwhile.
    pub unsafe fn upload<T>(&self, to: CUdeviceptr, from: &[T]) -> Result<()> {
        let (stream, bytes) = (self.handle.0, size_of_val(from));
        // SAFETY: the caller's promise, and `from` is borrowed until the copy has ended.
        self.context.with(|api| unsafe {
            call!(api, cuMemcpyHtoDAsync_v2(to, from.as_ptr().cast(), bytes, stream))?;
            call!(api, cuStreamSynchronize(stream))
        })
    }

    /// Queues a launch that reports to the fault state at `faults`.
    ///
    /// # Safety
    ///
    /// As for `Queue::launch`.
    #[inline]
    pub unsafe fn launch(
        &self,
        program: &CudaProgram,
        launch: &Launch<'_>,
        faults: u64,
    ) -> Result<()> {
        let Launch { grid, block, shared_bytes, .. } = *launch;
        let (&Self { ref context, handle: Handle(stream) }, Handle(f)) = (self, program.function);
        program.allow_shared(shared_bytes)?;
        let ([gx, gy, gz], [bx, by, bz], none) = (grid, block, ptr::null_mut());
        let (attributes, attribute_count) = (&START_EARLY, 1);
        let early =
            CUlaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count };
        parameters::with(program, launch, faults, |params| {
            // SAFETY: there is a value of the right size for each parameter, which the driver
            // copies before it returns. What the kernel then does is the caller's promise.
            let launch = |api: &Api| unsafe {
                match api.launches.as_ref().filter(|_| program.starts_early) {
                    Some(launches) => (launches.cuLaunchKernelEx)(&early, f, params, none),
                    None => (api.cuLaunchKernel)(
                        f,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        shared_bytes,
                        stream,
                        params,
                        none,
                    ),
                }
            };
            // The context is nearly always current, and a launch that needs it to be and finds it
            // is not fails with no effect (CUDA Programming Guide, "Stream and Event Behavior").
            let status = launch(context.api);
            // In a capture, a second try would say only that the first had failed.
            if status.is_ok() || context.is_current()? {
                return context.api.check(status, "cuLaunchKernel");
            }
            context.with(|api| api.check(launch(api), "cuLaunchKernel"))
        })
    }

    /// # Safety
    ///
    /// As for its namesake in `Queue`.
    pub unsafe fn zero(&self, to: Span<'_>, bytes: usize) -> Result<()> {
        let Self { context, handle } = self;
        // SAFETY: the caller's promise.
        context.with(|api| unsafe { call!(api, cuMemsetD8Async(to.address(), 0, bytes, handle.0)) })
    }

    /// # Safety
    ///
    /// As for its namesake in `Queue`.
    pub unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        let Self { context, handle } = self;
        // SAFETY: the caller's promise. With unified addressing, which every 64-bit process has,
        // the driver tells pinned memory by its address.
        context.with(|api| unsafe {
            call!(api, cuMemcpyAsync(to.address(), from.address(), bytes, handle.0))
        })
    }

    pub fn record(&self, event: &CudaEvent) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        self.context.with(|api| unsafe { call!(api, cuEventRecord(event.handle.0, self.handle.0)) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours.
        let _ = self.context.with(|api| unsafe {
            let _ = call!(api, cuStreamSynchronize(self.handle.0));
            call!(api, cuStreamDestroy_v2(self.handle.0))
        });
    }
}

impl CudaStream for Stream {
    fn handle(&self) -> *mut c_void {
        self.handle.0.cast()
    }

    fn in_context(&self, work: &mut dyn FnMut()) -> Result<()> {
        self.context.with(|_| {
            work();
            Ok(())
        })
    }

    unsafe fn order(&self, earlier: *mut c_void, later: *mut c_void) -> Result<()> {
        let event = CudaEvent::new(self.context, false)?;
        // SAFETY: the caller's promise. A default stream is that of the current context, and a wait
        // outlasts its event.
        self.context.with(|api| unsafe {
            call!(api, cuEventRecord(event.handle.0, earlier.cast()))?;
            call!(api, cuStreamWaitEvent(later.cast(), event.handle.0, 0))
        })
    }

    unsafe fn copy_from_peer(
        &self,
        peer: &dyn CudaStream,
        from: Span<'_>,
        to: Span<'_>,
        bytes: usize,
    ) -> Result<()> {
        let (here, there) = (&self.context, &ours::<Self>(peer)?.context);
        here.reach(there);
        let (from, to, on) = (from.address(), to.address(), self.handle.0);
        // SAFETY: the caller's promise.
        here.with(|api| unsafe {
            call!(api, cuMemcpyPeerAsync(to, here.handle.0, from, there.handle.0, bytes, on))
        })
    }
}
