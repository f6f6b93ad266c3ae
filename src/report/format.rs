//! What a report format has to provide: its name, a way to recognise it, and a reader.

use super::input::Input;
use super::sink::Sink;
use anyhow::Result;
use serde_json::Value;
use std::fmt;

pub struct Format {
    /// The name that `import` shows, and gives as `format` in JSON.
    pub name: &'static str,
    pub syntax: Syntax,
}

/// Reads a whole report into a sink.
pub type Reader = fn(&mut Input, &mut dyn Sink) -> Result<()>;

pub enum Syntax {
    Xml {
        /// Whether a document that starts with this text is of this format.
        recognises: fn(head: &str) -> bool,
        read: Reader,
    },
    /// One JSON object on each line.
    JsonLines {
        /// Whether this record is of this format.
        recognises: fn(record: &Value) -> bool,
        /// A key so unusual that it gives the format away even in a first record that is cut off or damaged.
        unusual_key: Option<&'static str>,
        read: Reader,
    },
    /// One JSON object for the whole report.
    JsonDocument {
        /// The keys whose values may be large. A list is read one element at a time, and an object one key at a
        /// time. A key inside such an object is written as `outer.inner`.
        large_keys: &'static [&'static str],
        new_reader: fn() -> Box<dyn DocumentReader>,
    },
    /// Any other text.
    Text {
        /// Whether a file that starts with this text is of this format.
        recognises: fn(head: &str) -> bool,
        read: Reader,
    },
}

/// Reads a report that is one JSON object. The key that gives the format away may come late in it, so the reader of
/// every such format sees the small values until one of them recognises the document.
pub trait DocumentReader {
    /// Whether the document is of this format, given that it has this key and the values that were seen so far.
    fn recognises(&self, key: &str) -> bool;

    /// Takes the value of a key that is not a large one.
    fn value(&mut self, key: &str, value: &Value, sink: &mut dyn Sink);

    /// Takes one element of the list under a large key.
    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()>;
}

/// The error for a file that is no test report at all. In a folder or an archive, such a file is left out.
#[derive(Debug)]
pub enum Unrecognised {
    Xml { root: String },
    Json,
    Other,
}

impl fmt::Display for Unrecognised {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Xml { root } => write!(formatter, "XML with the root <{root}>")?,
            Self::Json => formatter.write_str("this JSON")?,
            Self::Other => formatter.write_str("this")?,
        }
        formatter.write_str(" is no test report. docs/formats.md lists the formats")
    }
}

impl std::error::Error for Unrecognised {}
