//! The cell's main loop. Its standard input is the socket to flakelab, and its output is every job's output.

use super::processes;
use super::protocol::{Job, Reply, Request, Setup, receive, send};
use super::supervise::Supervisor;
use anyhow::Result;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

#[cfg(target_os = "linux")]
use super::namespace::Namespaces;

/// The command-line argument that makes this program a cell.
pub const ARGUMENT: &str = "__cell";

pub fn main() -> Result<()> {
    let control = UnixStream::from(rustix::stdio::stdin().try_clone_to_owned()?);
    let setup: Setup = receive(&control)?;
    if let Err(error) = serve(&control, &setup) {
        let _ = send(&control, &Reply::Failed(format!("{error:#}")));
    }
    processes::kill_all(None);
    if send(&control, &Reply::Ready).is_err() {
        super::remove(&setup.scratch);
    }
    Ok(())
}

fn serve(control: &UnixStream, setup: &Setup) -> Result<()> {
    // A session of its own keeps Ctrl-C and the terminal away from the tests.
    let _ = rustix::process::setsid();
    // Outlive a `pkill flakelab`, to clean up. Handled, not ignored: children would inherit that.
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    processes::adopt_orphans();
    let supervisor = Supervisor::new(control, &setup.scratch)?;
    let namespaces = setup.namespaces.as_ref().map(Namespaces::enter).transpose()?;
    send(control, &Reply::Ready)?;
    while let Ok(request) = receive(control) {
        // A stop or an inspection can cross with the end of its job.
        let Request::Run(job) = request else { continue };
        if let Err(error) = run(&job, &supervisor, namespaces.as_ref()) {
            send(control, &Reply::Failed(format!("{error:#}")))?;
        }
    }
    Ok(())
}

fn run(job: &Job, supervisor: &Supervisor, namespaces: Option<&Namespaces>) -> Result<()> {
    match namespaces {
        Some(namespaces) => namespaces.within(&|side_effects| supervisor.run(job, side_effects)),
        None => supervisor.run(job, &Default::default),
    }
}

#[cfg(not(target_os = "linux"))]
enum Namespaces {}

#[cfg(not(target_os = "linux"))]
impl Namespaces {
    fn enter(_: &super::protocol::Layout) -> Result<Self> {
        anyhow::bail!("only Linux has namespaces")
    }

    fn within(&self, _: &dyn Fn(&dyn Fn() -> super::SideEffects) -> Result<()>) -> Result<()> {
        match *self {}
    }
}
