//! The XML of NUnit 3 and later, which its console runner, NUnitLite, its adapter and Unity write.
//!
//! Suites nest from the assembly down to the rows of one method. A suite has a result of its own, and that is the
//! only sign of a one-time teardown that threw, or of an assembly that did not load.

use super::dotnet::{self, Explanation};
use crate::model::{Outcome, text, time};
use crate::report::case::Case;
use crate::report::declared::Counts;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::sink::Sink;
use crate::report::xml::{self, Element, Ending, Item};
use anyhow::Result;

pub const FORMAT: Format = Format { name: "nunit", syntax: Syntax::Xml { recognises, read } };

/// How NUnit heads the part of a message that comes from a teardown.
const TEARDOWN_HEADING: &str = "TearDown :";

/// NUnit's framework gives a result without the `<test-run>` that its runners put around it.
fn recognises(head: &str) -> bool {
    match xml::root_name(head) {
        Some("test-run") => true,
        Some("test-suite") => head.contains(" testcasecount="),
        _ => false,
    }
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader::default();
    let ending = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => reader.open(element),
            Item::Text(text) => reader.text(text),
            Item::Close(name) => reader.close(name, sink)?,
        }
        Ok(())
    })?;
    if ending == Ending::CutOff {
        sink.incomplete(xml::CUT_OFF.into());
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// The names of the open elements, outermost first.
    path: Vec<String>,
    /// The run, the suites and the test that are open, outermost first.
    nodes: Vec<Node>,
    listed: Counts,
    /// How many failed tests and run errors there have been.
    problems: u64,
    /// The run was given a filter, so it need not have run all the tests that it found.
    is_filtered: bool,
}

/// A run, a suite or a test.
struct Node {
    full_name: String,
    result: String,
    label: String,
    site: String,
    explanation: Explanation,
    problems_before: u64,
    kind: Kind,
}

enum Kind {
    Test(Box<Case>),
    Group { declared: Counts, found: u64 },
}

impl Reader {
    fn open(&mut self, element: &Element) {
        self.is_filtered |= self.path.last().is_some_and(|parent| parent == "filter");
        self.path.push(element.name().to_owned());
        let count = |name| element.number(name).unwrap_or(0);
        let kind = match element.name() {
            "test-case" => Kind::Test(Box::new(blank_case(element))),
            "test-run" | "test-suite" => Kind::Group {
                declared: Counts { tests: count("total"), failures: count("failed") },
                found: count("testcasecount"),
            },
            _ => return,
        };
        self.nodes.push(Node {
            full_name: element.attribute("fullname").or_else(|| element.attribute("name")).unwrap_or("the run".into()),
            result: element.attribute_or_empty("result"),
            label: element.attribute_or_empty("label"),
            site: element.attribute_or_empty("site"),
            explanation: Explanation::default(),
            problems_before: self.problems,
            kind,
        });
    }

    fn text(&mut self, text: &str) {
        // `<assertions>` has the same messages again.
        if let [.., parent, element] = &self.path[..]
            && (parent == "failure" || parent == "reason")
            && let Some(node) = self.nodes.last_mut()
        {
            node.explanation.add_text(element, text);
        }
    }

    fn close(&mut self, name: &str, sink: &mut dyn Sink) -> Result<()> {
        self.path.pop();
        let Some(node) = self.nodes.pop_if(|_| matches!(name, "test-case" | "test-suite" | "test-run")) else {
            return Ok(());
        };
        let has_failed = node.has_failed();
        let outcome = node.outcome();
        match node.kind {
            Kind::Test(case) => {
                self.listed.add(has_failed);
                self.problems += u64::from(has_failed);
                let case = Case { outcome, ..*case };
                sink.try_case(if outcome == Outcome::Pass { case } else { node.explanation.apply_to(case) })?;
            }
            Kind::Group { declared, found } => {
                self.end_group(&node, sink);
                if self.nodes.is_empty() {
                    self.end_run(declared, found, sink);
                }
            }
        }
        Ok(())
    }

    fn end_group(&mut self, group: &Node, sink: &mut dyn Sink) {
        if !group.has_failed() {
            return;
        }
        if group.is_cancelled() {
            return sink.incomplete("the run was cancelled".into());
        }
        let message = &group.explanation.message;
        let teardown = message.find(TEARDOWN_HEADING).map(|start| &message[start..]);
        let is_explained = self.problems > group.problems_before && group.site != "TearDown" && teardown.is_none();
        // A suite inside one whose set-up has failed only inherits that result.
        if !is_explained && group.site != "Parent" {
            self.problems += 1;
            let why = text::headline(teardown.unwrap_or(message));
            let because = if why.is_empty() { why } else { format!(": {why}") };
            sink.error(format!("{} failed outside any test{because}", group.full_name));
        }
    }

    /// `found` counts the tests in the assemblies, whether or not they ran.
    fn end_run(&mut self, declared: Counts, found: u64, sink: &mut dyn Sink) {
        let listed = std::mem::take(&mut self.listed);
        listed.check_against(declared, sink);
        // Not every runner records its filter, so missing tests count only where `--stoponerror` may have lost them.
        if listed.failures > 0 && listed.tests < found && !self.is_filtered {
            sink.incomplete(format!("the run stopped after {} of its {found} tests", listed.tests));
        }
    }
}

impl Node {
    /// What is not valid fails the run, although early versions of NUnit 3 call it skipped.
    fn has_failed(&self) -> bool {
        self.result.starts_with("Failed") || self.label == "Invalid"
    }

    fn is_cancelled(&self) -> bool {
        self.label == "Cancelled"
    }

    fn outcome(&self) -> Outcome {
        match self.result.as_str() {
            _ if self.is_cancelled() => Outcome::Unknown,
            _ if self.has_failed() => Outcome::Fail,
            "Passed" | "Warning" => Outcome::Pass,
            "Skipped" | "Inconclusive" => Outcome::Skip,
            _ => Outcome::Unknown,
        }
    }
}

fn blank_case(element: &Element) -> Case {
    let shown = element.attribute_or_empty("name");
    let method = element.attribute_or_empty("methodname");
    let full_name = element.attribute_or_empty("fullname");
    let declaring_class = element.attribute_or_empty("classname");
    // Fixtures that inherit a test share its `classname`, and so do the instances of one fixture with arguments.
    let fixture = full_name.strip_suffix(&shown).and_then(|start| start.strip_suffix('.')).unwrap_or(&declaring_class);
    let (class, arguments) = fixture.split_at(fixture.find(['(', '<']).unwrap_or(fixture.len()));
    let name =
        if dotnet::is_named_after(&method, &shown) { shown.clone() } else { dotnet::titled_row(&method, &shown) };
    Case {
        variant: (!arguments.is_empty()).then(|| arguments.to_owned()),
        at: time::parse(&element.attribute_or_empty("start-time")),
        duration_ms: element.number("duration").unwrap_or(0.0) * 1000.0,
        listed_once: true,
        ..Case::new(class, vec![name], Outcome::Unknown)
    }
}
