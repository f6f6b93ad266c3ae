//! Runs of the whole suite as text.

mod sentences;
mod terminal;

pub use sentences::{class_name, class_tone, classes, coverage, footnotes, headline, identity, place, remarks};
pub use terminal::{dry_run, list, report};
