//! The stream of build events that flakelab also exports. [`crate::report::events`] reads and writes it.

use crate::report::events;
use crate::report::format::{Format, Syntax};

const KEY: &str = "invocation_id";

pub const FORMAT: Format = Format {
    name: "events",
    syntax: Syntax::JsonLines {
        recognises: |record| record[KEY].is_string(),
        unusual_key: Some(KEY),
        read: events::read,
    },
};
