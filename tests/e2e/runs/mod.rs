//! `run`, `gate` and the quarantine. This file holds the sample crate and the helpers that the subjects share.

mod cargo;
mod coverage_thresholds;
mod early_stop;
mod gate;
mod go_ids;
mod gradle;
mod masked_javascript;
mod maven;
mod npm_test;
mod own_command;
mod own_reporters;
mod own_steps;
mod pytest_ids;
mod python;
mod quarantine;
mod rspec;
mod runners;
mod selection;
mod shards;
mod steering;

use crate::support::{Done, Repo};
use serde_json::Value;

const LIB: &str = r#"/// ```
/// assert_eq!(shop::tax(100), 19);
/// ```
pub fn tax(cents: u32) -> u32 { cents * 19 / 100 }

#[cfg(test)]
mod tests {
    #[test]
    fn taxes() { assert_eq!(super::tax(200), 38); }
    #[test]
    fn adds() {}
    #[test]
    #[ignore]
    fn waits() {}
}
"#;

const PAY: &str = r#"#[test]
fn settles() {
    match std::env::var("MOOD").as_deref() {
        Ok("late") => panic!("not settled after {} ms", std::process::id()),
        Ok("wrong") => panic!("the total is wrong"),
        Ok("crash") => std::process::abort(),
        _ => {}
    }
}
#[test]
fn tips() {}
"#;

/// The value of the variable `MOOD`, which makes a sample test fail without changing its inputs.
#[derive(Clone, Copy)]
enum Mood {
    Passing,
    /// The test fails with a message that holds another number each time.
    Late,
    /// The test fails with a message unlike that of `Late`.
    Wrong,
    Crash,
}

impl Mood {
    fn value(self) -> &'static str {
        match self {
            Self::Passing => "",
            Self::Late => "late",
            Self::Wrong => "wrong",
            Self::Crash => "crash",
        }
    }
}

/// A crate with unit tests, a doctest, an ignored test, and `settles`, which follows the mood.
fn shop() -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n");
    repo.write(".gitignore", "target\nCargo.lock\nout\n");
    repo.write("src/lib.rs", LIB);
    repo.write("tests/pay.rs", PAY);
    repo.commit();
    repo
}

/// The shop with an empty library, because its doctest is slow.
fn small_shop() -> Repo {
    let repo = shop();
    repo.write("src/lib.rs", "").commit();
    repo
}

/// Runs a command that ends in a gate, checks that the exit code matches the gate, and returns the answer.
fn gated_answer(repo: &Repo, mood: Mood, args: &[&str]) -> Value {
    let mut command = repo.command(args);
    command.args(["--format", "json"]).env("MOOD", mood.value()).env("RUST_TEST_THREADS", "1");
    let done = Done::from(command.output().unwrap());
    let answer = done.json();
    let expected_code = match answer["gate"].as_str() {
        Some("green") => 0,
        Some("red") => 1,
        Some("unknown") => 3,
        _ => panic!("the answer has no gate: {done:?}"),
    };
    assert_eq!(done.code, expected_code, "{done:?}");
    answer
}

fn run(repo: &Repo, mood: Mood, options: &[&str]) -> Value {
    gated_answer(repo, mood, &[&["run"], options].concat())
}

/// Runs a shell command of the team's own, which writes `out/report`.
fn own_run(repo: &Repo, mood: Mood, script: &str) -> Value {
    repo.write("out/report", "");
    let mut command = repo.command(&["run", "--format", "json", "--report", "out/report", "--", "sh", "-c", script]);
    Done::from(command.env("MOOD", mood.value()).output().unwrap()).json()
}

/// Each test's ID with the outcomes of its attempts, such as `a.py::test_a fail pass`, in order of ID.
fn outcomes(answer: &Value) -> Vec<String> {
    let describe = |test: &Value| {
        let attempts = test["attempts"].as_array().unwrap().iter().map(|attempt| &attempt["outcome"]);
        let words: Vec<&str> = [&test["id"]].into_iter().chain(attempts).map(|word| word.as_str().unwrap()).collect();
        words.join(" ")
    };
    let mut lines: Vec<String> = tests(answer).map(describe).collect();
    lines.sort();
    lines
}

/// Each test's ID with the signature of its first attempt, in order of ID.
fn signatures(answer: &Value) -> Vec<String> {
    let mut lines: Vec<String> =
        tests(answer).map(|test| format!("{} {}", test["id"], test["attempts"][0]["signature"])).collect();
    lines.sort();
    lines
}

fn gate(repo: &Repo, options: &[&str]) -> Value {
    gated_answer(repo, Mood::Passing, &[&["gate"], options].concat())
}

fn tests(answer: &Value) -> impl Iterator<Item = &Value> {
    answer["tests"].as_array().unwrap().iter()
}

fn sorted_ids<'a>(tests: impl Iterator<Item = &'a Value>) -> Vec<&'a str> {
    let mut ids: Vec<&str> = tests.map(|test| test["id"].as_str().unwrap()).collect();
    ids.sort();
    ids
}

fn all_ids(answer: &Value) -> Vec<&str> {
    sorted_ids(tests(answer))
}

fn ids_in_class<'a>(answer: &'a Value, class: &str) -> Vec<&'a str> {
    sorted_ids(tests(answer).filter(|test| test["class"] == class))
}

/// Each test's class and ID, in the order of the answer.
fn classes(answer: &Value) -> Vec<String> {
    tests(answer).map(|test| format!("{} {}", test["class"], test["id"])).collect()
}

/// Checks that three shards, each with a store of its own, add up to one whole run. Returns the whole run.
/// The shards' events stay in `out/1.jsonl` to `out/3.jsonl`.
fn assert_shards_agree(repo: &Repo, mood: Mood) -> Value {
    for index in 1..=3 {
        let shard = format!("{index}/3");
        let events = format!("out/{index}.jsonl");
        let store = repo.temp().join(format!("store-{index}"));
        run(repo, mood, &["--shard", &shard, "--events", &events, "--store", store.to_str().unwrap()]);
    }
    let joined = gate(repo, &["out"]);
    let whole = run(repo, mood, &[]);
    assert_eq!(classes(&joined), classes(&whole), "{joined}");
    assert_eq!(joined["gate"], whole["gate"], "{joined}");
    assert_eq!(joined["totals"]["attempts"], whole["totals"]["attempts"]);
    whole
}
