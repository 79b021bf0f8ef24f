//! What must be done when the process exits, before any driver is torn down.
//!
//! A driver that runs kernels on the CPU crashes if its exit handlers run while it works. Handlers
//! run in the reverse order of their registration, and C++ registers one whenever a static is first
//! used, so ours must be registered last. `exit` first destroys its own thread's locals, and the
//! destructor of [`Leaving`] uses that moment.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};
use std::{mem, process, thread};

use crate::lock;

/// How long an exit waits in all, since a kernel may never end.
const PATIENCE: Duration = Duration::from_secs(10);
/// A thread's own end cannot be told from an exit, and a registration cannot be taken back.
const MAX_REGISTRATIONS: usize = 4096;

/// It is given the time by which it must return.
type Hook = fn(Instant);

/// Each with its process: a child of `fork` has none of its parent's threads.
static HOOKS: Mutex<Vec<(u32, Hook)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Has `hook` called once when the process exits, with the time by which it must return.
pub fn on_exit(hook: Hook) {
    lock(&HOOKS).push((process::id(), hook));
    atexit(run);
}

/// Says that this thread gives a driver work. If it is the one that exits, the hooks come before
/// all other exit handlers.
#[inline]
pub(crate) fn watch_thread() {
    thread_local!(static LEAVING: Leaving = const { Leaving });
    let _ = LEAVING.try_with(|_| ());
}

/// Locks `mutex` unless that takes until `deadline`. Where an exit ends other threads first, one of
/// them may hold it for ever.
pub fn lock_until<T>(mutex: &Mutex<T>, deadline: Instant) -> Option<MutexGuard<'_, T>> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(guard)) => return Some(guard.into_inner()),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return None,
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_micros(100)),
        }
    }
}

struct Leaving;

impl Drop for Leaving {
    fn drop(&mut self) {
        static REGISTRATIONS: AtomicUsize = AtomicUsize::new(0);
        if REGISTRATIONS.fetch_add(1, Relaxed) < MAX_REGISTRATIONS {
            atexit(run);
        }
    }
}

extern "C" fn run() {
    let deadline = Instant::now() + PATIENCE;
    let hooks = lock_until(&HOOKS, deadline).map(|mut hooks| mem::take(&mut *hooks));
    for (_, hook) in hooks.into_iter().flatten().filter(|&(owner, _)| owner == process::id()) {
        hook(deadline);
    }
}
