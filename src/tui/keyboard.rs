//! Reads the terminal's input on a thread of its own.
//!
//! Once the terminal's window has closed, crossterm reads for ever. On the screen's thread, that would keep the
//! hang-up signal from ever being seen.

use crossterm::event::{Event, EventStream};
use futures_util::StreamExt;
use std::io;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

/// The reading stops soon after this is dropped.
pub struct Keyboard {
    inputs: mpsc::Receiver<io::Result<Event>>,
    has_stopped: oneshot::Receiver<()>,
}

impl Keyboard {
    pub fn listen() -> io::Result<Self> {
        let (sender, inputs) = mpsc::channel(1);
        let (stopped, has_stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        std::thread::Builder::new().spawn(move || {
            runtime.block_on(forward(sender));
            let _ = stopped.send(());
        })?;
        Ok(Self { inputs, has_stopped })
    }

    pub async fn next(&mut self) -> Option<io::Result<Event>> {
        self.inputs.recv().await
    }

    /// Returns once no further key will be read. If the terminal has gone, it may never return.
    pub async fn stop(self) {
        drop(self.inputs);
        let _ = self.has_stopped.await;
    }
}

async fn forward(sender: mpsc::Sender<io::Result<Event>>) {
    // `EventStream::new` panics if the terminal has gone before its first use. `poll` gives an error instead.
    if let Err(error) = crossterm::event::poll(Duration::ZERO) {
        let _ = sender.send(Err(error)).await;
        return;
    }
    let mut stream = EventStream::new();
    while let Ok(place) = sender.reserve().await {
        tokio::select! {
            biased;
            () = sender.closed() => return,
            Some(input) = stream.next() => place.send(input),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    const IS_CHILD: &str = "FLAKELAB_TEST_NO_TERMINAL";

    /// The test runs itself again with no input, and there leaves its terminal, as if the window had closed.
    #[test]
    fn a_terminal_that_has_already_gone_is_an_error() {
        if std::env::var_os(IS_CHILD).is_some() {
            rustix::process::setsid().unwrap();
            let first = Keyboard::listen().unwrap().inputs.blocking_recv();
            assert!(matches!(first, Some(Err(_))), "{first:?}");
            return;
        }
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.arg("a_terminal_that_has_already_gone").env(IS_CHILD, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
