//! The signals that the workbench answers itself, so that it can give the terminal back first.

use anyhow::Result;
use futures_util::FutureExt;
use tokio::signal::unix::{self, SignalKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    /// The terminal's window has closed.
    HangUp,
    /// SIGINT or SIGQUIT. They come from the keyboard, so they belong to the editor while one is open.
    Interrupt,
    Stop,
}

pub struct Signals {
    terminate: unix::Signal,
    hang_up: unix::Signal,
    interrupt: unix::Signal,
    quit: unix::Signal,
    stop: unix::Signal,
}

impl Signals {
    pub fn listen() -> Result<Self> {
        Ok(Self {
            terminate: unix::signal(SignalKind::terminate())?,
            hang_up: unix::signal(SignalKind::hangup())?,
            interrupt: unix::signal(SignalKind::interrupt())?,
            quit: unix::signal(SignalKind::quit())?,
            stop: unix::signal(SignalKind::from_raw(libc::SIGTSTP))?,
        })
    }

    /// Drops the interrupts that have arrived so far.
    pub async fn forget_interrupts(&mut self) {
        // The runtime passes a signal on only when it gets a turn.
        tokio::task::yield_now().await;
        self.interrupt.recv().now_or_never();
        self.quit.recv().now_or_never();
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            biased;
            _ = self.terminate.recv() => Signal::Terminate,
            _ = self.hang_up.recv() => Signal::HangUp,
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.quit.recv() => Signal::Interrupt,
            _ = self.stop.recv() => Signal::Stop,
        }
    }
}
