//! Runs one job, from its start until the last of its processes has gone.

use super::inspector::Inspector;
use crate::platform::processes::{self, Reaped};
use crate::sandbox::job::{Collect, Job};
use crate::sandbox::protocol::{Inspection, JobEnd, Reply, Request, receive, send};
use crate::sandbox::result::SideEffects;
use anyhow::{Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal};
use std::fs;
use std::io::{ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// A shell dies of a signal at once, while the runner below it is still writing its report. That has this long.
const GRACE_FOR_THE_REST: Duration = Duration::from_secs(10);

pub struct JobRunner<'a> {
    /// The socket to flakelab.
    socket: &'a UnixStream,
    scratch: &'a Path,
    /// This becomes readable whenever a child has ended.
    child_signals: UnixStream,
}

/// A job whose first process has been started.
struct StartedJob<'a> {
    job: &'a Job,
    /// The first process, which also leads the job's process group.
    leader: Pid,
    /// When the job's time to end by itself runs out, once it has been asked to stop.
    kill_at: Option<Instant>,
    was_stopped: bool,
    was_signalled: bool,
}

impl<'a> JobRunner<'a> {
    pub fn new(socket: &'a UnixStream, scratch: &'a Path) -> Result<Self> {
        let (child_signals, writer) = UnixStream::pair()?;
        child_signals.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(libc::SIGCHLD, writer)?;
        Ok(Self { socket, scratch, child_signals })
    }

    /// Runs the job and tells flakelab how it ended. If this returns an error, flakelab has not been told.
    pub fn run(&self, job: &Job, inspector: Option<&Inspector>) -> Result<SideEffects> {
        let began = Instant::now();
        let mut started =
            StartedJob { job, leader: spawn(job)?, kill_at: None, was_stopped: false, was_signalled: false };
        let reaped = self.follow(&mut started, inspector)?;
        let duration = began.elapsed();

        if started.was_signalled {
            self.wait_for_group(started.leader);
        }
        if !job.spare || started.was_stopped {
            processes::kill_all(Some(started.leader));
        }
        if let Some(collect) = &job.collect {
            collect_files(collect);
        }
        let mut inspection = inspector.map(Inspector::inspect).unwrap_or_default();
        inspection.side_effects.free_bytes = self.free_bytes(job);

        let side_effects = inspection.side_effects.clone();
        let end =
            JobEnd { exit: reaped.status.into(), duration, peak_memory_bytes: reaped.peak_memory_bytes, inspection };
        send(self.socket, &Reply::Ended(end))?;
        Ok(side_effects)
    }

    /// Waits for a request between two jobs.
    pub fn next_request_before(&self, end: Instant) -> Option<Request> {
        while Instant::now() < end {
            if self.sleep(Some(end)) {
                return receive(self.socket).ok();
            }
        }
        None
    }

    /// Answers flakelab's requests until the job's first process has ended.
    fn follow(&self, started: &mut StartedJob, inspector: Option<&Inspector>) -> Result<Reaped> {
        loop {
            let has_request = self.sleep(started.kill_at);
            if let Some(reaped) = processes::reap_until(started.leader) {
                return Ok(reaped);
            }
            if started.kill_at.is_some_and(|kill_at| kill_at <= Instant::now()) {
                started.kill_at = None;
                processes::signal_all(Some(started.leader), Signal::KILL);
            }
            if !has_request {
                continue;
            }
            match receive(self.socket) {
                Ok(Request::Inspect) => {
                    send(self.socket, &Reply::Inspected(self.inspect_running(started.job, inspector)))?;
                }
                Ok(Request::Stop { grace }) => started.stop(grace),
                Ok(Request::Signal(signal)) => started.pass_on(signal),
                Ok(Request::Run { .. } | Request::Update(_)) | Err(_) => {
                    processes::kill_all(Some(started.leader));
                    bail!("flakelab has gone");
                }
            }
        }
    }

    /// Gives the rest of a process group time to end, and then kills what is left of it.
    fn wait_for_group(&self, group: Pid) {
        let end = Instant::now() + GRACE_FOR_THE_REST;
        loop {
            processes::reap_ended();
            if process::test_kill_process_group(group).is_err() {
                return;
            }
            // A request at this point is another signal, or flakelab's end. Either means that nobody will wait.
            if Instant::now() >= end || self.sleep(Some(end)) {
                let _ = process::kill_process_group(group, Signal::KILL);
                return;
            }
        }
    }

    /// Sleeps until a child ends, a request comes or the time is up. Returns whether there is a request.
    fn sleep(&self, until: Option<Instant>) -> bool {
        let remaining = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = remaining.and_then(|remaining| Timespec::try_from(remaining).ok());
        let mut sources = [PollFd::new(&self.child_signals, PollFlags::IN), PollFd::new(self.socket, PollFlags::IN)];
        let _ = poll(&mut sources, timeout.as_ref());
        let _ = (&self.child_signals).read(&mut [0; 64]);
        let [_, socket] = sources;
        !socket.revents().is_empty()
    }

    fn inspect_running(&self, job: &Job, inspector: Option<&Inspector>) -> Inspection {
        // This is measured first, since clearing the temp folder frees the room whose lack may have failed the test.
        let free_bytes = self.free_bytes(job);
        let mut inspection = inspector.map(Inspector::inspect_and_clear_temp).unwrap_or_default();
        inspection.side_effects.free_bytes = free_bytes;
        inspection.side_effects.processes = processes::descendants().len();
        inspection
    }

    /// The room on the fuller of the disks that hold the job's folder and its reports.
    fn free_bytes(&self, job: &Job) -> u64 {
        let mut least = u64::MAX;
        for folder in [job.folder.as_path(), self.scratch] {
            // Some file systems have no size, and report no free room whatever they hold.
            if let Ok(disk) = rustix::fs::statvfs(folder)
                && disk.f_blocks > 0
            {
                least = least.min(disk.f_bavail.saturating_mul(disk.f_frsize));
            }
        }
        least
    }
}

impl StartedJob<'_> {
    /// The whole group gets the signal, as it would from a terminal.
    fn pass_on(&mut self, signal: i32) {
        if let Some(signal) = Signal::from_named_raw(signal) {
            let _ = process::kill_process_group(self.leader, signal);
            self.was_signalled = true;
        }
    }

    fn stop(&mut self, grace: Duration) {
        let signal = if grace.is_zero() {
            Signal::KILL
        } else if self.job.quits_first {
            Signal::QUIT
        } else {
            Signal::TERM
        };
        processes::signal_all(Some(self.leader), signal);
        self.kill_at = Some(Instant::now() + grace);
        self.was_stopped = true;
    }
}

fn spawn(job: &Job) -> Result<Pid> {
    // The last job shared this pipe, and Node leaves it non-blocking.
    rustix::io::ioctl_fionbio(rustix::stdio::stdout(), false)?;
    let mut command = job.command()?;
    let program = &job.argv[0];
    match command.stdin(Stdio::null()).process_group(0).spawn() {
        Ok(child) => Ok(Pid::from_child(&child)),
        Err(_) if !job.folder.is_dir() => bail!("cannot run `{program}`: there is no folder {}", job.folder.display()),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{program}` was not found. Install it, or put it on PATH")
        }
        Err(error) => bail!("cannot run `{program}`: {error}"),
    }
}

fn collect_files(collect: &Collect) {
    let mut walk = ignore::WalkBuilder::new(&collect.from);
    walk.standard_filters(false).follow_links(true).max_depth(Some(collect.depth));
    for (number, entry) in walk.build().flatten().enumerate() {
        let name = entry.file_name().to_string_lossy();
        if name.contains(&collect.name_holds) {
            // The files are numbered because two modules may each have a class of the same name.
            let _ = fs::copy(entry.path(), collect.to.join(format!("{number}-{name}")));
            let _ = fs::remove_file(entry.path());
        }
    }
}
