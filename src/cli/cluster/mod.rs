//! `--hosts`: the processes of one search, and the post between them.
//!
//! The `timely` crate carries the parcels and says when a round is over ([`courier`]). It trusts whoever connects,
//! waits for ever, and panics when a connection fails. So the connections are made here ([`meeting`]), only with those
//! who know the secret ([`handshake`]), and timely is given sockets on which it never sees a failure ([`link`]).

mod courier;
mod handshake;
mod hosts;
mod link;
mod meeting;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::question::Question;
use crate::diagnostic::Diagnostic;
use crate::limits::{Limits, Run};
use crate::search::partitioned::Post;
use courier::Courier;
use handshake::Credentials;
use hosts::Hosts;
use link::Watch;

const SECRET: &str = "PUZZLERUN_SECRET";

static LOSS: OnceLock<Vec<String>> = OnceLock::new();

/// What has become of the processes that the run has lost, a sentence for each.
pub fn loss() -> &'static [String] {
    LOSS.get().map_or(&[], Vec::as_slice)
}

/// One process's place in a run, before it has met the others.
pub struct Member {
    hosts: Hosts,
    process: usize,
    secret: Vec<u8>,
}

impl Member {
    pub fn new(hosts: &Path, process: usize, limits: &Limits) -> Run<Self> {
        let hosts = Hosts::read(hosts, limits)?;
        hosts.require(process)?;
        let secret = std::env::var_os(SECRET).filter(|secret| !secret.is_empty()).ok_or_else(|| {
            Diagnostic::new(format!("`--hosts` needs a secret in the environment variable {SECRET}"))
                .help("give every process the same one, such as the output of `openssl rand -hex 16`")
        })?;
        Ok(Self { hosts, process, secret: secret.into_encoded_bytes() })
    }

    pub fn processes(&self) -> usize {
        self.hosts.addresses.len()
    }

    /// Waits for all the other processes.
    pub fn join(self, question: &Question, limits: &Limits) -> Run<Box<dyn Post>> {
        let credentials = Credentials::new(self.secret, self.process, &self.hosts, question);
        let sockets = meeting::meet(Arc::new(credentials), limits)?;
        let watch = Watch::new(self.hosts, self.process, limits.abandoned.clone());
        let courier = Courier::start(sockets, self.process, watch)
            .map_err(|error| Diagnostic::new(format!("cannot talk to the other processes: {error}")))?;
        Ok(Box::new(courier))
    }
}
