//! A failure without its output.

use super::checks::is_inside_repository;
use crate::model::failure::Frame;
use crate::model::secrets::{Secrets, mask_credentials};
use crate::model::signature::Fault;
use crate::model::{Failure, FailureKind, text};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SharedFailure {
    kind: FailureKind,
    message: String,
    signature: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    broad_signature: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    frames: Vec<Frame>,
}

/// One line of a text, without what seems to be secret.
pub(super) fn fit_to_send(text: &str, secrets: &Secrets) -> String {
    text::headline(&mask_credentials(&secrets.mask(text)))
}

impl SharedFailure {
    /// Only the frames inside the repository at `root` are kept. Other paths would tell of the machine.
    pub fn of(failure: &Failure, root: &Path, secrets: &Secrets) -> Self {
        let in_repository = |frame: &Frame| {
            let file = Path::new(&frame.file).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(&frame.file);
            is_inside_repository(file).then(|| Frame { file: file.into(), line: frame.line })
        };
        let masked = |fault: &Fault| Fault { statement: fit_to_send(&fault.statement, secrets), ..fault.clone() };
        Self {
            kind: failure.kind,
            message: fit_to_send(&failure.message, secrets),
            signature: failure.signature.clone(),
            broad_signature: failure.broad_signature.clone(),
            faults: failure.faults.iter().map(masked).collect(),
            frames: failure.frames.iter().filter_map(in_repository).collect(),
        }
    }

    pub fn restored(&self) -> Failure {
        Failure {
            kind: self.kind,
            message: text::headline(&self.message),
            signature: self.signature.clone(),
            broad_signature: self.broad_signature.clone(),
            faults: self.faults.clone(),
            frames: self.frames.iter().filter(|frame| is_inside_repository(&frame.file)).cloned().collect(),
        }
    }
}
