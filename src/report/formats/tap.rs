//! The Test Anything Protocol, versions 12 to 14.
//!
//! A line such as `not ok 2 - divides` is called a test point, and a line such as `1..5` is the plan.

use crate::model::{Outcome, text};
use crate::report::case::Case;
use crate::report::detail;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::proportion::check_waiting_results;
use crate::report::sink::Sink;
use anyhow::{Result, ensure};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

pub const FORMAT: Format = Format { name: "tap", syntax: Syntax::Text { recognises, read } };

const DEEPEST_NESTING: usize = 256;
const INDENT_PER_LEVEL: usize = 4;
const NO_BREAK_SPACE: char = '\u{a0}';

static TEST_POINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^ *(?<not>not )?ok(?:[ \t]+(?<number>[0-9]+))?(?:[ \t]+(?:- )?(?<description>.*))?$")
        .expect("a valid pattern")
});

/// The plain output of `go test` has `ok` lines too, but it never has a version, a plan or a numbered point.
fn recognises(head: &str) -> bool {
    let is_numbered_point = |line: &str| TEST_POINT.captures(line).is_some_and(|point| point.name("number").is_some());
    let head = plain_text(head);
    head.lines().any(|line| line.starts_with("TAP version") || parse_plan(line).is_some() || is_numbered_point(line))
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut stream = Stream::default();
    input.lines(|text, _| {
        for line in plain_text(text).lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            stream.line(line, sink)?;
        }
        Ok(())
    })?;
    stream.hand_on(sink)?;
    match stream.planned {
        None => sink.incomplete("it has no plan".into()),
        Some(planned) if planned != stream.top_level_points => {
            sink.incomplete(format!("it plans {planned} tests and has {}", stream.top_level_points));
        }
        Some(_) => {}
    }
    Ok(())
}

/// TAP is often copied from a terminal or a log page, with colours, bare carriage returns and no-break spaces.
fn plain_text(text: &str) -> Cow<'_, str> {
    if !text.contains(['\x1b', '\r', NO_BREAK_SPACE]) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text::clean(&text.replace('\r', "\n").replace(NO_BREAK_SPACE, " ")))
}

/// The number of tests that a plan announces.
fn parse_plan(line: &str) -> Option<u64> {
    line.strip_prefix("1..")?.split([' ', '#']).next()?.parse().ok()
}

#[derive(Default)]
struct Stream {
    /// The points that have not been handed on. Subtests come before the point that names their parent, and a point's
    /// diagnostics come after it.
    points: Vec<Point>,
    /// The indent of the YAML block that is being read.
    yaml_indent: Option<usize>,
    planned: Option<u64>,
    top_level_points: u64,
}

impl Stream {
    fn line(&mut self, line: &str, sink: &mut dyn Sink) -> Result<()> {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        self.yaml_indent.take_if(|block| indent < *block || (indent == *block && content == "..."));

        if self.yaml_indent.is_some() || content.starts_with('#') {
            if let Some(point) = self.points.last_mut() {
                detail::append(&mut point.diagnostics, &format!("{line}\n"));
            }
        } else if let Some(point) = TEST_POINT.captures(line) {
            self.add_point(&point, indent, sink)?;
        } else if let Some(count) = parse_plan(line) {
            // Several streams may have been joined into one file, each with its plan.
            self.planned = Some(self.planned.unwrap_or(0).saturating_add(count));
        } else if content.starts_with("Bail out!") {
            sink.incomplete(text::headline(content));
        } else if content == "---" && indent > 0 {
            self.yaml_indent = Some(indent);
        }
        Ok(())
    }

    fn add_point(&mut self, line: &Captures, indent: usize, sink: &mut dyn Sink) -> Result<()> {
        ensure!(indent <= DEEPEST_NESTING * INDENT_PER_LEVEL, "subtests are nested more than {DEEPEST_NESTING} deep");
        if self.points.last().is_some_and(|point| point.indent == 0) {
            self.hand_on(sink)?;
        }
        check_waiting_results(self.points.len())?;
        if indent == 0 {
            self.top_level_points += 1;
        }
        self.points.push(Point::parse(line, indent, self.top_level_points));
        Ok(())
    }

    fn hand_on(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let parents = find_parents(&self.points);
        for (index, point) in self.points.iter().enumerate() {
            let outwards = std::iter::successors(Some(index), |&inner| parents[inner]);
            let mut names: Vec<String> = outwards.map(|level| self.points[level].name.clone()).collect();
            names.reverse();
            sink.try_case(point.to_case(names))?;
        }
        self.points.clear();
        Ok(())
    }
}

/// The position of each point's parent, which is the next point that is indented less.
fn find_parents(points: &[Point]) -> Vec<Option<usize>> {
    let mut parents = vec![None; points.len()];
    let mut without_parent: Vec<usize> = Vec::new();
    for (index, point) in points.iter().enumerate() {
        while let Some(child) = without_parent.pop_if(|child| points[*child].indent > point.indent) {
            parents[child] = Some(index);
        }
        without_parent.push(index);
    }
    parents
}

struct Point {
    indent: usize,
    name: String,
    outcome: Outcome,
    /// `SKIP` or `TODO` with its reason, or nothing.
    directive: String,
    /// The comments and the YAML block that follow the point.
    diagnostics: String,
}

impl Point {
    /// A point that has neither a description nor a number is named after its `position`.
    fn parse(line: &Captures, indent: usize, position: u64) -> Self {
        let (mut name, directive) = split_description(line.name("description").map_or("", |text| text.as_str()));
        if name.is_empty() {
            name = match line.name("number") {
                Some(number) => format!("test {}", number.as_str()),
                None => format!("test {position}"),
            };
        }
        let outcome = if !directive.is_empty() {
            Outcome::Skip
        } else if line.name("not").is_some() {
            Outcome::Fail
        } else {
            Outcome::Pass
        };
        Self { indent, name, outcome, directive: directive.to_owned(), diagnostics: String::new() }
    }

    fn to_case(&self, names: Vec<String>) -> Case {
        let case = Case {
            listed_once: true,
            duration_ms: self.diagnostic("duration_ms:").and_then(|millis| millis.parse().ok()).unwrap_or(0.0),
            ..Case::new("", names, self.outcome)
        };
        if !self.outcome.failed() {
            return Case { message: self.directive.clone(), ..case };
        }
        let stated = self.diagnostic("message:").or_else(|| self.diagnostic("error:"));
        // In YAML, `|` and `>` only announce that the text is on the next lines.
        let message = stated.filter(|message| !message.starts_with(['|', '>'])).unwrap_or(&self.name);
        Case { message: text::headline(message), ..case }.explained(&self.diagnostics)
    }

    /// The value that follows `key` on a line of the diagnostics, without its quotes.
    fn diagnostic(&self, key: &str) -> Option<&str> {
        let value = self.diagnostics.lines().find_map(|line| line.trim().strip_prefix(key))?;
        Some(value.trim().trim_matches(['\'', '"']))
    }
}

/// Splits a description into the test's name, with its escapes undone, and the directive, which may be empty.
fn split_description(description: &str) -> (String, &str) {
    let mut name = String::new();
    let mut directive = "";
    let mut characters = description.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' if rest.starts_with(['#', '\\']) => name.extend(characters.next()),
            '#' if is_directive(rest.trim_start()) => {
                directive = rest.trim_start();
                break;
            }
            // node-tap puts the duration after the name.
            '#' if rest.trim_start().starts_with("time=") => break,
            _ => name.push(character),
        }
    }
    (name.trim().to_owned(), directive)
}

fn is_directive(comment: &str) -> bool {
    let begins_with = |word: &str| comment.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    begins_with("skip") || begins_with("todo")
}
