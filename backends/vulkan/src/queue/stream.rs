//! When batches are submitted.
//!
//! A submission costs the host as much as ten launches. So work is submitted at once only after a
//! pause or a wait; what follows closely is gathered for [`GATHER`], by which time either another
//! call or the flusher submits it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use ash::vk;
use sarek_runtime::Result;

use super::batch::Batch;
use super::event::Timers;
use super::faults::Faults;
use super::flusher;
use super::launch::Scratch;
use super::transfer::Staging;
use crate::context::{Context, Owned};
use crate::lock;
use crate::memory::{Allocation, Kind};

pub(super) const GATHER: Duration = Duration::from_micros(100);
/// With this many batches ahead, the device is in no hurry for another.
const BUSY_BATCHES: usize = 3;
/// A batch this long is submitted in any case.
const MAX_COMMANDS: usize = 1024;
/// With this many batches ahead, the host waits.
const MAX_BATCHES: usize = 64;
/// How long a wait polls before it sleeps. Waking takes longer than a small kernel.
const POLL: Duration = Duration::from_micros(200);
/// How often a sleeping wait looks at whether work has been lost.
const NAP: Duration = Duration::from_millis(200);

pub(crate) struct Stream {
    pub(super) context: &'static Context,
    queue: &'static Mutex<vk::Queue>,
    timeline: Owned<vk::Semaphore>,
    /// The number of batches submitted. Changed only under the recorder's lock.
    submitted: AtomicU64,
    /// At least this many have ended.
    ended: AtomicU64,
    recorder: Mutex<Recorder>,
    pub(super) faults: Faults,
    /// Spilled arguments, and what stands in for an empty buffer.
    pub(super) scratch: Allocation,
    pub(super) staging: Staging,
    pub(super) timers: Mutex<Timers>,
}

pub(super) struct Recorder {
    /// The batch being recorded, whose number is one more than `submitted`.
    open: Option<Batch>,
    /// Those that have been submitted, the oldest first, or else are spare.
    ring: VecDeque<(u64, Batch)>,
    /// Until then, work is gathered.
    gather_until: Option<Instant>,
    pub scratch: Scratch,
}

impl Stream {
    pub fn new(context: &'static Context) -> Result<Arc<Self>> {
        context.check()?;
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let timeline = context.own(unsafe { context.device.create_semaphore(&info, None) })?;
        // Enough that launches in a row allocate nothing.
        let mut ring = VecDeque::with_capacity(MAX_BATCHES);
        for _ in 0..BUSY_BATCHES + 6 {
            ring.push_back((0, Batch::new(context)?));
        }
        let recorder =
            Recorder { open: None, ring, gather_until: None, scratch: Scratch::default() };
        let stream = Arc::new(Self {
            context,
            queue: context.next_queue(),
            timeline,
            submitted: AtomicU64::new(0),
            ended: AtomicU64::new(0),
            recorder: Mutex::new(recorder),
            faults: Faults::new(context)?,
            scratch: Allocation::new(context, Kind::Device, Scratch::DEVICE_BYTES)?,
            staging: Staging::new(context)?,
            timers: Mutex::default(),
        });
        flusher::watch(&stream)?;
        Ok(stream)
    }

    /// Adds commands to the open batch, and gives its number. `urgent` work may be submitted at once.
    #[inline]
    pub(super) fn record(
        &self,
        urgent: bool,
        commands: impl FnOnce(&mut Batch, &mut Scratch) -> Result<()>,
    ) -> Result<u64> {
        self.context.check()?;
        let recorder = &mut *lock(&self.recorder);
        let (number, is_new) =
            (self.submitted.load(Ordering::Relaxed) + 1, recorder.open.is_none());
        let batch = match &mut recorder.open {
            Some(batch) => batch,
            none => none.insert(self.begin(&mut recorder.ring)?),
        };
        let recorded = commands(batch, &mut recorder.scratch);
        let (is_full, now) = (batch.len >= MAX_COMMANDS, Instant::now());
        if is_new && !urgent {
            recorder.gather_until = Some(now + GATHER);
        }
        if is_full || urgent && self.is_due(recorder, now)? {
            self.submit(recorder)?;
        } else if is_new {
            flusher::wake();
        }
        recorded.map(|()| number)
    }

    fn begin(&self, ring: &mut VecDeque<(u64, Batch)>) -> Result<Batch> {
        let oldest = ring.front().map_or(u64::MAX, |&(number, _)| number);
        if ring.len() >= MAX_BATCHES {
            self.wait_for_submitted(oldest, None)?;
        }
        let spare = self.has_ended(oldest)?.then(|| ring.pop_front()).flatten();
        let mut batch = spare.map_or_else(|| Batch::new(self.context), |(_, batch)| Ok(batch))?;
        // SAFETY: the batch is new, or has ended.
        unsafe { batch.begin() }.map(|()| batch)
    }

    fn is_due(&self, recorder: &mut Recorder, now: Instant) -> Result<bool> {
        if recorder.gather_until.is_some_and(|until| now < until) {
            return Ok(false);
        }
        let submitted = self.submitted.load(Ordering::Relaxed);
        recorder.gather_until = Some(now + GATHER);
        self.has_ended((submitted + 1).saturating_sub(BUSY_BATCHES as u64))
    }

    fn submit(&self, recorder: &mut Recorder) -> Result<()> {
        self.context.check()?;
        let Some(mut batch) = recorder.open.take() else { return Ok(()) };
        batch.end()?;
        let (semaphores, numbers): (Vec<_>, Vec<_>) =
            batch.waits.iter().map(|(other, number)| (*other.timeline, *number)).unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; semaphores.len()];
        let (commands, own) = ([batch.commands], [*self.timeline]);
        let number = [self.submitted.load(Ordering::Relaxed) + 1];
        let values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&numbers);
        let mut values = values.signal_semaphore_values(&number);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&semaphores)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&commands)
            .signal_semaphores(&own)
            .push_next(&mut values);
        let queue = lock(self.queue);
        // SAFETY: the queue is locked, and all that the batch waits for has been submitted. The
        // ring keeps the batch, and those who recorded it keep what it uses, until it ends.
        let status =
            unsafe { self.context.device.queue_submit(*queue, &[info], vk::Fence::null()) };
        drop(queue);
        recorder.ring.push_back((number[0], batch));
        self.context.vital(status, "vkQueueSubmit")?;
        self.submitted.store(number[0], Ordering::Release);
        recorder.gather_until = Some(Instant::now() + GATHER);
        Ok(())
    }

    /// For the flusher. Tells whether work may still be waiting to be submitted.
    pub(super) fn submit_if_due(&self) -> bool {
        let mut recorder = match self.recorder.try_lock() {
            Ok(recorder) => recorder,
            Err(error) => return matches!(error, TryLockError::WouldBlock),
        };
        // An error here is kept by the context, for the next call to return.
        if recorder.open.is_some() && self.is_due(&mut recorder, Instant::now()).unwrap_or(false) {
            let _ = self.submit(&mut recorder);
        }
        recorder.open.is_some() && self.context.check().is_ok()
    }

    /// The number of the batch that holds the last work so far.
    pub(super) fn latest(&self) -> u64 {
        let recorder = lock(&self.recorder);
        self.submitted.load(Ordering::Relaxed) + u64::from(recorder.open.is_some())
    }

    /// Sees to it that a batch has been submitted.
    pub(super) fn flush(&self, number: u64) -> Result<MutexGuard<'_, Recorder>> {
        let mut recorder = lock(&self.recorder);
        if number > self.submitted.load(Ordering::Relaxed) {
            self.submit(&mut recorder)?;
        }
        Ok(recorder)
    }

    #[inline]
    pub(super) fn has_ended(&self, number: u64) -> Result<bool> {
        if number <= self.ended.load(Ordering::Acquire) {
            return Ok(true);
        }
        // SAFETY: the semaphore is a timeline.
        let value = unsafe { self.context.device.get_semaphore_counter_value(*self.timeline) };
        let value = self.context.vital(value, "vkGetSemaphoreCounterValue")?;
        // A lost device may show any value.
        if value == u64::MAX {
            self.context
                .vital(Err::<(), _>(vk::Result::ERROR_DEVICE_LOST), "vkGetSemaphoreCounterValue")?;
        }
        self.ended.fetch_max(value, Ordering::AcqRel);
        Ok(number <= value)
    }

    pub(super) fn wait(&self, number: u64) -> Result<()> {
        let mut recorder = self.flush(number)?;
        // The device is about to be idle, so the next work should not be held back.
        if recorder.open.is_none() && number == self.submitted.load(Ordering::Relaxed) {
            recorder.gather_until = None;
        }
        drop(recorder);
        self.wait_for_submitted(number, None)
    }

    fn wait_for_submitted(&self, number: u64, deadline: Option<Instant>) -> Result<()> {
        let (start, device) = (Instant::now(), &self.context.device);
        let (semaphores, numbers) = ([*self.timeline], [number]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&numbers);
        loop {
            self.context.check()?;
            if self.has_ended(number)? || deadline.is_some_and(|at| Instant::now() >= at) {
                return Ok(());
            }
            // A device that is the CPU needs the time that polling would take.
            if start.elapsed() < POLL && !self.context.hardware.limits.is_cpu {
                std::hint::spin_loop();
                continue;
            }
            // SAFETY: the semaphore is a timeline.
            match unsafe { device.wait_semaphores(&info, NAP.as_nanos() as u64) } {
                Err(vk::Result::TIMEOUT) => {}
                status => self.context.vital(status, "vkWaitSemaphores")?,
            }
        }
    }

    pub fn is_idle(&self) -> Result<bool> {
        self.has_ended(self.latest())
    }

    pub fn sync(&self) -> Result<()> {
        self.wait(self.latest())
    }

    /// Waits, until `deadline` at most, for what has been submitted.
    pub(super) fn settle(&self, deadline: Instant) {
        let _ = self.wait_for_submitted(self.submitted.load(Ordering::Acquire), Some(deadline));
    }

    /// Makes later work wait for a batch of `other`.
    pub(super) fn follow(&self, other: &Arc<Self>, number: u64) -> Result<()> {
        if std::ptr::eq(self, &**other) || other.has_ended(number)? {
            return Ok(());
        }
        // Streams can share a queue, where a wait for a later submission would never end.
        drop(other.flush(number)?);
        // The work so far need not wait.
        drop(self.flush(u64::MAX)?);
        let add_wait = |batch: &mut Batch, _: &mut Scratch| {
            batch.waits.push((Arc::clone(other), number));
            Ok(())
        };
        self.record(false, add_wait).map(drop)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // If this fails, the context destroys nothing.
        let _ = self.sync();
    }
}
