//! The line on a terminal that shows how a long search is getting on, or which table it is building.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use crate::base::diagnostic::grouped;
use crate::base::limits::{Progress, Watcher, lock};

const SHOWN_AFTER: Duration = Duration::from_millis(500);
const READ_EVERY: Duration = Duration::from_millis(100);
/// How many of the latest rate samples the median is taken over.
const RATE_SAMPLES: usize = 5;

static LINE: Mutex<ProgressLine> = Mutex::new(ProgressLine { bar: None, task: None, meter: None });

struct ProgressLine {
    bar: Option<ProgressBar>,
    task: Option<String>,
    /// Measures the searches since anything was last printed.
    meter: Option<RateMeter>,
}

/// Turns counts of states into a rate.
///
/// Searches that take turns each report their own count, so the count jumps up and down. A fall is ignored, and a jump
/// up is filtered out by taking the median of the latest few rates.
struct RateMeter {
    begun: Instant,
    last_read: Instant,
    last_states: u64,
    rates: VecDeque<u64>,
}

impl RateMeter {
    fn new(now: Instant, states: u64) -> Self {
        Self { begun: now, last_read: now, last_states: states, rates: VecDeque::new() }
    }

    /// Takes a sample if one is due. Returns the states per second if it took a sample and [`SHOWN_AFTER`] has passed.
    fn read(&mut self, now: Instant, states: u64) -> Option<u64> {
        let elapsed = now - self.last_read;
        if elapsed < READ_EVERY {
            return None;
        }
        if let Some(gained) = states.checked_sub(self.last_states) {
            self.rates.push_front((gained as f64 / elapsed.as_secs_f64()) as u64);
            self.rates.truncate(RATE_SAMPLES);
        }
        (self.last_read, self.last_states) = (now, states);
        let median = self.rates.iter().copied().sorted().nth(self.rates.len().saturating_sub(1) / 2);
        median.filter(|_| now - self.begun >= SHOWN_AFTER)
    }
}

fn line() -> MutexGuard<'static, ProgressLine> {
    lock(&LINE)
}

/// Erases the progress line to make way for other output. The line comes back only if searches go on for a while with
/// no output.
pub fn clear() {
    let mut line = line();
    line.meter = None;
    if let Some(bar) = line.bar.take() {
        bar.finish_and_clear();
    }
}

pub struct TerminalWatcher;

impl Watcher for TerminalWatcher {
    fn on_progress(&self, Progress { depth, states }: Progress) {
        let Ok(mut line) = LINE.try_lock() else { return };
        let now = Instant::now();
        let Some(rate) = line.meter.get_or_insert_with(|| RateMeter::new(now, states)).read(now, states)
        else {
            return;
        };
        let doing = match &line.task {
            Some(task) => task.clone(),
            None => format!("depth {depth}, {} states, {} a second", grouped(states), grouped(rate)),
        };
        let spinner = || ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
        let bar = line.bar.get_or_insert_with(spinner);
        bar.set_message(format!("{doing}, {} in use", ByteSize(super::memory::resident_bytes())));
        bar.tick();
    }

    fn on_task(&self, task: Option<&str>) {
        line().task = task.map(str::to_owned);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_that_take_turns_show_the_rate_that_each_has() {
        let (plain, derived) = (|tick| 1000 * tick, |tick| 70_000_000 + 1000 * tick);
        let begun = Instant::now();
        let mut meter = RateMeter::new(begun, 0);
        let rates = (1..=24).map(|tick: u64| {
            let states = if tick % 8 < 4 { plain(tick) } else { derived(tick) };
            meter.read(begun + READ_EVERY * tick as u32, states)
        });
        assert_eq!(rates.collect_vec(), [vec![None; 4], vec![Some(10_000); 20]].concat());
    }
}
