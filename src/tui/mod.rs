//! The workbench's screen. One loop: an event changes the state and returns effects, effects run elsewhere
//! and come back as events, and drawing reads only the state.

mod act;
mod action;
mod background;
mod editor;
mod event;
mod field;
mod form;
mod input;
mod inquire;
mod keymap;
mod operate;
mod overlay;
mod pager;
mod state;
mod taste;
mod terminal;
mod theme;
mod update;
mod view;

#[cfg(test)]
mod tests;

use crate::app::App;
use crate::model::time::now;
use crate::output::{Opening, Tone};
use anyhow::{Context, Result};
use background::Background;
use crossterm::event::{Event as Input, EventStream, KeyEventKind};
use event::{Effect, Event};
use futures_util::StreamExt;
use state::State;
use std::path::Path;
use std::time::Duration;
use taste::Taste;
use terminal::Screen;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::MissedTickBehavior;

const SPIN: Duration = Duration::from_millis(100);

pub fn run(app: App, opening: Opening) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    limit_arenas(cores);
    let message = opening.greeting.clone().map(|greeting| (Tone::Accent, greeting));
    let mut state = State {
        name: app.name(),
        lang: opening.lang,
        message,
        most_active: (cores / 2).max(2),
        taste: Taste::of(&opening),
        ..State::default()
    };
    state.update(Event::Tasted(Taste::load(&opening).map(Box::new).map_err(|error| format!("{error:#}"))));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(event_loop(
        app.keeping_good_config(),
        opening,
        state,
    ))
}

/// glibc hands passing threads up to eight arenas a core in turn, and each keeps the most that it ever held.
fn limit_arenas(_most: usize) {
    // SAFETY: it only sets a number in the allocator, before the workbench starts its threads.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, _most.try_into().unwrap_or(0));
    }
}

struct Signals {
    /// The window has closed, or we are told to go.
    ends: [Signal; 2],
    /// From the keyboard, so they are the editor's while one is open.
    interrupts: [Signal; 2],
    stop: Signal,
}

async fn any([one, other]: &mut [Signal; 2]) {
    tokio::select! { _ = one.recv() => {}, _ = other.recv() => {} }
}

async fn event_loop(app: App, opening: Opening, mut state: State) -> Result<()> {
    let mut signals = Signals {
        ends: [signal(SignalKind::terminate())?, signal(SignalKind::hangup())?],
        interrupts: [signal(SignalKind::interrupt())?, signal(SignalKind::quit())?],
        stop: signal(SignalKind::from_raw(libc::SIGTSTP))?,
    };
    let ((sender, mut events), root) = (tokio::sync::mpsc::unbounded_channel(), app.repo.root.clone());
    // Made first, so dropped last: the terminal is back while the campaigns wind down.
    let mut background = Background::start(app, opening, sender.clone());
    let mut screen = Screen::open()?;
    let (mut inputs, mut spin) = (EventStream::new(), tokio::time::interval(SPIN));
    spin.set_missed_tick_behavior(MissedTickBehavior::Skip);
    state.size = crossterm::terminal::size()?;
    loop {
        if events.is_empty() {
            screen.set_mouse(state.taste.mouse)?;
            screen.terminal.draw(|frame| view::draw(frame, &state))?;
        }
        let event = tokio::select! {
            biased;
            () = any(&mut signals.ends) => return Ok(()),
            () = any(&mut signals.interrupts) => return Ok(()),
            _ = signals.stop.recv() => {
                screen.suspend()?;
                continue;
            }
            Some(event) = events.recv() => event,
            // `recv` is pending while another thread is in mid-send. A key must not overtake the events behind it.
            input = inputs.next(), if events.is_empty() => match input {
                Some(Ok(Input::Key(key))) if key.kind != KeyEventKind::Release => Event::Key(key),
                Some(Ok(Input::Mouse(mouse))) => Event::Mouse(mouse),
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
                Effect::Edit(path, line) => {
                    // A stream that went on reading would take the editor's keys.
                    drop(inputs);
                    screen.leave();
                    match edit(&root.join(path), line, &mut signals).await {
                        Ok(true) => {}
                        Ok(false) => return Ok(()),
                        Err(error) => _ = sender.send(Event::Failed(format!("{error:#}"))),
                    }
                    screen.resume()?;
                    (inputs, state.size) = (EventStream::new(), crossterm::terminal::size()?);
                }
                effect => background.perform(effect),
            }
        }
    }
}

/// Says whether the workbench is to go on.
async fn edit(file: &Path, line: u32, signals: &mut Signals) -> Result<bool> {
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.trim().is_empty()));
    let argv = editor::command(chosen.as_deref().unwrap_or("vi"), file, line)?;
    let started = tokio::process::Command::new(&argv[0]).args(&argv[1..]).kill_on_drop(true).spawn();
    let mut child =
        started.with_context(|| format!("cannot start `{}`. Set VISUAL or EDITOR to your editor", argv[0]))?;
    loop {
        tokio::select! {
            biased;
            () = any(&mut signals.ends) => return Ok(false),
            () = any(&mut signals.interrupts) => {}
            _ = signals.stop.recv() => crate::sandbox::stop_self(),
            _ = child.wait() => return Ok(true),
        }
    }
}
