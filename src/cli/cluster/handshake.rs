//! How two processes show each other that they know the secret, and that they are on the same search.
//!
//! Each sends a random challenge. The caller answers first, with its [`Card`] and an HMAC of that and both challenges,
//! and only then does the listener do the same. So the secret is never sent, a recording is of no use, and a stranger
//! who connects learns nothing against which to test guesses.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::SECRET;
use super::hosts::Hosts;
use crate::cli::question::{Question, checksum};
use crate::diagnostic::Diagnostic;

const GREETING: &[u8; 16] = b"puzzlerun peer 1";
const ACCEPTED: u8 = 1;

type Challenge = [u8; 32];

/// Who a process is, and what it was given.
#[derive(Serialize, Deserialize)]
struct Card {
    version: String,
    process: usize,
    hosts: u64,
    puzzle: u64,
    input: u64,
}

pub struct Credentials {
    secret: Vec<u8>,
    card: Card,
    pub hosts: Hosts,
}

pub enum Failure {
    /// The connection failed, or a stranger made it. The run can go on.
    Dropped(io::Error),
    /// Another process was started wrongly, or this one was.
    Disagreement(Diagnostic),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Dropped(error)
    }
}

/// One end of a connection, once the challenges are known.
struct Conversation<'a> {
    socket: &'a mut TcpStream,
    credentials: &'a Credentials,
    challenges: [Challenge; 2],
}

#[derive(Clone, Copy)]
enum Role {
    Caller,
    Listener,
}

impl Credentials {
    pub fn new(secret: Vec<u8>, process: usize, hosts: &Hosts, question: &Question) -> Self {
        let card = Card {
            version: env!("CARGO_PKG_VERSION").into(),
            process,
            hosts: checksum(&hosts.addresses),
            puzzle: checksum(&question.puzzle),
            input: checksum(&question.input),
        };
        Self { secret, card, hosts: hosts.clone() }
    }

    pub fn process(&self) -> usize {
        self.card.process
    }

    pub fn call(&self, socket: &mut TcpStream, peer: usize) -> Result<(), Failure> {
        if receive(socket)? != *GREETING {
            return Err(io::Error::other("something else answers there").into());
        }
        let challenges = [receive(socket)?, challenge()?];
        socket.write_all(&challenges[1])?;
        let mut conversation = Conversation { socket, credentials: self, challenges };
        conversation.show_card(Role::Caller)?;
        let card = match receive(conversation.socket)? {
            [ACCEPTED] => conversation.read_card(Role::Listener)?,
            _ => None,
        };
        let card = card.ok_or_else(|| {
            let error = Diagnostic::new(format!("{} has another secret", self.hosts.name(peer)));
            Failure::Disagreement(error.help(format!("give every process the same {SECRET}")))
        })?;
        self.agree(&card, card.process == peer)
    }

    /// Gives the number of the process that has called.
    pub fn answer(&self, socket: &mut TcpStream) -> Result<usize, Failure> {
        let own = challenge()?;
        socket.write_all(&[&GREETING[..], &own].concat())?;
        let challenges = [own, receive(socket)?];
        let mut conversation = Conversation { socket, credentials: self, challenges };
        let card = conversation.read_card(Role::Caller)?;
        conversation.socket.write_all(&[if card.is_some() { ACCEPTED } else { 0 }])?;
        let card = card.ok_or(io::Error::from(io::ErrorKind::PermissionDenied))?;
        conversation.show_card(Role::Listener)?;
        let callers = self.process() + 1..self.hosts.addresses.len();
        self.agree(&card, callers.contains(&card.process)).map(|()| card.process)
    }

    fn agree(&self, other: &Card, is_expected: bool) -> Result<(), Failure> {
        let own = &self.card;
        let (difference, help) = if other.version != own.version {
            let difference = format!("runs puzzlerun {}, and this is {}", other.version, own.version);
            (difference, "install one version on all the machines")
        } else if other.hosts != own.hosts || !is_expected {
            (
                "has another list of hosts".into(),
                "give every process the same `--hosts`, and its own `--process`",
            )
        } else if other.puzzle != own.puzzle {
            ("has another puzzle".into(), "give every process the same file, and the same `--goal`")
        } else if other.input != own.input {
            ("has another input".into(), "give every process the same input, `--set` and `--after`")
        } else {
            return Ok(());
        };
        let message = format!("{} {difference}", self.hosts.name(other.process));
        Err(Failure::Disagreement(Diagnostic::new(message).help(help)))
    }
}

impl Conversation<'_> {
    fn signature(&self, role: Role, card: &[u8]) -> Hmac<Sha256> {
        let mac = Hmac::new_from_slice(&self.credentials.secret).expect("a key may have any length");
        mac.chain_update([role as u8]).chain_update(self.challenges.as_flattened()).chain_update(card)
    }

    fn show_card(&mut self, role: Role) -> io::Result<()> {
        let card = serde_json::to_vec(&self.credentials.card)?;
        let signature = self.signature(role, &card).finalize().into_bytes();
        self.socket.write_all(&[&(card.len() as u16).to_le_bytes(), &card[..], &signature].concat())
    }

    /// The other's card, if it is signed with the secret.
    fn read_card(&mut self, role: Role) -> io::Result<Option<Card>> {
        let mut card = vec![0; u16::from_le_bytes(receive(self.socket)?).into()];
        self.socket.read_exact(&mut card)?;
        let signature: [u8; 32] = receive(self.socket)?;
        let is_signed = self.signature(role, &card).verify_slice(&signature).is_ok();
        Ok(is_signed.then(|| serde_json::from_slice(&card)).transpose()?)
    }
}

fn challenge() -> io::Result<Challenge> {
    let mut challenge = Challenge::default();
    getrandom::fill(&mut challenge).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(challenge)
}

fn receive<const N: usize>(socket: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    socket.read_exact(&mut bytes).map(|()| bytes)
}
