//! What the history concludes from reports.

use super::{column, failing, ids, import, passing};
use crate::support::Repo;
use serde_json::json;

/// A history with a test that flakes, one that breaks, and one whose reports name no commit.
fn repo_with_three_signals() -> Repo {
    let repo = Repo::new();
    repo.commit();
    import(&repo, &failing("c", "unplaced"), &[]);
    import(&repo, &passing("c", "unplaced"), &[]);
    for commit in ["c1", "c2"] {
        import(&repo, &passing("c", "breaks"), &["--commit", commit, "--branch=main"]);
    }
    for commit in ["c3", "c4"] {
        import(&repo, &failing("c", "breaks"), &["--commit", commit, "--branch=main"]);
    }
    import(&repo, &failing("c", "flakes"), &["--commit=c1", "--at=2020-01-01"]);
    repo.write("../report", passing("c", "flakes"));
    let in_ci = repo.command(&["import", "../report", "--at=2020-01-02"]).env("GITHUB_SHA", "c1").output().unwrap();
    assert!(in_ci.status.success());
    repo
}

#[test]
fn signals_come_with_their_proof_and_never_from_the_local_head() {
    let history = repo_with_three_signals().json(&["history"]);
    let tests = &history["tests"];
    assert_eq!(column(tests, "signal"), json!(["strong_flake", "broken", "inputs_changed"]));
    assert_eq!(column(tests, "broken_since"), json!([null, "c3", null]));
    assert_eq!(column(tests, "flip_rate"), json!([1.0, 1.0 / 3.0, 1.0]));
    assert_eq!(column(tests, "time_lost_ms"), json!([1500.0, 3000.0, 1500.0]));
    assert_eq!(column(&tests[0]["proof"], "outcome"), json!(["fail", "pass"]));

    let shared_failure = &history["signatures"][0];
    assert_eq!(shared_failure["count"], 4);
    assert_eq!(shared_failure["tests"].as_array().unwrap().len(), 3);
}

#[test]
fn tests_can_be_chosen_and_old_ones_pruned() {
    let repo = repo_with_three_signals();
    assert_eq!(ids(&repo, &["--signal=broken"]), ["s::c::breaks"]);
    assert_eq!(ids(&repo, &["--branch=main"]), ["s::c::breaks"]);
    assert_eq!(ids(&repo, &["--since=30d", "--sort=name"]), ["s::c::breaks", "s::c::unplaced"]);

    assert_eq!(repo.json(&["history", "prune", "--older-than=30d"])["pruned"], 2);
    assert_eq!(ids(&repo, &[]), ["s::c::breaks", "s::c::unplaced"]);
}

#[test]
fn a_history_that_grew_report_by_report_says_what_one_import_of_it_says() {
    let repo = Repo::new();
    let mut random = fastrand::Rng::with_seed(11);
    for report in 0..40 {
        let mut cases = String::new();
        for test in 0..12 {
            let failure = if random.u32(..60) < test { "<failure message='late'/>" } else { "" };
            cases += &format!("<testcase name='t{test}' time='1'>{failure}</testcase>");
        }
        let commit = format!("--commit=c{}", report / 2);
        let branch = format!("--branch=b{}", random.u32(..4));
        let platform = format!("--platform=p{}", random.u32(..2));
        // Reports do not always arrive in the order in which they ran.
        let at = format!("--at=2026-01-01T00:{:02}:00Z", report + random.u32(..5));
        import(&repo, &format!("<testsuite id='{report}'>{cases}</testsuite>"), &[&commit, &branch, &platform, &at]);
    }
    import(&repo, &repo.run(&["export"]).stdout, &["--store=../other"]);
    assert_eq!(repo.json(&["history"]), repo.json(&["history", "--store=../other"]));
}

#[test]
fn a_report_that_gets_its_origin_later_counts_with_it() {
    let repo = Repo::new();
    import(&repo, &passing("c", "t"), &["--commit=c1"]);
    import(&repo, &failing("c", "t"), &[]);
    assert_eq!(repo.json(&["history"])["tests"][0]["signal"], "inputs_changed");

    assert_eq!(import(&repo, &failing("c", "t"), &["--commit=c1"])["added"], 0);
    let test = &repo.json(&["history"])["tests"][0];
    assert_eq!(test["signal"], "strong_flake");
    assert_eq!(test["fails"], 1);
}
