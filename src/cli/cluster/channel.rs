//! An encrypted and authenticated byte stream over TCP, using the Noise protocol as implemented by the `snow` crate.
//!
//! The handshake pattern is `NNpsk0` (Perrin, "The Noise Protocol Framework", revision 34). Both ends prove that they
//! have the pre-shared key without sending it, and each connection gets fresh session keys. The end that connects is
//! the initiator, and the end that listens is the responder. After the responder's [`GREETING`], everything on the wire
//! is a Noise message, preceded by its length as two big-endian bytes.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use snow::{Builder, HandshakeState, StatelessTransportState};

use super::secret::PresharedKey;
use crate::base::limits::lock;

const PROTOCOL: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
/// The last byte is the version of the protocol. Release 0.2 had version 1.
const GREETING: &[u8; 16] = b"puzzlerun peer 2";
/// What the responder sends in place of its handshake message, if the initiator has a different key.
const WRONG_KEY_REPLY: &[u8] = b"";

const MAX_MESSAGE: usize = u16::MAX as usize;
const TAG_BYTES: usize = 16;
/// The length of a handshake message: a public key and an authentication tag.
const HANDSHAKE_MESSAGE: usize = 32 + TAG_BYTES;

/// Why the Noise handshake failed.
pub enum NoiseError {
    /// The connection has failed, or the other end is some other program.
    Broken(io::Error),
    OtherKey,
    OtherVersion,
}

impl From<io::Error> for NoiseError {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// An encrypted connection. One thread may read from it while another writes.
pub struct Channel {
    pub socket: TcpStream,
    cipher: StatelessTransportState,
    outgoing: Mutex<Outgoing>,
    incoming: Mutex<Incoming>,
}

#[derive(Default)]
struct Outgoing {
    /// The sequence number of the next message. A nonce must never be used twice with one key.
    nonce: u64,
    message: Vec<u8>,
}

#[derive(Default)]
struct Incoming {
    /// The sequence number of the next message. A message that is dropped, replayed or reordered fails to decrypt.
    nonce: u64,
    message: Vec<u8>,
    plaintext: Vec<u8>,
    /// How many bytes of `plaintext` have been returned to the reader.
    taken: usize,
}

impl Channel {
    /// Performs the handshake as the initiator.
    pub fn initiate(socket: TcpStream, key: &PresharedKey) -> Result<Self, NoiseError> {
        let mut greeting = [0; GREETING.len()];
        read_with_deadline(&socket, &mut greeting)?;
        if greeting[..GREETING.len() - 1] != GREETING[..GREETING.len() - 1] {
            return Err(io::Error::other("something else answers there").into());
        }
        if greeting != *GREETING {
            return Err(NoiseError::OtherVersion);
        }
        let mut handshake = builder(key).and_then(Builder::build_initiator).map_err(failure)?;
        send_handshake(&socket, &mut handshake)?;
        receive_handshake(&socket, &mut handshake)?;
        Self::new(socket, handshake)
    }

    /// Performs the handshake as the responder. The initiator's message may be a replay, so the initiator is known to
    /// have the key only once something has been read from the channel.
    pub fn respond(socket: TcpStream, key: &PresharedKey) -> Result<Self, NoiseError> {
        (&socket).write_all(GREETING)?;
        let mut handshake = builder(key).and_then(Builder::build_responder).map_err(failure)?;
        match receive_handshake(&socket, &mut handshake) {
            Ok(()) => send_handshake(&socket, &mut handshake)?,
            Err(NoiseError::OtherKey) => {
                send(&socket, WRONG_KEY_REPLY)?;
                return Err(NoiseError::OtherKey);
            }
            Err(error) => return Err(error),
        }
        Self::new(socket, handshake)
    }

    fn new(socket: TcpStream, handshake: HandshakeState) -> Result<Self, NoiseError> {
        let cipher = handshake.into_stateless_transport_mode().map_err(failure)?;
        Ok(Self { socket, cipher, outgoing: Mutex::default(), incoming: Mutex::default() })
    }
}

/// A read blocks until it has at least one byte. Data that was altered in transit gives [`ErrorKind::InvalidData`].
impl Read for &Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Incoming { nonce, message, plaintext, taken } = &mut *lock(&self.incoming);
        while *taken == plaintext.len() {
            receive(&self.socket, message)?;
            plaintext.resize(message.len(), 0);
            let length = self.cipher.read_message(*nonce, message, plaintext);
            plaintext.truncate(*length.as_ref().unwrap_or(&0));
            *taken = 0;
            length.or(Err(ErrorKind::InvalidData))?;
            *nonce += 1;
        }
        let length = (&plaintext[*taken..]).read(buffer)?;
        *taken += length;
        Ok(length)
    }
}

impl Write for &Channel {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let plaintext = &buffer[..buffer.len().min(MAX_MESSAGE - TAG_BYTES)];
        let Outgoing { nonce, message } = &mut *lock(&self.outgoing);
        message.resize(plaintext.len() + TAG_BYTES, 0);
        self.cipher.write_message(*nonce, plaintext, message).map_err(failure)?;
        *nonce += 1;
        send(&self.socket, message).map(|()| plaintext.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn builder(key: &PresharedKey) -> Result<Builder<'_>, snow::Error> {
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

fn receive_handshake(socket: &TcpStream, handshake: &mut HandshakeState) -> Result<(), NoiseError> {
    let mut message = Vec::new();
    receive(socket, &mut message)?;
    handshake.read_message(&message, &mut []).map(drop).or(Err(NoiseError::OtherKey))
}

fn send(mut socket: &TcpStream, message: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(message.len() as u16).to_be_bytes(), message].concat())
}

fn receive(socket: &TcpStream, message: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 2];
    read_with_deadline(socket, &mut length)?;
    message.resize(u16::from_be_bytes(length).into(), 0);
    read_with_deadline(socket, message)
}

/// Like `read_exact`, but applies the socket's timeout to the whole buffer rather than to each read. Otherwise, if a
/// length prefix were altered in transit, the bytes that it promises could trickle in for many minutes before
/// decryption failed.
fn read_with_deadline(mut socket: &TcpStream, mut buffer: &mut [u8]) -> io::Result<()> {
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

    /// The initiator's and the responder's ends of one connection.
    fn connected() -> (Channel, Channel) {
        let (listener, key) = (TcpListener::bind("127.0.0.1:0").unwrap(), PresharedKey::of(b"shared"));
        let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        std::thread::scope(|scope| {
            let answered = scope.spawn(|| Channel::respond(listener.accept().unwrap().0, &key).ok().unwrap());
            (Channel::initiate(socket, &key).ok().unwrap(), answered.join().unwrap())
        })
    }

    /// Writes to a channel, and takes the message off the wire before the other end can read it.
    fn intercept(mut from: &Channel, to: &Channel, plaintext: &[u8]) -> Vec<u8> {
        let mut message = Vec::new();
        from.write_all(plaintext).and_then(|()| receive(&to.socket, &mut message)).unwrap();
        message
    }

    #[test]
    fn texts_of_any_length_arrive_whole() {
        let (initiator, listener) = connected();
        for length in [1, MAX_MESSAGE - TAG_BYTES, MAX_MESSAGE - TAG_BYTES + 1, 300_000] {
            let (plaintext, mut arrived) =
                (Vec::from_iter((0..length).map(|at| (at % 251) as u8)), vec![0; length]);
            std::thread::scope(|scope| {
                scope.spawn(|| (&initiator).write_all(&plaintext).unwrap());
                arrived.chunks_mut(1000).for_each(|piece| (&listener).read_exact(piece).unwrap());
            });
            assert!(arrived == plaintext, "{length} bytes");
        }
    }

    #[test]
    fn a_message_is_read_only_unchanged_and_in_its_turn() {
        let first_fault = |choose: fn(Vec<Vec<u8>>) -> Vec<Vec<u8>>| {
            let (initiator, listener) = connected();
            let sent = (0..2).map(|_| intercept(&initiator, &listener, b"text")).collect();
            choose(sent).iter().position(|message| {
                send(&initiator.socket, message).unwrap();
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
        let (initiator, listener) = connected();
        listener.socket.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
        let trickle = std::thread::spawn(move || {
            while (&initiator.socket).write_all(&[0xff]).is_ok() {
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let error = (&listener).read(&mut [0]).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock), "{error}");
        drop(listener);
        trickle.join().unwrap();
    }
}
