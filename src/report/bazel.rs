//! Bazel's Build Event Protocol, as JSON. Only the fields named here are kept, so the client's environment,
//! which the stream also holds, never is.

use super::{Case, Input, Sink};
use crate::model::{Execution, Identity, Outcome, time};
use anyhow::Result;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// Protobuf writes long numbers as strings.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[derive(Default)]
struct Build {
    /// A configuration's ID changes with any flag, so its mnemonic stands for it where that is enough.
    configurations: HashMap<String, String>,
    /// A target's attempts, until its summary gives their final status.
    attempts: BTreeMap<(String, String), Vec<Case>>,
    ended: bool,
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut build = Build::default();
    input.lines(|line, is_whole| {
        super::record(line, is_whole, sink).map(|event| event.into_iter().for_each(|event| build.event(&event, sink)))
    })?;
    build.attempts.into_values().flatten().for_each(|case| sink.case(case));
    if !build.ended {
        sink.incomplete("the stream has no last message".into());
    }
    Ok(())
}

impl Build {
    fn event(&mut self, event: &Value, sink: &mut dyn Sink) {
        self.ended |= event["lastMessage"] == true;
        let Some((kind, id)) = event["id"].as_object().and_then(|id| id.iter().next()) else { return };
        let target = (text(&id["label"]).to_owned(), text(&id["configuration"]["id"]).to_owned());
        match &**kind {
            "configuration" => {
                let (id, mnemonic) = (text(&id["id"]), text(&event["configuration"]["mnemonic"]));
                let is_taken = self.configurations.values().any(|it| it == mnemonic);
                self.configurations
                    .insert(id.into(), if is_taken { format!("{mnemonic}-{id:.8}") } else { mnemonic.into() });
            }
            "testResult" if event["testResult"].is_object() => {
                let case = self.attempt(&target, id, &event["testResult"]);
                self.attempts.entry(target).or_default().push(case);
            }
            "testSummary" => {
                let status = event["testSummary"]["overallStatus"].as_str();
                self.attempts
                    .remove(&target)
                    .into_iter()
                    .flatten()
                    .for_each(|case| sink.case(Case { status: status.map(Into::into), ..case }));
            }
            "targetCompleted"
                if event["completed"]["success"] != true
                    && event["aborted"]["reason"] != "SKIPPED"
                    && id["aspect"].is_null() =>
            {
                sink.error(format!("{} did not build", target.0));
            }
            "buildFinished" => match text(&event["finished"]["exitCode"]["name"]) {
                "" | "SUCCESS" | "TESTS_FAILED" => {}
                ending => sink.error(format!("the build ended with {ending}")),
            },
            _ => {}
        }
    }

    fn attempt(&self, (label, configuration): &(String, String), id: &Value, result: &Value) -> Case {
        let (status, how) = (text(&result["status"]), &result["executionInfo"]);
        let outcome = match status {
            "PASSED" => Outcome::Pass,
            "FAILED" => Outcome::Fail,
            "TIMEOUT" => Outcome::Timeout,
            "REMOTE_FAILURE" | "TOOL_HALTED_BEFORE_TESTING" => Outcome::InfraFailure,
            _ => Outcome::Unknown,
        };
        let execution = match () {
            () if result["cachedLocally"] == true => Execution::LocalActionCache,
            () if how["cachedRemotely"] == true || text(&how["strategy"]).contains("cache hit") => {
                Execution::ActionCache
            }
            () if how["strategy"] == "remote" => Execution::Remote,
            () => Execution::Local,
        };
        let identity = Identity {
            target: label.clone(),
            configuration: self
                .configurations
                .get(configuration)
                .cloned()
                .unwrap_or_else(|| format!("{configuration:.8}")),
            // Each shard runs other test cases.
            variant: number(&id["shard"]).filter(|&shard| shard > 1).map(|shard| format!("shard {shard}")),
            ..Identity::default()
        };
        let seconds = text(&result["testAttemptDuration"]).trim_end_matches('s').parse::<f64>().unwrap_or(0.0);
        Case {
            identity: Some(identity),
            execution,
            attempt: number(&id["attempt"]).and_then(|it| it.try_into().ok()).unwrap_or(1),
            at: number(&result["testAttemptStartMillisEpoch"])
                .or_else(|| time::parse(text(&result["testAttemptStart"]))),
            duration_ms: number(&result["testAttemptDurationMillis"]).map_or(seconds * 1000.0, |millis| millis as f64),
            message: if outcome == Outcome::Pass {
                String::new()
            } else {
                format!("{status} {}", text(&result["statusDetails"])).trim().into()
            },
            place: label.clone(),
            ..Case::new("", vec![label.clone()], outcome)
        }
    }
}
