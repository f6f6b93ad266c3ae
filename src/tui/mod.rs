//! The workbench's screen.
//!
//! An [`event::Event`] changes the [`state::State`] in `update`, which answers with [`effect::Effect`]s.
//! `background` carries those out on other threads and sends the results back as events, and `view` draws
//! from the state alone. Only `background` has the `App`, so the screen's thread cannot wait for git, the
//! store or a file.

mod action;
mod background;
mod editor;
mod effect;
mod event;
mod event_loop;
mod field;
mod keyboard;
mod overlay;
mod settings;
mod signals;
mod state;
mod terminal;
mod update;
mod view;

#[cfg(test)]
mod tests;

use crate::output::Opening;
use anyhow::Result;
use state::State;

/// However few cores there are, one slow campaign does not hold up all the others.
const FEWEST_PARALLEL_CAMPAIGNS: usize = 2;

/// Opens the workbench, and returns when the user has left it.
pub fn run(opening: Opening) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    limit_allocator_arenas(cores);
    let state = State::new(&opening, (cores / 2).max(FEWEST_PARALLEL_CAMPAIGNS));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(event_loop::run(opening, state))
}

/// glibc gives short-lived threads up to eight arenas a core in turn, and each arena keeps the most memory
/// that it ever held. Without a limit, a workbench that is left open keeps growing.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn limit_allocator_arenas(most: usize) {
    // SAFETY: This only sets a number in the allocator, before the workbench starts its threads.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, most.try_into().unwrap_or(0));
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn limit_allocator_arenas(_most: usize) {}
