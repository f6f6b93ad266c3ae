//! What a report format has to provide: its name, a way to recognise it, and a reader.

use super::input::Input;
use super::sink::Sink;
use anyhow::Result;
use serde_json::Value;
use std::fmt;
use std::path::PathBuf;

pub struct Format {
    /// The name that `import` shows, and gives as `format` in JSON.
    pub name: &'static str,
    pub syntax: Syntax,
}

/// Reads a whole report into a sink.
pub type Reader = fn(&mut Input, &mut dyn Sink) -> Result<()>;

/// The key that stands for each object of a report that is a JSON list.
pub const LISTED_OBJECT: &str = "[]";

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
    /// One JSON object, or one list of objects, for the whole report.
    JsonDocument {
        /// The keys whose values may be large. A list is read one element at a time, and an object one key at a
        /// time. A key inside such an object is written as `outer.inner`. If the whole report is a list, each
        /// of its objects is read one key at a time, under [`LISTED_OBJECT`].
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

    /// Whether the document is of this format, given this element of the list under a large key.
    fn recognises_element(&self, _key: &str, _element: &Value) -> bool {
        false
    }

    /// Takes the value of a key that is not a large one.
    fn value(&mut self, key: &str, value: &Value, sink: &mut dyn Sink);

    /// Takes one element of the list under a large key.
    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()>;

    /// Notes the end of an object in a report that is a list.
    fn end_listed_object(&mut self, _sink: &mut dyn Sink) -> Result<()> {
        Ok(())
    }

    /// Hands on what has been held back. The document has ended, or is cut off.
    fn finish(&mut self, _sink: &mut dyn Sink) -> Result<()> {
        Ok(())
    }
}

/// The error for a file that is no report of a known format. [`super::likeness`] says whether it looks like one.
#[derive(Debug)]
pub enum Unrecognised {
    Xml {
        root: String,
    },
    Json,
    /// It begins like JSON, and has a fault before anything gives its format away.
    BrokenJson {
        fault: String,
    },
    /// An archive of a kind that is not opened.
    Archive {
        kind: &'static str,
    },
    /// A link in a folder or an archive. It has a target if that exists on the disk.
    Link {
        target: Option<PathBuf>,
    },
    Other,
}

impl fmt::Display for Unrecognised {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNKNOWN: &str = "is no test report that flakelab can read. docs/formats.md lists the formats";
        match self {
            Self::Xml { root } => write!(formatter, "XML with the root <{root}> {UNKNOWN}"),
            Self::Json => write!(formatter, "this JSON {UNKNOWN}"),
            Self::BrokenJson { fault } => formatter.write_str(fault),
            Self::Archive { kind } => {
                write!(formatter, "it is packed with {kind}, which flakelab does not open. Use gzip, tar or zip")
            }
            Self::Link { target: Some(_) } => {
                formatter.write_str("it is a link, and links in a folder are not followed. Name it to have it read")
            }
            Self::Link { target: None } => formatter.write_str("it is a link to a file that is not here"),
            Self::Other => write!(formatter, "this {UNKNOWN}"),
        }
    }
}

impl std::error::Error for Unrecognised {}
