//! Ends the process cleanly: a driver on the CPU may crash if its exit handlers run while it
//! compiles or runs a kernel.

use std::sync::{Arc, Mutex, Once, Weak};
use std::thread;
use std::time::{Duration, Instant};

use sarek_runtime::Result;
use sarek_runtime::exit::{lock_until, on_exit};

use crate::context::Commands;
use crate::lock;
use crate::object::Object;

static QUEUES: Mutex<Vec<Weak<Object>>> = Mutex::new(Vec::new());

pub(crate) fn watch(queue: &Arc<Object>) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| on_exit(settle));
    let mut queues = lock(&QUEUES);
    queues.retain(|queue| queue.strong_count() > 0);
    queues.push(Arc::downgrade(queue));
}

fn settle(deadline: Instant) {
    let Some(queues) = lock_until(&QUEUES, deadline) else { return };
    for queue in queues.iter().filter_map(Weak::upgrade) {
        let _ = finish(&Commands(queue), deadline);
    }
}

/// `clFinish` has no time limit.
fn finish(queue: &Commands, deadline: Instant) -> Result<()> {
    let end = queue.marker()?;
    queue.flush()?;
    while !end.has_ended()? && Instant::now() < deadline {
        thread::sleep(Duration::from_micros(100));
    }
    Ok(())
}
