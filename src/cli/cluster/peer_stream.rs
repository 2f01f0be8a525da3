//! The streams that timely uses to reach other processes, and a heartbeat failure detector for them.
//!
//! Timely panics on an I/O error, so these streams never return one. A thread that meets an error reports it to the
//! [`FailureDetector`] and then parks for ever, while the search stops as it would at a limit.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use timely::communication::allocator::zero_copy::stream::Stream;

use super::LOST_PEERS;
use super::channel::Channel;
use super::hosts::Hosts;
use crate::base::limits::lock;

/// How often every process sends a heartbeat, however busy or idle its search is.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A peer that has sent nothing for this long is considered lost.
const PEER_TIMEOUT: Duration = Duration::from_secs(20);
/// If a peer disconnects while another peer has been silent for this long, the silent peer is the likely cause.
const SUSPICIOUS_SILENCE: Duration = Duration::from_secs(5);
/// How long a process waits after losing a peer, so that the others notice that loss before this process disconnects
/// too.
const LINGER: Duration = Duration::from_millis(300);

pub struct FailureDetector {
    hosts: Hosts,
    /// When each other process was last heard from.
    last_heard: Mutex<Vec<Option<Instant>>>,
    /// Whether the run is over, so that connections may close.
    pub is_closing: AtomicBool,
    /// Set when a peer is lost, which stops the search. It is shared with the run's limits.
    abandoned: Arc<AtomicBool>,
}

impl FailureDetector {
    pub fn new(hosts: Hosts, process: usize, abandoned: Arc<AtomicBool>) -> Arc<Self> {
        let last_heard =
            (0..hosts.addresses.len()).map(|peer| (peer != process).then(Instant::now)).collect();
        Arc::new(Self { hosts, last_heard: Mutex::new(last_heard), is_closing: false.into(), abandoned })
    }

    pub fn has_lost_any(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    /// Records that `peer` is lost, stops the search, and parks the calling thread for ever.
    fn lose_peer(&self, peer: usize, error: &io::Error) -> ! {
        if !self.is_closing.load(Relaxed) {
            LOST_PEERS.get_or_init(|| vec![self.describe_failure(peer, error)]);
            std::thread::sleep(LINGER);
        }
        self.abandoned.store(true, Relaxed);
        loop {
            std::thread::park();
        }
    }

    /// A sentence for the user that names the process most likely to have caused the failure.
    fn describe_failure(&self, lost: usize, error: &io::Error) -> String {
        if error.kind() == ErrorKind::InvalidData {
            return format!("what {} sent was changed on the way: check the network", self.hosts.name(lost));
        }
        let last_heard = lock(&self.last_heard);
        let silences =
            last_heard.iter().enumerate().filter_map(|(peer, last)| Some((last.as_ref()?.elapsed(), peer)));
        match silences.max().filter(|(silence, _)| *silence > SUSPICIOUS_SILENCE) {
            Some((silence, peer)) => {
                format!("{} has sent nothing for {} seconds", self.hosts.name(peer), silence.as_secs())
            }
            None => format!("{} has ended, or its connection is broken", self.hosts.name(lost)),
        }
    }
}

#[derive(Clone)]
pub struct PeerStream {
    channel: Arc<Channel>,
    peer: usize,
    detector: Arc<FailureDetector>,
}

impl PeerStream {
    pub fn new(channel: Channel, peer: usize, detector: Arc<FailureDetector>) -> io::Result<Self> {
        channel.socket.set_read_timeout(Some(PEER_TIMEOUT))?;
        Ok(Self { channel: Arc::new(channel), peer, detector })
    }

    /// Runs a read or a write, and returns its number of bytes. If the transfer fails, this function never returns.
    fn transfer_or_park(&self, transfer: impl FnOnce(&Channel) -> io::Result<usize>) -> usize {
        transfer(&self.channel).unwrap_or_else(|error| self.detector.lose_peer(self.peer, &error))
    }
}

impl Read for PeerStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.transfer_or_park(|mut channel| channel.read(buffer));
        lock(&self.detector.last_heard)[self.peer] = Some(Instant::now());
        Ok(bytes)
    }
}

impl Write for PeerStream {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        Ok(self.transfer_or_park(|mut channel| channel.write(buffer)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for PeerStream {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    /// Does nothing, as timely only ever asks for the mode that the socket is already in.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    /// Ignores errors, as a shutdown fails only if the other end has already gone.
    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.channel.socket.shutdown(how).or(Ok(()))
    }
}
