//! The supervisor: a second copy of this program, with one thread, that starts the jobs of one sandbox.
//!
//! Its standard input is a socket to flakelab, and its output is the output of every job. When flakelab goes, it ends
//! whatever is still running. If flakelab was killed, it also removes the temporary files.

mod copy_view;
mod inspector;
mod job_runner;
mod kept_view;
mod layers;
mod layout;
mod namespaces;
mod overlay_view;

use super::files;
use super::protocol::{Reply, Request, SUPERVISOR_ARGUMENT, Setup, receive, send};
use crate::platform::processes;
use anyhow::Result;
use job_runner::JobRunner;
use namespaces::Namespaces;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

/// The command-line argument that makes this program a supervisor.
pub const ARGUMENT: &str = SUPERVISOR_ARGUMENT;

struct Supervisor<'a> {
    socket: &'a UnixStream,
    runner: JobRunner<'a>,
    namespaces: Option<Namespaces<'a>>,
}

pub fn main() -> Result<()> {
    let socket = UnixStream::from(rustix::stdio::stdin().try_clone_to_owned()?);
    let setup: Setup = receive(&socket)?;
    if let Err(error) = Supervisor::start(&socket, &setup).and_then(Supervisor::serve) {
        let _ = send(&socket, &Reply::Failed(format!("{error:#}")));
    }
    if !setup.is_for_own_command {
        processes::kill_all(None);
    }

    let flakelab_was_killed = send(&socket, &Reply::Goodbye).is_err();
    if flakelab_was_killed {
        files::remove(&setup.folders.scratch);
        if let Some(own_temp) = &setup.own_temp {
            files::remove(own_temp);
        }
    }
    Ok(())
}

impl<'a> Supervisor<'a> {
    fn start(socket: &'a UnixStream, setup: &'a Setup) -> Result<Self> {
        // A session of its own keeps Ctrl-C and the terminal away from the tests.
        let _ = rustix::process::setsid();
        // The supervisor outlives a `pkill flakelab`, so that it can clean up. It handles these signals rather than
        // ignoring them, because its children would go on ignoring them.
        for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        processes::adopt_orphans();
        let runner = JobRunner::new(socket, &setup.folders.scratch)?;
        let namespaces = match &setup.namespaces {
            Some(namespace_setup) => Some(Namespaces::enter(&setup.folders, namespace_setup)?),
            None => None,
        };
        Ok(Self { socket, runner, namespaces })
    }

    /// Answers requests until flakelab has gone.
    fn serve(mut self) -> Result<()> {
        self.say_ready()?;
        while let Some(request) = self.next_request() {
            if let Err(error) = self.answer(request) {
                send(self.socket, &Reply::Failed(format!("{error:#}")))?;
            }
        }
        Ok(())
    }

    fn next_request(&mut self) -> Option<Request> {
        let handed_back = self.namespaces.as_mut().and_then(Namespaces::take_unserved_request);
        handed_back.or_else(|| receive(self.socket).ok())
    }

    fn answer(&mut self, request: Request) -> Result<()> {
        match request {
            Request::Update(update) => {
                if let Some(namespaces) = &mut self.namespaces {
                    namespaces.update_view(update)?;
                }
                self.say_ready()
            }
            Request::Run { job, last_process_id } => match &mut self.namespaces {
                Some(namespaces) => namespaces.run(&self.runner, job, last_process_id),
                None => self.runner.run(&job, None).map(drop),
            },
            // These were meant for a job that ended while they were on their way.
            Request::Inspect | Request::Stop { .. } | Request::Signal(_) => Ok(()),
        }
    }

    fn say_ready(&self) -> Result<()> {
        let differences = self.namespaces.as_ref().map(Namespaces::differences).unwrap_or_default();
        Ok(send(self.socket, &Reply::Ready(differences))?)
    }
}
