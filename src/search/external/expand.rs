//! The expansion phase of a step of external BFS: each successor of the frontier is sent to the partition that its key
//! hashes to.
//!
//! The processes work in rounds. In each round, a thread routes the records received from other processes to their
//! buckets, and then expands states until it has a bucket's worth to send. So no process gets far ahead, and unread
//! messages cannot fill the memory.

use std::ops::Range;
use std::sync::Mutex;

use itertools::Itertools;

use super::LayerStep;
use super::candidates::CandidateBuffers;
use super::context::{ExternalContext, Message};
use super::event::{EarliestEvent, Event, EventStage};
use super::layer::RecordSet;
use super::record::{PARTITIONS, add_choice, length, partition_of};
use super::stream::StreamReader;
use crate::base::limits::{Halt, Run, lock};
use crate::search::batch_size::BatchSizer;
use crate::search::{Expand, Failure, Successors, System, append, in_parallel};

/// How many records of a received message one thread routes at a time.
const CHUNK_RECORDS: usize = 1024;

/// One thread's generated records, buffered by destination.
struct Outbox<'a> {
    candidates: &'a CandidateBuffers<'a>,
    /// A buffer for each partition of this process, followed by a buffer for each process.
    buffers: Vec<Vec<u64>>,
    /// For each partition of every process, the index of its buffer in `buffers`.
    routes: Vec<usize>,
    spare: Vec<u64>,
}

impl<'a> Outbox<'a> {
    fn new(candidates: &'a CandidateBuffers, context: &ExternalContext) -> Self {
        let route = |(owner, own)| if owner == context.process { own } else { PARTITIONS + owner };
        let routes = (0..context.processes).cartesian_product(0..PARTITIONS).map(route).collect();
        Self {
            candidates,
            buffers: vec![Vec::new(); PARTITIONS + context.processes],
            routes,
            spare: Vec::new(),
        }
    }

    #[inline]
    fn buffer_for(&mut self, key: &[u64]) -> &mut Vec<u64> {
        &mut self.buffers[self.routes[partition_of(key, self.routes.len())]]
    }

    /// Adds a record for each successor at `positions`. They are the successors of one state, which `path` leads to.
    fn add(&mut self, path: &[u64], successors: &Successors, positions: Range<usize>) {
        let (layout, bits) = (self.candidates.layout, length(path));
        for (position, choice) in positions.zip(0..) {
            let key = successors.key(position);
            let buffer = self.buffer_for(key);
            append(buffer, key);
            if layout.path > 0 {
                let start = buffer.len();
                buffer.extend(path.iter().copied().chain(std::iter::repeat(0)).take(layout.path));
                add_choice(&mut buffer[start..], bits, choice);
            }
            if layout.is_symmetric {
                append(buffer, successors.state(position));
            }
        }
    }

    /// Moves each local buffer that has more than `least` words into its partition's bucket.
    fn flush(&mut self, least: usize) -> Run<()> {
        for (partition, buffer) in self.buffers[..PARTITIONS].iter_mut().enumerate() {
            if buffer.len() > least {
                self.candidates.add(partition, buffer, &mut self.spare)?;
                buffer.clear();
            }
        }
        Ok(())
    }

    fn flush_full_buffers(&mut self) -> Run<()> {
        self.flush(CHUNK_RECORDS.min(self.candidates.sizes.bucket / PARTITIONS))
    }

    fn messages(&mut self) -> &mut [Message] {
        &mut self.buffers[PARTITIONS..]
    }
}

/// One thread's progress through the frontier, which it resumes in each round.
struct Expander<'a> {
    /// The partition that the thread is reading, or `None` once no partitions are left.
    frontier: Option<StreamReader<'a>>,
    outbox: Outbox<'a>,
    batch_sizer: BatchSizer,
    earliest: EarliestEvent,
}

impl<S: System> LayerStep<'_, S> {
    /// Expands the frontier, or for a sample only the first block of each partition. Returns the earliest failure in
    /// this process.
    pub(super) fn expand(&self, candidates: &CandidateBuffers) -> Run<Option<Event>> {
        let (resources, stride) = (self.system.resources(), candidates.layout.stride());
        let frontiers = Mutex::new(self.frontiers());
        let expander = || Expander {
            frontier: lock(&frontiers).next(),
            outbox: Outbox::new(candidates, self.context),
            batch_sizer: BatchSizer::new(resources.thresholds),
            earliest: EarliestEvent::default(),
        };
        let mut expanders = std::iter::repeat_with(expander).take(self.threads).collect_vec();
        if self.parents.metadata.history.states.is_empty() && self.context.process == 0 {
            self.start(&mut expanders[0])?;
        }

        let mut received = Some(Vec::new());
        while let Some(messages) = received {
            let chunks = Mutex::new(
                messages.iter().flat_map(|message: &Message| message.chunks(CHUNK_RECORDS * stride)),
            );
            let next_chunk = || lock(&chunks).next();
            let rounds = in_parallel(&mut expanders, |expander| {
                std::iter::from_fn(next_chunk)
                    .try_for_each(|chunk| route_received(chunk, &mut expander.outbox))?;
                self.expand_until_full(expander, || lock(&frontiers).next())
            });
            rounds.into_iter().collect::<Run<()>>()?;

            let mut outgoing = vec![Message::new(); self.context.processes];
            for expander in &mut expanders {
                outgoing.iter_mut().zip(expander.outbox.messages()).for_each(|(all, own)| all.append(own));
            }
            let has_more = expanders.iter().any(|expander| expander.frontier.is_some());
            received = self.context.all_to_all(outgoing, stride, has_more, resources.limits)?;
        }
        expanders.iter_mut().try_for_each(|expander| expander.outbox.flush(0))?;
        Ok(expanders.into_iter().filter_map(|expander| expander.earliest.0).min())
    }

    fn frontiers(&self) -> impl Iterator<Item = StreamReader<'_>> {
        let (RecordSet { storage, streams }, stride) =
            (&self.parents.frontier, self.parents.layout(self.system).stride());
        let blocks = if self.is_sample { 1 } else { usize::MAX };
        streams
            .iter()
            .map(move |stream| StreamReader::new(storage, &stream[..blocks.min(stream.len())], stride))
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

    /// Expands states until the frontier is used up, or the thread has a bucket's worth of records for other processes.
    fn expand_until_full<'a>(
        &self,
        Expander { frontier, outbox, batch_sizer, earliest }: &mut Expander<'a>,
        next_frontier: impl Fn() -> Option<StreamReader<'a>>,
    ) -> Run<()> {
        let (layout, limits) = (self.parents.layout(self.system), self.system.resources().limits);
        let (mut worker, mut out, mut states) =
            (self.system.worker(), Successors::new(self.system), Vec::new());
        while let Some(reader) = frontier
            && outbox.messages().iter().map(Vec::len).sum::<usize>() < outbox.candidates.sizes.bucket
        {
            limits.report(self.progress)?;
            let records = reader.next(batch_sizer.states, limits)?;
            if records.is_empty() {
                *frontier = next_frontier();
                continue;
            }
            earliest.process(EventStage::Expanding, records, layout, |records| {
                let count = records.len() / layout.stride();
                let expanded = worker.expand(layout.states(records, &mut states), count, &mut out);
                for (parent, record) in records.chunks_exact(layout.stride()).take(out.parents()).enumerate()
                {
                    outbox.add(layout.path(record), &out, out.of(parent));
                }
                expanded.map(|()| None)
            })?;
            batch_sizer.adapt(&out, layout.key);
            outbox.flush_full_buffers()?;
        }
        Ok(())
    }
}

/// Routes records from another process to their buckets. Each key is hashed again, so that a misdirected record cannot
/// land in the wrong partition.
fn route_received(records: &[u64], outbox: &mut Outbox) -> Run<()> {
    let layout = outbox.candidates.layout;
    for record in records.chunks_exact(layout.stride()) {
        append(outbox.buffer_for(&record[..layout.key]), record);
    }
    outbox.flush_full_buffers()
}
