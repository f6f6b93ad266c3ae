//! The log that `--verbose` and `FLAKELAB_LOG` turn on. Any module writes to it with `tracing::debug!`.

use super::console;
use crate::model::text;
use anyhow::{Context, Result, anyhow};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::time::uptime;

const FILTER_VARIABLE: &str = "FLAKELAB_LOG";
const VERBOSE_FILTER: &str = "flakelab=debug";

/// A log that the user has asked for, and that has not been started yet.
pub struct Log {
    filter: EnvFilter,
}

impl Log {
    /// The variable says more exactly what is wanted than the flag does, so it wins.
    pub fn requested(verbose: bool) -> Result<Option<Self>> {
        let directives = match std::env::var(FILTER_VARIABLE) {
            Ok(directives) if !directives.is_empty() => directives,
            _ if verbose => VERBOSE_FILTER.to_owned(),
            _ => return Ok(None),
        };
        let filter = EnvFilter::try_new(&directives).map_err(|error| {
            anyhow!(
                "{FILTER_VARIABLE} holds `{directives}`, which is not a filter ({error}). \
                 Give one such as `debug` or `flakelab::store=debug`"
            )
        })?;
        Ok(Some(Self { filter }))
    }

    pub fn start_on_stderr(self) {
        self.start(Destination::Stderr);
    }

    /// Logs to a new file in the temporary folder, which only this user can read. Returns its path.
    pub fn start_in_file(self) -> Result<PathBuf> {
        let file = tempfile::Builder::new().prefix("flakelab-").suffix(".log").tempfile();
        let (file, path) =
            file.context("cannot create a log file. Set TMPDIR to a folder that you can write")?.keep()?;
        self.start(Destination::File(file));
        Ok(path)
    }

    fn start(self, destination: Destination) {
        let subscriber = tracing_subscriber::fmt()
            .with_env_filter(self.filter)
            .with_timer(uptime())
            .log_internal_errors(false)
            .with_writer(Mutex::new(destination));
        // This fails only in a program that embeds flakelab and has its own subscriber, which then gets the events.
        let _ = subscriber.try_init();
    }
}

enum Destination {
    Stderr,
    File(File),
}

impl Write for Destination {
    /// Takes one whole event. It may quote a test's name or output, so it is cleaned like all untrusted text.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = text::clean(str::from_utf8(event).map_err(io::Error::other)?);
        match self {
            Self::Stderr => {
                console::progress("");
                io::stderr().write_all(line.as_bytes())?;
            }
            Self::File(file) => file.write_all(line.as_bytes())?,
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
