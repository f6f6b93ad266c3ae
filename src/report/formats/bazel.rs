//! Bazel's Build Event Protocol, as JSON.
//!
//! Only the fields that are named here are kept. The stream also holds the client's environment, which may have
//! secrets in it.

use crate::model::{Execution, Identity, Millis, Outcome, time};
use crate::report::case::Case;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::json_lines;
use crate::report::proportion::check_waiting_results;
use crate::report::recognise::check_stray_line;
use crate::report::sink::Sink;
use anyhow::Result;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};

pub const FORMAT: Format = Format {
    name: "bazel",
    syntax: Syntax::JsonLines { recognises: |record| record["id"].is_object(), unusual_key: None, read },
};

const NO_END: &str = "the stream has no last message";

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut build = Build::default();
    input.lines(|line, has_newline| {
        let Some(event) = json_lines::record::<Value>(line, has_newline, sink)? else { return Ok(()) };
        if !event["id"].is_object() {
            check_stray_line(line, FORMAT.name, sink);
        }
        build.follow(&event, sink)
    })?;
    for (target, attempts) in std::mem::take(&mut build.attempts) {
        build.hand_on(&target, attempts, None, sink)?;
    }
    if !build.has_ended {
        sink.incomplete(NO_END.into());
    }
    Ok(())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    label: String,
    configuration_id: String,
}

impl Target {
    fn of(id: &Value) -> Self {
        Self { label: text(&id["label"]).to_owned(), configuration_id: text(&id["configuration"]["id"]).to_owned() }
    }
}

#[derive(Default)]
struct Build {
    /// The name of each configuration by its ID. An ID changes with any flag, so it is unfit to identify a test.
    configuration_names: HashMap<String, String>,
    mnemonics: HashSet<String>,
    /// The attempts of each target, which wait for the summary that gives their final status.
    attempts: BTreeMap<Target, Vec<Case>>,
    has_started: bool,
    has_ended: bool,
}

impl Build {
    /// The streams of several builds may have been joined, and each needs its own end.
    fn start(&mut self, sink: &mut dyn Sink) {
        if self.has_started && !self.has_ended {
            sink.incomplete(NO_END.into());
        }
        self.has_started = true;
        self.has_ended = false;
    }

    fn follow(&mut self, event: &Value, sink: &mut dyn Sink) -> Result<()> {
        self.has_ended |= event["lastMessage"] == true;
        // An event's ID is an object with one key, which says what kind of event it is.
        let Some((kind, id)) = event["id"].as_object().and_then(|id| id.iter().next()) else { return Ok(()) };
        match kind.as_str() {
            "started" => self.start(sink),
            "configuration" => self.name_configuration(text(&id["id"]), text(&event["configuration"]["mnemonic"])),
            "testResult" if event["testResult"].is_object() => {
                let attempts = self.attempts.entry(Target::of(id)).or_default();
                check_waiting_results(attempts.len())?;
                attempts.push(attempt(id, &event["testResult"]));
            }
            "testSummary" => {
                let target = Target::of(id);
                let attempts = self.attempts.remove(&target).unwrap_or_default();
                self.hand_on(&target, attempts, event["testSummary"]["overallStatus"].as_str(), sink)?;
            }
            "targetCompleted" if has_failed_to_build(id, event) => {
                sink.error(format!("{} did not build", text(&id["label"])));
            }
            "buildFinished" => match text(&event["finished"]["exitCode"]["name"]) {
                "" | "SUCCESS" | "TESTS_FAILED" => {}
                ending => sink.error(format!("the build ended with {ending}")),
            },
            _ => {}
        }
        Ok(())
    }

    /// A configuration is known by its mnemonic, with the start of its ID if another has the same mnemonic.
    fn name_configuration(&mut self, id: &str, mnemonic: &str) {
        let is_first = self.mnemonics.insert(mnemonic.to_owned());
        let name = if is_first { mnemonic.to_owned() } else { format!("{mnemonic}-{}", short_id(id)) };
        self.configuration_names.insert(id.to_owned(), name);
    }

    fn hand_on(&self, target: &Target, attempts: Vec<Case>, status: Option<&str>, sink: &mut dyn Sink) -> Result<()> {
        let configuration = match self.configuration_names.get(&target.configuration_id) {
            Some(name) => name.clone(),
            None => short_id(&target.configuration_id),
        };
        for mut case in attempts {
            case.status = status.map(str::to_owned);
            if let Some(identity) = &mut case.identity {
                identity.configuration.clone_from(&configuration);
            }
            sink.try_case(case)?;
        }
        Ok(())
    }
}

/// A target that was skipped has not failed, and an aspect is extra work on a target, such as a linter's.
fn has_failed_to_build(id: &Value, event: &Value) -> bool {
    event["completed"]["success"] != true && event["aborted"]["reason"] != "SKIPPED" && id["aspect"].is_null()
}

/// One attempt of one target, as yet without its configuration and its final status.
fn attempt(id: &Value, result: &Value) -> Case {
    let label = text(&id["label"]);
    let status = text(&result["status"]);
    let outcome = match status {
        "PASSED" => Outcome::Pass,
        "FAILED" => Outcome::Fail,
        "TIMEOUT" => Outcome::Timeout,
        "REMOTE_FAILURE" | "TOOL_HALTED_BEFORE_TESTING" => Outcome::InfraFailure,
        _ => Outcome::Unknown,
    };
    let message = if outcome == Outcome::Pass {
        String::new()
    } else {
        format!("{status} {}", text(&result["statusDetails"])).trim().to_owned()
    };
    // Each shard runs other test cases, so their results cannot be compared with each other.
    let variant = number(&id["shard"]).filter(|&shard| shard > 1).map(|shard| format!("shard {shard}"));
    Case {
        identity: Some(Identity { target: label.to_owned(), variant, ..Identity::default() }),
        execution: execution(result),
        attempt: number(&id["attempt"]).and_then(|attempt| attempt.try_into().ok()).unwrap_or(1),
        at: start_time(result),
        duration_ms: duration_ms(result),
        message,
        place: label.to_owned(),
        ..Case::new("", vec![label.to_owned()], outcome)
    }
}

fn execution(result: &Value) -> Execution {
    let info = &result["executionInfo"];
    if result["cachedLocally"] == true {
        Execution::LocalActionCache
    } else if info["cachedRemotely"] == true || text(&info["strategy"]).contains("cache hit") {
        Execution::ActionCache
    } else if info["strategy"] == "remote" {
        Execution::Remote
    } else {
        Execution::Local
    }
}

/// Older versions of Bazel write milliseconds, and newer ones a timestamp.
fn start_time(result: &Value) -> Option<Millis> {
    number(&result["testAttemptStartMillisEpoch"]).or_else(|| time::parse(text(&result["testAttemptStart"])))
}

/// Older versions of Bazel write milliseconds, and newer ones text such as `1.5s`.
fn duration_ms(result: &Value) -> f64 {
    if let Some(millis) = number(&result["testAttemptDurationMillis"]) {
        return millis as f64;
    }
    let seconds: f64 = text(&result["testAttemptDuration"]).trim_end_matches('s').parse().unwrap_or(0.0);
    seconds * 1000.0
}

fn short_id(id: &str) -> String {
    format!("{id:.8}")
}

/// Protocol Buffers write a 64-bit number as a string.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
