//! Sets up a full mesh of connections between the processes. Each process connects to the processes before it in the
//! hosts file, and accepts connections from those after it.
//!
//! Every handshake runs on its own thread, so that a slow or silent peer does not hold up the others.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::channel::Channel;
use super::handshake::{Credentials, HandshakeError};
use super::{LOST_PEERS, loopback, secret};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limit, Limits, Run};
use crate::cli::console;

/// How long to wait for all the other processes to be connected.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(25);
/// The timeout for connecting, and for each read during a handshake.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_millis(20);

enum ConnectionEvent {
    Connected(usize, Box<Channel>),
    /// Connecting to the peer with this number failed, and will be retried.
    ConnectFailed(usize, io::Error),
    /// An incoming connection did not have the secret.
    Rejected,
    Mismatch(Diagnostic),
}

/// Connects to every other process. Returns the channels by process number, with `None` for this process.
pub fn connect_all(credentials: Arc<Credentials>, limits: &Limits) -> Run<Vec<Option<Channel>>> {
    let (process, hosts, started) = (credentials.process(), &credentials.hosts, Instant::now());
    let listener = listen(&hosts.addresses[process], process)?;
    let own = listener.local_addr().ok();
    let loopback_hint = own.and_then(|own| loopback::listener_hint(hosts, process, own.ip()));
    loopback_hint.iter().for_each(|hint| console::note(hint));
    let (sender, events) = mpsc::channel();
    for peer in 0..process {
        let (credentials, sender) = (credentials.clone(), sender.clone());
        in_background(move || connect_with_retries(&credentials, peer, &sender));
    }

    let mut channels: Vec<_> = hosts.addresses.iter().map(|_| None).collect();
    let mut reasons = vec!["it has not called".to_owned(); channels.len()];
    let mut has_refused = false;
    loop {
        let mut missing =
            (0..channels.len()).filter(|&peer| peer != process && channels[peer].is_none()).peekable();
        if missing.peek().is_none() {
            return Ok(channels);
        }
        if started.elapsed() > STARTUP_TIMEOUT {
            let seconds = STARTUP_TIMEOUT.as_secs();
            let absences = missing.map(|peer| {
                format!("{} is missing after {seconds} seconds: {}", hosts.name(peer), reasons[peer])
            });
            let refusal = has_refused
                .then(|| format!("a caller was turned away, as it had another {}", secret::VARIABLE));
            LOST_PEERS.get_or_init(|| absences.chain(refusal).chain(loopback_hint).collect());
            return Err(Limit::Peer.into());
        }
        limits.poll()?;
        if let Ok((socket, _)) = listener.accept() {
            let (credentials, sender) = (credentials.clone(), sender.clone());
            in_background(move || respond(&credentials, socket, &sender));
        }
        match events.recv_timeout(Duration::from_millis(1)) {
            Ok(ConnectionEvent::Connected(peer, channel)) => channels[peer] = Some(*channel),
            Ok(ConnectionEvent::ConnectFailed(peer, error)) => reasons[peer] = error.to_string(),
            Ok(ConnectionEvent::Rejected) => has_refused = true,
            Ok(ConnectionEvent::Mismatch(error)) => return Err(error.into()),
            Err(_) => {}
        }
    }
}

fn listen(address: &str, process: usize) -> Result<TcpListener, Diagnostic> {
    let bind = || {
        let mut candidates: Vec<_> = address.to_socket_addrs()?.collect();
        // A machine's name may stand for both a loopback address and the one that other machines can reach.
        candidates.sort_by_key(|candidate| candidate.ip().is_loopback());
        let listener = TcpListener::bind(&candidates[..])?;
        listener.set_nonblocking(true).map(|()| listener)
    };
    bind().map_err(|error| {
        Diagnostic::new(format!("cannot listen on {address}: {error}")).help(match error.kind() {
            ErrorKind::AddrInUse => {
                "give each process its own `--process`, and a port that nothing else uses".into()
            }
            _ => format!("the line of `--hosts` for process {process} must name this machine"),
        })
    })
}

/// Runs `work` on a new thread. If no thread can be started, the connection is not made, and the peer is later reported
/// as missing.
fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = std::thread::Builder::new().spawn(work);
}

/// Tries to connect to `peer` until a handshake succeeds or is rejected, or until [`connect_all`] has returned.
fn connect_with_retries(credentials: &Credentials, peer: usize, sender: &Sender<ConnectionEvent>) {
    let address = &credentials.hosts.addresses[peer];
    let initiate = || {
        let socket = connect(address).map_err(|error| loopback::explain_refusal(address, error))?;
        credentials.initiate(socket, peer)
    };
    loop {
        let event = match initiate() {
            Ok(channel) => ConnectionEvent::Connected(peer, channel.into()),
            Err(HandshakeError::Dropped(error)) => ConnectionEvent::ConnectFailed(peer, error),
            Err(HandshakeError::Unauthenticated) => ConnectionEvent::Rejected,
            Err(HandshakeError::Mismatch(error)) => ConnectionEvent::Mismatch(error),
        };
        let is_settled = !matches!(event, ConnectionEvent::ConnectFailed(..));
        if sender.send(event).is_err() || is_settled {
            return;
        }
        std::thread::sleep(RETRY_DELAY);
    }
}

fn connect(address: &str) -> io::Result<TcpStream> {
    let mut result = Err(ErrorKind::AddrNotAvailable.into());
    for candidate in address.to_socket_addrs()? {
        result = result.or_else(|_: io::Error| TcpStream::connect_timeout(&candidate, HANDSHAKE_TIMEOUT));
    }
    let socket = result?;
    // TCP self-connection: connecting to a local port on which nothing listens yet may pick that same port as the
    // source, and so connect the socket to itself.
    if socket.local_addr()? == socket.peer_addr()? {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    configure_socket(&socket).map(|()| socket)
}

fn respond(credentials: &Credentials, socket: TcpStream, sender: &Sender<ConnectionEvent>) {
    let event = match configure_socket(&socket)
        .map_err(HandshakeError::from)
        .and_then(|()| credentials.respond(socket))
    {
        Ok((peer, channel)) => ConnectionEvent::Connected(peer, channel.into()),
        Err(HandshakeError::Unauthenticated) => ConnectionEvent::Rejected,
        Err(HandshakeError::Dropped(_)) => return,
        Err(HandshakeError::Mismatch(error)) => ConnectionEvent::Mismatch(error),
    };
    // The send fails harmlessly if `connect_all` has already returned.
    let _ = sender.send(event);
}

fn configure_socket(socket: &TcpStream) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(HANDSHAKE_TIMEOUT))
}
