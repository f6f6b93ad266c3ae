//! The Test Anything Protocol, versions 12 to 14.
//!
//! A line such as `not ok 2 - divides` is called a test point, and a line such as `1..5` is the plan.

mod plan;
mod point;
#[cfg(test)]
mod tests;

use crate::model::{Outcome, text};
use crate::report::case::Case;
use crate::report::detail;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::proportion::check_waiting_results;
use crate::report::recognise::check_stray_line;
use crate::report::sink::Sink;
use anyhow::{Result, ensure};
use plan::Plans;
use point::{Point, PointLine, after_word};
use std::borrow::Cow;

pub const FORMAT: Format = Format { name: "tap", syntax: Syntax::Text { recognises, read } };

const DEEPEST_NESTING: usize = 256;
const INDENT_PER_LEVEL: usize = 4;
const NO_BREAK_SPACE: char = '\u{a0}';

const VERSION_LINE: &str = "TAP version";
const BAIL_OUT: &str = "bail out!";

/// The name of the test that stands for a stream which skips all of its tests.
const ALL_TESTS: &str = "(all tests)";

/// A log may have a line such as `ok 200` or `1..5` by chance, and the plain output of `go test` has `ok` lines.
fn recognises(head: &str) -> bool {
    let head = plain_text(head);
    let first_line = head.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#')).unwrap_or_default();
    let has_plan = head.lines().any(|line| parse_plan(line).is_some());
    let may_be_first_point = |point: PointLine| match point.number {
        Some(number) => number == 1,
        None => has_plan,
    };
    parse_plan(first_line).is_some()
        || after_word(first_line, BAIL_OUT).is_some()
        || head
            .lines()
            .any(|line| line.starts_with(VERSION_LINE) || PointLine::parse(line).is_some_and(may_be_first_point))
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut stream = Stream::default();
    input.lines(|text, _| {
        for line in plain_text(text).lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            stream.line(line, sink)?;
        }
        Ok(())
    })?;
    stream.end_blocks(0, sink)?;
    stream.hand_on(sink)?;
    stream.plans.finish(sink);
    Ok(())
}

/// TAP is often copied from a terminal or a log page, with colours, bare carriage returns and no-break spaces.
fn plain_text(text: &str) -> Cow<'_, str> {
    if !text.contains(['\x1b', '\r', NO_BREAK_SPACE]) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text::clean(&text.replace('\r', "\n").replace(NO_BREAK_SPACE, " ")))
}

/// The number of tests that a plan announces, and its comment.
fn parse_plan(line: &str) -> Option<(u64, &str)> {
    let plan = line.strip_prefix("1..")?;
    let (count, comment) = plan.split_at(plan.find([' ', '\t', '#']).unwrap_or(plan.len()));
    Some((count.parse().ok()?, comment.trim_start_matches([' ', '\t', '#'])))
}

#[derive(Default)]
struct Stream {
    /// The points that have not been handed on. Subtests come before the point that names their parent, and a point's
    /// diagnostics come after it.
    points: Vec<Point>,
    /// The points that end in `{`. Perl's Test2 and node-tap write such a parent before its subtests.
    open_blocks: Vec<Point>,
    /// The indent of the YAML block that is being read.
    yaml_indent: Option<usize>,
    /// This is 0 if the stream states none.
    version: u32,
    plans: Plans,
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
        } else if let Some(point) = PointLine::parse(line) {
            self.add_point(&point, checked(indent)?, sink)?;
        } else if let Some((count, comment)) = parse_plan(content) {
            self.plans.note_plan(checked(indent)?, count, sink);
            if indent == 0 && count == 0 && !comment.is_empty() {
                let skip = Case::new("", vec![ALL_TESTS.into()], Outcome::Skip);
                sink.try_case(Case { message: text::headline(comment), ..skip })?;
            }
        } else if let Some(version) = content.strip_prefix(VERSION_LINE) {
            self.version = version.trim().parse().unwrap_or(0);
            self.plans.note_version(checked(indent)?, sink);
        } else if after_word(content, BAIL_OUT).is_some() {
            sink.incomplete(text::headline(content));
        } else if content == "---" && indent > 0 {
            self.yaml_indent = Some(indent);
        } else if content == "}" {
            if let Some(mut parent) = self.open_blocks.pop_if(|parent| parent.indent == indent) {
                parent.name = parent.name.trim_end_matches('{').trim_end().to_owned();
                self.push(parent, sink)?;
            }
        } else {
            check_stray_line(line, FORMAT.name, sink);
        }
        Ok(())
    }

    fn add_point(&mut self, line: &PointLine, indent: usize, sink: &mut dyn Sink) -> Result<()> {
        self.end_blocks(indent, sink)?;
        let number = self.plans.note_point(indent, line.number, sink);
        let point = Point::new(line, indent, number, self.version);
        if line.description.ends_with(" {") {
            self.open_blocks.push(point);
            return Ok(());
        }
        self.push(point, sink)
    }

    /// Ends the blocks that cannot hold a point with this indent. Their `{` was only part of a name.
    fn end_blocks(&mut self, indent: usize, sink: &mut dyn Sink) -> Result<()> {
        while let Some(point) = self.open_blocks.pop_if(|parent| parent.indent >= indent) {
            self.push(point, sink)?;
        }
        Ok(())
    }

    fn push(&mut self, point: Point, sink: &mut dyn Sink) -> Result<()> {
        if self.points.last().is_some_and(|point| point.indent == 0) {
            self.hand_on(sink)?;
        }
        check_waiting_results(self.points.len())?;
        self.points.push(point);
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

fn checked(indent: usize) -> Result<usize> {
    ensure!(indent <= DEEPEST_NESTING * INDENT_PER_LEVEL, "subtests are nested more than {DEEPEST_NESTING} deep");
    Ok(indent)
}
