//! Finds the failures that TestNG's own retries hide.
//!
//! When a retry analyser runs a failed test again, TestNG reports the failed execution as skipped, and then reports
//! the test once more under the same name. Surefire keeps the failure's message in the skip. TestNG's own reporter
//! writes a bare `<skipped/>`, which is also what it writes for a row of a data provider that is skipped on purpose.
//! From version 3.6, Surefire runs TestNG on the JUnit Platform, which numbers a retry as if it were the next row.

use super::remark::Remark;
use super::test_case::TestCase;
use crate::model::Outcome;
use crate::report::case::Case;
use crate::report::sink::Sink;
use anyhow::Result;
use std::collections::HashMap;

/// A retry follows its failure closely even among parallel tests, so only this many skips wait for one.
const MOST_WAITING_SKIPS: usize = 200;

/// Words in a skip that show it to be one that the test or its author asked for.
const DELIBERATE_SKIPS: [&str; 5] = [
    "SkipException",
    "TestAbortedException",
    "AssumptionViolatedException",
    "@Disabled",
    "depends on not successfully",
];

/// A stack trace with this in it comes from a test that TestNG ran.
const TESTNG_PACKAGE: &str = "org.testng.";

#[derive(Default)]
pub struct Joiner {
    /// The skips that may yet turn out to be retried failures, oldest first.
    waiting: Vec<Case>,
    /// How many retries the rows of each method have had, by its class and its name.
    retries: HashMap<(String, String), (Style, u32)>,
}

impl Joiner {
    /// Takes the next case of any runner. A case that has nothing to do with a retry is handed on as it is.
    pub fn add(&mut self, mut test_case: TestCase, sink: &mut dyn Sink) -> Result<()> {
        if may_be_retried_failure(&test_case) {
            if self.waiting.len() == MOST_WAITING_SKIPS {
                sink.try_case(self.waiting.remove(0))?;
            }
            self.renumber(&mut test_case.bare, &[]);
            self.waiting.push(test_case.into_result());
            return Ok(());
        }

        let skips: Vec<Case> = self.waiting.extract_if(.., |skip| is_same_test(skip, &test_case.bare)).collect();
        self.renumber(&mut test_case.bare, &skips);
        let mut attempt = 1;
        let has_passed = test_case.outcome() == Outcome::Pass;
        let has_failed = test_case.outcome().failed();
        for skip in skips {
            let skip = Case { names: test_case.bare.names.clone(), ..skip };
            // A bare skip before a failure hides nothing, and stays as the report counts it.
            if has_passed || (has_failed && !skip.message.is_empty()) {
                sink.try_case(as_earlier_attempt(skip, attempt))?;
                attempt += 1;
            } else {
                sink.try_case(skip)?;
            }
        }
        test_case.hand_on(attempt, sink)
    }

    /// A retry takes a number as a row does. This gives a row the number that it has in a run without retries.
    fn renumber(&mut self, case: &mut Case, retried: &[Case]) {
        if retried.is_empty() && self.retries.is_empty() {
            return;
        }
        let method = (case.suite.clone(), case.name().split('[').next().unwrap_or_default().to_owned());
        if let Some(style) = retried.first().and_then(|skip| style_of_same_row(skip, case.name())) {
            self.retries.entry(method.clone()).or_insert((style, 0)).1 += retried.len() as u32;
        }
        let Some(&(style, retries)) = self.retries.get(&method) else { return };
        let Some(row) = Row::parse(case.name(), style) else { return };
        let name = Row { number: row.number.saturating_sub(retries), ..row }.name(style);
        case.names.pop();
        case.names.push(name);
    }

    /// Hands on the skips that no retry has followed.
    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        for skip in self.waiting.drain(..) {
            sink.try_case(skip)?;
        }
        Ok(())
    }
}

/// In other languages two tests may share a title, of which one is skipped. So only what looks like a method of a
/// JVM class counts. Runners for the JVM name no file.
fn may_be_retried_failure(test_case: &TestCase) -> bool {
    let Some(skip) = test_case.deciding_remark().filter(|remark| remark.outcome() == Outcome::Skip) else {
        return false;
    };
    let case = &test_case.bare;
    let is_platform_row = skip.text.contains(TESTNG_PACKAGE) && Row::parse(case.name(), Style::Platform).is_some();
    let is_jvm_method = case.file.is_none() && (is_method(case.name()) || is_platform_row) && is_class(&case.suite);
    is_jvm_method && case.suite != case.name() && !is_deliberate(skip)
}

/// Whether a name is a method's, with or without a data provider's arguments in square brackets, or a namesake's number.
fn is_method(name: &str) -> bool {
    let name = name.split(" #").next().unwrap_or_default();
    is_identifier(name.split('[').next().unwrap_or_default())
}

/// Whether a name is a class's, with or without its package and the suffix that Surefire may add in brackets.
pub fn is_class(name: &str) -> bool {
    let class = name.split('(').next().unwrap_or_default();
    let simple_name = class.rsplit('.').next().unwrap_or_default();
    class.split('.').all(is_identifier) && simple_name.starts_with(char::is_uppercase)
}

fn is_identifier(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|character| character.is_alphanumeric() || "_$".contains(character))
}

fn is_deliberate(skip: &Remark) -> bool {
    let parts = [&skip.type_name, &skip.message, &skip.text];
    DELIBERATE_SKIPS.iter().any(|words| parts.iter().any(|part| part.contains(words)))
}

fn is_same_test(skip: &Case, case: &Case) -> bool {
    skip.suite == case.suite && (skip.name() == case.name() || style_of_same_row(skip, case.name()).is_some())
}

/// The style in which two names differ only in the number of the row. A name such as `sends[1](2)` fits both.
fn style_of_same_row(skip: &Case, other: &str) -> Option<Style> {
    // JUnit's own rows are named in the Platform's style too, and there the next number is another row.
    let platform = skip.detail.contains(TESTNG_PACKAGE).then_some(Style::Platform);
    [Style::Surefire, Style::Gradle].into_iter().chain(platform).find(|&style| {
        let rows = Row::parse(skip.name(), style).zip(Row::parse(other, style));
        rows.is_some_and(|(one, other)| one.before == other.before && one.after == other.after)
    })
}

/// How a build tool names a row of a data provider.
#[derive(Clone, Copy)]
enum Style {
    /// `sends[gold](2)`
    Surefire,
    /// `sends[1](gold)`
    Gradle,
    /// `sends(java.lang.String)[1]`
    Platform,
}

/// The name of a row, around its number.
struct Row<'a> {
    before: &'a str,
    number: u32,
    after: &'a str,
}

impl<'a> Row<'a> {
    fn parse(name: &'a str, style: Style) -> Option<Self> {
        let (start, end) = match style {
            Style::Surefire => (name.strip_suffix(')')?.rfind("](")? + "](".len(), name.len() - 1),
            Style::Gradle => (name.find('[')? + 1, name.find("](")?),
            Style::Platform => (name.strip_suffix(']')?.rfind('[')? + 1, name.len() - 1),
        };
        Some(Self { number: name.get(start..end)?.parse().ok()?, before: &name[..start], after: &name[end..] })
    }

    fn name(&self, style: Style) -> String {
        // On the Platform, a method without parameters has a number only because it was retried.
        let is_lone_call = matches!(style, Style::Platform) && self.number == 0 && !self.before.contains('(');
        if is_lone_call {
            return self.before.trim_end_matches('[').to_owned();
        }
        format!("{}{}{}", self.before, self.number, self.after)
    }
}

/// A skip that came before a result. It was a failure if it says what went wrong. A bare one stays a skip, because a
/// false failure would make a false flake, and the pass after it still counts as a retry.
fn as_earlier_attempt(skip: Case, attempt: u32) -> Case {
    let outcome = if skip.message.is_empty() { Outcome::Skip } else { Outcome::Fail };
    Case { outcome, attempt, ..skip }
}
