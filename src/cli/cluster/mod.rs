//! `--hosts`: the processes of one search, and the post between them.
//!
//! The `timely` crate carries the parcels and says when a round is over ([`courier`]). It trusts whoever connects,
//! sends in the clear, waits for ever, and panics when a connection fails. So the connections are made here
//! ([`meeting`]), encrypted ([`channel`]) with a key from the [`secret`], and kept only between processes on the same
//! search ([`handshake`]). Timely is given streams on which it never sees a failure ([`link`]).

mod channel;
mod courier;
mod handshake;
mod hosts;
mod link;
mod loopback;
mod meeting;
mod secret;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::question::Question;
use crate::api::host::Transport;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};
use courier::TimelyTransport;
use handshake::Credentials;
use hosts::Hosts;
use link::Watch;
use secret::Key;

static LOSS: OnceLock<Vec<String>> = OnceLock::new();

/// What has become of the processes that the run has lost, a sentence for each.
pub fn loss() -> &'static [String] {
    LOSS.get().map_or(&[], Vec::as_slice)
}

/// One process's place in a run, before it has met the others.
pub struct Member {
    hosts: Hosts,
    process: usize,
    key: Key,
}

impl Member {
    pub fn new(hosts: &Path, process: usize, limits: &Limits) -> Run<Self> {
        let hosts = Hosts::read(hosts, limits)?;
        hosts.require(process)?;
        Ok(Self { hosts, process, key: Key::from_environment()? })
    }

    pub fn processes(&self) -> usize {
        self.hosts.addresses.len()
    }

    /// Waits for all the other processes.
    pub fn join(self, question: &Question, limits: &Limits) -> Run<Box<dyn Transport>> {
        let credentials = Credentials::new(self.key, self.process, &self.hosts, question);
        let channels = meeting::meet(Arc::new(credentials), limits)?;
        let watch = Watch::new(self.hosts, self.process, limits.abandoned.clone());
        let courier = TimelyTransport::start(channels, self.process, watch)
            .map_err(|error| Diagnostic::new(format!("cannot talk to the other processes: {error}")))?;
        Ok(Box::new(courier))
    }
}
