//! An export holds the whole history.

use super::{SAMPLES, failing, import};
use crate::support::{Repo, SLEEPY};
use serde_json::Value;

/// A history with a campaign, a provocation, and reports of every format.
fn repo_with_all_sources() -> Repo {
    let repo = Repo::with_script("echo boom; exit $((RANDOM % 2))");
    repo.write("test_a.py", SLEEPY);
    repo.json(&["rerun", "t.sh::it", "--runs=6", "--no-early-exit"]);
    repo.json(&["provoke", "t.sh::it", "--zone=Asia/Kolkata", "--runs=4"]);
    import(&repo, &failing("test_a", "test_waits"), &[]);
    // Some of these durations need every digit of a float.
    let timed: String = (1..200).map(|digits| format!("<testcase name='t' time='0.010856{digits:03}'/>")).collect();
    import(&repo, &format!("<testsuite>{timed}</testsuite>"), &[]);
    repo.json(&["import", SAMPLES, "--commit=c1", "--platform=linux"]);
    repo
}

#[test]
fn an_export_gives_the_same_history_again() {
    let repo = repo_with_all_sources();
    let exported = repo.run(&["export"]).stdout;
    let events: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["payload"]["flakelab_experiment"].is_object()));

    let attempts: Vec<&Value> =
        events.iter().filter_map(|event| event["payload"].get("test_attempt_completed")).collect();
    assert!(attempts.len() > 100);
    for attempt in &attempts {
        for part in ["target", "configuration", "suite", "case"] {
            assert_ne!(attempt["test"][part], "", "the format allows no empty part: {attempt}");
        }
    }

    assert_eq!(import(&repo, &exported, &[])["added"], 0);
    assert_eq!(import(&repo, &exported, &["--store=../other", "--commit=elsewhere"])["added"], attempts.len());
    assert!(repo.json(&["history", "--store=../other"]) == repo.json(&["history"]));

    let exported_again = repo.run(&["export", "--store=../other"]).stdout;
    assert_eq!(exported_again.lines().count(), events.len());
    for (again, first) in exported_again.lines().zip(exported.lines()) {
        assert_eq!(again, first);
    }
}
