//! The expansion phase of a step of external BFS: each successor of the frontier is sent to the partition that its key
//! hashes to.
//!
//! The processes work in rounds. In each round, a thread routes the records received from other processes to their
//! buckets, and then expands states until it has a bucket's worth to send. So no process gets far ahead, and unread
//! messages cannot fill the memory.

use std::ops::Range;
use std::sync::Mutex;

use itertools::Itertools;

use super::Step;
use super::candidates::Candidates;
use super::context::{ExternalContext, Message};
use super::event::{Earliest, Event, Stage};
use super::layer::Set;
use super::record::{PARTITIONS, add_choice, length, partition_of};
use super::stream::Reader;
use crate::base::limits::{Halt, Run, lock};
use crate::search::pace::Pace;
use crate::search::{Expand, Failure, Successors, System, append, in_parallel};

/// How many records of a received message one thread routes at a time.
const PIECE: usize = 1024;

/// One thread's generated records, buffered by destination.
struct Outbox<'a> {
    candidates: &'a Candidates<'a>,
    /// A buffer for each partition of this process, followed by a buffer for each process.
    trays: Vec<Vec<u64>>,
    /// For each partition of every process, the index of its buffer in `buffers`.
    routes: Vec<usize>,
    spare: Vec<u64>,
}

impl<'a> Outbox<'a> {
    fn new(candidates: &'a Candidates, external: &ExternalContext) -> Self {
        let route = |(owner, own)| if owner == external.process { own } else { PARTITIONS + owner };
        let routes = (0..external.processes).cartesian_product(0..PARTITIONS).map(route).collect();
        Self {
            candidates,
            trays: vec![Vec::new(); PARTITIONS + external.processes],
            routes,
            spare: Vec::new(),
        }
    }

    #[inline]
    fn tray(&mut self, key: &[u64]) -> &mut Vec<u64> {
        &mut self.trays[self.routes[partition_of(key, self.routes.len())]]
    }

    /// Adds a record for each successor at `positions`. They are the successors of one state, which `path` leads to.
    fn add(&mut self, path: &[u64], successors: &Successors, places: Range<usize>) {
        let (shape, bits) = (self.candidates.shape, length(path));
        for (place, choice) in places.zip(0..) {
            let key = successors.key(place);
            let tray = self.tray(key);
            append(tray, key);
            if shape.path > 0 {
                let start = tray.len();
                tray.extend(path.iter().copied().chain(std::iter::repeat(0)).take(shape.path));
                add_choice(&mut tray[start..], bits, choice);
            }
            if shape.is_symmetric {
                append(tray, successors.state(place));
            }
        }
    }

    /// Moves each local buffer that has more than `least` words into its partition's bucket.
    fn flush(&mut self, least: usize) -> Run<()> {
        for (partition, tray) in self.trays[..PARTITIONS].iter_mut().enumerate() {
            if tray.len() > least {
                self.candidates.add(partition, tray, &mut self.spare)?;
                tray.clear();
            }
        }
        Ok(())
    }

    fn flush_the_full(&mut self) -> Run<()> {
        self.flush(PIECE.min(self.candidates.sizes.bucket / PARTITIONS))
    }

    fn messages(&mut self) -> &mut [Message] {
        &mut self.trays[PARTITIONS..]
    }
}

/// One thread's progress through the frontier, which it resumes in each round.
struct Expander<'a> {
    /// The partition that the thread is reading, or `None` once no partitions are left.
    frontier: Option<Reader<'a>>,
    outbox: Outbox<'a>,
    pace: Pace,
    earliest: Earliest,
}

impl<S: System> Step<'_, S> {
    /// Expands the frontier, or for a sample only the first block of each partition. Returns the earliest failure in
    /// this process.
    pub(super) fn expand(&self, candidates: &Candidates) -> Run<Option<Event>> {
        let (resources, stride) = (self.system.resources(), candidates.shape.stride());
        let frontiers = Mutex::new(self.frontiers());
        let expander = || Expander {
            frontier: lock(&frontiers).next(),
            outbox: Outbox::new(candidates, self.external),
            pace: Pace::new(resources.thresholds),
            earliest: Earliest::default(),
        };
        let mut expanders = std::iter::repeat_with(expander).take(self.threads).collect_vec();
        if self.parents.contents.history.states.is_empty() && self.external.process == 0 {
            self.start(&mut expanders[0])?;
        }

        let mut received = Some(Vec::new());
        while let Some(messages) = received {
            let pieces =
                Mutex::new(messages.iter().flat_map(|message: &Message| message.chunks(PIECE * stride)));
            let next_piece = || lock(&pieces).next();
            let rounds = in_parallel(&mut expanders, |expander| {
                std::iter::from_fn(next_piece).try_for_each(|piece| file(piece, &mut expander.outbox))?;
                self.fill_parcels(expander, || lock(&frontiers).next())
            });
            rounds.into_iter().collect::<Run<()>>()?;

            let mut outgoing = vec![Message::new(); self.external.processes];
            for expander in &mut expanders {
                outgoing.iter_mut().zip(expander.outbox.messages()).for_each(|(all, own)| all.append(own));
            }
            let has_more = expanders.iter().any(|expander| expander.frontier.is_some());
            received = self.external.trade(outgoing, stride, has_more, resources.limits)?;
        }
        expanders.iter_mut().try_for_each(|expander| expander.outbox.flush(0))?;
        Ok(expanders.into_iter().filter_map(|expander| expander.earliest.0).min())
    }

    fn frontiers(&self) -> impl Iterator<Item = Reader<'_>> {
        let (Set { volume, streams }, stride) =
            (&self.parents.frontier, self.parents.shape(self.system).stride());
        let blocks = if self.is_sample { 1 } else { usize::MAX };
        streams.iter().map(move |stream| Reader::new(volume, &stream[..blocks.min(stream.len())], stride))
    }

    fn start(&self, expander: &mut Expander) -> Run<()> {
        let mut starts = Successors::new(self.system);
        match starts.start(self.system, &mut self.system.worker()) {
            Ok(()) => expander.outbox.add(&[], &starts, 0..starts.len()),
            Err(Failure { halt: Halt::Error(_), .. }) => expander.earliest.0 = Some(Event::AT_THE_START),
            Err(stopped) => return Err(stopped.halt),
        }
        Ok(())
    }

    fn fill_parcels<'a>(
        &self,
        Expander { frontier, outbox, pace, earliest }: &mut Expander<'a>,
        next_frontier: impl Fn() -> Option<Reader<'a>>,
    ) -> Run<()> {
        let (shape, limits) = (self.parents.shape(self.system), self.system.resources().limits);
        let (mut worker, mut out, mut states) =
            (self.system.worker(), Successors::new(self.system), Vec::new());
        while let Some(reader) = frontier
            && outbox.messages().iter().map(Vec::len).sum::<usize>() < outbox.candidates.sizes.bucket
        {
            limits.report(self.progress)?;
            let records = reader.next(pace.states, limits)?;
            if records.is_empty() {
                *frontier = next_frontier();
                continue;
            }
            earliest.attend(Stage::Expanding, records, shape, |records| {
                let count = records.len() / shape.stride();
                let expanded = worker.expand(shape.states(records, &mut states), count, &mut out);
                for (parent, record) in records.chunks_exact(shape.stride()).take(out.parents()).enumerate() {
                    outbox.add(shape.path(record), &out, out.of(parent));
                }
                expanded.map(|()| None)
            })?;
            pace.learn(&out, shape.key);
            outbox.flush_the_full()?;
        }
        Ok(())
    }
}

/// Routes records from another process to their buckets. Each key is hashed again, so that a misdirected record cannot
/// land in the wrong partition.
fn file(records: &[u64], outbox: &mut Outbox) -> Run<()> {
    let shape = outbox.candidates.shape;
    for record in records.chunks_exact(shape.stride()) {
        append(outbox.tray(&record[..shape.key]), record);
    }
    outbox.flush_the_full()
}
