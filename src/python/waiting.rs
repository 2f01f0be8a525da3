//! Runs work without the GIL, while Python can still interrupt it and hear of its progress.
//!
//! Python handles a signal only on its main thread, and only when asked to. So the work gets a thread of its own, and
//! the calling thread waits and asks. Starting a thread takes as long as a small search does, though. Work that is likely
//! to be quick is therefore first tried on the calling thread, and is begun again on its own thread if it overruns.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::base::limits::{Limit, Limits, Progress, Run, STACK_BYTES, Watcher, lock, with_stack};

/// Work that takes less than this is quick.
const QUICK: Duration = Duration::from_millis(3);
/// How long work may keep the calling thread.
const TRIAL: Duration = Duration::from_millis(25);
/// How often Python is asked about signals, and told of progress.
const TICK: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Waiter<'a> {
    /// Whether the last work of this kind was quick. It is updated.
    pub is_quick: Option<&'a AtomicBool>,
    /// Is called with the depth and the number of states. An exception from it ends the work.
    pub progress: Option<Py<PyAny>>,
}

/// The progress that Python has not been told of yet.
#[derive(Default)]
struct LatestProgress(Mutex<Option<Progress>>);

impl Watcher for LatestProgress {
    fn on_progress(&self, progress: Progress) {
        *lock(&self.0) = Some(progress);
    }
}

impl Waiter<'_> {
    /// Gives `work` a copy of `limits`, perhaps twice. The outer error is Python's own, such as `KeyboardInterrupt`.
    pub fn run<T: Send>(
        &self,
        py: Python,
        limits: &Limits,
        work: impl Fn(Limits) -> Run<T> + Sync,
    ) -> PyResult<Run<T>> {
        let fresh = || {
            let mut fresh = limits.narrowed(None, None);
            (fresh.interrupted, fresh.interrupt_at, fresh.watcher) = (Arc::default(), None, None);
            fresh
        };
        let started = Instant::now();
        let done = py.detach(|| {
            if self.progress.is_none() && self.is_quick.is_some_and(|is_quick| is_quick.load(Relaxed)) {
                let mut limits = fresh();
                limits.interrupt_at = Some(started + TRIAL);
                let result = with_stack(|| work(limits));
                // Some searches answer an interrupt with the best that they have, so only the clock can tell of one.
                if started.elapsed() < TRIAL {
                    return Ok(result);
                }
            }
            self.on_own_thread(fresh(), &work)
        });
        self.is_quick.inspect(|is_quick| is_quick.store(started.elapsed() < QUICK, Relaxed));
        done
    }

    fn on_own_thread<T: Send>(
        &self,
        mut limits: Limits,
        work: &(impl Fn(Limits) -> Run<T> + Sync),
    ) -> PyResult<Run<T>> {
        let (latest, interrupted) = (Arc::new(LatestProgress::default()), limits.interrupted.clone());
        limits.watcher = self.progress.as_ref().map(|_| latest.clone() as _);
        thread::scope(|scope| {
            // The channel carries nothing. It closes when the work ends, even by a panic.
            let (sender, receiver) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _open = sender;
                work(limits)
            });
            // The system refuses a thread only for want of memory.
            let Ok(worker) = worker else { return Ok(Err(Limit::Memory.into())) };
            loop {
                let is_over = receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected);
                self.attend(&latest).inspect_err(|_| interrupted.store(true, Relaxed))?;
                if is_over {
                    return Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                }
            }
        })
    }

    fn attend(&self, latest: &LatestProgress) -> PyResult<()> {
        let news = lock(&latest.0).take();
        Python::attach(|py| {
            py.check_signals()?;
            if let Some((callback, Progress { depth, states })) = self.progress.as_ref().zip(news) {
                callback.call1(py, (depth, states))?;
            }
            Ok(())
        })
    }
}
