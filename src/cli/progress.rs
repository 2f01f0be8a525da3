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
/// How many of the latest rates count.
const RATES: usize = 5;

static LINE: Mutex<Line> = Mutex::new(Line { bar: None, task: None, gauge: None });

struct Line {
    bar: Option<ProgressBar>,
    task: Option<String>,
    /// Of the searches since anything was last printed.
    gauge: Option<Gauge>,
}

/// Turns counts of states into a rate.
///
/// Searches that take turns each report a count of their own, which so leaps and falls. A fall is passed over, and
/// a leap is outvoted, as the rate is the median of the latest few.
struct Gauge {
    begun: Instant,
    last_read: Instant,
    last_states: u64,
    rates: VecDeque<u64>,
}

impl Gauge {
    fn new(now: Instant, states: u64) -> Self {
        Self { begun: now, last_read: now, last_states: states, rates: VecDeque::new() }
    }

    /// Takes a reading if one is due, and then gives the states a second if it is time to show them.
    fn read(&mut self, now: Instant, states: u64) -> Option<u64> {
        let elapsed = now - self.last_read;
        if elapsed < READ_EVERY {
            return None;
        }
        if let Some(gained) = states.checked_sub(self.last_states) {
            self.rates.push_front((gained as f64 / elapsed.as_secs_f64()) as u64);
            self.rates.truncate(RATES);
        }
        (self.last_read, self.last_states) = (now, states);
        let median = self.rates.iter().copied().sorted().nth(self.rates.len().saturating_sub(1) / 2);
        median.filter(|_| now - self.begun >= SHOWN_AFTER)
    }
}

fn line() -> MutexGuard<'static, Line> {
    lock(&LINE)
}

/// Makes way for other output. The line comes back only if searches go on for a while without any.
pub fn clear() {
    let mut line = line();
    line.gauge = None;
    if let Some(bar) = line.bar.take() {
        bar.finish_and_clear();
    }
}

pub struct Terminal;

impl Watcher for Terminal {
    fn on_progress(&self, Progress { depth, states }: Progress) {
        let Ok(mut line) = LINE.try_lock() else { return };
        let now = Instant::now();
        let Some(rate) = line.gauge.get_or_insert_with(|| Gauge::new(now, states)).read(now, states) else {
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
        let mut gauge = Gauge::new(begun, 0);
        let rates = (1..=24).map(|tick: u64| {
            let states = if tick % 8 < 4 { plain(tick) } else { derived(tick) };
            gauge.read(begun + READ_EVERY * tick as u32, states)
        });
        assert_eq!(rates.collect_vec(), [vec![None; 4], vec![Some(10_000); 20]].concat());
    }
}
