//! Results as people and programs read them. Builds text, and prints nothing.

pub mod cards;
mod catalog;
pub mod compare;
pub mod dashboard;
pub mod diagnosis;
pub mod findings;
pub mod github;
pub mod history;
pub mod imports;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod marks;
pub mod phrases;
pub mod plain;
pub mod quarantine;
pub mod rules;
pub mod runs;
mod style;
pub mod verdict;

use crate::model::Lang;
pub use marks::ascii;
pub use style::{Fact, Look, Opening, Tone, Toned};
