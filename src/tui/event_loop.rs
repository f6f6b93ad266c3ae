//! The screen's thread: it draws, waits for the next event, updates the state, and hands out the effects.

use super::background::Background;
use super::editor::{self, AfterEditing};
use super::effect::{Effect, TerminalRequest};
use super::event::Event;
use super::keyboard::Keyboard;
use super::signals::{Signal, Signals};
use super::state::State;
use super::terminal::Screen;
use super::view;
use crate::model::text;
use crate::model::time::now;
use crate::output::Opening;
use anyhow::{Result, bail};
use crossterm::event::{Event as Input, KeyEventKind};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::{Interval, MissedTickBehavior};

const SPINNER_INTERVAL: Duration = Duration::from_millis(100);

/// If leaving takes longer than this, the user is told why.
const SILENT_WAIT: Duration = Duration::from_secs(2);

pub async fn run(opening: Opening, state: State) -> Result<()> {
    let mut signals = Signals::listen()?;
    let (sender, mut events) = mpsc::unbounded_channel();
    let mut background = Background::start(opening, sender);
    let result = match EventLoop::open(state, &mut events, &mut background, &mut signals) {
        Ok(event_loop) => event_loop.run().await,
        Err(error) => Err(error),
    };
    // The terminal has been given back by now, so the user is not left with a frozen screen.
    wind_down(background, &mut signals).await;
    print_late_failures(&mut events);
    result
}

/// A write can fail after the screen has closed. The user must not be left believing that it was done.
fn print_late_failures(events: &mut UnboundedReceiver<Event>) {
    while let Ok(event) = events.try_recv() {
        if let Event::Failed(problem) | Event::QuarantineChanged(Err(problem)) = event {
            notify(&format!("flakelab: {}", text::clean(&problem)));
        }
    }
}

/// Prints a line on the normal screen. The terminal may have gone, and then there is nobody to tell.
fn notify(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Waits until the tests have ended and every write is done, unless the user interrupts.
async fn wind_down(background: Background, signals: &mut Signals) {
    let mut finished = std::pin::pin!(background.finish());
    if tokio::time::timeout(SILENT_WAIT, &mut finished).await.is_ok() {
        return;
    }
    notify("Waiting for tests to end and writes to finish. Ctrl-C leaves at once.");
    loop {
        tokio::select! {
            () = &mut finished => return,
            signal = signals.next() => match signal {
                Signal::Interrupt | Signal::Terminate => return,
                Signal::Stop => crate::sandbox::stop_self(),
                Signal::HangUp => {}
            },
        }
    }
}

struct EventLoop<'a> {
    state: State,
    events: &'a mut UnboundedReceiver<Event>,
    background: &'a mut Background,
    signals: &'a mut Signals,
    /// This is `None` while an editor is open, because it would take the editor's keys.
    input: Option<Keyboard>,
    spinner: Interval,
    screen: Screen,
}

/// What woke the loop.
enum Wake {
    Event(Event),
    Suspend,
    Quit,
    Nothing,
}

impl<'a> EventLoop<'a> {
    fn open(
        state: State,
        events: &'a mut UnboundedReceiver<Event>,
        background: &'a mut Background,
        signals: &'a mut Signals,
    ) -> Result<Self> {
        let screen = Screen::open()?;
        let mut spinner = tokio::time::interval(SPINNER_INTERVAL);
        spinner.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut event_loop = Self { state, events, background, signals, input: None, spinner, screen };
        event_loop.start_reading_input()?;
        Ok(event_loop)
    }

    fn start_reading_input(&mut self) -> Result<()> {
        self.input = Some(Keyboard::listen()?);
        let (columns, rows) = crossterm::terminal::size()?;
        self.state.size = ratatui::layout::Size::new(columns, rows);
        Ok(())
    }

    async fn run(mut self) -> Result<()> {
        loop {
            // Of several events that arrive together, only the last is worth a frame.
            if self.events.is_empty() {
                self.screen.set_mouse_capture(self.state.appearance.uses_mouse)?;
                self.screen.draw(|frame| view::draw(frame, &self.state))?;
            }
            match self.wait().await {
                Wake::Event(Event::Opened(Err(problem))) => bail!(problem),
                Wake::Event(event) => {
                    if self.handle(event).await?.is_break() {
                        return Ok(());
                    }
                }
                Wake::Suspend => self.screen.suspend()?,
                Wake::Quit => return Ok(()),
                Wake::Nothing => {}
            }
        }
    }

    async fn wait(&mut self) -> Wake {
        let Some(input) = &mut self.input else { return Wake::Quit };
        tokio::select! {
            biased;
            signal = self.signals.next() => if signal == Signal::Stop { Wake::Suspend } else { Wake::Quit },
            Some(event) = self.events.recv() => Wake::Event(event),
            // `recv` is pending while another thread is in the middle of a send. Without the condition, a key
            // could overtake the events that are queued behind that one.
            input = input.next(), if self.events.is_empty() => match input {
                Some(Ok(input)) => event_of(input).map_or(Wake::Nothing, Wake::Event),
                Some(Err(_)) | None => Wake::Quit,
            },
            // The timer runs only while tests do, so that an idle workbench never wakes.
            _ = self.spinner.tick(), if self.state.is_running_tests() => Wake::Event(Event::Tick),
        }
    }

    async fn handle(&mut self, event: Event) -> Result<ControlFlow<()>> {
        self.state.now = now();
        for effect in self.state.update(event) {
            match effect {
                Effect::Read(read) => self.background.read(read),
                Effect::Write(write) => self.background.write(write),
                Effect::Execute(execute) => self.background.execute(execute),
                Effect::Terminal(TerminalRequest::Copy(text)) => self.screen.send_to_clipboard(&text)?,
                Effect::Terminal(TerminalRequest::Suspend) => self.screen.suspend()?,
                Effect::Terminal(TerminalRequest::Redraw) => self.screen.clear()?,
                Effect::Terminal(TerminalRequest::Quit) => return Ok(ControlFlow::Break(())),
                Effect::Terminal(TerminalRequest::Edit { file, line }) => {
                    if self.edit(&file, line).await? == AfterEditing::Quit {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Lends the terminal to the user's editor.
    async fn edit(&mut self, file: &Path, line: u32) -> Result<AfterEditing> {
        // On a busy machine, a reader that has only been told to stop can still take the editor's first keys.
        if let Some(keyboard) = self.input.take() {
            tokio::select! {
                () = keyboard.stop() => {}
                Signal::Terminate | Signal::HangUp = self.signals.next() => return Ok(AfterEditing::Quit),
            }
        }
        self.screen.leave();
        match editor::open(file, line, self.signals).await {
            Ok(AfterEditing::Quit) => return Ok(AfterEditing::Quit),
            Ok(AfterEditing::Resume) => {}
            Err(error) => self.background.report_failure(&error),
        }
        self.screen.resume()?;
        self.start_reading_input()?;
        Ok(AfterEditing::Resume)
    }
}

fn event_of(input: Input) -> Option<Event> {
    match input {
        Input::Key(key) if key.kind != KeyEventKind::Release => Some(Event::Key(key)),
        Input::Mouse(mouse) => Some(Event::Mouse(mouse)),
        Input::Paste(text) => Some(Event::Paste(text)),
        Input::Resize(columns, rows) => Some(Event::Resize { columns, rows }),
        _ => None,
    }
}
