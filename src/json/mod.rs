//! The JSON that flakelab prints. This folder is the promise to scripts.
//!
//! Every `--format json` answer, every MCP result and the SARIF log is a struct here, with one file for each
//! subject. A field's name, type and place are public: a field may be added, but none is renamed or removed. The
//! snapshots `snapshots/json_*` pin them, and docs/commands.md describes them.
//!
//! No type from outside this folder is serialised. Each is copied field by field, so that the rest of the crate and
//! the stored formats can change without changing an answer. Times are milliseconds since the Unix epoch, except
//! where a field says otherwise.

pub mod blame;
pub mod campaign;
mod conditions;
mod counts;
pub mod diagnosis;
pub mod history;
pub mod hunt;
pub mod mcp;
pub mod quarantine;
pub mod reports;
pub mod rules;
pub mod runs;
pub mod sarif;
pub mod scan;
mod scattered;
pub mod setup;
pub mod sync;

use serde::Serialize;

const SCHEMA_VERSION: u32 = 1;

/// An answer, with the version of the schema as its first field.
#[derive(Serialize)]
pub struct Versioned<Answer> {
    schema_version: u32,
    #[serde(flatten)]
    answer: Answer,
}

impl<Answer> Versioned<Answer> {
    pub fn new(answer: Answer) -> Self {
        Self { schema_version: SCHEMA_VERSION, answer }
    }
}

/// The answer of any command that could not do its work.
#[derive(Serialize)]
pub struct Refusal {
    error: String,
}

impl From<&anyhow::Error> for Refusal {
    fn from(error: &anyhow::Error) -> Self {
        Self { error: format!("{error:#}") }
    }
}

/// The text that a command prints for an answer.
pub fn document(answer: impl Serialize) -> String {
    indented(&Versioned::new(answer))
}

/// JSON as indented text that ends with a newline.
pub fn indented(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every answer is an object whose keys are strings") + "\n"
}
