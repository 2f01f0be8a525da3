//! How two processes find out that they are on the same search. Over a new [`Channel`], the caller sends its [`Identity`],
//! and the listener answers with its own.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde::{Deserialize, Serialize};

use super::channel::{Channel, Refusal};
use super::hosts::Hosts;
use super::secret::{self, Key};
use crate::base::diagnostic::Diagnostic;
use crate::cli::question::{Question, checksum};

const ONE_VERSION: &str = "install one version on all the machines";

/// Who a process is, and what it was given.
#[derive(Serialize, Deserialize)]
struct Identity {
    version: String,
    process: usize,
    hosts: u64,
    puzzle: u64,
    input: u64,
}

pub struct Credentials {
    key: Key,
    identity: Identity,
    pub hosts: Hosts,
}

pub enum Failure {
    /// The connection has failed. The run can go on.
    Dropped(io::Error),
    /// A caller does not have the secret. The run can go on.
    Stranger,
    /// Another process was started wrongly, or this one was.
    Disagreement(Diagnostic),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Dropped(error)
    }
}

impl Credentials {
    pub fn new(key: Key, process: usize, hosts: &Hosts, question: &Question) -> Self {
        let identity = Identity {
            version: env!("CARGO_PKG_VERSION").into(),
            process,
            hosts: checksum(&hosts.addresses),
            puzzle: checksum(&question.puzzle),
            input: checksum(&question.input),
        };
        Self { key, identity, hosts: hosts.clone() }
    }

    pub fn process(&self) -> usize {
        self.identity.process
    }

    pub fn call(&self, socket: TcpStream, peer: usize) -> Result<Channel, Failure> {
        let channel = Channel::call(socket, &self.key).map_err(|refusal| match refusal {
            Refusal::Broken(error) => Failure::Dropped(error),
            Refusal::OtherKey => {
                let help = format!("give every process the same {}", secret::VARIABLE);
                self.disagreement(peer, "has another secret", &help)
            }
            Refusal::OtherVersion => {
                self.disagreement(peer, "runs another version of puzzlerun", ONE_VERSION)
            }
        })?;
        self.identity.send(&channel)?;
        let identity = Identity::receive(&channel)?;
        self.agree(&identity, identity.process == peer).map(|()| channel)
    }

    /// Also gives the number of the process that has called.
    pub fn answer(&self, socket: TcpStream) -> Result<(usize, Channel), Failure> {
        let channel = Channel::answer(socket, &self.key).map_err(|refusal| match refusal {
            Refusal::Broken(error) => Failure::Dropped(error),
            Refusal::OtherKey | Refusal::OtherVersion => Failure::Stranger,
        })?;
        let identity = Identity::receive(&channel)?;
        self.identity.send(&channel)?;
        let callers = self.process() + 1..self.hosts.addresses.len();
        self.agree(&identity, callers.contains(&identity.process)).map(|()| (identity.process, channel))
    }

    fn agree(&self, other: &Identity, is_expected: bool) -> Result<(), Failure> {
        let own = &self.identity;
        let (difference, help) = if other.version != own.version {
            let difference = format!("runs puzzlerun {}, and this is {}", other.version, own.version);
            (difference, ONE_VERSION)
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
        Err(self.disagreement(other.process, &difference, help))
    }

    fn disagreement(&self, peer: usize, difference: &str, help: &str) -> Failure {
        Failure::Disagreement(Diagnostic::new(format!("{} {difference}", self.hosts.name(peer))).help(help))
    }
}

/// A card is sent as JSON, after its length in two bytes.
impl Identity {
    fn send(&self, mut channel: &Channel) -> io::Result<()> {
        let json = serde_json::to_vec(self)?;
        channel.write_all(&[&(json.len() as u16).to_be_bytes(), &json[..]].concat())
    }

    fn receive(mut channel: &Channel) -> io::Result<Self> {
        let mut length = [0; 2];
        channel.read_exact(&mut length)?;
        let mut json = vec![0; u16::from_be_bytes(length).into()];
        channel.read_exact(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }
}
