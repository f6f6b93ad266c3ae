//! A forgiving stream of XML elements, within fixed limits. No entity is ever expanded or fetched.

use super::Input;
use anyhow::{Result, bail};
use quick_xml::events::{BytesStart, Event};
use std::borrow::Cow;
use std::io::BufRead;

const DEEPEST: usize = 256;
pub const CUT_OFF: &str = "the XML stops before its closing tag";

pub enum Item<'a> {
    Open(&'a Element<'a>),
    Text(&'a str),
    Close(&'a str),
}

pub struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let found = attributes.with_checks(false).flatten().find(|attribute| attribute.key.into_inner() == name)?;
        Some(unescape(&found.value).into_owned())
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default()
    }
}

fn character(reference: &str) -> Option<char> {
    match reference {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => {
            let number = reference.strip_prefix('#')?;
            let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
            Some(char::from_u32(u32::from_str_radix(digits, radix).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER))
        }
    }
}

/// Unlike a strict parser, keeps newlines, and control characters that real runners write.
fn unescape(raw: &str) -> Cow<'_, str> {
    let mut pieces = raw.split('&');
    let first = Cow::Borrowed(pieces.next().unwrap_or_default());
    pieces.fold(first, |mut text, piece| {
        let known = piece.split_once(';').and_then(|(reference, rest)| Some((character(reference)?, rest)));
        let (c, rest) = known.unwrap_or(('&', piece));
        text.to_mut().push(c);
        text.to_mut().push_str(rest);
        text
    })
}

/// Returns whether the document was whole. One that is cut off is not an error.
pub fn read(input: &mut Input, visit: &mut dyn FnMut(Item) -> Result<()>) -> Result<bool> {
    let mut reader = quick_xml::Reader::from_reader(input);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut buffer, mut depth, mut any) = (Vec::new(), 0, false);
    loop {
        buffer.clear();
        reader.get_ref().meter.begin_record();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(_)) if depth == DEEPEST => bail!("elements are nested more than {DEEPEST} deep"),
            Ok(Event::Start(start)) => {
                (depth, any) = (depth + 1, true);
                visit(Item::Open(&Element(start)))?;
            }
            Ok(Event::End(end)) => {
                depth -= 1;
                visit(Item::Close(end.local_name().into_inner()))?;
            }
            Ok(Event::Text(text)) => visit(Item::Text(&text.into_inner()))?,
            Ok(Event::CData(text)) => visit(Item::Text(&text.into_inner()))?,
            Ok(Event::GeneralRef(name)) => visit(Item::Text(&unescape(&format!("&{};", name.into_inner()))))?,
            Ok(Event::Eof) => return Ok(any && depth == 0),
            Ok(_) => {}
            Err(quick_xml::Error::Syntax(_)) if reader.get_mut().fill_buf()?.is_empty() => return Ok(false),
            Err(quick_xml::Error::Io(error)) => bail!("{error}"),
            Err(error) => bail!("{error}"),
        }
    }
}
