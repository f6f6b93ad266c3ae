//! Our end of a cell: sends it jobs, reads their output and keeps their deadline.

use super::capture::Capture;
use super::protocol::{Exit, Job, Reply, Request, Setup, SideEffects, receive, send};
use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };
/// A tick this late means that the machine slept or we were stopped.
const LOST_TIME: Duration = Duration::from_secs(5);
const GRACE: Duration = Duration::from_secs(1);

/// How often this process has been continued after a stop.
static RESUMES: LazyLock<Arc<AtomicU64>> = LazyLock::new(|| {
    let resumes = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&resumes);
    // SAFETY: the handler only adds to an atomic.
    let _ =
        unsafe { signal_hook::low_level::register(libc::SIGCONT, move || _ = counter.fetch_add(1, Ordering::SeqCst)) };
    resumes
});

/// Ends every job that waits on it, at once.
#[derive(Clone, Debug)]
pub struct Cancel(Arc<(AtomicBool, PipeReader, Mutex<Option<PipeWriter>>)>);

impl Cancel {
    pub fn new() -> Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        Ok(Self(Arc::new((AtomicBool::new(false), reader, Mutex::new(Some(writer))))))
    }

    pub fn cancel(&self) {
        self.0.0.store(true, Ordering::SeqCst);
        // Closing the pipe wakes every poll on it.
        let _ = self.0.2.lock().map(|mut writer| writer.take());
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.0.load(Ordering::SeqCst)
    }
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub deadline: Duration,
    /// The user's, and the campaign's own for when it has seen enough.
    pub cancels: [&'a Cancel; 2],
}

impl<'a> Limits<'a> {
    /// Limits that end a job at `deadline`, or as soon as `cancel` is cancelled.
    pub fn new(deadline: Duration, cancel: &'a Cancel) -> Self {
        Self { deadline, cancels: [cancel, cancel] }
    }

    /// The same limits, with a second way to cancel beside the one given to [`Limits::new`].
    pub fn or_cancelled_by(self, second: &'a Cancel) -> Self {
        Self { cancels: [self.cancels[0], second], ..self }
    }

    pub fn cancelled(&self) -> bool {
        self.cancels.iter().any(|cancel| cancel.is_cancelled())
    }
}

/// Follows a job as it runs.
pub trait Observer {
    fn output(&mut self, _bytes: &[u8]) {}

    /// Any number that changes when a test starts. The deadline counts from the last change, so that a slow
    /// start-up or a long suite is not taken for a hang.
    fn progress(&mut self) -> u64 {
        0
    }
}

impl Observer for () {}

impl Observer for Vec<u8> {
    fn output(&mut self, bytes: &[u8]) {
        self.extend(bytes);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(Exit),
    /// Still running; see [`super::WarmProcess`].
    Waiting,
    TimedOut(Duration),
    Cancelled,
    /// The job could not be started or followed.
    Broken(String),
}

#[derive(Clone, Debug)]
pub struct JobResult {
    pub ending: Ending,
    pub duration: Duration,
    pub output: String,
    pub peak_memory: Option<u64>,
    /// We were stopped or asleep for part of it, which may be why it went wrong.
    pub suspended: bool,
    pub side_effects: SideEffects,
    pub temp_files: Vec<String>,
}

impl JobResult {
    pub fn ended(ending: Ending) -> Self {
        let (duration, output, peak_memory, suspended, side_effects, temp_files) = Default::default();
        Self { ending, duration, output, peak_memory, suspended, side_effects, temp_files }
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(Exit::Code(0))
    }
}

pub struct Link {
    cell: Child,
    control: UnixStream,
    output: PipeReader,
    buffer: Vec<u8>,
    running: bool,
}

impl Link {
    pub fn start(setup: &Setup) -> Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        let (output, writer) = std::io::pipe()?;
        rustix::io::ioctl_fionbio(&output, true)?;
        // The link still works after an upgrade has replaced the file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(program);
        command.arg0("flakelab").arg(super::cell::ARGUMENT);
        command.stdin(OwnedFd::from(theirs)).stdout(writer.try_clone()?).stderr(writer);
        // Set for git's hooks, these would point a test's own git commands at the user's repository.
        for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        let cell = command.spawn().context("cannot start the sandbox process")?;
        drop(command);
        let link = Self { cell, control, output, buffer: vec![0; 64 * 1024], running: false };
        send(&link.control, setup)?;
        match receive(&link.control).context("the sandbox process ended as it started")? {
            Reply::Failed(reason) => bail!(reason),
            _ => Ok(link),
        }
    }

    /// A dead cell shows in the wait that follows.
    pub fn begin(&mut self, job: &Job) {
        tracing::debug!(command = %shell_words::join(&job.argv), folder = %job.folder.display(), "starting a job");
        self.running = true;
        let _ = send(&self.control, &Request::Run(job.clone()));
    }

    pub fn finish(&mut self, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        self.wait(None, limits, observer)
    }

    pub fn abandon(&mut self) {
        if std::mem::take(&mut self.running) && send(&self.control, &Request::Stop(Duration::ZERO)).is_ok() {
            let _ = receive::<Reply>(&self.control);
            while self.read(&mut Capture::default(), &mut ()) {}
        }
    }

    fn read(&mut self, capture: &mut Capture, observer: &mut dyn Observer) -> bool {
        let length = self.output.read(&mut self.buffer).unwrap_or(0);
        capture.push(&self.buffer[..length]);
        observer.output(&self.buffer[..length]);
        length > 0
    }

    pub fn wait(&mut self, mut bell: Option<&File>, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let mut capture = Capture::default();
        let mut ran = JobResult::ended(Ending::Waiting);
        let mut stopped = None;
        let (began, resumes) = (Instant::now(), RESUMES.load(Ordering::SeqCst));
        let (mut since, mut progress, mut awake) = (began, observer.progress(), SystemTime::now());
        let reply = loop {
            let mut sources = vec![self.control.as_fd(), self.output.as_fd()];
            if stopped.is_none() {
                sources.extend(limits.cancels.iter().map(|cancel| cancel.0.1.as_fd()).chain(bell.map(File::as_fd)));
            }
            let mut sources: Vec<_> =
                sources.into_iter().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            let _ = poll(&mut sources, Some(&TICK));
            let ready = |index: usize| sources.get(index).is_some_and(|source| !source.revents().is_empty());
            let (replied, printed, rang) = (ready(0), ready(1), ready(4));
            ran.suspended |= awake.elapsed().is_ok_and(|gap| gap > LOST_TIME);
            awake = SystemTime::now();
            if replied {
                break receive(&self.control);
            }
            if printed {
                self.read(&mut capture, observer);
            }
            if rang && let Some(mut bell) = bell.take() {
                let _ = bell.read(&mut [0]);
                ran.duration = began.elapsed();
                let _ = send(&self.control, &Request::Inspect);
            }
            let latest = observer.progress();
            if std::mem::replace(&mut progress, latest) != latest {
                since = Instant::now();
            }
            if stopped.is_none() && ran.duration.is_zero() {
                let (ending, grace) = match () {
                    () if limits.cancelled() => (Ending::Cancelled, GRACE / 4),
                    () if since.elapsed() >= limits.deadline => (Ending::TimedOut(limits.deadline), GRACE),
                    () => continue,
                };
                let _ = send(&self.control, &Request::Stop(grace));
                stopped = Some(ending);
            }
        };
        // Bounded, because a server that a hook left running may print for ever.
        let _ = (0..64).all(|_| self.read(&mut capture, observer));
        ran.output = capture.into_text();
        ran.suspended |= RESUMES.load(Ordering::SeqCst) != resumes;
        self.running = matches!(reply, Ok(Reply::Inspected(_)));
        match reply {
            Ok(Reply::Inspected(side_effects)) => ran.side_effects = side_effects,
            Ok(Reply::Ended { exit, duration, peak_memory, side_effects }) => {
                ran.ending = stopped.unwrap_or(Ending::Exited(exit));
                (ran.duration, ran.peak_memory, ran.side_effects) =
                    (duration.min(began.elapsed()), Some(peak_memory), side_effects);
            }
            Ok(Reply::Failed(reason)) => ran.ending = Ending::Broken(reason),
            Ok(Reply::Ready) | Err(_) => ran.ending = Ending::Broken("the sandbox process was killed".into()),
        }
        ran
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.abandon();
        // Half a close is a goodbye. A full one, which is what a kill leaves, tells the cell to clean up.
        let _ = self.control.shutdown(std::net::Shutdown::Write);
        let _ = self.cell.wait();
    }
}
