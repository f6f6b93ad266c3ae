//! The XML of xUnit.net, which versions 2 and 3 share.
//!
//! An assembly holds collections of tests, and a list of `<errors>` for the fixtures that failed to clean up.

use super::dotnet::{self, Explanation};
use crate::model::{Millis, Outcome, text, time};
use crate::report::case::Case;
use crate::report::declared::Counts;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::proportion::check_waiting_results;
use crate::report::sink::Sink;
use crate::report::xml::{self, Element, Ending, Item};
use anyhow::Result;
use std::collections::HashMap;

pub const FORMAT: Format = Format { name: "xunit", syntax: Syntax::Xml { recognises, read } };

/// Maven's descriptors and .NET's manifests have the root `<assembly>` too.
fn recognises(head: &str) -> bool {
    match xml::root_name(head) {
        Some("assemblies") => true,
        Some("assembly") => head.contains(" total="),
        _ => false,
    }
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader::default();
    let ending = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => reader.open(element),
            Item::Text(text) => reader.explanation.add_text(&reader.element, text),
            Item::Close(name) => reader.close(name, sink)?,
        }
        check_waiting_results(reader.tests.len())
    })?;
    if ending == Ending::CutOff {
        reader.hand_on(sink)?;
        sink.incomplete(xml::CUT_OFF.into());
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// The name of the element whose text is being read.
    element: String,
    assembly: Assembly,
    /// The tests of the open collection. A test's name depends on whether its method has other rows.
    tests: Vec<Test>,
    open_test: Option<Test>,
    /// What the open `<error>` is about.
    error_subject: String,
    explanation: Explanation,
}

#[derive(Default)]
struct Assembly {
    name: String,
    started_at: Option<Millis>,
    /// An assembly gets its totals when it has finished.
    declared: Option<Counts>,
    listed: Counts,
    has_unlisted_errors: bool,
}

struct Test {
    /// It has the name under which the test is shown.
    case: Case,
    method: String,
}

impl Reader {
    fn open(&mut self, element: &Element) {
        element.name().clone_into(&mut self.element);
        match element.name() {
            "assembly" => self.assembly = Assembly::new(element),
            "test" => self.open_test = Some(Test::new(element, self.assembly.started_at)),
            "error" => {
                let subject = [element.attribute_or_empty("type"), element.attribute_or_empty("name")];
                self.error_subject = subject.join(" ").trim().to_owned();
            }
            _ => return,
        }
        self.explanation = Explanation::default();
    }

    fn close(&mut self, name: &str, sink: &mut dyn Sink) -> Result<()> {
        self.element.clear();
        match name {
            "test" => {
                if let Some(test) = self.open_test.take() {
                    self.assembly.listed.add(test.case.outcome.failed());
                    self.tests.push(Test { case: self.explanation.apply_to(test.case), ..test });
                }
            }
            "error" => {
                self.assembly.has_unlisted_errors = false;
                sink.error(format!("{}: {}", self.error_subject, text::headline(&self.explanation.message)));
            }
            "collection" => self.hand_on(sink)?,
            "assembly" | "assemblies" => {
                self.hand_on(sink)?;
                std::mem::take(&mut self.assembly).check(sink);
            }
            _ => {}
        }
        Ok(())
    }

    /// A test with a display name is stored under its method, by which it is found in the source.
    fn hand_on(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let mut rows: HashMap<(String, String), usize> = HashMap::new();
        for test in self.tests.iter().filter(|test| test.has_title()) {
            *rows.entry((test.case.suite.clone(), test.method.clone())).or_default() += 1;
        }
        for mut test in self.tests.drain(..) {
            if test.has_title() {
                let title = test.case.name();
                let is_row = title.ends_with(')') || rows[&(test.case.suite.clone(), test.method.clone())] > 1;
                test.case.names = vec![if is_row { dotnet::titled_row(&test.method, title) } else { test.method }];
            }
            sink.try_case(test.case)?;
        }
        Ok(())
    }
}

impl Assembly {
    fn new(element: &Element) -> Self {
        let failures = element.number("failed").unwrap_or(0);
        let date_and_time = [element.attribute_or_empty("run-date"), element.attribute_or_empty("run-time")];
        Self {
            name: element.attribute_or_empty("name"),
            started_at: time::parse(&date_and_time.join(" ")),
            declared: element.number("total").map(|tests| Counts { tests, failures }),
            listed: Counts::default(),
            has_unlisted_errors: element.number::<u64>("errors").is_some_and(|errors| errors > 0),
        }
    }

    fn check(&self, sink: &mut dyn Sink) {
        match self.declared {
            Some(declared) => self.listed.check_against(declared, sink),
            None if self.name.is_empty() => {}
            None => sink.incomplete(format!("{} did not finish", self.name)),
        }
        if self.has_unlisted_errors {
            sink.error(format!("{} counts errors outside its tests", self.name));
        }
    }
}

impl Test {
    fn new(element: &Element, assembly_started_at: Option<Millis>) -> Self {
        let outcome = match element.attribute_or_empty("result").as_str() {
            "Pass" => Outcome::Pass,
            "Fail" => Outcome::Fail,
            // Version 3 lists an explicit test that nobody asked for as not run.
            "Skip" | "NotRun" => Outcome::Skip,
            _ => Outcome::Unknown,
        };
        let class = element.attribute_or_empty("type");
        let shown = unescape(&element.attribute_or_empty("name"));
        let name = shown.strip_prefix(&class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(&shown);
        let case = Case {
            at: time::parse(&element.attribute_or_empty("start-rtf")).or(assembly_started_at),
            duration_ms: element.number("time").unwrap_or(0.0) * 1000.0,
            listed_once: true,
            ..Case::new(&class, vec![name.to_owned()], outcome)
        };
        Self { case, method: element.attribute_or_empty("method") }
    }

    fn has_title(&self) -> bool {
        !dotnet::is_named_after(&self.method, self.case.name())
    }
}

/// xUnit.net puts a backslash before each quote and backslash in a name. The same test's name in TRX has none.
fn unescape(name: &str) -> String {
    let pieces: Vec<String> = name.split(r"\\").map(|piece| piece.replace(r#"\""#, "\"")).collect();
    pieces.join(r"\")
}
