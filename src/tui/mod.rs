//! The workbench's screen. One loop: an event changes the state and returns effects, effects run elsewhere
//! and come back as events, and drawing reads only the state.

mod action;
mod background;
mod event;
mod field;
mod form;
mod inquire;
mod operate;
mod overlay;
mod state;
mod terminal;
mod theme;
mod update;
mod view;

#[cfg(test)]
mod tests;

use crate::campaign::now;
use crate::model::Lang;
use crate::output::Tone;
use crate::workbench::Workbench;
use anyhow::Result;
use background::Background;
use crossterm::event::{Event as Input, EventStream, KeyEventKind};
use event::{Effect, Event};
use futures_util::StreamExt;
use state::State;
use std::time::Duration;
use terminal::Screen;
use theme::Theme;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::MissedTickBehavior;

const SPIN: Duration = Duration::from_millis(100);

pub fn run(workbench: Workbench, lang: Lang, greeting: Option<String>) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let message = greeting.map(|greeting| (Tone::Accent, greeting));
    let state = State { name: workbench.name(), lang, message, most_active: (cores / 2).max(2), ..State::default() };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(event_loop(workbench, state))
}

async fn event_loop(workbench: Workbench, mut state: State) -> Result<()> {
    let endings =
        [SignalKind::terminate(), SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit()].map(signal);
    let mut endings = endings.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut stops = signal(SignalKind::from_raw(libc::SIGTSTP))?;
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    // Made first, so dropped last: the terminal is back while the campaigns wind down.
    let mut background = Background::start(workbench, sender);
    let mut screen = Screen::open()?;
    let (theme, mut inputs, mut spin) = (Theme::from_environment(), EventStream::new(), tokio::time::interval(SPIN));
    spin.set_missed_tick_behavior(MissedTickBehavior::Skip);
    state.size = crossterm::terminal::size()?;
    loop {
        if events.is_empty() {
            screen.terminal.draw(|frame| view::draw(frame, &state, &theme))?;
        }
        let ended = futures_util::future::select_all(endings.iter_mut().map(|ending| Box::pin(ending.recv())));
        let event = tokio::select! {
            biased;
            _ = ended => return Ok(()),
            _ = stops.recv() => {
                screen.suspend()?;
                continue;
            }
            Some(event) = events.recv() => event,
            // `recv` is pending while another thread is in mid-send. A key must not overtake the events behind it.
            input = inputs.next(), if events.is_empty() => match input {
                Some(Ok(Input::Key(key))) if key.kind != KeyEventKind::Release => Event::Key(key),
                Some(Ok(Input::Paste(text))) => Event::Paste(text),
                Some(Ok(Input::Resize(columns, rows))) => Event::Resize(columns, rows),
                Some(Ok(_)) => continue,
                Some(Err(_)) | None => return Ok(()),
            },
            _ = spin.tick(), if state.under_way() > 0 => Event::Tick,
        };
        state.now = now();
        for effect in state.update(event) {
            match effect {
                Effect::Quit => return Ok(()),
                Effect::Suspend => screen.suspend()?,
                Effect::Redraw => screen.forget()?,
                effect => background.perform(effect),
            }
        }
    }
}
