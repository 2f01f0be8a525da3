//! Streams on which timely never sees a failure. A thread that meets one tells the [`Watch`], and then sleeps for good,
//! while the search stops as it would at a limit.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use timely::communication::allocator::zero_copy::stream::Stream;

use super::LOSS;
use super::channel::Channel;
use super::hosts::Hosts;
use crate::base::limits::lock;

/// How often every process sends something, however busy or idle its search is.
pub const PULSE: Duration = Duration::from_secs(1);
/// The silence after which a process is taken for lost.
const SILENCE: Duration = Duration::from_secs(20);
/// A process that leaves after so much silence from a third has most likely left because of that.
const SUSPICIOUS_SILENCE: Duration = Duration::from_secs(5);
/// How long a process stays after a loss, so that the others hear of that before they hear of its own leaving.
const LINGER: Duration = Duration::from_millis(300);

pub struct Watch {
    hosts: Hosts,
    /// When each other process was last heard from.
    heard: Mutex<Vec<Option<Instant>>>,
    /// Whether the run is over, so that connections may close.
    pub is_closing: AtomicBool,
    abandoned: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(hosts: Hosts, process: usize, abandoned: Arc<AtomicBool>) -> Arc<Self> {
        let heard = (0..hosts.addresses.len()).map(|peer| (peer != process).then(Instant::now)).collect();
        Arc::new(Self { hosts, heard: Mutex::new(heard), is_closing: false.into(), abandoned })
    }

    pub fn has_lost_any(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    fn lose(&self, peer: usize, error: &io::Error) -> ! {
        if !self.is_closing.load(Relaxed) {
            LOSS.get_or_init(|| vec![self.culprit(peer, error)]);
            std::thread::sleep(LINGER);
        }
        self.abandoned.store(true, Relaxed);
        loop {
            std::thread::park();
        }
    }

    fn culprit(&self, lost: usize, error: &io::Error) -> String {
        if error.kind() == ErrorKind::InvalidData {
            return format!("what {} sent was changed on the way: check the network", self.hosts.name(lost));
        }
        let heard = lock(&self.heard);
        let silences =
            heard.iter().enumerate().filter_map(|(peer, last)| Some((last.as_ref()?.elapsed(), peer)));
        match silences.max().filter(|(silence, _)| *silence > SUSPICIOUS_SILENCE) {
            Some((silence, peer)) => {
                format!("{} has sent nothing for {} seconds", self.hosts.name(peer), silence.as_secs())
            }
            None => format!("{} has ended, or its connection is broken", self.hosts.name(lost)),
        }
    }
}

#[derive(Clone)]
pub struct Link {
    channel: Arc<Channel>,
    peer: usize,
    watch: Arc<Watch>,
}

impl Link {
    pub fn new(channel: Channel, peer: usize, watch: Arc<Watch>) -> io::Result<Self> {
        channel.socket.set_read_timeout(Some(SILENCE))?;
        Ok(Self { channel: Arc::new(channel), peer, watch })
    }

    /// Gives the number of bytes that a transfer has moved. If the transfer fails, this never returns.
    fn insist(&self, transfer: impl FnOnce(&Channel) -> io::Result<usize>) -> usize {
        transfer(&self.channel).unwrap_or_else(|error| self.watch.lose(self.peer, &error))
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.insist(|mut channel| channel.read(buffer));
        lock(&self.watch.heard)[self.peer] = Some(Instant::now());
        Ok(bytes)
    }
}

impl Write for Link {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        Ok(self.insist(|mut channel| channel.write(buffer)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    /// Timely asks only for what the socket is already.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    /// It fails only if the other end has gone first.
    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.channel.socket.shutdown(how).or(Ok(()))
    }
}
