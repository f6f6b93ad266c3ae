//! Reads test reports and coverage reports.
//!
//! [`archive`] finds the files, [`Input`] turns each into text, and [`read`] picks a format from the table in
//! `formats` and runs its reader. A reader hands each execution of a test to a [`Sink`] as a [`Case`], and has no
//! opinion on what the results mean.
//!
//! [`go`], [`libtest`] and [`journal`] also read a runner's output while flakelab itself runs the tests.

pub mod archive;
mod bystanders;
mod case;
pub mod coverage;
mod declared;
mod detail;
pub mod events;
pub mod failure;
mod format;
mod formats;
pub mod go;
mod input;
pub mod journal;
mod json_document;
mod json_lines;
pub mod libtest;
pub mod likeness;
mod lines;
mod proportion;
mod recognise;
mod retries;
mod sink;
#[cfg(test)]
mod tests;
mod transcode;
mod xml;

pub use bystanders::acquit_bystanders;
pub use case::Case;
pub use format::Unrecognised;
pub use input::Input;
pub use lines::LineSplitter;
pub use recognise::read;
pub use sink::{Report, Sink};
