//! JUnit XML, which is a family of dialects. Records are counted; the totals in headers are never trusted.

use super::xml::{self, Element, Item};
use super::{Case, Input, Sink, append};
use crate::model::{Millis, Outcome, text, time};
use anyhow::Result;
use std::collections::HashMap;

/// A `failure`, `error`, `skipped` or retry element.
struct Remark {
    tag: String,
    kind: String,
    message: String,
    text: String,
}

struct Suite {
    name: String,
    variant: Option<String>,
    at: Option<Millis>,
    file: Option<String>,
}

#[derive(Default)]
struct Reader {
    suites: Vec<Suite>,
    /// The host name with which each suite was first seen.
    hosts: HashMap<String, String>,
    depth: usize,
    case: Option<Case>,
    remarks: Vec<Remark>,
    /// The depth of the remark that text belongs to.
    remark_depth: Option<usize>,
    /// pytest writes one execution as two elements, and retries as look-alikes, so its last case waits here.
    held: Option<Case>,
    /// Of the JavaScript runners, only its root has an `id`.
    is_playwright: bool,
    claimed: u64,
    found: u64,
    /// A header counts failures, and whether any record shows one.
    claims_failure: bool,
    has_failure: bool,
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader::default();
    let whole = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => reader.open(element),
            Item::Text(text) => reader.text(text),
            Item::Close(tag) => reader.close(tag, sink),
        }
        Ok(())
    })?;
    reader.held.take().into_iter().for_each(|case| sink.case(case));
    if !whole {
        sink.incomplete(xml::CUT_OFF.into());
    } else if reader.found == 0 && reader.claimed > 0 {
        sink.incomplete(format!("its header claims {}, but it lists none", text::count(reader.claimed, "test")));
    } else if reader.claims_failure && !reader.has_failure {
        sink.error("its header counts failures, but no test in it has one".into());
    }
    Ok(())
}

/// `1,234.56` has a thousands mark and `0,160` a decimal comma.
fn seconds(time: &str) -> f64 {
    let time = time.trim().trim_end_matches('s').replace([' ', '\u{a0}', '\u{202f}', '\''], "");
    let decimal_comma = time.rfind(',') > time.rfind('.') && time.matches(',').count() == 1;
    let plain = if decimal_comma { time.replace('.', "").replace(',', ".") } else { time.replace(',', "") };
    plain.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0).unwrap_or(0.0)
}

impl Remark {
    fn is_retry(&self) -> bool {
        self.tag.starts_with("flaky") || self.tag.starts_with("rerun")
    }

    fn apply(&self, case: Case) -> Case {
        let outcome = match &*self.kind {
            _ if self.tag == "skipped" => Outcome::Skip,
            "test timeout" | "testTimeoutFailure" => Outcome::Timeout,
            "test abort" => Outcome::Fatal,
            _ if self.message.contains("' crashed while running '") => Outcome::Fatal,
            _ => Outcome::Fail,
        };
        // gotestsum's message is the same for every failure.
        let message = if self.message == "Failed" { String::new() } else { text::headline(&self.message) };
        let mut case = Case { outcome, message, ..case }.explained(&self.text);
        if case.message.is_empty() {
            case.message.clone_from(&self.kind);
        }
        case
    }
}

impl Reader {
    fn open(&mut self, element: &Element) {
        self.depth += 1;
        let tag = element.name();
        match tag {
            "testsuites" | "testsuite" => {
                self.claimed = self.claimed.max(element.text("tests").parse().unwrap_or(0));
                self.claims_failure |= ["failures", "errors"]
                    .iter()
                    .any(|count| element.text(count).parse::<u64>().is_ok_and(|it| it > 0));
                if tag == "testsuite" {
                    let (name, host) = (element.text("name"), element.text("hostname"));
                    // A host name is mostly just the machine, but Playwright writes its project there.
                    let is_repeat = *self.hosts.entry(name.clone()).or_insert_with(|| host.clone()) != host;
                    let variant = Some(host)
                        .filter(|host| !host.is_empty() && (is_repeat || (self.is_playwright && is_script(&name))));
                    self.suites.push(Suite {
                        name,
                        variant,
                        at: time::parse(&element.text("timestamp")),
                        file: element.get("file"),
                    });
                } else {
                    self.is_playwright = element.get("id").is_some();
                }
            }
            "testcase" => {
                self.remarks.clear();
                self.case = Some(self.begin_case(element));
                self.has_failure |= self.case.iter().any(|case| case.outcome.failed());
            }
            "failure" | "error" | "skipped" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError"
                if self.remark_depth.is_none() =>
            {
                self.remark_depth = Some(self.depth);
                self.has_failure |= tag != "skipped";
                let (kind, message) = (element.text("type"), element.text("message"));
                self.remarks.push(Remark { tag: tag.into(), kind, message, text: String::new() });
            }
            _ => {}
        }
    }

    fn begin_case(&self, element: &Element) -> Case {
        let states = [element.text("status"), element.text("result")];
        let says =
            |words: &[&str]| states.iter().any(|state| words.iter().any(|word| state.eq_ignore_ascii_case(word)));
        let outcome = match () {
            () if says(&["notrun", "disabled", "skipped", "suppressed", "ignored"]) => Outcome::Skip,
            () if says(&["fail", "failed", "error", "errored"]) => Outcome::Fail,
            () => Outcome::Pass,
        };
        let class = element.get("classname").or_else(|| element.get("class")).unwrap_or_default();
        let outer = self.suites.iter().map(|suite| &suite.name).filter(|name| !name.is_empty() && **name != class);
        let names = outer.cloned().chain([element.text("name")]).collect();
        Case {
            file: element.get("file").or_else(|| self.suites.iter().rev().find_map(|suite| suite.file.clone())),
            variant: self.suites.last().and_then(|suite| suite.variant.clone()),
            at: time::parse(&element.text("timestamp")).or_else(|| self.suites.iter().rev().find_map(|suite| suite.at)),
            duration_ms: seconds(&element.text("time")) * 1000.0,
            ..Case::new(&class, names, outcome)
        }
    }

    fn text(&mut self, text: &str) {
        if let (Some(_), Some(remark)) = (self.remark_depth, self.remarks.last_mut()) {
            append(&mut remark.text, text);
        }
    }

    fn close(&mut self, tag: &str, sink: &mut dyn Sink) {
        if self.remark_depth.take_if(|depth| *depth == self.depth).is_some() && self.case.is_none() {
            // Straight under a suite, it is the suite that failed, which counts as one failed test.
            let name = self.suites.last().map(|suite| suite.name.clone()).unwrap_or_default();
            for remark in self.remarks.drain(..).filter(|remark| matches!(&*remark.tag, "error" | "failure")) {
                self.found += 1;
                sink.case(remark.apply(Case::new(&name, vec!["(suite)".into()], Outcome::Fail)));
            }
        }
        self.depth -= 1;
        if tag == "testsuite" {
            self.held.take().into_iter().for_each(|case| sink.case(case));
            self.suites.pop();
        } else if tag == "testcase"
            && let Some(case) = self.case.take()
        {
            self.found += 1;
            self.end_case(case, sink);
        }
    }

    fn end_case(&mut self, case: Case, sink: &mut dyn Sink) {
        let (retries, last): (Vec<_>, Vec<_>) = self.remarks.drain(..).partition(Remark::is_retry);
        // node:test writes a `todo` as both skipped and failed.
        let todo = last.iter().find(|remark| remark.tag == "skipped" && remark.kind == "todo");
        let deciding = todo.or_else(|| last.iter().find(|remark| remark.tag != "skipped")).or(last.first());
        let mut ended = deciding.map_or_else(|| case.clone(), |remark| remark.apply(case.clone()));
        let others = last.iter().filter(|it| it.tag != "skipped").map(|it| it.apply(case.clone()));
        ended = others.fold(ended, |ended, other| ended.and(&other));
        if let Some(stands_for) = synthetic(&ended, deciding) {
            if ended.outcome.failed() {
                sink.error(format!("{stands_for}: {}", super::failure::complaint(&ended.detail)));
            }
            return;
        }
        if self.suites.last().is_some_and(|suite| suite.name == "pytest") {
            let teardown = deciding.is_some_and(|remark| remark.message.starts_with("failed on teardown"));
            match self.held.take() {
                Some(held) if (&held.suite, &held.names) != (&ended.suite, &ended.names) => sink.case(held),
                Some(held) if teardown && held.outcome.failed() => ended = held.and(&ended),
                Some(mut held) => {
                    // Only a failure is ever retried, however bare its element.
                    if held.outcome == Outcome::Pass {
                        (held.outcome, held.message) = (Outcome::Fail, "failed, and was retried".into());
                    }
                    ended.attempt = held.attempt + 1;
                    sink.case(held);
                }
                None => {}
            }
            self.held = Some(ended);
            return;
        }
        // A `failure` is the first execution and its reruns follow. A pass comes after its flaky failures.
        let mut attempts: Vec<Case> = retries.iter().map(|remark| remark.apply(case.clone())).collect();
        attempts.insert(if ended.outcome.failed() { 0 } else { attempts.len() }, ended);
        attempts.into_iter().zip(1..).for_each(|(case, attempt)| sink.case(Case { attempt, ..case }));
    }
}

fn is_script(name: &str) -> bool {
    [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"].iter().any(|ending| name.ends_with(ending))
}

/// What a case stands for, if a runner made it up for something that is not a test.
fn synthetic(case: &Case, remark: Option<&Remark>) -> Option<String> {
    let name = case.name();

    let collecting = remark.is_some_and(|remark| remark.message.starts_with("collection "));
    match &*case.suite {
        "" if name == "TestMain" => Some(format!("package {}", case.names[0])),
        "" if name.is_empty() => Some("an interrupted test".into()),
        "" if collecting => Some(name.into()),
        "test" if is_script(name) && case.names.len() == 1 => Some(name.into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Report;
    use Outcome::{Fail, Pass, Skip};

    fn report(xml: &str) -> Result<Report> {
        let mut report = Report::default();
        read(&mut Input::new(xml.as_bytes())?, &mut report).map(|()| report)
    }

    fn outcomes(suite: &str, cases: &str) -> Vec<(u32, Outcome)> {
        let report = report(&format!("<testsuite name='{suite}'>{cases}</testsuite>")).unwrap();
        report.cases.iter().map(|case| (case.attempt, case.outcome)).collect()
    }

    #[test]
    fn retries_are_attempts() {
        let case = |inner| format!("<testcase classname='c' name='t'>{inner}</testcase>");
        assert_eq!(outcomes("s", &case("<flakyFailure/><flakyError/>")), [(1, Fail), (2, Fail), (3, Pass)]);
        assert_eq!(outcomes("s", &case("<rerunFailure/><failure/>")), [(1, Fail), (2, Fail)]);
        assert_eq!(outcomes("pytest", &case("").repeat(3)), [(1, Fail), (2, Fail), (3, Pass)]);
        let teardown = case("<failure/>") + &case("<error message='failed on teardown with x'/>");
        assert_eq!(outcomes("pytest", &teardown), [(1, Fail)]);
    }

    #[test]
    fn a_bare_case_is_not_always_a_pass() {
        assert_eq!(outcomes("s", "<testcase name='t' status='notrun'/>"), [(1, Skip)]);
        assert_eq!(outcomes("pytest", "<testcase time='0.1'/>"), []);
    }

    #[test]
    fn text_is_joined_across_entities() {
        let xml = "<testsuite><testcase name='a &amp; b'><failure>1 &lt; 2 &x; <![CDATA[<ok>]]></failure></testcase></testsuite>";
        let case = &report(xml).unwrap().cases[0];
        assert_eq!((case.name(), &*case.message), ("a & b", "1 < 2 &x; <ok>"));
    }

    #[test]
    fn every_cut_is_noticed() {
        let xml = "<testsuite><testcase name='t'><failure><![CDATA[x]]>&lt;</failure></testcase></testsuite>";
        for end in 0..xml.len() {
            let report = report(&xml[..end]).unwrap();
            assert!(report.incomplete.is_some() && report.cases.iter().all(|case| case.outcome == Fail), "{end}");
        }
    }

    #[test]
    fn times_in_any_locale() {
        for (time, want) in [("1,234.56", 1234.56), ("0,160", 0.16), ("1.234,5", 1234.5), ("2e-3", 0.002), ("NaN", 0.0)]
        {
            assert_eq!(seconds(time), want, "{time}");
        }
    }
}
