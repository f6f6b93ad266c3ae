//! Reports that are one JSON object. Their long lists are read an element at a time, and the keys say
//! whose report it is.

use super::format::Unrecognised;
use super::input::Meter;
use super::{Input, Sink, ctrf, jest, mocha, playwright};
use crate::model::{Millis, time};
use anyhow::{Result, anyhow};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::fmt;

const LISTS: [&str; 7] = ["testResults", "tests", "passes", "failures", "pending", "suites", "errors"];

struct Document<'a> {
    sink: &'a mut dyn Sink,
    meter: Meter,
    format: Option<&'static str>,
    /// The key whose value is being read. CTRF's are inside `results`.
    key: String,
    in_results: bool,
    root: String,
    at: Option<Millis>,
}

impl Document<'_> {
    fn take(&mut self, value: Value) -> Result<(), serde_json::Error> {
        let (at, sink) = (self.at, &mut *self.sink);
        match (self.in_results, &*self.key, self.format) {
            (true, "tests", _) => ctrf::test(serde_json::from_value(value)?, at, sink),
            (true, "summary", _) => self.at = value["start"].as_i64(),
            (true, ..) => {}
            (_, "testResults", _) => jest::file(serde_json::from_value(value)?, sink),
            (_, "wasInterrupted", _) if value == true => sink.incomplete("the run was interrupted".into()),
            (_, "stats", None) if value["passes"].is_number() => {
                (self.format, self.at) = (Some("mocha"), value["start"].as_str().and_then(time::parse))
            }
            (_, list @ ("passes" | "failures" | "pending"), Some("mocha")) => {
                mocha::test(list, serde_json::from_value(value)?, at, sink)
            }
            (_, "config", _) => self.root = value["rootDir"].as_str().unwrap_or_default().into(),
            (_, "suites", Some("playwright")) => playwright::file(&self.root, &serde_json::from_value(value)?, sink),
            (_, "errors", Some("playwright")) => {
                sink.error(crate::model::text::headline(value["message"].as_str().unwrap_or_default()))
            }
            _ => {}
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Document<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` to be a list or an object", self.key)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.meter.begin_record();
            self.format = match (&*key, self.format) {
                ("tool" | "tests", _) if self.in_results => Some("ctrf"),
                ("numRuntimeErrorTestSuites" | "wasInterrupted", _) => Some("jest"),
                ("testResults", None) => Some("vitest"),
                ("suites", None) if !self.root.is_empty() => Some("playwright"),
                (_, known) => known,
            };
            let descends = key == "results" && !self.in_results;
            self.key = key;
            if descends || LISTS.contains(&&*self.key) {
                let was = self.in_results;
                self.in_results |= descends;
                map.next_value_seed(&mut *self)?;
                self.in_results = was;
            } else {
                self.take(map.next_value()?).map_err(de::Error::custom)?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(value) = list.next_element()? {
            self.take(value).map_err(de::Error::custom)?;
            self.meter.begin_record();
        }
        Ok(())
    }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<&'static str> {
    let (format, key, in_results, root, at) = Default::default();
    let mut document = Document { sink, meter: input.meter.clone(), format, key, in_results, root, at };
    let mut parser = serde_json::Deserializer::from_reader(input);
    let read = (&mut document).deserialize(&mut parser).and_then(|()| parser.end());
    match (read, document.format) {
        (Ok(()), Some(format)) => Ok(format),
        (Err(error), Some(format)) if error.is_eof() => {
            document.sink.incomplete("the JSON stops before its end".into());
            Ok(format)
        }
        (Err(error), None) if !error.is_data() => Err(super::json_error(&error)),
        (Err(error), Some(_)) => Err(super::json_error(&error)),
        (_, None) => Err(anyhow!(Unrecognised("this JSON is no test report".into()))),
    }
}
