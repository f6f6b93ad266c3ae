//! flakelab's end of the conversation with a supervisor. It sends jobs, reads their output and keeps their deadline.

use super::capture::Capture;
use super::difference::Difference;
use super::job::Job;
use super::limits::{Limits, Observer};
use super::process_ids;
use super::protocol::{Reply, Request, SUPERVISOR_ARGUMENT, Setup, ViewUpdate, receive, send};
use super::result::{Ending, JobResult};
use super::timer::JobTimer;
use crate::platform::processes;
use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

/// How often the deadline is checked while a job is silent.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };

/// How long a job has to end by itself before it is killed.
const GRACE_AFTER_DEADLINE: Duration = Duration::from_secs(1);
const GRACE_AFTER_CANCEL: Duration = Duration::from_millis(250);
/// The user's own command may have containers to stop.
const GRACE_FOR_OWN_COMMAND: Duration = Duration::from_secs(10);

const READ_BYTES: usize = 64 * 1024;

/// Reading stops this soon after a job's end, because a server that a hook left running may print for ever.
const MOST_READS_AFTER_END: usize = 64;

/// Git sets these for its hooks. They would point a test's own git commands at the user's repository.
const GIT_HOOK_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX"];

pub struct SandboxClient {
    supervisor: Child,
    socket: UnixStream,
    /// The standard output and standard error of every job.
    output: PipeReader,
    /// Their standard error, if that is kept apart.
    errors: Option<PipeReader>,
    grace_after_cancel: Duration,
    buffer: Vec<u8>,
    has_running_job: bool,
    /// What the supervisor could not make as it is in a plain run.
    pub differences: Vec<Difference>,
}

/// Where the wait for a job stands.
enum Phase {
    Running,
    /// The job rang its bell after this long, and the supervisor has been asked to inspect it.
    Inspecting(Duration),
    /// The supervisor has been asked to stop the job, which is to have this ending.
    Stopping(Ending),
    /// A signal has been passed on to the job, which is to end by itself.
    Signalled,
}

/// What there is to read.
struct Readable {
    reply: bool,
    output: bool,
    bell: bool,
}

impl SandboxClient {
    /// Starts a supervisor. The error says why it refused the setup.
    pub fn start(setup: &Setup) -> Result<Self> {
        let (socket, supervisors_socket) = UnixStream::pair()?;
        let (output, output_writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&output, true)?;
        let (errors, error_writer) = if setup.is_for_own_command {
            let (errors, error_writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&errors, true)?;
            (Some(errors), error_writer)
        } else {
            (None, output_writer.try_clone()?)
        };

        let mut command = Command::new(processes::own_program()?);
        command.arg0("flakelab").arg(SUPERVISOR_ARGUMENT);
        command.stdin(OwnedFd::from(supervisors_socket)).stdout(output_writer).stderr(error_writer);
        for name in GIT_HOOK_VARIABLES {
            command.env_remove(name);
        }
        let supervisor = command.spawn().context("cannot start the sandbox process")?;
        // The command holds the supervisor's end of the socket, which would hide the supervisor's death.
        drop(command);

        let buffer = vec![0; READ_BYTES];
        let grace_after_cancel = if setup.is_for_own_command { GRACE_FOR_OWN_COMMAND } else { GRACE_AFTER_CANCEL };
        let mut client = Self {
            supervisor,
            socket,
            output,
            errors,
            grace_after_cancel,
            buffer,
            has_running_job: false,
            differences: Vec::new(),
        };
        send(&client.socket, setup)?;
        client.wait_until_ready()?;
        Ok(client)
    }

    /// Changes how the jobs to come see the files. No job may be running.
    pub fn update_view(&mut self, update: ViewUpdate) -> Result<()> {
        send(&self.socket, &Request::Update(update))?;
        self.wait_until_ready()
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        match receive(&self.socket).context("the sandbox process ended before it was ready")? {
            Reply::Ready(differences) => self.differences = differences,
            Reply::Failed(reason) => bail!(reason),
            Reply::Inspected(_) | Reply::Ended(_) | Reply::Goodbye => bail!("the sandbox process answered out of turn"),
        }
        Ok(())
    }

    /// Starts a job. If the supervisor has died, that shows in the wait that follows.
    pub fn begin(&mut self, job: Job) -> Result<()> {
        tracing::debug!(command = %shell_words::join(&job.argv), folder = %job.folder.display(), "starting a job");
        let request = Request::Run { job, last_process_id: process_ids::next_start() };
        if let Err(error) = send(&self.socket, &request)
            && error.kind() == io::ErrorKind::InvalidData
        {
            return Err(error).context("cannot hand the job to the sandbox process");
        }
        self.has_running_job = true;
        Ok(())
    }

    pub fn has_running_job(&self) -> bool {
        self.has_running_job
    }

    /// Kills a job that is still running, and discards its output.
    pub fn abandon(&mut self) {
        if !std::mem::take(&mut self.has_running_job) {
            return;
        }
        if send(&self.socket, &Request::Stop { grace: Duration::ZERO }).is_ok() {
            let _ = receive::<Reply>(&self.socket);
            self.read_remaining_output(&mut Capture::default(), &mut ());
        }
    }

    /// Waits until the job has ended. If it writes to `bell` first, returns [`Ending::Waiting`] and leaves it running.
    pub fn wait(&mut self, bell: Option<&File>, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let mut capture = Capture::default();
        let mut timer = JobTimer::start(observer.progress());
        let mut phase = Phase::Running;
        loop {
            let readable = self.poll(&phase, bell, limits);
            timer.tick();
            if readable.reply {
                break;
            }
            if readable.output {
                self.read_output(&mut capture, observer);
            }
            if readable.bell
                && let Some(mut bell) = bell
            {
                let _ = bell.read(&mut [0]);
                phase = Phase::Inspecting(timer.elapsed());
                let _ = send(&self.socket, &Request::Inspect);
            }
            timer.note_progress(observer.progress());
            if matches!(phase, Phase::Running | Phase::Signalled) && self.pass_signals_on(limits) {
                phase = Phase::Signalled;
            }
            if matches!(phase, Phase::Running) {
                phase = self.enforce(limits, &timer);
            }
        }
        let reply = receive(&self.socket);
        self.has_running_job = matches!(reply, Ok(Reply::Inspected(_)));
        self.read_remaining_output(&mut capture, observer);

        let mut result = result_of(reply, phase, timer.elapsed());
        result.output = capture.into_text();
        result.suspended = timer.was_suspended();
        tracing::debug!(ending = ?result.ending, duration = ?result.duration, "a job has answered");
        result
    }

    /// Sleeps until there is something to read or a cancel, and for one tick at most.
    fn poll(&self, phase: &Phase, bell: Option<&File>, limits: Limits) -> Readable {
        let readable = |descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN);
        let mut sources = vec![readable(self.socket.as_fd()), readable(self.output.as_fd())];
        sources.extend(self.errors.iter().map(|errors| readable(errors.as_fd())));
        let mut outputs = 1..sources.len();
        let mut bell_index = None;
        // A cancel stays ready for ever, so it is watched only while it can still have an effect.
        if matches!(phase, Phase::Running) {
            sources.extend(limits.cancels.map(|cancel| readable(cancel.descriptor())));
            if let Some(bell) = bell {
                bell_index = Some(sources.len());
                sources.push(readable(bell.as_fd()));
            }
        }
        let _ = poll(&mut sources, Some(&TICK));
        let is_ready = |index: usize| !sources[index].revents().is_empty();
        Readable { reply: is_ready(0), output: outputs.any(is_ready), bell: bell_index.is_some_and(is_ready) }
    }

    /// Returns whether there was any signal to pass on.
    fn pass_signals_on(&self, limits: Limits) -> bool {
        let signals: Vec<i32> = limits.cancels.iter().flat_map(|cancel| cancel.take_signals()).collect();
        for &signal in &signals {
            let _ = send(&self.socket, &Request::Signal(signal));
        }
        !signals.is_empty()
    }

    /// Has the job stopped if it is cancelled or overdue.
    fn enforce(&self, limits: Limits, timer: &JobTimer) -> Phase {
        if limits.cancelled() {
            self.stop(Ending::Cancelled, self.grace_after_cancel)
        } else if timer.since_progress() >= limits.deadline {
            self.stop(Ending::TimedOut(limits.deadline), GRACE_AFTER_DEADLINE)
        } else {
            Phase::Running
        }
    }

    fn stop(&self, ending: Ending, grace: Duration) -> Phase {
        let _ = send(&self.socket, &Request::Stop { grace });
        Phase::Stopping(ending)
    }

    /// Reads once, without waiting. Returns whether there was anything to read.
    fn read_output(&mut self, capture: &mut Capture, observer: &mut dyn Observer) -> bool {
        let length = self.output.read(&mut self.buffer).unwrap_or(0);
        capture.push(&self.buffer[..length]);
        observer.output(&self.buffer[..length]);
        let Some(errors) = &mut self.errors else { return length > 0 };
        let error_length = errors.read(&mut self.buffer).unwrap_or(0);
        observer.error_output(&self.buffer[..error_length]);
        length + error_length > 0
    }

    fn read_remaining_output(&mut self, capture: &mut Capture, observer: &mut dyn Observer) {
        for _ in 0..MOST_READS_AFTER_END {
            if !self.read_output(capture, observer) {
                return;
            }
        }
    }
}

fn result_of(reply: io::Result<Reply>, phase: Phase, waited: Duration) -> JobResult {
    let mut result = JobResult::ended(Ending::Waiting);
    let inspection = match reply {
        Ok(Reply::Inspected(inspection)) => {
            if let Phase::Inspecting(rang_after) = phase {
                result.duration = rang_after;
            }
            inspection
        }
        Ok(Reply::Ended(end)) => {
            result.ending = if let Phase::Stopping(ending) = phase { ending } else { Ending::Exited(end.exit) };
            // The supervisor's figure for a warm process includes all of its earlier attempts.
            result.duration = end.duration.min(waited);
            result.peak_memory = Some(end.peak_memory_bytes);
            end.inspection
        }
        Ok(Reply::Failed(reason)) => return JobResult::ended(Ending::Broken(reason)),
        Ok(Reply::Ready(_) | Reply::Goodbye) | Err(_) => {
            return JobResult::ended(Ending::Broken("the sandbox process was killed".into()));
        }
    };
    result.side_effects = inspection.side_effects;
    result.temp_files = inspection.temp_files;
    result
}

impl Drop for SandboxClient {
    fn drop(&mut self) {
        self.abandon();
        // Closing half of the socket ends the supervisor and lets it say goodbye. When flakelab is killed the whole
        // socket closes, which is how the supervisor knows to remove the scratch folder.
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.supervisor.wait();
    }
}
