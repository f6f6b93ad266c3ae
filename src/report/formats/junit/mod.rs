//! JUnit XML, which is a family of dialects.
//!
//! This file walks the document. `test_case` turns one `<testcase>` into attempts, and `pytest`, `testng` and
//! `xmlrunner` join the several elements that those write for one test. `namesakes` keeps tests of one name apart.
//! Records are counted, and the totals in headers are used only to notice that records are missing.

mod ctest;
mod namesakes;
mod pytest;
mod remark;
mod suite;
mod test_case;
mod testng;
#[cfg(test)]
mod tests;
mod xmlrunner;

use crate::model::{Outcome, text};
use crate::report::case::Case;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::sink::Sink;
use crate::report::xml::{self, Element, Ending, Item};
use anyhow::Result;
use namesakes::Namesakes;
use remark::{Remark, RemarkKind};
use suite::Suites;
use test_case::TestCase;

pub const FORMAT: Format = Format { name: "junit", syntax: Syntax::Xml { recognises, read } };

/// The name of the test that stands for a suite which failed as a whole.
const WHOLE_SUITE: &str = "(suite)";

/// A document that is cut off before the name of its root is complete is taken as JUnit, and so as incomplete.
fn recognises(head: &str) -> bool {
    match xml::root_name(head) {
        Some("testsuites" | "testsuite") => true,
        Some(root) => "testsuite".starts_with(root) && head.trim_end().ends_with(root),
        None => head.starts_with("<?xml"),
    }
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader { namesakes: Namesakes::new(&input.head), ..Reader::default() };
    let ending = xml::read(input, &mut |item| match item {
        Item::Open(element) => reader.open(element),
        Item::Text(text) => {
            reader.text(text);
            Ok(())
        }
        Item::Close(name) => reader.close(name, sink),
    })?;
    reader.hand_on_waiting_cases(sink)?;
    if ending == Ending::CutOff {
        sink.incomplete(xml::CUT_OFF.into());
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// How many elements are open.
    depth: usize,
    suites: Suites,
    test_case: Option<TestCase>,
    remark: Option<OpenRemark>,
    is_in_output: bool,
    namesakes: Namesakes,
    pytest: pytest::Joiner,
    testng: testng::Joiner,
    xmlrunner: xmlrunner::Joiner,
    totals: Totals,
}

/// A remark whose element has not closed yet. The text of every element inside it belongs to it.
struct OpenRemark {
    remark: Remark,
    depth: usize,
}

impl Reader {
    fn open(&mut self, element: &Element) -> Result<()> {
        self.depth += 1;
        match element.name() {
            "testsuites" => {
                self.totals.note_header(element);
                self.suites.open_root(element);
            }
            "testsuite" => {
                self.totals.note_header(element);
                self.suites.open(element)?;
            }
            "testcase" => {
                let test_case = TestCase::new(element, &self.suites);
                self.totals.listed_failures += u64::from(test_case.is_marked_as_failed());
                self.test_case = Some(test_case);
            }
            "system-out" | "system-err" => self.is_in_output = true,
            _ if self.remark.is_none() => {
                self.remark = Remark::new(element).map(|remark| OpenRemark { remark, depth: self.depth });
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        if let Some(open) = &mut self.remark {
            open.remark.add_text(text);
        } else if let Some(test_case) = self.test_case.as_mut().filter(|_| self.is_in_output) {
            test_case.add_output(text);
        }
    }

    fn close(&mut self, name: &str, sink: &mut dyn Sink) -> Result<()> {
        let closed_remark = self.remark.take_if(|open| open.depth == self.depth);
        self.depth -= 1;
        self.is_in_output = false;
        if let Some(open) = closed_remark {
            return self.end_remark(open.remark, sink);
        }
        match name {
            "testsuite" => {
                self.hand_on_waiting_cases(sink)?;
                self.suites.close();
            }
            "testcase" => {
                if let Some(test_case) = self.test_case.take() {
                    self.end_test_case(test_case, sink)?;
                }
            }
            _ => {}
        }
        if self.depth == 0 {
            self.end_document(sink);
        }
        Ok(())
    }

    /// Documents may have been joined with `cat`, and each stands by itself.
    fn end_document(&mut self, sink: &mut dyn Sink) {
        std::mem::take(&mut self.totals).check(sink);
        self.namesakes.forget();
        sink.next_report();
    }

    fn end_remark(&mut self, remark: Remark, sink: &mut dyn Sink) -> Result<()> {
        self.totals.listed_failures += u64::from(matches!(remark.kind, RemarkKind::Failure | RemarkKind::Retry));
        if let Some(test_case) = &mut self.test_case {
            return test_case.add(remark);
        }
        // A failure straight under a suite is that suite's, and counts as one failed test.
        if remark.kind == RemarkKind::Failure {
            self.totals.listed_tests += 1;
            let case = Case::new(self.suites.innermost_name(), vec![WHOLE_SUITE.to_owned()], Outcome::Fail);
            sink.try_case(remark.apply_to(case))?;
        }
        Ok(())
    }

    fn end_test_case(&mut self, mut test_case: TestCase, sink: &mut dyn Sink) -> Result<()> {
        self.totals.listed_tests += 1;
        if test_case.is_stand_in() {
            if let Some(error) = test_case.into_run_error() {
                sink.error(error);
            }
            Ok(())
        } else if self.suites.innermost_name() == pytest::SUITE_NAME && !test_case.has_retries() {
            self.pytest.add(test_case, sink)
        } else if xmlrunner::is_its_failure(&test_case, self.suites.innermost_name()) {
            self.xmlrunner.add(test_case, sink)
        } else if ctest::could_not_run(&test_case) {
            sink.try_case(Case { outcome: Outcome::InfraFailure, ..test_case.into_result() })
        } else {
            // Playwright allows no two tests of one title, and lists a test again for `--repeat-each`.
            if !self.suites.is_playwright() {
                self.namesakes.tell_apart(&mut test_case);
            }
            self.testng.add(test_case, sink)
        }
    }

    fn hand_on_waiting_cases(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.pytest.finish(self.totals.listed_tests, self.totals.claimed_tests, sink)?;
        self.xmlrunner.finish(sink)?;
        self.testng.finish(sink)
    }
}

/// What the headers claim, beside what the records show.
#[derive(Default)]
struct Totals {
    claimed_tests: u64,
    claimed_failures: u64,
    listed_tests: u64,
    /// One failure may be counted twice here, by its element and by its status, so only too few mean anything.
    listed_failures: u64,
}

impl Totals {
    fn note_header(&mut self, element: &Element) {
        let count = |name| element.attribute_or_empty(name).parse::<u64>().unwrap_or(0);
        self.claimed_tests = self.claimed_tests.max(count("tests"));
        self.claimed_failures = self.claimed_failures.max(count("failures").saturating_add(count("errors")));
    }

    fn check(&self, sink: &mut dyn Sink) {
        if self.listed_tests == 0 && self.claimed_tests > 0 {
            let claimed = text::count(self.claimed_tests, "test");
            sink.incomplete(format!("its header claims {claimed}, but it lists none"));
        } else if self.listed_failures == 0 && self.claimed_failures > 0 {
            sink.error("its header counts failures, but no test in it has one".into());
        } else if self.listed_failures < self.claimed_failures {
            let claimed = text::count(self.claimed_failures, "failure");
            sink.error(format!("its header counts {claimed}, but it lists {}", self.listed_failures));
        }
    }
}
