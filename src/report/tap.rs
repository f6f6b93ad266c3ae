//! The Test Anything Protocol, versions 12 to 14.

use super::{Case, Input, Sink, append};
use crate::model::{Outcome, text};
use anyhow::Result;
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

static POINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<indent> *)(?<not>not )?ok(?:[ \t]+(?<number>[0-9]+))?(?:[ \t]+(?:- )?(?<rest>.*))?$")
        .expect("a valid pattern")
});

/// The plain output of `go test` has `ok` lines too, but never a version, a plan or a number.
pub fn is_tap(head: &str) -> bool {
    plain(head).lines().any(|line| {
        line.starts_with("TAP version")
            || plan(line).is_some()
            || POINT.captures(line).is_some_and(|it| it.name("number").is_some())
    })
}

/// TAP is often copied from a terminal or a log page, with colours, bare CRs and no-break spaces.
fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(['\x1b', '\r', '\u{a0}']) {
        return text.into();
    }
    text::clean(&text.replace('\r', "\n").replace('\u{a0}', " ")).into()
}

fn plan(line: &str) -> Option<u64> {
    line.strip_prefix("1..")?.split([' ', '#']).next()?.parse().ok()
}

/// Splits at the first `#` that is not escaped and starts a directive, and undoes the escapes.
fn description(rest: &str) -> (String, Option<&str>) {
    let (mut name, mut chars) = (String::new(), rest.char_indices());
    while let Some((at, c)) = chars.next() {
        let after = rest[at + c.len_utf8()..].trim_start();
        match c {
            '\\' if rest[at + 1..].starts_with(['#', '\\']) => name.extend(chars.next().map(|(_, c)| c)),
            '#' if after
                .get(..4)
                .is_some_and(|it| it.eq_ignore_ascii_case("skip") || it.eq_ignore_ascii_case("todo")) =>
            {
                return (name.trim().into(), Some(after));
            }
            '#' if after.starts_with("time=") => break,
            c => name.push(c),
        }
    }
    (name.trim().into(), None)
}

#[derive(Default)]
struct Stream {
    /// Points with their indents. Subtests come before the point that names their parent, so they wait for it.
    points: Vec<(usize, Case)>,
    /// The indent of the YAML block being read.
    yaml: Option<usize>,
    planned: Option<u64>,
    seen: u64,
}

impl Stream {
    fn flush(&mut self, sink: &mut dyn Sink) {
        for (_, mut case) in self.points.drain(..) {
            let detail = std::mem::take(&mut case.detail);
            let field = |name: &str| {
                detail
                    .lines()
                    .find_map(|line| line.trim().strip_prefix(name))
                    .map(|it| it.trim().trim_matches(['\'', '"']))
            };
            case.duration_ms = field("duration_ms:").and_then(|it| it.parse().ok()).unwrap_or(0.0);
            if case.outcome.failed() {
                case.message = text::headline(
                    field("message:")
                        .or(field("error:"))
                        .filter(|it| !it.starts_with(['|', '>']))
                        .unwrap_or(case.name()),
                );
                case = case.explained(&detail);
            }
            sink.case(case);
        }
    }

    fn line(&mut self, line: &str, sink: &mut dyn Sink) {
        let (content, indent) = (line.trim_start(), line.len() - line.trim_start().len());
        self.yaml = self.yaml.filter(|&opened| indent >= opened && (indent, content) != (opened, "..."));
        if let Some(point) = POINT.captures(line).filter(|_| self.yaml.is_none()) {
            if self.points.last().is_some_and(|(indent, _)| *indent == 0) {
                self.flush(sink);
            }
            self.seen += u64::from(indent == 0);
            let (name, directive) = description(point.name("rest").map_or("", |it| it.as_str()));
            let outcome = match (point.name("not"), directive) {
                (_, Some(_)) => Outcome::Skip,
                (Some(_), None) => Outcome::Fail,
                (None, None) => Outcome::Pass,
            };
            let name = if name.is_empty() {
                format!("test {}", point.name("number").map_or(&*self.seen.to_string(), |it| it.as_str()))
            } else {
                name
            };
            self.points
                .iter_mut()
                .rev()
                .take_while(|(inner, _)| *inner > indent)
                .for_each(|(_, inner)| inner.names.insert(0, name.clone()));
            self.points.push((
                indent,
                Case {
                    listed_once: true,
                    message: directive.unwrap_or_default().into(),
                    ..Case::new("", vec![name], outcome)
                },
            ));
        } else if let Some(count) = plan(line) {
            self.planned = Some(self.planned.unwrap_or(0).saturating_add(count));
        } else if content.starts_with("Bail out!") && self.yaml.is_none() {
            sink.incomplete(text::headline(content));
        } else if content == "---" && indent > 0 && self.yaml.is_none() {
            self.yaml = Some(indent);
        } else if let Some((_, case)) =
            self.points.last_mut().filter(|_| self.yaml.is_some() || content.starts_with('#'))
        {
            append(&mut case.detail, &format!("{line}\n"));
        }
    }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut stream = Stream::default();
    input.lines(|text, _| {
        for line in plain(text).lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            anyhow::ensure!(
                !POINT.is_match(line) || line.len() - line.trim_start().len() <= 1024,
                "subtests are nested more than 256 deep"
            );
            stream.line(line, sink);
        }
        Ok(())
    })?;
    stream.flush(sink);
    match stream.planned {
        None => sink.incomplete("it has no plan".into()),
        Some(planned) if planned != stream.seen => {
            sink.incomplete(format!("it plans {planned} tests and has {}", stream.seen))
        }
        Some(_) => {}
    }
    Ok(())
}
