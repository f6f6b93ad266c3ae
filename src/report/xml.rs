//! Reads XML as a stream of elements, and forgives the mistakes that real runners make in it.
//!
//! No entity that a document declares is ever expanded or fetched.

use super::input::Input;
use anyhow::{Result, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use std::borrow::Cow;
use std::io::BufRead;
use std::str::FromStr;

const DEEPEST_NESTING: usize = 256;

/// Why a document whose [`Ending`] is `CutOff` is incomplete.
pub const CUT_OFF: &str = "the XML stops before its closing tag";

const JOINED: &str = "a report of another kind is joined to it. Give that as a file of its own";

pub enum Item<'a> {
    Open(&'a Element<'a>),
    /// A piece of text. One element's text may come in several pieces.
    Text(&'a str),
    /// The end of the element with this name.
    Close(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Whole,
    CutOff,
}

pub struct Element<'a> {
    tag: BytesStart<'a>,
}

impl Element<'_> {
    /// The element's name without its namespace.
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.tag.attributes();
        let found = attributes.with_checks(false).flatten().find(|attribute| attribute.key.into_inner() == name)?;
        Some(unescape(&found.value).into_owned())
    }

    pub fn attribute_or_empty(&self, name: &str) -> String {
        self.attribute(name).unwrap_or_default()
    }

    /// Gives `None` if the attribute is missing, or is no number of that type.
    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().replace(',', ".").parse().ok()
    }
}

/// The name of the first element in the start of a document, without its namespace. Gives `None` for text that does
/// not begin like XML, or that ends before any element.
pub fn root_name(head: &str) -> Option<&str> {
    let mut rest = head.trim_start().strip_prefix('<')?;
    // A declaration, comments and a document type may come first.
    while rest.starts_with(['?', '!']) {
        if rest.starts_with("!--") {
            rest = rest.split_once("-->")?.1;
        }
        rest = rest.split_once('<')?.1;
    }
    if rest.is_empty() {
        return None;
    }
    let ends_name = |character: char| character.is_whitespace() || character == '>' || character == '/';
    let full_name = rest.split(ends_name).next()?;
    full_name.rsplit(':').next()
}

/// Calls `visit` for each item of a document. A document that is cut off is not an error.
pub fn read(input: &mut Input, visit: &mut dyn FnMut(Item) -> Result<()>) -> Result<Ending> {
    let mut reader = quick_xml::Reader::from_reader(input);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut root: Option<String> = None;
    loop {
        buffer.clear();
        reader.get_ref().meter.begin_record();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => {
                ensure!(depth < DEEPEST_NESTING, "elements are nested more than {DEEPEST_NESTING} deep");
                let element = Element { tag };
                if depth == 0 {
                    // Documents may be joined with `cat`. `<testsuite>` and `<testsuites>` are of one kind.
                    let kind = element.name().trim_end_matches('s');
                    let is_same_kind = root.get_or_insert_with(|| kind.to_owned()) == kind;
                    ensure!(is_same_kind, JOINED);
                }
                depth += 1;
                visit(Item::Open(&element))?;
            }
            Ok(Event::End(tag)) => {
                depth -= 1;
                visit(Item::Close(tag.local_name().into_inner()))?;
            }
            Ok(Event::Text(text)) if depth == 0 && root.is_some() => {
                // A log may follow the document, but results must not.
                let text = text.into_inner();
                let is_result = |line: &str| ["{", "TAP version", "not ok"].iter().any(|start| line.starts_with(start));
                ensure!(!text.lines().any(is_result), JOINED);
            }
            Ok(Event::Text(text)) => visit(Item::Text(&text.into_inner()))?,
            Ok(Event::CData(text)) => visit(Item::Text(&text.into_inner()))?,
            Ok(Event::GeneralRef(name)) => visit(Item::Text(&unescape(&format!("&{};", name.into_inner()))))?,
            Ok(Event::Eof) if root.is_some() && depth == 0 => return Ok(Ending::Whole),
            Ok(Event::Eof) => return Ok(Ending::CutOff),
            Ok(_) => {}
            Err(quick_xml::Error::Syntax(_)) if reader.get_mut().fill_buf()?.is_empty() => return Ok(Ending::CutOff),
            Err(quick_xml::Error::Io(error)) => bail!("{error}"),
            Err(error) => bail!("{error}"),
        }
    }
}

/// Replaces references such as `&lt;` and `&#27;`, and leaves any other `&` as it is. A strict parser would refuse
/// that `&` and the control characters that runners write, and would turn newlines into spaces.
fn unescape(raw: &str) -> Cow<'_, str> {
    let Some((start, rest)) = raw.split_once('&') else { return Cow::Borrowed(raw) };
    let mut text = start.to_owned();
    for piece in rest.split('&') {
        if let Some((reference, after)) = piece.split_once(';')
            && let Some(character) = referenced_character(reference)
        {
            text.push(character);
            text.push_str(after);
        } else {
            text.push('&');
            text.push_str(piece);
        }
    }
    Cow::Owned(text)
}

/// The character for what stands between `&` and `;`.
fn referenced_character(reference: &str) -> Option<char> {
    let Some(number) = reference.strip_prefix('#') else {
        return quick_xml::escape::resolve_xml_entity(reference)?.chars().next();
    };
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok()?,
        None => number.parse().ok()?,
    };
    Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
