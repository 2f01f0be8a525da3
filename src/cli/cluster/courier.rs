//! The [`Transport`], as a dataflow of timely's. A round is a timestamp: letters go through an exchange, and when the
//! probe after it has passed the round, all have arrived.
//!
//! The dataflow has a thread of its own, so that it keeps up its pulse while the search sorts or waits for a disk.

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
use super::link::{Link, PULSE, Watch};
use crate::api::host::{Message, Transport, garbled};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run, lock};
use crate::cli::{Status, console};

/// Timely names its own threads so too.
const THREAD: &str = "timely:courier";
const POLL: Duration = Duration::from_millis(5);
/// How long the others have to say goodbye.
const FAREWELL: Duration = Duration::from_secs(5);

#[derive(Clone, Serialize, Deserialize)]
struct Letter {
    round: u64,
    from: usize,
    to: usize,
    message: Message,
}

enum Request {
    Exchange(Vec<Message>),
    Close,
}

pub struct TimelyTransport {
    requests: Sender<Request>,
    deliveries: Mutex<Receiver<Vec<Letter>>>,
    thread: JoinHandle<()>,
    watch: Arc<Watch>,
}

impl TimelyTransport {
    pub fn start(channels: Vec<Option<Channel>>, process: usize, watch: Arc<Watch>) -> io::Result<Self> {
        end_calmly_if_timely_panics();
        let link = |(peer, channel): (_, Option<_>)| {
            channel.map(|channel| Link::new(channel, peer, watch.clone())).transpose()
        };
        let links = channels.into_iter().enumerate().map(link).collect::<io::Result<_>>()?;
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), hooks.spill.clone());
        let (mut allocators, threads) = initialize_networking_from_sockets(local, links, process, 1, hooks)?;
        // To drop this would be to wait for threads that may be asleep for good.
        std::mem::forget(threads);

        let allocator = allocators.remove(0);
        let ((requests, inbound), (outbound, deliveries)) = (mpsc::channel(), mpsc::channel());
        let thread = std::thread::Builder::new().name(THREAD.into()).spawn(move || {
            // Otherwise a process that is ahead of another keeps its pulse to itself.
            let config = Config::default().progress_mode(ProgressMode::Eager);
            carry(
                Worker::new(config, Allocator::Tcp(allocator.build()), Some(Instant::now())),
                &inbound,
                &outbound,
            );
        })?;
        Ok(Self { requests, deliveries: Mutex::new(deliveries), thread, watch })
    }

    fn request(&self, request: Request) {
        // The thread ends only after `Close`.
        let _ = self.requests.send(request);
        self.thread.thread().unpark();
    }
}

impl Transport for TimelyTransport {
    fn exchange(&self, messages: Vec<Message>, limits: &Limits) -> Run<Vec<Message>> {
        let (processes, deliveries) = (messages.len(), lock(&self.deliveries));
        self.request(Request::Exchange(messages));
        let mut letters = loop {
            match deliveries.recv_timeout(POLL) {
                Ok(letters) => break letters,
                Err(_) => limits.poll()?,
            }
        };
        letters.sort_by_key(|letter| letter.from);
        let mut letters = letters.into_iter();
        let open = |process| match letters.next() {
            Some(letter) if letter.from == process => Ok(letter.message),
            _ => Err(garbled(process).into()),
        };
        (0..processes).map(open).collect()
    }

    /// A dataflow ends only when it has been closed in every process. So the first to leave knows that none will
    /// take that for a loss, and the rest may then follow.
    fn close(&self) {
        self.watch.is_closing.store(true, Relaxed);
        self.request(Request::Close);
        let started = Instant::now();
        while !self.thread.is_finished() && !self.watch.has_lost_any() && started.elapsed() < FAREWELL {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn carry(mut worker: Worker, requests: &Receiver<Request>, deliveries: &Sender<Vec<Letter>>) {
    let arrived = Rc::new(RefCell::new(Vec::<Letter>::new()));
    let (mut outgoing, mut pulse, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (outgoing, letters) = scope.new_input::<Vec<Letter>>();
        let (by_address, arrived) = (Exchange::new(|letter: &Letter| letter.to as u64), arrived.clone());
        let delivered =
            letters.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(by_address, "post", |_, _| {
                move |input, _| input.for_each(|_, letters| arrived.borrow_mut().append(letters))
            });
        (outgoing, scope.new_input::<Vec<()>>().0, delivered.probe().0)
    });

    let (from, started, mut awaited) = (worker.index(), Instant::now(), None);
    loop {
        match requests.try_recv() {
            Ok(Request::Exchange(messages)) => {
                let round = *outgoing.time();
                for (to, message) in messages.into_iter().enumerate() {
                    outgoing.send(Letter { round, from, to, message });
                }
                outgoing.advance_to(round + 1);
                awaited = Some(round);
            }
            Ok(Request::Close) => break,
            // A run that ends in disorder just leaves, which the others take for a loss.
            Err(TryRecvError::Empty | TryRecvError::Disconnected) => {}
        }
        pulse.advance_to(started.elapsed().div_duration_f64(PULSE) as u64);
        worker.step_or_park(Some(PULSE / 2));
        if let Some(round) = awaited.take_if(|round| !probe.less_equal(round)) {
            // Another process may have begun the next round already.
            let letters = arrived.borrow_mut().extract_if(.., |letter| letter.round == round).collect();
            let _ = deliveries.send(letters);
        }
    }
    drop((outgoing, pulse));
    while worker.step_or_park(Some(POLL)) {}
}

/// Timely panics on bytes that it cannot read, which another build of the same version may send.
fn end_calmly_if_timely_panics() {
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
