//! Diagnoses, and the replays that `provoke` and `verify` make, as text and Markdown.

mod excerpt;
mod leaks;
mod pages;
mod replay;
mod sentences;

pub use leaks::leak;
pub use pages::{markdown, row, text};
pub use replay::{provoked_line, replay, replay_line, verification_line};
pub use sentences::{evidence, facts, sentence, title, tone, usual_fix};
