//! Short notations for the histories in this module's tests.

use super::rounds::{Circumstances, Code, Round};
use crate::model::{Attempt, Execution, FailureGroup, Origin, Outage, Outcome, RunTest, SourceId, Tally, TestId};
use std::sync::Arc;

/// A test in a run, with a letter for each attempt: `P` passes, `S` is skipped, `U` is unknown, and any other
/// fails with that letter as its signature.
pub fn run_test(id: &str, letters: &str) -> RunTest {
    let id = TestId::parse(id);
    let attempt = |letter: char| {
        let outcome = match letter {
            'P' => Outcome::Pass,
            'S' => Outcome::Skip,
            'U' => Outcome::Unknown,
            _ => Outcome::Fail,
        };
        Attempt::new(id.clone(), outcome, 0).explained(String::new(), Some(letter.into())).into()
    };
    RunTest { attempts: letters.chars().map(attempt).collect(), id, ..RunTest::default() }
}

/// A round for each word: `P` or a failure's signature, and then the name of its inputs.
pub fn rounds(history: &str) -> Vec<Round> {
    let mut rounds = Vec::new();
    for (word, at) in history.split(' ').zip(1..) {
        let (letter, inputs) = word.split_at(1);
        let mut round = Round::new(TestId::default(), at, Circumstances::of_code(Code::Named(inputs.into())));
        if letter == "P" {
            round.tally = Tally { passes: 1, ..Tally::default() };
            round.independent_passes = 1;
        } else {
            round.tally = Tally { fails: 1, ..Tally::default() };
            round.failures.push(FailureGroup { signature: letter.into(), count: 1, message: String::new() });
        }
        rounds.push(round);
    }
    rounds
}

/// A report with one attempt for each word. A word is an outcome's letter, a commit's digit, and then `r` for
/// remote, `c` for cached, `@` and a job, `#` for the commit's one CI run, or the name of a platform. `O` fails in
/// the outage of a service, and `M` with many other tests in another way.
pub fn reported(history: &str) -> Vec<Attempt> {
    history.split(' ').zip(1..).map(|(word, report)| reported_attempt(word, report)).collect()
}

fn reported_attempt(word: &str, report: i64) -> Attempt {
    let outcome = match &word[..1] {
        "P" => Outcome::Pass,
        "F" | "O" | "M" => Outcome::Fail,
        "T" => Outcome::Timeout,
        "I" => Outcome::InfraFailure,
        _ => Outcome::Skip,
    };
    let mut attempt = Attempt::new(TestId::default(), outcome, report).explained(String::new(), Some(word.into()));
    let mut origin = Origin { commit: word.get(1..2).map(Into::into), ..Origin::default() };
    match word.get(2..).unwrap_or_default() {
        "" => {}
        "r" => attempt.execution = Execution::Remote,
        "c" => attempt.execution = Execution::ActionCache,
        "#" => origin.run.clone_from(&origin.commit),
        job if job.starts_with('@') => origin.job = Some(job[1..].into()),
        platform => origin.platform = Some(platform.into()),
    }
    attempt.outage = word.starts_with(['O', 'M']).then(|| Outage { tests: 40, names_a_service: word.starts_with('O') });
    attempt.source.id = SourceId(report);
    attempt.duration_ms = 10.0;
    attempt.origin = Arc::new(origin);
    attempt
}
