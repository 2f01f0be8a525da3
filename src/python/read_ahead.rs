//! Answers the next cases of an input before Python asks for them, so that a loop over small cases uses every core.
//!
//! When two cases in a row are asked the same question, and the answer is quick, the cases that follow are answered in
//! parallel for a few milliseconds. Only complete answers are kept, and those are the same however they are computed.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::api::host::in_parallel;
use crate::base::limits::{lock, with_stack};
use crate::lang::eval::Case;

/// How long one round of reading ahead may take.
const ROUND: Duration = Duration::from_millis(10);

/// The cases of one input.
pub struct Batch {
    pub cases: Vec<Arc<Case>>,
    ahead: Mutex<Ahead>,
}

#[derive(Default)]
struct Ahead {
    /// The last question and its options, and the index of the case that it was about.
    asked: [String; 2],
    index: usize,
    /// Answers to that question, by the index of their case.
    answers: HashMap<usize, String>,
}

pub enum Lookup {
    Ready(String),
    /// There is no answer yet, but the case before this one has just been asked the same question.
    InSequence,
    Alone,
}

impl Batch {
    pub fn new(cases: Vec<Arc<Case>>) -> Self {
        Self { cases, ahead: Mutex::default() }
    }

    /// Notes that a case is being asked a question, and takes its answer if there is one.
    pub fn look_up(&self, asked: [&str; 2], index: usize) -> Lookup {
        let mut ahead = lock(&self.ahead);
        if ahead.asked != asked {
            *ahead = Ahead { asked: asked.map(String::from), index, answers: HashMap::new() };
        }
        let follows = std::mem::replace(&mut ahead.index, index) + 1 == index;
        match ahead.answers.remove(&index) {
            Some(answer) => Lookup::Ready(answer),
            None if follows => Lookup::InSequence,
            None => Lookup::Alone,
        }
    }

    /// Answers the cases after `index` for one round. `answer` is given the time at which it must stop.
    pub fn fill(
        &self,
        asked: [&str; 2],
        index: usize,
        threads: usize,
        answer: impl Fn(&Case, Instant) -> Option<String> + Sync,
    ) {
        let (next, deadline) = (AtomicUsize::new(index + 1), Instant::now() + ROUND);
        let answer_next = || {
            let index = next.fetch_add(1, Relaxed);
            let answer = answer(self.cases.get(index)?, deadline)?;
            (Instant::now() < deadline).then_some((index, answer))
        };
        let answers =
            in_parallel(0..threads, |_| with_stack(|| std::iter::from_fn(answer_next).collect::<Vec<_>>()));
        let mut ahead = lock(&self.ahead);
        if ahead.asked == asked {
            ahead.answers = answers.into_iter().flatten().collect();
        }
    }
}
