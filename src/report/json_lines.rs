//! Parses the records of formats that have one JSON object on each line.

use super::sink::Sink;
use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

/// Parses one line. A last line that has no newline may be cut off, which makes the report incomplete and gives
/// `None`. Anything else that is malformed is an error.
pub fn record<T: DeserializeOwned>(line: &str, has_newline: bool, sink: &mut dyn Sink) -> Result<Option<T>> {
    match serde_json::from_str(line) {
        Ok(record) => Ok(Some(record)),
        Err(error) if error.is_eof() && !has_newline => {
            sink.incomplete("its last record is cut off".into());
            Ok(None)
        }
        Err(error) => Err(without_position(&error)),
    }
}

/// The parser counts lines from the start of the record that it was given, so its position would mislead. The line
/// in the file is added to every error later.
pub fn without_position(error: &serde_json::Error) -> anyhow::Error {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    anyhow!("{}", message.strip_suffix(&position).unwrap_or(&message))
}
