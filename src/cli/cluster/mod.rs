//! `--hosts`: connects the processes of a distributed search, and carries messages between them.
//!
//! The `timely` crate delivers the messages and detects when a round is over ([`transport`]). On its own, timely trusts
//! whoever connects, does not encrypt, waits for ever, and panics when a connection fails. So this module makes the
//! connections itself ([`mesh`]), encrypts them ([`channel`]) with a key made from the shared [`secret`], and keeps
//! only those between processes that run the same search ([`handshake`]). Timely is then given streams that never
//! return an error ([`peer_stream`]).

mod channel;
mod handshake;
mod hosts;
mod loopback;
mod mesh;
mod peer_stream;
mod secret;
mod transport;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::run_spec::RunSpec;
use crate::api::host::Transport;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};
use handshake::Credentials;
use hosts::Hosts;
use peer_stream::FailureDetector;
use secret::PresharedKey;
use transport::TimelyTransport;

static LOST_PEERS: OnceLock<Vec<String>> = OnceLock::new();

/// What happened to the processes that were lost or never connected, as sentences for the user.
pub fn lost_peers() -> &'static [String] {
    LOST_PEERS.get().map_or(&[], Vec::as_slice)
}

/// This process's part in a distributed search, before it has connected to the other processes.
pub struct Member {
    hosts: Hosts,
    process: usize,
    key: PresharedKey,
}

impl Member {
    pub fn new(hosts: &Path, process: usize, limits: &Limits) -> Run<Self> {
        let hosts = Hosts::read(hosts, limits)?;
        hosts.require(process)?;
        Ok(Self { hosts, process, key: PresharedKey::from_environment()? })
    }

    pub fn processes(&self) -> usize {
        self.hosts.addresses.len()
    }

    /// Connects to all the other processes, waiting for them to start.
    pub fn join(self, spec: &RunSpec, limits: &Limits) -> Run<Box<dyn Transport>> {
        let credentials = Credentials::new(self.key, self.process, &self.hosts, spec);
        let channels = mesh::connect_all(Arc::new(credentials), limits)?;
        let detector = FailureDetector::new(self.hosts, self.process, limits.abandoned.clone());
        let transport = TimelyTransport::start(channels, self.process, detector)
            .map_err(|error| Diagnostic::new(format!("cannot talk to the other processes: {error}")))?;
        Ok(Box::new(transport))
    }
}
