//! An encrypted and authenticated stream of bytes over TCP, by the Noise protocol of the `snow` crate.
//!
//! The pattern is `NNpsk0` (Perrin, "The Noise Protocol Framework", revision 34). Both ends prove that they have the key
//! without sending it, and each connection has fresh keys of its own. After the listener's [`GREETING`], everything on
//! the wire is a Noise message, preceded by its length in two bytes, high byte first.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use snow::{Builder, HandshakeState, StatelessTransportState};

use super::secret::Key;
use crate::base::limits::lock;

const PROTOCOL: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
/// The last byte is the version of the protocol. Release 0.2 had version 1.
const GREETING: &[u8; 16] = b"puzzlerun peer 2";
/// What a listener sends in place of its half of the handshake, to a caller that has another key.
const REFUSAL: &[u8] = b"";

const MAX_MESSAGE: usize = u16::MAX as usize;
const TAG: usize = 16;
/// A message of the handshake is a public key and a tag.
const HANDSHAKE_MESSAGE: usize = 32 + TAG;

/// Why a handshake has given no channel.
pub enum Refusal {
    /// The connection has failed, or the other end is some other program.
    Broken(io::Error),
    OtherKey,
    OtherVersion,
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// One thread may read from it while another writes.
pub struct Channel {
    pub socket: TcpStream,
    cipher: StatelessTransportState,
    outgoing: Mutex<Outgoing>,
    incoming: Mutex<Incoming>,
}

#[derive(Default)]
struct Outgoing {
    /// The number of the next message. No number may be used twice with one key.
    nonce: u64,
    message: Vec<u8>,
}

#[derive(Default)]
struct Incoming {
    /// The number of the next message, so one that is dropped, repeated or out of order fails to decrypt.
    nonce: u64,
    message: Vec<u8>,
    text: Vec<u8>,
    /// How many bytes of the text have been read.
    taken: usize,
}

impl Channel {
    /// The handshake of the end that has connected.
    pub fn call(socket: TcpStream, key: &Key) -> Result<Self, Refusal> {
        let mut greeting = [0; GREETING.len()];
        read_in_time(&socket, &mut greeting)?;
        if greeting[..GREETING.len() - 1] != GREETING[..GREETING.len() - 1] {
            return Err(io::Error::other("something else answers there").into());
        }
        if greeting != *GREETING {
            return Err(Refusal::OtherVersion);
        }
        let mut handshake = builder(key).and_then(Builder::build_initiator).map_err(failure)?;
        send_handshake(&socket, &mut handshake)?;
        receive_handshake(&socket, &mut handshake)?;
        Self::new(socket, handshake)
    }

    /// The handshake of the end that has listened. A caller's half of it may be a recording, so the caller is known to
    /// have the key only once something has been read from the channel.
    pub fn answer(socket: TcpStream, key: &Key) -> Result<Self, Refusal> {
        (&socket).write_all(GREETING)?;
        let mut handshake = builder(key).and_then(Builder::build_responder).map_err(failure)?;
        match receive_handshake(&socket, &mut handshake) {
            Ok(()) => send_handshake(&socket, &mut handshake)?,
            Err(Refusal::OtherKey) => {
                send(&socket, REFUSAL)?;
                return Err(Refusal::OtherKey);
            }
            Err(refusal) => return Err(refusal),
        }
        Self::new(socket, handshake)
    }

    fn new(socket: TcpStream, handshake: HandshakeState) -> Result<Self, Refusal> {
        let cipher = handshake.into_stateless_transport_mode().map_err(failure)?;
        Ok(Self { socket, cipher, outgoing: Mutex::default(), incoming: Mutex::default() })
    }
}

/// It gives at least one byte. Bytes that were changed on the way are an error of the kind [`ErrorKind::InvalidData`].
impl Read for &Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Incoming { nonce, message, text, taken } = &mut *lock(&self.incoming);
        while *taken == text.len() {
            receive(&self.socket, message)?;
            text.resize(message.len(), 0);
            let length = self.cipher.read_message(*nonce, message, text);
            text.truncate(*length.as_ref().unwrap_or(&0));
            *taken = 0;
            length.or(Err(ErrorKind::InvalidData))?;
            *nonce += 1;
        }
        let length = (&text[*taken..]).read(buffer)?;
        *taken += length;
        Ok(length)
    }
}

impl Write for &Channel {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let text = &buffer[..buffer.len().min(MAX_MESSAGE - TAG)];
        let Outgoing { nonce, message } = &mut *lock(&self.outgoing);
        message.resize(text.len() + TAG, 0);
        self.cipher.write_message(*nonce, text, message).map_err(failure)?;
        *nonce += 1;
        send(&self.socket, message).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn builder(key: &Key) -> Result<Builder<'_>, snow::Error> {
    Builder::new(PROTOCOL.parse()?).prologue(GREETING)?.psk(0, &key.0)
}

fn failure(error: snow::Error) -> io::Error {
    io::Error::other(error.to_string())
}

fn send_handshake(socket: &TcpStream, handshake: &mut HandshakeState) -> io::Result<()> {
    let mut message = [0; HANDSHAKE_MESSAGE];
    let length = handshake.write_message(&[], &mut message).map_err(failure)?;
    send(socket, &message[..length])
}

fn receive_handshake(socket: &TcpStream, handshake: &mut HandshakeState) -> Result<(), Refusal> {
    let mut message = Vec::new();
    receive(socket, &mut message)?;
    handshake.read_message(&message, &mut []).map(drop).or(Err(Refusal::OtherKey))
}

fn send(mut socket: &TcpStream, message: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(message.len() as u16).to_be_bytes(), message].concat())
}

fn receive(socket: &TcpStream, message: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 2];
    read_in_time(socket, &mut length)?;
    message.resize(u16::from_be_bytes(length).into(), 0);
    read_in_time(socket, message)
}

/// Fills the buffer, and holds the socket's timeout against the whole of it. If a length has been changed on the way,
/// the bytes that it promises would otherwise trickle in for many minutes before the change showed.
fn read_in_time(mut socket: &TcpStream, mut buffer: &mut [u8]) -> io::Result<()> {
    let started = Instant::now();
    while !buffer.is_empty() {
        match socket.read(buffer) {
            Ok(0) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed")),
            Ok(length) => buffer = &mut buffer[length..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        if !buffer.is_empty() && started.elapsed() > socket.read_timeout()?.unwrap_or(Duration::MAX) {
            return Err(ErrorKind::TimedOut.into());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    /// The caller's end and the listener's.
    fn connected() -> (Channel, Channel) {
        let (listener, key) = (TcpListener::bind("127.0.0.1:0").unwrap(), Key::of(b"shared"));
        let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        std::thread::scope(|scope| {
            let answered = scope.spawn(|| Channel::answer(listener.accept().unwrap().0, &key).ok().unwrap());
            (Channel::call(socket, &key).ok().unwrap(), answered.join().unwrap())
        })
    }

    /// Writes to a channel, and takes the message off the wire before the other end can read it.
    fn intercept(mut from: &Channel, to: &Channel, text: &[u8]) -> Vec<u8> {
        let mut message = Vec::new();
        from.write_all(text).and_then(|()| receive(&to.socket, &mut message)).unwrap();
        message
    }

    #[test]
    fn texts_of_any_length_arrive_whole() {
        let (caller, listener) = connected();
        for length in [1, MAX_MESSAGE - TAG, MAX_MESSAGE - TAG + 1, 300_000] {
            let (text, mut arrived) =
                (Vec::from_iter((0..length).map(|at| (at % 251) as u8)), vec![0; length]);
            std::thread::scope(|scope| {
                scope.spawn(|| (&caller).write_all(&text).unwrap());
                arrived.chunks_mut(1000).for_each(|piece| (&listener).read_exact(piece).unwrap());
            });
            assert!(arrived == text, "{length} bytes");
        }
    }

    #[test]
    fn a_message_is_read_only_unchanged_and_in_its_turn() {
        let first_fault = |choose: fn(Vec<Vec<u8>>) -> Vec<Vec<u8>>| {
            let (caller, listener) = connected();
            let sent = (0..2).map(|_| intercept(&caller, &listener, b"text")).collect();
            choose(sent).iter().position(|message| {
                send(&caller.socket, message).unwrap();
                let read = (&listener).read(&mut [0; 4]).map_err(|error| error.kind());
                assert!(matches!(read, Ok(4) | Err(ErrorKind::InvalidData)), "{read:?}");
                read.is_err()
            })
        };
        assert_eq!(first_fault(|sent| sent), None);
        assert_eq!(first_fault(|sent| vec![sent[1].clone()]), Some(0));
        assert_eq!(first_fault(|sent| vec![sent[0].clone(); 2]), Some(1));
        assert_eq!(first_fault(|sent| vec![sent[0].iter().map(|byte| byte ^ 1).collect()]), Some(0));
        assert_eq!(first_fault(|_| vec![Vec::new()]), Some(0));
    }

    #[test]
    fn a_message_that_only_trickles_in_times_out() {
        let (caller, listener) = connected();
        listener.socket.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
        let trickle = std::thread::spawn(move || {
            while (&caller.socket).write_all(&[0xff]).is_ok() {
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let error = (&listener).read(&mut [0]).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock), "{error}");
        drop(listener);
        trickle.join().unwrap();
    }
}
