//! Shards add up to one run, and a gate whose evidence has a gap is unknown.

use super::{LIB, Mood, assert_shards_agree, gate, ids_in_class, run, shop, small_shop};
use crate::support::Repo;
use serde_json::Value;

#[test]
fn a_break_makes_exactly_the_affected_tests_regressions_in_one_run_or_three_shards() {
    let repo = shop();
    let good = run(&repo, Mood::Passing, &["--target-url", "https://staging.example"]);
    assert_eq!(good["gate"], "green");
    assert_eq!(ids_in_class(&good, "new").len(), 5);
    assert_eq!(ids_in_class(&good, "unobserved"), ["src/lib.rs::tests::waits"]);
    assert_eq!(repo.json(&["baseline", "run"])["pinned"], good["id"]);

    // The tax goes wrong, and a test is renamed.
    repo.write("src/lib.rs", LIB.replace("* 19", "* 7").replace("fn adds", "fn sums")).commit();
    let broken = assert_shards_agree(&repo, Mood::Passing);
    assert_eq!(ids_in_class(&broken, "regression"), ["src/lib.rs::tax (doc)", "src/lib.rs::tests::taxes"]);
    assert_eq!(ids_in_class(&broken, "dropped"), ["src/lib.rs::tests::adds"]);
    assert_eq!(broken["gate"], "red");
    assert_eq!(broken["baseline"], good["id"]);

    repo.run(&["baseline", "run", "--clear"]);
    let again = run(&repo, Mood::Passing, &["--allow-still-failing"]);
    assert_eq!(ids_in_class(&again, "still_failing").len(), 2);
    assert_eq!(again["gate"], "green");

    let backwards = repo.json(&["runs", good["id"].as_str().unwrap(), "--against", "latest"]);
    assert_eq!(ids_in_class(&backwards, "fixed").len(), 2);
    assert_eq!(backwards["target_url"], "https://staging.example");
}

/// Checks that the gate is unknown because of this gap, and that no test is blamed for it.
#[track_caller]
fn assert_gap(answer: &Value, gap: &str) {
    assert_eq!(answer["gate"], "unknown", "{answer}");
    assert!(ids_in_class(answer, "dropped").is_empty(), "{answer}");
    assert_eq!(answer["totals"]["failed"], 0, "{answer}");
    assert!(answer["gaps"].to_string().contains(gap), "{answer}");
}

#[test]
fn what_is_unaccounted_for_is_unknown() {
    let repo = small_shop();
    run(&repo, Mood::Passing, &[]);
    assert_shards_agree(&repo, Mood::Passing);
    assert_gap(&gate(&repo, &["out/1.jsonl", "out/3.jsonl", "out/3.jsonl"]), "shard 2/3 is missing");
    assert_gap(&gate(&repo, &[]), "no report");
    assert_gap(&gate(&repo, &["nowhere.xml"]), "nowhere.xml");

    run(&repo, Mood::Passing, &["--events", "out/all.jsonl"]);
    let events = repo.read("out/all.jsonl");
    let first_event = events.lines().next().unwrap();
    repo.write("out/all.jsonl", format!("{first_event}\n"));
    assert_gap(&gate(&repo, &["out/all.jsonl"]), "cut off");

    repo.write("tests/pay.rs", "#[test]\nfn settles() { nothing }");
    assert_gap(&run(&repo, Mood::Passing, &[]), "the build failed");
}

#[test]
fn every_run_of_a_joined_stream_counts_but_only_the_latest_of_a_history() {
    let repo = small_shop();
    run(&repo, Mood::Wrong, &["--events", "out/red.jsonl"]);
    run(&repo, Mood::Passing, &["--events", "out/green.jsonl"]);
    let gate_elsewhere = |file: &str| gate(&repo, &[file, "--store", "../elsewhere"])["gate"].clone();
    let gate_of_the_history = || {
        repo.run(&["export", "--out", "out/history.jsonl"]);
        gate_elsewhere("out/history.jsonl")
    };

    repo.write("out/both.jsonl", repo.read("out/red.jsonl") + &repo.read("out/green.jsonl"));
    assert_eq!(gate_elsewhere("out/both.jsonl"), "red");
    assert_eq!(gate_of_the_history(), "green");

    // A pass in one project says nothing of another.
    run(&repo, Mood::Wrong, &["--project", "api"]);
    run(&repo, Mood::Passing, &["--project", "web"]);
    assert_eq!(gate_of_the_history(), "red");
    run(&repo, Mood::Passing, &["--project", "api"]);
    assert_eq!(gate_of_the_history(), "green");
}

#[test]
fn a_campaigns_shards_join() {
    let repo = Repo::with_script("exit 0");
    for index in 1..=2 {
        let store = format!("../store-{index}");
        repo.run(&["rerun", "t.sh::it", "--runs", "5", "--shard", &format!("{index}/2"), "--store", &store]);
        repo.run(&["export", "--out", &format!("../out/{index}.jsonl"), "--store", &store]);
    }
    assert_eq!(gate(&repo, &["../out/1.jsonl"])["gate"], "unknown");

    let joined = gate(&repo, &["../out"]);
    assert_eq!(joined["gate"], "green");
    assert_eq!(joined["totals"]["attempts"], 5);
}

#[test]
fn a_runs_own_junit_file_is_imported_under_the_same_ids() {
    let repo = shop();
    run(&repo, Mood::Passing, &["--junit", "../gate.xml"]);
    let ids_of_unit_tests = || {
        let history = repo.json(&["history"]);
        let ids = history["tests"].as_array().unwrap().iter().map(|test| test["id"].as_str().unwrap().to_owned());
        let mut ids: Vec<String> = ids.filter(|id| id.contains("::tests::")).collect();
        ids.sort();
        ids
    };
    let before = ids_of_unit_tests();
    assert!(before.contains(&"src/lib.rs::tests::adds".to_owned()), "{before:?}");
    assert_eq!(repo.run(&["import", "../gate.xml"]).code, 0);
    assert_eq!(ids_of_unit_tests(), before);
}
