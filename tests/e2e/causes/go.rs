//! Go's conditions.

use crate::support::Repo;
use serde_json::Value;

const LEAP_DAY: &str = "--clock=2096-02-29T12:00:00Z";

fn sample() -> Repo {
    let repo = Repo::new();
    repo.add_sample("conditions-go").commit();
    repo
}

/// `arguments` are those of `provoke`, with spaces between them.
fn provoke(repo: &Repo, arguments: &str) -> Value {
    let arguments: Vec<&str> = ["provoke"].into_iter().chain(arguments.split(' ')).collect();
    repo.json(&arguments)
}

#[track_caller]
fn assert_passes(repo: &Repo, arguments: &str) {
    let answer = provoke(repo, arguments);
    assert!(answer["fails"] == 0 && answer["errors"] == 0 && answer["passes"] != 0, "{answer}");
}

#[track_caller]
fn assert_fails(repo: &Repo, arguments: &str, words: &str) {
    let answer = provoke(repo, arguments);
    assert!(answer["fails"] != 0 && answer["message"].to_string().contains(words), "{answer}");
}

#[track_caller]
fn assert_no_result(repo: &Repo, arguments: &str, words: &str) {
    let answer = provoke(repo, arguments);
    assert!(answer["fails"] == 0 && answer["passes"] == 0, "{answer}");
    assert!(answer["message"].to_string().contains(words), "{answer}");
}

fn check_map_order(repo: &Repo) {
    let order = |seed: u32| provoke(repo, &format!("TestShowsOrder --hash-seed={seed} --runs=1"))["message"].clone();
    let first = order(1);
    assert!(first.to_string().contains("order "), "{first}");
    assert_eq!(first, order(1));
    assert_ne!(first, order(2));
}

#[test]
#[ignore = "needs Go"]
fn a_parallel_neighbour_is_the_culprit_and_no_polluter() {
    let diagnosis = sample().json(&["diagnose", "TestColour", "--only=polluted,concurrency", "--budget=10m"]);
    assert_eq!(diagnosis["cause"], "concurrency", "{diagnosis}");
    assert_eq!(diagnosis["culprit"], "neighbours_test.go::TestPlain", "{diagnosis}");
}

#[test]
#[ignore = "needs Go"]
fn a_parallel_polluter_is_no_neighbour() {
    let diagnosis = sample().json(&["diagnose", "TestSound", "--only=polluted,concurrency", "--budget=10m"]);
    assert_eq!(diagnosis["cause"], "polluted", "{diagnosis}");
    assert_eq!(diagnosis["culprit"], "neighbours_test.go::TestMutes", "{diagnosis}");
    assert!(!diagnosis["causes"].to_string().contains("concurrency"), "{diagnosis}");
}

#[test]
#[ignore = "needs Go"]
fn parallel_subtests_run_beside_or_before_each_other() {
    let repo = sample();
    assert_fails(&repo, "TestTable/colour --beside=TestTable/plain --runs=200", "plain output");
    assert_passes(&repo, "TestTable/colour --after=TestTable/plain --runs=4");
}

#[test]
#[ignore = "needs Go"]
fn an_order_or_an_overlap_that_go_cannot_have_gives_no_result() {
    let repo = sample();
    assert_no_result(&repo, "TestColour --beside=TestSerial --runs=1", "t.Parallel");
    assert_no_result(&repo, "TestTable/serial --after=TestTable/last --runs=1", "did not run before it");

    repo.write(".flakelab/config.yml", "runner:\n  args: [-parallel=1]\n");
    assert_no_result(&repo, "TestColour --beside=TestPlain --runs=1", "-parallel 1");
}

#[test]
#[ignore = "needs Go"]
fn a_seed_pins_the_order_of_maps_and_loops_still_differ() {
    let repo = sample();
    check_map_order(&repo);
    assert_passes(&repo, "TestPicksEveryKey --hash-seed=1 --runs=1");
}

#[test]
#[ignore = "needs Go"]
fn another_date_leaves_deadlines_and_files_sound() {
    let repo = sample();
    assert_fails(&repo, &format!("TestNextYear {LEAP_DAY} --runs=1"), "2096-02-29");
    assert_passes(&repo, &format!("TestWaitsAndWrites {LEAP_DAY} --runs=1"));
}

#[test]
#[ignore = "needs Go"]
fn what_a_polluter_leaves_is_listed_and_restored() {
    let repo = sample();
    let polluted = "TestDefaults/hold --after=TestLeaks --runs=1";
    let compared = provoke(&repo, &format!("{polluted} --compare-state"));
    let leaked = compared["leaked"].to_string();
    assert!(leaked.contains("SHOP_REGION") && leaked.contains("working folder"), "{compared}");
    assert!(!leaked.contains("SHOP_OWN") && !leaked.contains("secret-region"), "{compared}");

    let in_process = "--restore=variable:SHOP_REGION --restore=folder:folder";
    assert_fails(&repo, &format!("{polluted} {in_process}"), "not as it was");
    assert_passes(&repo, &format!("{polluted} {in_process} --restore=file:shop.lock"));
}

#[test]
#[ignore = "needs Go"]
fn without_the_overlay_a_condition_is_refused_or_checked() {
    let repo = sample();
    repo.write("own.json", r#"{"Replace": {}}"#);
    repo.write(".flakelab/config.yml", "runner:\n  args: [-overlay=own.json]\n");
    assert_no_result(&repo, "TestShowsOrder --hash-seed=1 --runs=1", "overlay");
    // Go chooses which of two parallel tests resumes first. An attempt in the wrong order has no result.
    let answer = provoke(&repo, "TestColour --after=TestPlain --runs=4");
    let is_explained = answer["errors"] == 0 || answer["message"].to_string().contains("not before it");
    assert!(answer["fails"] == 0 && is_explained, "{answer}");
}

#[test]
#[ignore = "needs Go 1.19 in target/tools/go-old"]
fn the_oldest_go_has_the_conditions_too() {
    let repo = sample().with_tools_from("go-old");
    check_map_order(&repo);
    assert_fails(&repo, &format!("TestNextYear {LEAP_DAY} --runs=1"), "2096-02-29");
    assert_fails(&repo, "TestSound --after=TestMutes --runs=1", "muted");
}
