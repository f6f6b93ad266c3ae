//! Diagnoses, and the replays that `provoke` and `verify` make, as text and Markdown.

pub mod causes;
mod excerpt;
mod leaks;
mod pages;
mod race;
mod replay;
mod sentences;
mod table;

pub use leaks::{leak, leaked};
pub use pages::{markdown, text};
pub use replay::{passes_so_far, provoked_line, replay, replay_line, verification_line};
pub use sentences::{evidence, facts, sentence, source, title, tone, usual_fix};
pub use table::{row, ruled_out};
