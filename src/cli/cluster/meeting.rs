//! A connection between each two processes. Each calls those before it in the list, and is called by the rest.
//!
//! Every call and every answer has a thread, so nobody who is slow or silent holds up the others.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::channel::Channel;
use super::handshake::{Credentials, Failure};
use super::{LOSS, loopback, secret};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limit, Limits, Run};
use crate::cli::console;

/// How long the others have to turn up.
const PATIENCE: Duration = Duration::from_secs(25);
/// How long one connection has for each step of a handshake.
const STEP: Duration = Duration::from_secs(5);
const BETWEEN_CALLS: Duration = Duration::from_millis(20);

enum News {
    Met(usize, Box<Channel>),
    /// A call to this process has failed, and will be made again.
    Unanswered(usize, io::Error),
    /// Someone has called who does not know the secret.
    Refused,
    Disagreement(Diagnostic),
}

/// A channel to each process but this one.
pub fn meet(credentials: Arc<Credentials>, limits: &Limits) -> Run<Vec<Option<Channel>>> {
    let (process, hosts, started) = (credentials.process(), &credentials.hosts, Instant::now());
    let listener = listen(&hosts.addresses[process], process)?;
    let own = listener.local_addr().ok();
    let loopback_hint = own.and_then(|own| loopback::listener_hint(hosts, process, own.ip()));
    loopback_hint.iter().for_each(|hint| console::note(hint));
    let (sender, news) = mpsc::channel();
    for peer in 0..process {
        let (credentials, sender) = (credentials.clone(), sender.clone());
        in_background(move || keep_calling(&credentials, peer, &sender));
    }

    let mut channels: Vec<_> = hosts.addresses.iter().map(|_| None).collect();
    let mut excuses = vec!["it has not called".to_owned(); channels.len()];
    let mut has_refused = false;
    loop {
        let mut missing =
            (0..channels.len()).filter(|&peer| peer != process && channels[peer].is_none()).peekable();
        if missing.peek().is_none() {
            return Ok(channels);
        }
        if started.elapsed() > PATIENCE {
            let seconds = PATIENCE.as_secs();
            let absences = missing.map(|peer| {
                format!("{} is missing after {seconds} seconds: {}", hosts.name(peer), excuses[peer])
            });
            let refusal = has_refused
                .then(|| format!("a caller was turned away, as it had another {}", secret::VARIABLE));
            LOSS.get_or_init(|| absences.chain(refusal).chain(loopback_hint).collect());
            return Err(Limit::Peer.into());
        }
        limits.poll()?;
        if let Ok((socket, _)) = listener.accept() {
            let (credentials, sender) = (credentials.clone(), sender.clone());
            in_background(move || answer(&credentials, socket, &sender));
        }
        match news.recv_timeout(Duration::from_millis(1)) {
            Ok(News::Met(peer, channel)) => channels[peer] = Some(*channel),
            Ok(News::Unanswered(peer, error)) => excuses[peer] = error.to_string(),
            Ok(News::Refused) => has_refused = true,
            Ok(News::Disagreement(error)) => return Err(error.into()),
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

/// If the system refuses a thread, the connection is not made, which is reported in its turn.
fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = std::thread::Builder::new().spawn(work);
}

/// Until there is an answer, or the meeting is over.
fn keep_calling(credentials: &Credentials, peer: usize, sender: &Sender<News>) {
    let address = &credentials.hosts.addresses[peer];
    let call = || {
        let socket = connect(address).map_err(|error| loopback::explain_refusal(address, error))?;
        credentials.call(socket, peer)
    };
    loop {
        let news = match call() {
            Ok(channel) => News::Met(peer, channel.into()),
            Err(Failure::Dropped(error)) => News::Unanswered(peer, error),
            Err(Failure::Stranger) => News::Refused,
            Err(Failure::Disagreement(error)) => News::Disagreement(error),
        };
        let is_settled = !matches!(news, News::Unanswered(..));
        if sender.send(news).is_err() || is_settled {
            return;
        }
        std::thread::sleep(BETWEEN_CALLS);
    }
}

fn connect(address: &str) -> io::Result<TcpStream> {
    let mut result = Err(ErrorKind::AddrNotAvailable.into());
    for candidate in address.to_socket_addrs()? {
        result = result.or_else(|_: io::Error| TcpStream::connect_timeout(&candidate, STEP));
    }
    let socket = result?;
    // A call to a port of this machine on which nothing listens yet may be given that very port, and reach itself.
    if socket.local_addr()? == socket.peer_addr()? {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    prepare(&socket).map(|()| socket)
}

fn answer(credentials: &Credentials, socket: TcpStream, sender: &Sender<News>) {
    let news = match prepare(&socket).map_err(Failure::from).and_then(|()| credentials.answer(socket)) {
        Ok((peer, channel)) => News::Met(peer, channel.into()),
        Err(Failure::Stranger) => News::Refused,
        Err(Failure::Dropped(_)) => return,
        Err(Failure::Disagreement(error)) => News::Disagreement(error),
    };
    // The meeting may be over.
    let _ = sender.send(news);
}

fn prepare(socket: &TcpStream) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(STEP))
}
