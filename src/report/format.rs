//! Tells a report's format from its content, and reads it.

use super::{Input, Sink, bazel, document, events, go_json, junit, libtest, tap, trx};
use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use std::fmt;

/// A file that is no test report at all. In a folder or an archive, that is no error.
#[derive(Debug)]
pub struct Unrecognised(pub String);

impl fmt::Display for Unrecognised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. docs/formats.md lists the formats", self.0)
    }
}

impl std::error::Error for Unrecognised {}

type Read = fn(&mut Input, &mut dyn Sink) -> Result<()>;

/// Formats with one JSON object a line, and a key that only each has.
const LINES: [(&str, &str, Read); 4] = [
    ("events", "invocation_id", events::read),
    ("go-test", "Action", go_json::read),
    ("libtest", "event", libtest::read),
    ("bazel", "id", bazel::read),
];

pub(super) fn root_element(head: &str) -> Option<&str> {
    let mut rest = head;
    loop {
        rest = rest.split_once('<')?.1;
        match rest.as_bytes().first()? {
            b'!' if rest.starts_with("!--") => rest = rest.split_once("-->")?.1,
            b'?' | b'!' => {}
            _ => return rest.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next()?.rsplit(':').next(),
        }
    }
}

fn by_lines(head: &str) -> Option<(&'static str, Read)> {
    let objects = head
        .lines()
        .filter(|line| line.starts_with('{'))
        .take(20)
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let is_of = |object: &Value, key: &str| if key == "id" { object[key].is_object() } else { object[key].is_string() };
    let whole = objects.into_iter().find_map(|object| LINES.iter().find(|(_, key, _)| is_of(&object, key)));
    // The first record may be cut off, damaged or longer than the head.
    let first = || {
        LINES[..2].iter().find(|(_, key, _)| {
            head.starts_with('{') && head.lines().next().is_some_and(|it| it.contains(&format!("\"{key}\"")))
        })
    };
    whole.or_else(first).map(|&(name, _, read)| (name, read))
}

fn dispatch(input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    let head = input.head.trim_start();
    let (name, read): (_, Read) = match root_element(head).filter(|_| head.starts_with('<')) {
        _ if head.is_empty() && input.head.len() < 1024 => {
            sink.incomplete("it is empty, so nothing is known".into());
            return Ok("empty");
        }
        Some("TestRun") => ("trx", trx::read),
        Some(root) if "testsuites".starts_with(root) && (root.len() >= 9 || head.trim_end().ends_with(root)) => {
            ("junit", junit::read)
        }
        Some(root) => return Err(anyhow!(Unrecognised(format!("XML with the root <{root}> is no test report")))),
        None if head.starts_with("<?xml") => ("junit", junit::read),
        None => match by_lines(head) {
            Some(format) => format,
            None if head.starts_with('{') => return document::read(input, sink),
            None if tap::is_tap(head) => ("tap", tap::read),
            None => return Err(anyhow!(Unrecognised("this is no test report".into()))),
        },
    };
    read(input, sink).map(|()| name)
}

/// Returns the format's name. An error names the line.
pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    match dispatch(input, sink) {
        Err(error) if error.is::<Unrecognised>() => Err(error),
        result => result.with_context(|| format!("line {}", input.line())),
    }
}
