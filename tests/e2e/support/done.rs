//! How a command ended, and what it printed.

use serde_json::Value;
use std::process::{Child, Output};

/// The exit code for bad usage or a refusal.
const REFUSED: i32 = 2;

#[derive(Debug)]
pub struct Done {
    /// The exit code, or -1 if a signal ended the command.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Done {
    /// Waits for a command to end.
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    /// The one JSON object that the command printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(json) = serde_json::from_str::<Value>(&self.stdout) else { panic!("no JSON in {self:?}") };
        assert_eq!(json["schema_version"], 1);
        json
    }

    /// Checks that the command refused, with an error that has all of these words.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        let has_words = words.iter().all(|word| self.stderr.contains(word));
        assert!(self.code == REFUSED && has_words, "want a refusal with {words:?} in {self:?}");
    }
}
