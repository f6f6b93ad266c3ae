//! Reads the terminal's input on a thread of its own.
//!
//! Once the terminal's window has closed, crossterm reads for ever. On the screen's thread, that would keep the
//! hang-up signal from ever being seen.

use crossterm::event::{Event, EventStream};
use futures_util::StreamExt;
use std::io;
use tokio::sync::mpsc;

/// The reading stops when this is dropped.
pub struct Keyboard(mpsc::Receiver<io::Result<Event>>);

impl Keyboard {
    pub fn listen() -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel(1);
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        std::thread::Builder::new().spawn(move || runtime.block_on(forward(sender)))?;
        Ok(Self(receiver))
    }

    pub async fn next(&mut self) -> Option<io::Result<Event>> {
        self.0.recv().await
    }
}

async fn forward(sender: mpsc::Sender<io::Result<Event>>) {
    let mut stream = EventStream::new();
    while let Ok(place) = sender.reserve().await {
        tokio::select! {
            biased;
            () = sender.closed() => return,
            Some(input) = stream.next() => place.send(input),
        }
    }
}
