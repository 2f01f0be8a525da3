//! How two processes check that they are running the same search. Over a new encrypted [`Channel`], the process that
//! connected sends its [`Identity`], and the process that listened replies with its own.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde::{Deserialize, Serialize};

use super::channel::{Channel, NoiseError};
use super::hosts::Hosts;
use super::secret::{self, PresharedKey};
use crate::base::diagnostic::Diagnostic;
use crate::cli::run_spec::{RunSpec, checksum};

const VERSION_HELP: &str = "install one version on all the machines";

/// A process's version and number, with checksums of the hosts file, puzzle and input that it was given.
#[derive(Serialize, Deserialize)]
struct Identity {
    version: String,
    process: usize,
    hosts: u64,
    puzzle: u64,
    input: u64,
}

pub struct Credentials {
    key: PresharedKey,
    identity: Identity,
    pub hosts: Hosts,
}

pub enum HandshakeError {
    /// The connection failed. This does not end the run.
    Dropped(io::Error),
    /// An incoming connection does not have the secret. This does not end the run.
    Unauthenticated,
    /// The two processes were started with different settings. This ends the run.
    Mismatch(Diagnostic),
}

impl From<io::Error> for HandshakeError {
    fn from(error: io::Error) -> Self {
        Self::Dropped(error)
    }
}

impl Credentials {
    pub fn new(key: PresharedKey, process: usize, hosts: &Hosts, spec: &RunSpec) -> Self {
        let identity = Identity {
            version: env!("CARGO_PKG_VERSION").into(),
            process,
            hosts: checksum(&hosts.addresses),
            puzzle: checksum(&spec.puzzle),
            input: checksum(&spec.input),
        };
        Self { key, identity, hosts: hosts.clone() }
    }

    pub fn process(&self) -> usize {
        self.identity.process
    }

    /// Performs the handshake on an outgoing connection to process `peer`.
    pub fn initiate(&self, socket: TcpStream, peer: usize) -> Result<Channel, HandshakeError> {
        let channel = Channel::initiate(socket, &self.key).map_err(|error| match error {
            NoiseError::Broken(error) => HandshakeError::Dropped(error),
            NoiseError::OtherKey => {
                let help = format!("give every process the same {}", secret::VARIABLE);
                self.mismatch(peer, "has another secret", &help)
            }
            NoiseError::OtherVersion => {
                self.mismatch(peer, "runs another version of puzzlerun", VERSION_HELP)
            }
        })?;
        self.identity.send(&channel)?;
        let identity = Identity::receive(&channel)?;
        self.require_match(&identity, identity.process == peer).map(|()| channel)
    }

    /// Performs the handshake on an incoming connection. Returns the number of the process at the other end, and the
    /// channel.
    pub fn respond(&self, socket: TcpStream) -> Result<(usize, Channel), HandshakeError> {
        let channel = Channel::respond(socket, &self.key).map_err(|error| match error {
            NoiseError::Broken(error) => HandshakeError::Dropped(error),
            NoiseError::OtherKey | NoiseError::OtherVersion => HandshakeError::Unauthenticated,
        })?;
        let identity = Identity::receive(&channel)?;
        self.identity.send(&channel)?;
        let expected_peers = self.process() + 1..self.hosts.addresses.len();
        self.require_match(&identity, expected_peers.contains(&identity.process))
            .map(|()| (identity.process, channel))
    }

    fn require_match(&self, other: &Identity, is_expected: bool) -> Result<(), HandshakeError> {
        let own = &self.identity;
        let (difference, help) = if other.version != own.version {
            let difference = format!("runs puzzlerun {}, and this is {}", other.version, own.version);
            (difference, VERSION_HELP)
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
        Err(self.mismatch(other.process, &difference, help))
    }

    fn mismatch(&self, peer: usize, difference: &str, help: &str) -> HandshakeError {
        HandshakeError::Mismatch(
            Diagnostic::new(format!("{} {difference}", self.hosts.name(peer))).help(help),
        )
    }
}

/// On the wire, an identity is JSON, preceded by its length as two big-endian bytes.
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
