//! What the MCP tools add to the answers of the commands.

use super::diagnosis::{Diagnosis, Replay};
use crate::app::History;
use serde::Serialize;

/// The answer of the `diagnoses` tool, which no command shares.
#[derive(Serialize)]
pub struct Diagnoses {
    diagnoses: Vec<StoredDiagnosis>,
}

#[derive(Serialize)]
struct StoredDiagnosis {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    verification: Option<Replay>,
}

impl From<&History> for Diagnoses {
    fn from(history: &History) -> Self {
        let mut diagnoses = Vec::new();
        for test in &history.tests {
            if let Some(diagnosis) = &test.investigations.diagnosis {
                diagnoses.push(StoredDiagnosis {
                    diagnosis: Diagnosis::from(diagnosis),
                    verification: Replay::of_verification(&test.investigations),
                });
            }
        }
        Self { diagnoses }
    }
}

/// The result of any tool: one of this folder's answers, with its main list cut down to one page.
#[derive(Serialize)]
pub struct Page {
    #[serde(flatten)]
    pub answer: serde_json::Value,
    /// The length of the whole main list.
    pub total: usize,
    /// The `offset` that gives the next page. Null on the last page.
    pub next_offset: Option<usize>,
    /// The other lists and the texts that were shortened.
    pub cut: Vec<Cut>,
}

/// A list or a text that was shortened. The counts are of items or of characters.
#[derive(Serialize)]
pub struct Cut {
    /// Its place in the result, as a JSON Pointer such as `/tests/0/attempts`.
    pub path: String,
    pub kept: usize,
    pub total: usize,
}
