//! Reads a report that is one JSON object or list, without holding all of it in memory.
//!
//! serde calls a visitor for each key and each element as it parses them. The visitor here passes them to the
//! [`DocumentReader`] of the format that the keys turn out to belong to.

use super::format::{DocumentReader, Format, LISTED_OBJECT, Syntax, Unrecognised};
use super::input::{Input, Meter};
use super::json_lines::without_position;
use super::sink::Sink;
use anyhow::{Result, anyhow};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::fmt;

/// Reads the document as whichever of `formats` recognises it first, and returns that format's name.
pub fn read(formats: &[Format], input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    let mut document = Document::new(formats, input.meter.clone(), sink);
    let mut parser = serde_json::Deserializer::from_reader(&mut *input);
    let result = LargeValue { document: &mut document, key: "" }.deserialize(&mut parser);

    let Some(mut format) = document.recognised else {
        // More JSON after a whole value is no damage. Logs are written so.
        return Err(match result {
            Err(error) if !error.is_data() => {
                Unrecognised::BrokenJson { fault: format!("line {}: {}", input.line(), with_column(&error)) }.into()
            }
            _ => Unrecognised::Json.into(),
        });
    };
    match result.and_then(|()| parser.end()) {
        Ok(()) => {}
        Err(error) if error.is_eof() => document.sink.incomplete("the JSON stops before its end".into()),
        Err(error) => return Err(with_column(&error)),
    }
    format.reader.finish(document.sink)?;
    Ok(format.name)
}

/// Such a report is often one long line, so the line alone would not say where the fault is.
fn with_column(error: &serde_json::Error) -> anyhow::Error {
    if error.is_io() {
        return without_position(error);
    }
    anyhow!("column {}: {}", error.column(), without_position(error))
}

/// A format that the document may be of.
struct Candidate {
    name: &'static str,
    reader: Box<dyn DocumentReader>,
}

struct Document<'a> {
    /// The formats that the document may be of, until one has recognised it.
    candidates: Vec<Candidate>,
    recognised: Option<Candidate>,
    large_keys: Vec<&'static str>,
    meter: Meter,
    sink: &'a mut dyn Sink,
}

impl<'a> Document<'a> {
    fn new(formats: &[Format], meter: Meter, sink: &'a mut dyn Sink) -> Self {
        let mut document = Self { candidates: Vec::new(), recognised: None, large_keys: Vec::new(), meter, sink };
        for format in formats {
            if let Syntax::JsonDocument { large_keys, new_reader } = format.syntax {
                document.candidates.push(Candidate { name: format.name, reader: new_reader() });
                document.large_keys.extend(large_keys);
            }
        }
        document
    }

    fn try_to_recognise(&mut self, key: &str) {
        self.settle_on(|reader| reader.recognises(key));
    }

    fn settle_on(&mut self, recognises: impl Fn(&dyn DocumentReader) -> bool) {
        if let Some(index) = self.candidates.iter().position(|candidate| recognises(&*candidate.reader)) {
            self.recognised = Some(self.candidates.swap_remove(index));
            self.candidates.clear();
        }
    }

    fn take_value(&mut self, key: &str, value: &Value) {
        for format in self.candidates.iter_mut().chain(&mut self.recognised) {
            format.reader.value(key, value, self.sink);
        }
        self.try_to_recognise(key);
    }

    fn take_element(&mut self, key: &str, element: Value) -> Result<()> {
        self.settle_on(|reader| reader.recognises_element(key, &element));
        match &mut self.recognised {
            Some(format) => format.reader.element(key, element, self.sink),
            None => Ok(()),
        }
    }

    fn end_listed_object(&mut self) -> Result<()> {
        match &mut self.recognised {
            Some(format) => format.reader.end_listed_object(self.sink),
            None => Ok(()),
        }
    }
}

/// The visitor for a value that is read in pieces: the one under a large key, or the whole document, whose key is
/// empty.
struct LargeValue<'a, 'sink> {
    document: &'a mut Document<'sink>,
    key: &'a str,
}

impl<'de> DeserializeSeed<'de> for LargeValue<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LargeValue<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}` to be a list or an object", self.key)
    }

    /// Some writers give a list that has nothing in it as `null`.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(name) = object.next_key::<String>()? {
            let key = if self.key.is_empty() { name } else { format!("{}.{name}", self.key) };
            self.document.meter.begin_record();
            // The format is settled before the value is read, because the document may be cut off inside that value.
            self.document.try_to_recognise(&key);
            if self.document.large_keys.contains(&key.as_str()) {
                object.next_value_seed(LargeValue { document: &mut *self.document, key: &key })?;
            } else {
                self.document.take_value(&key, &object.next_value()?);
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if self.key.is_empty() {
            while list.next_element_seed(LargeValue { document: &mut *self.document, key: LISTED_OBJECT })?.is_some() {
                self.document.end_listed_object().map_err(de::Error::custom)?;
            }
            return Ok(());
        }
        while let Some(element) = list.next_element()? {
            self.document.take_element(self.key, element).map_err(de::Error::custom)?;
            self.document.meter.begin_record();
        }
        Ok(())
    }
}
