//! What a caller hands over with a job: when to end it, and who follows it as it runs.

use anyhow::Result;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Ends every job that waits on it, at once. Its clones share one state.
#[derive(Clone, Debug)]
pub struct Cancel(Arc<CancelState>);

#[derive(Debug)]
struct CancelState {
    is_cancelled: AtomicBool,
    /// Nothing is ever written to this pipe. Closing its writer wakes every `poll` on its reader.
    reader: PipeReader,
    writer: Mutex<Option<PipeWriter>>,
    /// The signals that have yet to be passed on.
    signals: Mutex<Vec<i32>>,
}

impl Cancel {
    pub fn new() -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        let state = CancelState {
            is_cancelled: AtomicBool::new(false),
            reader,
            writer: Mutex::new(Some(writer)),
            signals: Mutex::default(),
        };
        Ok(Self(Arc::new(state)))
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::SeqCst);
        if let Ok(mut writer) = self.0.writer.lock() {
            *writer = None;
        }
    }

    /// Cancels by sending the running job this signal, in place of stopping it.
    pub fn pass_on(&self, signal: i32) {
        if let Ok(mut signals) = self.0.signals.lock() {
            signals.push(signal);
        }
        self.cancel();
    }

    pub(super) fn take_signals(&self) -> Vec<i32> {
        self.0.signals.lock().map(|mut signals| std::mem::take(&mut *signals)).unwrap_or_default()
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::SeqCst)
    }

    /// A descriptor that becomes ready when this is cancelled.
    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.reader.as_fd()
    }
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// How long the job may go without progress. See [`Observer::progress`].
    pub deadline: Duration,
    /// Either ends the job. Usually one is the user's, and the other is for when the caller has seen enough.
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
    /// Receives all of the job's output, piece by piece.
    fn output(&mut self, _bytes: &[u8]) {}

    /// Receives the standard error of a job for which that is kept apart from its output.
    fn error_output(&mut self, _bytes: &[u8]) {}

    /// Any number that changes when a test starts. The deadline counts from the last change, so that a slow
    /// start-up or a long suite is not taken for a hang.
    fn progress(&mut self) -> u64 {
        0
    }
}

/// Follows nothing.
impl Observer for () {}

/// Keeps all of the output.
impl Observer for Vec<u8> {
    fn output(&mut self, bytes: &[u8]) {
        self.extend(bytes);
    }
}
