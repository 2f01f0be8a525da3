//! Implements [`Transport`] with the `timely` crate (timely dataflow; Murray et al., "Naiad", 2013).
//!
//! Each round of messages is one timestamp. The messages go through an exchange operator, and once the probe after it
//! has passed the round's timestamp, all of that round's messages have arrived.
//!
//! The dataflow runs on its own thread, so that heartbeats continue while the search sorts or waits for a disk.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Input, Operator, Probe};
use timely::worker::{Config, ProgressMode, Worker};

use super::channel::Channel;
use super::peer_stream::{FailureDetector, HEARTBEAT_INTERVAL, PeerStream};
use crate::api::host::{Message, Transport, garbled};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run, lock};
use crate::cli::{Status, console};

/// The dataflow thread's name. It has the same prefix as timely's own threads, so that the panic hook covers it too.
const THREAD_NAME: &str = "timely:courier";
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long `close` waits for the other processes to close their dataflows.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Serialize, Deserialize)]
struct Envelope {
    round: u64,
    from: usize,
    to: usize,
    message: Message,
}

enum DataflowRequest {
    Exchange(Vec<Message>),
    Close,
}

pub struct TimelyTransport {
    requests: Sender<DataflowRequest>,
    deliveries: Mutex<Receiver<Vec<Envelope>>>,
    thread: JoinHandle<()>,
    detector: Arc<FailureDetector>,
}

impl TimelyTransport {
    pub fn start(
        channels: Vec<Option<Channel>>,
        process: usize,
        detector: Arc<FailureDetector>,
    ) -> io::Result<Self> {
        exit_on_timely_panic();
        let stream = |(peer, channel): (_, Option<_>)| {
            channel.map(|channel| PeerStream::new(channel, peer, detector.clone())).transpose()
        };
        let streams = channels.into_iter().enumerate().map(stream).collect::<io::Result<_>>()?;
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), hooks.spill.clone());
        let (mut allocators, threads) =
            initialize_networking_from_sockets(local, streams, process, 1, hooks)?;
        // Dropping this guard would join timely's network threads, which may be parked for ever after a failure.
        std::mem::forget(threads);

        let allocator = allocators.remove(0);
        let ((requests, inbound), (outbound, deliveries)) = (mpsc::channel(), mpsc::channel());
        let thread = std::thread::Builder::new().name(THREAD_NAME.into()).spawn(move || {
            // Without eager progress updates, a process that is ahead of another would not send its heartbeats.
            let config = Config::default().progress_mode(ProgressMode::Eager);
            run_dataflow(
                Worker::new(config, Allocator::Tcp(allocator.build()), Some(Instant::now())),
                &inbound,
                &outbound,
            );
        })?;
        Ok(Self { requests, deliveries: Mutex::new(deliveries), thread, detector })
    }

    fn request(&self, request: DataflowRequest) {
        // The send can fail only after `Close`, which is the only request that ends the thread.
        let _ = self.requests.send(request);
        self.thread.thread().unpark();
    }
}

impl Transport for TimelyTransport {
    fn exchange(&self, messages: Vec<Message>, limits: &Limits) -> Run<Vec<Message>> {
        let (processes, deliveries) = (messages.len(), lock(&self.deliveries));
        self.request(DataflowRequest::Exchange(messages));
        let mut envelopes = loop {
            match deliveries.recv_timeout(POLL_INTERVAL) {
                Ok(envelopes) => break envelopes,
                Err(_) => limits.poll()?,
            }
        };
        envelopes.sort_by_key(|envelope| envelope.from);
        let mut envelopes = envelopes.into_iter();
        let open = |process| match envelopes.next() {
            Some(envelope) if envelope.from == process => Ok(envelope.message),
            _ => Err(garbled(process).into()),
        };
        (0..processes).map(open).collect()
    }

    /// A dataflow ends only when every process has closed it. So when the first process exits, all the others are
    /// already closing, and none mistakes the disconnection for a failure.
    fn close(&self) {
        self.detector.is_closing.store(true, Relaxed);
        self.request(DataflowRequest::Close);
        let started = Instant::now();
        while !self.thread.is_finished() && !self.detector.has_lost_any() && started.elapsed() < CLOSE_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// The dataflow thread's loop: sends each requested round, delivers the round's incoming messages, and sends
/// heartbeats.
fn run_dataflow(
    mut worker: Worker,
    requests: &Receiver<DataflowRequest>,
    deliveries: &Sender<Vec<Envelope>>,
) {
    let arrived = Rc::new(RefCell::new(Vec::<Envelope>::new()));
    let (mut outgoing, mut heartbeat, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (outgoing, envelopes) = scope.new_input::<Vec<Envelope>>();
        let (by_address, arrived) =
            (Exchange::new(|envelope: &Envelope| envelope.to as u64), arrived.clone());
        let delivered =
            envelopes.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(by_address, "post", |_, _| {
                move |input, _| input.for_each(|_, envelopes| arrived.borrow_mut().append(envelopes))
            });
        (outgoing, scope.new_input::<Vec<()>>().0, delivered.probe().0)
    });

    let (from, started, mut awaited) = (worker.index(), Instant::now(), None);
    loop {
        match requests.try_recv() {
            Ok(DataflowRequest::Exchange(messages)) => {
                let round = *outgoing.time();
                for (to, message) in messages.into_iter().enumerate() {
                    outgoing.send(Envelope { round, from, to, message });
                }
                outgoing.advance_to(round + 1);
                awaited = Some(round);
            }
            Ok(DataflowRequest::Close) => break,
            // A run that ends abnormally exits without `Close`, which the other processes treat as a lost peer.
            Err(TryRecvError::Empty | TryRecvError::Disconnected) => {}
        }
        heartbeat.advance_to(started.elapsed().div_duration_f64(HEARTBEAT_INTERVAL) as u64);
        worker.step_or_park(Some(HEARTBEAT_INTERVAL / 2));
        if let Some(round) = awaited.take_if(|round| !probe.less_equal(round)) {
            // Another process may have begun the next round already.
            let envelopes = arrived.borrow_mut().extract_if(.., |envelope| envelope.round == round).collect();
            let _ = deliveries.send(envelopes);
        }
    }
    drop((outgoing, heartbeat));
    while worker.step_or_park(Some(POLL_INTERVAL)) {}
}

/// Installs a panic hook that turns a panic in a timely thread into an error message and an exit. Timely panics on
/// bytes that it cannot decode, which another build of the same version may send.
fn exit_on_timely_panic() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !std::thread::current().name().is_some_and(|name| name.starts_with("timely:")) {
            return usual(panic);
        }
        console::diagnostic(
            &Diagnostic::new("stopped, as what came from another process cannot be read")
                .note(panic.payload_as_str().unwrap_or_default())
                .help(
                    "install the same build of puzzlerun on every machine, and run the same commands again",
                ),
        );
        Status::Stopped.exit()
    }));
}
