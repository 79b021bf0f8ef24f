//! A backend's queue, with a log of the work whose outcome the host has not yet looked at.
//!
//! *Retiring* a step that has ended takes its fault, poisons buffers and lets go of its code.
//! Steps retire in an order that agrees with the device's, across queues too, so a fault spreads
//! only forwards.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::backend::{self, LAUNCHES_IN_FLIGHT};
use crate::device::Context;
use crate::fault::{self, Fault};
use crate::launch::Launcher;
use crate::log::{self, Log, Step};
use crate::usage::{self, Usage};
use crate::{Result, lock};

/// The steps between checkpoints. At each, the host waits for the one before, so the device always
/// has work and at most twice this many launches are unretired.
const CHECKPOINT_STEPS: u64 = LAUNCHES_IN_FLIGHT as u64 / 2;

pub(crate) struct Queue {
    pub context: &'static Context,
    pub raw: Box<dyn backend::Queue>,
    pub bit: u64,
    pub index: usize,
    /// Whether a `Stream` has had it, so that it is not the device's own.
    serves_streams: AtomicBool,
    /// The number of steps retired. Changed only under the lock.
    retired: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub launcher: Launcher,
    pub log: Log,
    /// Grows whenever work may have been queued.
    version: u64,
    /// By queue index: the version of that queue which this one last waited for.
    followed: Vec<u64>,
    checkpoint: Option<Box<dyn backend::Event>>,
    checkpoint_at: u64,
    /// What the next `sync` reports.
    faults: Vec<Arc<Fault>>,
    /// This many steps belong to a stream that is gone.
    disowned: u64,
}

pub(crate) type Locked<'a> = MutexGuard<'a, State>;

impl Queue {
    pub fn new(context: &'static Context, index: usize, raw: Box<dyn backend::Queue>) -> Self {
        let (bit, retired) = (usage::bit_of(index), AtomicU64::new(0));
        Self {
            context,
            raw,
            bit,
            index,
            serves_streams: false.into(),
            retired,
            state: Mutex::default(),
        }
    }

    pub fn serve_stream(&self) {
        self.serves_streams.store(true, Relaxed);
    }

    pub fn serves_streams(&self) -> bool {
        self.serves_streams.load(Relaxed)
    }

    /// Locks the queue, with room for one launch, and ordered to read or write (`true`) each of
    /// `uses` until it is unlocked.
    #[inline]
    pub fn enter<'a>(
        &'static self,
        uses: impl Iterator<Item = (&'a Usage, bool)> + Clone,
    ) -> Result<Locked<'static>> {
        crate::exit::watch_thread();
        let state = self.lock_with_room()?;
        if uses.clone().all(|(usage, write)| usage.allows(self, write)) {
            return Ok(state);
        }
        drop(state);
        let _ordering = lock(&self.context.ordering);
        let mut state = self.lock_with_room()?;
        for (usage, write) in uses {
            usage.acquire(self, &mut state, write)?;
        }
        Ok(state)
    }

    /// As [`Queue::enter`], for this many steps, between which [`Queue::make_room`] keeps the lock.
    pub fn enter_for<'a>(
        &'static self,
        steps: u64,
        uses: impl Iterator<Item = (&'a Usage, bool)> + Clone,
    ) -> Result<Locked<'static>> {
        loop {
            let state = self.enter(uses.clone())?;
            let position = state.log.position();
            // Only retiring a wait can unlock the queue, and only a checkpoint retires.
            if position + steps - state.checkpoint_at < CHECKPOINT_STEPS
                || !state.log.steps.iter().any(|step| matches!(step, Step::Wait(..)))
            {
                return Ok(state);
            }
            drop(state);
            self.raw.sync()?;
            self.retire(position);
        }
    }

    #[inline]
    fn lock_with_room(&'static self) -> Result<Locked<'static>> {
        let mut state = self.make_room(lock(&self.state))?;
        state.version += 1;
        Ok(state)
    }

    /// Makes room for one more launch.
    #[inline]
    pub fn make_room(&'static self, state: Locked<'static>) -> Result<Locked<'static>> {
        if state.log.position() - state.checkpoint_at >= CHECKPOINT_STEPS {
            return self.pass_checkpoint(state);
        }
        Ok(state)
    }

    #[cold]
    fn pass_checkpoint(&'static self, mut state: Locked<'static>) -> Result<Locked<'static>> {
        let previous = state.checkpoint_at;
        if let Some(event) = &state.checkpoint {
            event.wait()?;
            state = self.retire_locked(state, previous);
        }
        // Retiring can unlock the queue, and then another thread may get here first.
        if state.checkpoint_at != previous {
            drop(state);
            return self.lock_with_room();
        }
        match &mut state.checkpoint {
            Some(event) => self.raw.record_again(event)?,
            None => state.checkpoint = Some(self.raw.record(false)?),
        }
        state.checkpoint_at = state.log.position();
        Ok(state)
    }

    /// Locks the queue, for what needs no order with other queues.
    pub fn lock(&self) -> Locked<'_> {
        lock(&self.state)
    }

    /// The number of steps logged so far.
    pub fn position(&self) -> u64 {
        lock(&self.state).log.position()
    }

    /// Makes later work wait for all that `other` has queued, and returns `other` still locked.
    /// The caller holds the ordering lock.
    pub fn follow(&self, state: &mut State, other: &'static Self) -> Result<Locked<'static>> {
        let theirs = lock(&other.state);
        if state.followed.len() <= other.index {
            state.followed.resize(other.index + 1, 0);
        }
        if state.followed[other.index] != theirs.version {
            self.raw.wait_for(&*other.raw.record(false)?)?;
            state.followed[other.index] = theirs.version;
            state.log.push(Step::Wait(other, theirs.log.position()));
        }
        Ok(theirs)
    }

    /// Waits for the work so far, and reports its faults.
    pub fn sync(&'static self) -> Result<()> {
        let position = self.position();
        self.raw.sync()?;
        let faults = std::mem::take(&mut self.retire_locked(lock(&self.state), position).faults);
        fault::report(&faults)
    }

    /// Keeps the faults of the work so far from a new stream's `sync`. Buffers still report them.
    pub fn disown_faults(&self) {
        let mut state = lock(&self.state);
        state.faults.clear();
        state.disowned = state.log.position();
    }

    /// Lets go of the code that it keeps for warm launches. The log keeps what is running.
    pub fn forget_code(&self) {
        let kernels = lock(&self.state).launcher.forget_code();
        drop(kernels);
    }

    /// Retires the first `position` steps, which have ended. The caller holds no queue's lock.
    pub fn retire(&'static self, position: u64) {
        if self.retired.load(Acquire) < position {
            drop(self.retire_locked(lock(&self.state), position));
        }
    }

    fn retire_locked(&'static self, mut state: Locked<'static>, position: u64) -> Locked<'static> {
        loop {
            let retired = self.retired.load(Acquire);
            if retired >= position {
                state.log.timings.collect(self, position);
                return state;
            }
            // Waits point back in time, so this recursion visits each queue at most once.
            if let Some(&Step::Wait(other, theirs)) = state.log.steps.front()
                && other.retired.load(Acquire) < theirs
            {
                drop(state);
                other.retire(theirs);
                state = lock(&self.state);
                continue;
            }
            match state.log.steps.pop_front() {
                Some(Step::Launch { number, time, touches, variant }) => {
                    let fault =
                        self.raw.take_fault(number).map(|r| Fault::new(&variant.outline, &r));
                    if let Some(fault) = fault.as_ref().filter(|_| retired >= state.disowned) {
                        state.keep_for_sync(fault);
                    }
                    state.log.spread_faults(time, touches, fault);
                }
                Some(Step::Replay { time, executable }) => {
                    let fault = executable.take_fault();
                    if let Some(fault) = fault.as_ref().filter(|_| retired >= state.disowned) {
                        state.keep_for_sync(fault);
                    }
                    log::spread(executable.touches.iter(), time, fault);
                }
                Some(Step::Copy { time, touches }) => state.log.spread_faults(time, touches, None),
                Some(Step::Wait(..)) | None => {}
            }
            self.retired.store(retired + 1, Release);
        }
    }
}

impl State {
    #[cold]
    fn keep_for_sync(&mut self, fault: &Arc<Fault>) {
        // `sync` returns the first; the others matter only while they poison a buffer.
        if self.faults.len() == self.faults.capacity() {
            let mut first = true;
            self.faults.retain(|old| std::mem::take(&mut first) || Arc::strong_count(old) > 1);
        }
        self.faults.push(Arc::clone(fault));
    }
}
