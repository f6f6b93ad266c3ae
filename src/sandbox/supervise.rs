//! Runs one job inside a cell, from its start until the last of its processes has gone.

use super::processes;
use super::protocol::{Collect, Job, Reply, Request, SideEffects, receive, send};
use anyhow::{Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal};
use std::fs;
use std::io::{ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

pub struct Supervisor<'a> {
    control: &'a UnixStream,
    scratch: &'a Path,
    /// Readable when a child has ended.
    deaths: UnixStream,
}

impl<'a> Supervisor<'a> {
    pub fn new(control: &'a UnixStream, scratch: &'a Path) -> Result<Self> {
        let (deaths, writer) = UnixStream::pair()?;
        deaths.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(libc::SIGCHLD, writer)?;
        Ok(Self { control, scratch, deaths })
    }

    /// Replies for the job, unless it returns an error.
    pub fn run(&self, job: &Job, level_traces: &dyn Fn() -> SideEffects) -> Result<()> {
        let side_effects = |processes| SideEffects {
            processes,
            free_bytes: free_bytes([&job.folder, self.scratch]),
            ..level_traces()
        };
        let began = Instant::now();
        let child = spawn(job)?;
        let mut kill_at: Option<Instant> = None;
        let (exit, peak_memory) = loop {
            let patience = kill_at.and_then(|at| Timespec::try_from(at.saturating_duration_since(Instant::now())).ok());
            let mut sources = [PollFd::new(&self.deaths, PollFlags::IN), PollFd::new(self.control, PollFlags::IN)];
            let _ = poll(&mut sources, patience.as_ref());
            let _ = (&self.deaths).read(&mut [0; 64]);
            if let Some(end) = processes::reap_until(child) {
                break end;
            }
            if kill_at.take_if(|at| *at <= Instant::now()).is_some() {
                processes::signal_all(Some(child), Signal::KILL);
            }
            if sources[1].revents().is_empty() {
                continue;
            }
            match receive(self.control) {
                Ok(Request::Inspect) => {
                    send(self.control, &Reply::Inspected(side_effects(processes::descendants().len())))?
                }
                Ok(Request::Stop(grace)) => {
                    processes::signal_all(
                        Some(child),
                        match grace {
                            Duration::ZERO => Signal::KILL,
                            _ if job.quits_first => Signal::QUIT,
                            _ => Signal::TERM,
                        },
                    );
                    kill_at = Some(Instant::now() + grace);
                }
                Ok(Request::Run(_)) | Err(_) => {
                    processes::kill_all(Some(child));
                    return Err(anyhow!("flakelab has gone"));
                }
            }
        };
        let duration = began.elapsed();
        if !job.spare || kill_at.is_some() {
            processes::kill_all(Some(child));
        }
        job.collect.iter().for_each(collect);
        Ok(send(self.control, &Reply::Ended { exit, duration, peak_memory, side_effects: side_effects(0) })?)
    }
}

fn spawn(job: &Job) -> Result<Pid> {
    // The last job shared this pipe, and Node makes it non-blocking.
    rustix::io::ioctl_fionbio(rustix::stdio::stdout(), false)?;
    let (mut command, program) = (job.command()?, &job.argv[0]);
    match command.stdin(Stdio::null()).process_group(0).spawn() {
        Ok(child) => Ok(Pid::from_child(&child)),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(anyhow!("`{program}` was not found. Install it, or put it on PATH"))
        }
        Err(error) => Err(anyhow!("cannot run `{program}`: {error}")),
    }
}

fn free_bytes(folders: [&Path; 2]) -> u64 {
    let disks = folders.into_iter().filter_map(|folder| rustix::fs::statvfs(folder).ok());
    let sized = disks.filter(|disk| disk.f_blocks > 0);
    sized.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)).min().unwrap_or(u64::MAX)
}

fn collect(collect: &Collect) {
    let mut walk = ignore::WalkBuilder::new(&collect.from);
    // Numbered, because two modules may have a class of one name.
    for (number, entry) in
        walk.standard_filters(false).follow_links(true).max_depth(Some(collect.depth)).build().flatten().enumerate()
    {
        if entry.file_name().to_string_lossy().contains(&collect.name_holds) {
            let _ = fs::copy(entry.path(), collect.to.join(format!("{number}-{}", entry.file_name().display())));
            let _ = fs::remove_file(entry.path());
        }
    }
}
