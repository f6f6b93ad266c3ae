//! Tells a report's format from its content, and runs that format's reader.

use super::format::{Reader, Syntax, Unrecognised};
use super::formats::FORMATS;
use super::input::Input;
use super::proportion::Proportionate;
use super::sink::Sink;
use super::{json_document, xml};
use anyhow::{Context, Result};
use serde_json::Value;

/// The name that stands for the format of a file that holds nothing.
const EMPTY: &str = "empty";

/// How many records at the start of a file are tried. The first ones may be another tool's.
const MOST_RECORDS_TRIED: usize = 20;

/// A format that was recognised by the start of a file.
struct Recognised {
    name: &'static str,
    read: Reader,
}

/// Reads a report of any format into `sink`, and returns the format's name. An error names the line, unless it is
/// [`Unrecognised`].
pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    let mut sink = Proportionate::new(sink, &input.meter);
    let result = recognise_and_read(input, &mut sink).and_then(|name| sink.check().map(|()| name));
    match result {
        Err(error) if error.is::<Unrecognised>() => Err(error),
        result => result.with_context(|| format!("line {}", input.line())),
    }
}

fn recognise_and_read(input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    let head = input.head.trim_start();
    if input.is_blank() {
        sink.incomplete("it is empty, so nothing is known".into());
        return Ok(EMPTY);
    }
    let format = if let Some(format) = xml_format(head) {
        format
    } else if let Some(root) = xml::root_name(head) {
        return Err(Unrecognised::Xml { root: root.to_owned() }.into());
    } else if let Some(format) = json_lines_format(head).or_else(|| damaged_json_lines_format(head)) {
        format
    } else if begins_like_json(head) {
        return json_document::read(FORMATS, input, sink);
    } else {
        text_format(head).ok_or(Unrecognised::Other)?
    };
    (format.read)(input, sink)?;
    Ok(format.name)
}

/// A log may begin with a bracket too, as in `[INFO]`.
fn begins_like_json(head: &str) -> bool {
    match head.strip_prefix('[') {
        Some(inside) => inside.trim_start().starts_with(['{', ']']),
        None => head.starts_with('{'),
    }
}

/// Notes that a stream is incomplete if a line that means nothing to its reader is a record of another format. Reports
/// that were joined with `cat` need not be of one kind, and a reader passes over the lines that are not its own.
pub(super) fn check_stray_line(line: &str, own_format: &str, sink: &mut dyn Sink) {
    let format = match line.as_bytes().first() {
        Some(b'{') => json_lines_format(line),
        Some(b'<') => xml_format(line),
        _ if line.starts_with("TAP version") || line.starts_with("not ok") => text_format(line),
        _ => None,
    };
    if let Some(other) = format.filter(|format| format.name != own_format) {
        sink.incomplete(format!(
            "a report in the format {} is joined to it. Give that as a file of its own",
            other.name
        ));
    }
}

fn xml_format(head: &str) -> Option<Recognised> {
    FORMATS.iter().find_map(|format| match format.syntax {
        Syntax::Xml { recognises, read } if recognises(head) => Some(Recognised { name: format.name, read }),
        _ => None,
    })
}

fn json_lines_format(head: &str) -> Option<Recognised> {
    for line in head.lines().filter(|line| line.starts_with('{')).take(MOST_RECORDS_TRIED) {
        let Ok(record) = serde_json::from_str::<Value>(line) else { continue };
        for format in FORMATS {
            if let Syntax::JsonLines { recognises, read, .. } = format.syntax
                && recognises(&record)
            {
                return Some(Recognised { name: format.name, read });
            }
        }
    }
    None
}

/// Recognises a stream whose first record is cut off, damaged, or longer than the head.
fn damaged_json_lines_format(head: &str) -> Option<Recognised> {
    let first_line = head.lines().next().filter(|line| line.starts_with('{'))?;
    if serde_json::from_str::<Value>(first_line).is_ok() {
        return None;
    }
    FORMATS.iter().find_map(|format| match format.syntax {
        Syntax::JsonLines { unusual_key: Some(key), read, .. } if first_line.contains(&format!("\"{key}\"")) => {
            Some(Recognised { name: format.name, read })
        }
        _ => None,
    })
}

fn text_format(head: &str) -> Option<Recognised> {
    FORMATS.iter().find_map(|format| match format.syntax {
        Syntax::Text { recognises, read } if recognises(head) => Some(Recognised { name: format.name, read }),
        _ => None,
    })
}
