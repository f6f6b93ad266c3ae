//! What enters the quarantine, which failures it excuses, and how a test leaves it.

use super::{Mood, all_ids, gate, ids_in_class, run, small_shop, tests};
use crate::support::{Done, Repo, Terminal};
use serde_json::{Value, json};
use std::process::Child;

const QUARANTINE_FILE: &str = ".flakelab/quarantine.yml";

/// Checks the reason that the answer gives for its first test.
#[track_caller]
fn assert_reason(answer: &Value, words: &str) {
    assert!(answer["tests"][0]["reason"].to_string().contains(words), "{answer}");
}

#[test]
fn a_flake_is_quarantined_for_its_known_failure_until_it_is_released() {
    let repo = small_shop();
    repo.write("CODEOWNERS", "tests/ @shop/pay\n").commit();
    flake_until_quarantined(&repo);
    check_that_only_the_known_failure_is_excused(&repo);
    check_expired_and_conflicted_files(&repo);
    repo.run(&["quarantine", "release", "settles"]).assert_refused(&["0 clean runs in a row", "needs a reason"]);
    release_in_the_workbench(&repo);

    let released = run(&repo, Mood::Late, &[]);
    assert_eq!(released["gate"], "red", "{released}");
    assert!(released["tests"][0]["flaked_before"].is_object(), "{released}");
    assert_eq!(released["quarantined"], json!([]), "{released}");
    assert!(repo.run(&["quarantine", "log"]).stdout.contains("the gateway is stubbed"));
}

fn flake_until_quarantined(repo: &Repo) {
    for _ in 0..2 {
        assert_eq!(run(repo, Mood::Passing, &[])["gate"], "green");
        assert_eq!(run(repo, Mood::Late, &[])["gate"], "red");
    }
    assert!(all_ids(&repo.json(&["quarantine", "list"])).is_empty());
    assert_eq!(run(repo, Mood::Passing, &[])["quarantined"][0]["owner"], "@shop/pay");
}

fn check_that_only_the_known_failure_is_excused(repo: &Repo) {
    let excused = run(repo, Mood::Late, &["--junit", "out.xml"]);
    assert_eq!(excused["gate"], "green");
    assert_eq!(ids_in_class(&excused, "quarantined"), ["tests/pay.rs::settles"]);
    let junit = repo.read("out.xml");
    assert!(junit.contains("failures=\"0\""), "{junit}");
    assert!(junit.contains("in quarantine"), "{junit}");
    std::fs::remove_file(repo.root.join("out.xml")).unwrap();

    let other_failure = run(repo, Mood::Wrong, &[]);
    assert_eq!(other_failure["gate"], "red", "{other_failure}");
    assert_reason(&other_failure, "a new kind");
}

/// Leaves the quarantine file as it was.
fn check_expired_and_conflicted_files(repo: &Repo) {
    let original = repo.read(QUARANTINE_FILE);

    // A year in the 2020s or 2030s becomes one in the 1990s.
    let expired = original
        .replace("expires: 20", "expires: 19")
        .replace("expires: 192", "expires: 199")
        .replace("expires: 193", "expires: 199");
    repo.write(QUARANTINE_FILE, expired);
    assert_reason(&run(repo, Mood::Late, &[]), "expired");

    repo.write(QUARANTINE_FILE, format!("<<<<<<< ours\n{original}"));
    repo.run(&["run"]).assert_refused(&["quarantine.yml:1", "conflict"]);
    repo.write(QUARANTINE_FILE, original);
}

fn release_in_the_workbench(repo: &Repo) {
    let mut screen = Terminal::open(repo, &[]);

    // On the Quarantine tab, the test is rerun until it has enough clean runs, and is then released.
    screen.press("4").shows("@shop/pay").shows("0/6 clean");
    screen.press("r").shows("Run this command?");
    screen.press("y").shows("✓ ready");
    screen.press("x").shows("6 clean runs in a row; it failed 40% of the time, so a release");
    screen.shows("│           takes 6 ");
    screen.press("the gateway is stubbed\r").shows("The quarantine is empty");

    // On the Runs tab, the suite is run, and that run is pinned.
    screen.press("5r").shows("Run these commands?");
    screen.press("y").shows("green: 2 passed").shows("Failures");
    screen.press("p").shows("Pinned run");
    assert_eq!(screen.press("q").exit_code(), 0);
}

#[test]
fn neither_another_target_nor_a_lasting_break_passes_for_a_flake() {
    let repo = small_shop();
    for _ in 0..3 {
        run(&repo, Mood::Passing, &["--target-url", "https://live.example"]);
        assert_eq!(run(&repo, Mood::Late, &["--target-url", "https://staging.example"])["gate"], "red");
    }
    for mood in [Mood::Passing, Mood::Late, Mood::Passing, Mood::Late] {
        run(&repo, mood, &[]);
    }
    assert!(repo.run(&["quarantine", "list"]).stdout.contains("empty"));
    assert!(run(&repo, Mood::Passing, &[])["quarantined"].to_string().contains("settles"));

    // After an edit the test only fails. It is excused until there are enough failures to tell.
    repo.write("src/lib.rs", "// a bug").commit();
    assert_eq!(run(&repo, Mood::Late, &[])["gate"], "green");
    repo.command(&["rerun", "settles", "--runs", "9"]).env("MOOD", Mood::Late.value()).output().unwrap();
    assert_reason(&run(&repo, Mood::Late, &[]), "stopped passing");
}

/// Gates the folder `out`, with a report of the one test `c::t` in it, and returns the gate's colour.
fn gate_report(repo: &Repo, suite_attributes: &str, case_body: &str) -> Value {
    let case = format!("<testcase classname='c' name='t'>{case_body}</testcase>");
    repo.write("out/a.xml", format!("<testsuite {suite_attributes}>{case}</testsuite>"));
    gate(repo, &["out", "--commit", "abc"])["gate"].clone()
}

#[test]
fn a_second_failure_or_a_lost_report_is_not_hidden() {
    let repo = Repo::new();
    assert_eq!(gate_report(&repo, "", ""), "green");
    assert_eq!(gate_report(&repo, "", "<failure message='late'/>"), "red");

    repo.run(&["quarantine", "add", "c::t", "--reason", "late"]);
    assert_eq!(gate_report(&repo, "", "<failure message='late'/>"), "green");
    assert_eq!(gate_report(&repo, "", "<failure message='late'/><error message='corrupt'/>"), "red");
    assert_eq!(gate_report(&repo, "failures='1'", ""), "unknown");
    for lost_report in ["<?xml version='1.0'?>\n<testsu", "Segmentation fault"] {
        repo.write("out/b.xml", lost_report);
        assert_eq!(gate_report(&repo, "", ""), "unknown", "{lost_report}");
    }
}

#[test]
fn a_real_failure_is_refused_and_writers_lose_nothing() {
    let repo = small_shop();
    run(&repo, Mood::Wrong, &[]);
    repo.run(&["quarantine", "add", "settles", "--reason", "annoying"]).assert_refused(&["real failure"]);

    let names: Vec<String> = (0..8).map(|number| format!("case_{number}")).collect();
    let source: String = names.iter().map(|name| format!("#[test]\nfn {name}() {{}}\n")).collect();
    repo.write("tests/many.rs", source);
    let writers: Vec<Child> =
        names.iter().map(|name| repo.start(&["quarantine", "add", name, "--reason", "rare"])).collect();
    for writer in writers {
        assert_eq!(Done::of(writer).code, 0);
    }

    // All eight entries are listed, even when only the first test is left in the source.
    repo.write("tests/many.rs", "#[test]\nfn case_0() {}\n");
    let listed = repo.json(&["quarantine", "list"]);
    let gone: Vec<bool> = tests(&listed).map(|test| test["gone"] == true).collect();
    assert_eq!(gone, [false, true, true, true, true, true, true, true]);
}
