//! Runs a null-window alpha-beta search on several threads, by a simple form of ABDADA (Weill, 1996).
//!
//! Every thread searches from the root, and all share one transposition table. A thread marks the moves that it is
//! searching, and the others put those moves off until they have tried the rest. The first thread to finish has the result.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::Transpositions;
use crate::base::limits::{Halt, Limits, Progress, Run, STACK_BYTES};
use crate::base::tuning::{FIRST_TRANSPOSITION_SLOTS, SHARED_GAME_DEPTH};
use crate::search::Resources;

/// How many nodes a thread searches between two looks at the limits and at the other threads.
const POLL_EVERY: u64 = 256;
/// The marks on moves are in a hash table with this many bits of index.
const MARK_BITS: u32 = 12;

/// Why a search has no result.
pub enum Interruption {
    /// Its nodes are spent, or another thread has finished.
    Paused,
    TooDeep,
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Interruption {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

/// A parallel alpha-beta search: its transposition table and its count of nodes, which last from one search to the next.
pub struct Team {
    table: Transpositions,
    /// The table grows until it has this many slots for each node, or `max_slots`.
    slots_per_node: u64,
    max_slots: usize,
    /// The nodes that have been searched, on all threads.
    pub nodes: u64,
}

/// What the threads share until the search is next paused.
struct Round<'t> {
    limits: &'t Limits,
    nodes: AtomicU64,
    /// The count of nodes at which to pause.
    until: u64,
    is_over: AtomicBool,
    /// The hashes of the positions that threads are searching. It is empty if there is one thread.
    marks: Vec<AtomicU64>,
}

/// One thread of a search.
pub struct Member<'t> {
    pub table: &'t Transpositions,
    round: &'t Round<'t>,
    /// The nodes that this thread has searched in this round.
    pub nodes: u64,
}

impl Team {
    /// A team whose transposition table has keys of `width` words.
    pub fn new(width: usize, slots_per_node: u64, max_slots: usize) -> Self {
        Self { table: Transpositions::new(width), slots_per_node, max_slots, nodes: 0 }
    }

    /// Runs one search until it ends, or [`Self::nodes`] reaches `until`. `lead` runs it on this thread, and `help` on each
    /// other. They are started again whenever the table grows, which loses little, as the table holds what they have found.
    pub fn search<T: Send + Sync>(
        &mut self,
        resources: Resources,
        until: u64,
        mut lead: impl FnMut(&mut Member) -> Result<T, Interruption>,
        help: impl Fn(&mut Member) -> Result<T, Interruption> + Sync,
    ) -> Result<T, Interruption> {
        let parallel_from = match resources.repeatable_threads() {
            1 => u64::MAX,
            _ => self.nodes.saturating_add(2 * resources.thresholds.prove_after),
        };
        while self.nodes < until {
            let next_growth = self.grow(resources.limits)?;
            let is_parallel = self.nodes >= parallel_from;
            let round = Round {
                limits: resources.limits,
                nodes: self.nodes.into(),
                until: until.min(next_growth).min(if is_parallel { u64::MAX } else { parallel_from }),
                is_over: false.into(),
                marks: (0..usize::from(is_parallel) << MARK_BITS).map(|_| 0.into()).collect(),
            };
            let result = OnceLock::new();
            let take_part = |search: &mut dyn FnMut(&mut Member) -> Result<T, Interruption>| {
                let mut member = Member { table: &self.table, round: &round, nodes: 0 };
                let own = search(&mut member);
                round.is_over.store(true, Relaxed);
                round.nodes.fetch_add(member.nodes % POLL_EVERY, Relaxed);
                if !matches!(own, Err(Interruption::Paused)) {
                    result.get_or_init(|| own);
                }
            };
            std::thread::scope(|scope| {
                for _ in 1..if is_parallel { resources.threads } else { 1 } {
                    // If the system refuses a thread, the others do its share.
                    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                    let _ = thread.spawn_scoped(scope, || take_part(&mut &help));
                }
                take_part(&mut lead);
            });
            self.nodes = round.nodes.into_inner();
            if let Some(result) = result.into_inner() {
                return result;
            }
        }
        Err(Interruption::Paused)
    }

    /// Enlarges the table if the search has outgrown it and there is memory to spare. Gives the count of nodes at which to
    /// look again.
    fn grow(&mut self, limits: &Limits) -> Run<u64> {
        if self.table.slots() == 0 {
            self.table.enlarge(FIRST_TRANSPOSITION_SLOTS, limits)?;
        }
        while self.nodes >= self.table.slots() as u64 / self.slots_per_node {
            let slots = 4 * self.table.slots();
            if slots > self.max_slots
                || (2 * slots * self.table.bytes_per_slot()) as u64 > limits.spare_memory()
            {
                return Ok(u64::MAX);
            }
            self.table.enlarge(slots, limits)?;
        }
        Ok(self.table.slots() as u64 / self.slots_per_node)
    }
}

impl Member<'_> {
    /// Counts a node at this depth, and fails if the search is to stop.
    #[inline(always)]
    pub fn visit(&mut self, depth: usize) -> Result<(), Interruption> {
        self.nodes += 1;
        if self.nodes.is_multiple_of(POLL_EVERY) { self.poll(depth) } else { Ok(()) }
    }

    fn poll(&self, depth: usize) -> Result<(), Interruption> {
        let Round { limits, nodes, until, is_over, .. } = self.round;
        let states = nodes.fetch_add(POLL_EVERY, Relaxed) + POLL_EVERY;
        limits.report(Progress { depth: depth as i64, states })?;
        if states >= *until || is_over.load(Relaxed) { Err(Interruption::Paused) } else { Ok(()) }
    }

    /// Whether any move of a node at this depth causes a cutoff. The moves are tried in order, except that one which
    /// another thread is searching comes last. `hash_after` gives the hash of the position that a move leads to.
    #[inline(always)]
    pub fn any_cutoff<M: Copy>(
        &mut self,
        depth: usize,
        moves: impl Iterator<Item = M>,
        hash_after: impl Fn(M) -> u64,
        mut cuts_off: impl FnMut(&mut Self, M) -> Result<bool, Interruption>,
    ) -> Result<bool, Interruption> {
        let (marks, mut put_off) = (&self.round.marks, Vec::new());
        let is_shared = !marks.is_empty() && depth < SHARED_GAME_DEPTH;
        for (place, next) in moves.enumerate() {
            let mark = is_shared
                .then(|| hash_after(next))
                .map(|hash| (&marks[(hash >> (64 - MARK_BITS)) as usize], hash));
            if let Some((mark, hash)) = mark {
                // The first move is the likeliest to cause a cutoff, so all threads search that one together.
                if mark.swap(hash, Relaxed) == hash && place > 0 {
                    put_off.push(next);
                    continue;
                }
            }
            let is_cutoff = cuts_off(self, next)?;
            if let Some((mark, _)) = mark {
                mark.store(0, Relaxed);
            }
            if is_cutoff {
                return Ok(true);
            }
        }
        for next in put_off {
            if cuts_off(self, next)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
