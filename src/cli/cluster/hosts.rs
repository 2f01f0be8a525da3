//! The `--hosts` file, which gives the address on which each process listens.

use std::num::NonZero;
use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{Limits, Run};
use crate::cli::files;

/// The number of processes is capped because each process runs two threads for each of its peers.
const MAX_PROCESSES: usize = 1024;

#[derive(Clone)]
pub struct Hosts {
    file: String,
    /// `host:port`, for each process.
    pub addresses: Vec<String>,
}

impl Hosts {
    pub fn read(path: &Path, limits: &Limits) -> Run<Self> {
        let source = files::read_input(path, limits)?;
        Ok(Self::parse(&source).map_err(|error| error.locate([&source]))?)
    }

    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let (mut addresses, mut line_start) = (Vec::<String>::new(), 0);
        for line in source.text.split_inclusive('\n') {
            let address = line.split('#').next().unwrap_or_default().trim();
            let start = line_start + line.len() - line.trim_start().len();
            let error = |message: &str| Diagnostic::at((start..start + address.len()).into(), message);
            line_start += line.len();
            if address.is_empty() {
                continue;
            }
            if !is_address(address) {
                return Err(error("this is not a host and a port")
                    .help("write one on each line, such as `node1:7000`, `10.0.0.5:7000` or `[::1]:7000`"));
            }
            if addresses.iter().any(|earlier| earlier == address) {
                return Err(
                    error("this address is given twice").help("processes on one machine need a port each")
                );
            }
            if addresses.len() == MAX_PROCESSES {
                return Err(error(&format!("there may be at most {MAX_PROCESSES} processes"))
                    .help("start one on each machine: it uses all the cores"));
            }
            addresses.push(address.into());
        }
        Ok(Self { file: source.name.clone(), addresses })
    }

    /// Fails unless the file has a line for `process`.
    pub fn require(&self, process: usize) -> Result<(), Diagnostic> {
        match self.addresses.len().checked_sub(1) {
            Some(last) if process <= last => Ok(()),
            Some(last) => Err(Diagnostic::new(format!("{} has no line for process {process}", self.file))
                .help(format!("`--process` counts from 0, so here the last is {last}"))),
            None => Err(Diagnostic::new(format!("{} names no host", self.file))
                .help("write a `host:port` on a line for each process")),
        }
    }

    /// How messages refer to a process, such as `process 2 (node3:7000)`.
    pub fn name(&self, process: usize) -> String {
        match self.addresses.get(process) {
            Some(address) => format!("process {process} ({address})"),
            None => format!("process {process}"),
        }
    }
}

fn is_address(text: &str) -> bool {
    let is_in_host = |c: char| c.is_ascii_alphanumeric() || "-._:[]%".contains(c);
    text.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty() && host.chars().all(is_in_host) && port.parse::<NonZero<u16>>().is_ok()
    })
}
