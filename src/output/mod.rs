//! Results as text for a terminal, Markdown, JUnit XML, workflow commands and HTML. The functions here build text and
//! print nothing. JSON is in `crate::json`.
//!
//! The modules come in three layers, and each imports only from those before it:
//! - `style`, `marks`, `escape`, `catalog` and `phrases` know no subject.
//! - One module for each subject, such as `verdict`, `findings` or `runs`, has its sentences and its terminal text.
//!   The workbench shows the same sentences.
//! - `markdown`, `github`, `junit` and `dashboard` arrange those sentences in other formats.

pub mod blame;
pub mod cards;
mod catalog;
pub mod compare;
pub mod dashboard;
pub mod diagnosis;
mod escape;
pub mod findings;
pub mod github;
pub mod history;
pub mod hunt;
pub mod imports;
pub mod job_summary;
pub mod junit;
pub mod markdown;
pub mod marks;
pub mod phrases;
pub mod quarantine;
mod questions;
pub mod rerun;
pub mod rules;
pub mod runs;
pub mod setup;
mod style;
pub mod sync;
pub mod verdict;

pub use marks::ascii;
pub use style::{Fact, Look, Opening, Tone, Toned};
