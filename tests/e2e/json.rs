//! Pins every JSON answer of the real binary. A snapshot may gain a field; one that loses or renames a field breaks
//! users' scripts. `findings::every_format` pins SARIF.

mod logging;
mod mcp;
mod snapshot;

use crate::support::{Done, Repo, SLEEPY, Team};
use serde_json::json;
use snapshot::{pin, pin_shape};

const FAILURE: &str = "<failure message='late'>at pay.py:3</failure>";

/// A JUnit report in which `settles` has this body, `adds` passes and `refunds` is skipped.
fn report(settles: &str) -> String {
    format!(
        "<testsuite name='shop'>\
           <testcase classname='pay' name='settles' time='0.5'>{settles}</testcase>\
           <testcase classname='cart' name='adds' time='0.25'/>\
           <testcase classname='pay' name='refunds'><skipped/></testcase>\
         </testsuite>"
    )
}

/// Two runs on one commit. `settles` passes in the first and fails in the second.
fn repo_with_a_flake() -> Repo {
    let repo = Repo::new();
    repo.git(&["config", "user.name", "Ada"]);
    repo.git(&["config", "user.email", "ada@example.com"]);
    repo.write("lcov.info", "SF:pay.py\nDA:1,1\nDA:2,0\nend_of_record\n");
    repo.write("first.xml", report("")).write("second.xml", report(FAILURE));
    for file in ["first.xml", "second.xml"] {
        repo.run(&["gate", file, "--commit", "abc", "--branch", "main", "--coverage", "lcov.info"]);
    }
    repo
}

/// A repository whose test fails only when it runs a second time in one sandbox.
fn repo_with_a_diagnosable_test() -> Repo {
    Repo::with_script("test ! -e left && touch left")
}

/// A repository with one finding, in a test that always passes.
fn repo_with_a_finding() -> Repo {
    let repo = Repo::new();
    repo.write(".flakelab/config.yml", "runner: {command: ['true', '{{.Test}}']}").write("test_a.py", SLEEPY);
    repo
}

#[test]
fn a_refusal() {
    pin("refusal", Repo::new().json(&["runs", "latest"]));
}

#[test]
fn hunt() {
    let repo = Repo::new();
    repo.write("t.sh", "[ \"$1\" = test_once ] && test ! -e left && touch left");
    repo.write("test_a.py", "def test_once():\n    pass\ndef test_broken():\n    pass\n");
    repo.write(".flakelab/config.yml", "runner: {command: [bash, t.sh, '{{.Test}}']}").commit();
    pin_shape("hunt", repo.json(&["hunt", "--budget=30m"]));
}

#[test]
fn sync_and_blame() {
    let team = Team::around(Repo::with_script("test ! -e broken"));
    let repo = team.first.write("broken", "").commit();
    pin_shape("blame", repo.json(&["blame", "t.sh::it", "--budget=1h"]));
    pin("sync", repo.json(&["sync"]));
}

#[test]
fn scan_with_reruns() {
    pin("scan_rerun", repo_with_a_finding().json(&["scan", "--rerun=2"]));
}

#[test]
fn baseline_and_hidden_findings() {
    let repo = repo_with_a_finding();
    pin("baseline_findings", repo.json(&["baseline", "findings"]));
    repo.write("test_b.py", SLEEPY.replace("sleep(1)", "sleep(2)  # flakelab-ignore[hard-sleep]: the relay is slow"));
    pin("scan_hidden", repo.json(&["scan", "--show-hidden"]));
}

#[test]
fn rules() {
    pin_shape("rules", Repo::new().json(&["rules", "hard-sleep"]));
}

#[test]
fn rerun_and_its_history() {
    let repo = Repo::with_script("echo 'out of stock'; exit 1");
    pin("rerun", repo.json(&["rerun", "t.sh::it", "--runs", "2", "--jobs", "1"]));
    pin("history_campaign", repo.json(&["history"]));
}

#[test]
#[ignore = "needs pytest"]
fn forked_attempts_prove_only_as_much_as_their_process_starts() {
    let repo = Repo::new();
    repo.write("test_a.py", "def test_passes():\n    pass\n").write("pytest.ini", "[pytest]\n");
    let answer = repo.json(&["rerun", "test_passes", "--runs", "40", "--jobs", "1"]);
    let starts = answer["independent_trials"].as_u64().unwrap();
    assert!(starts < 40 && answer["fresh_processes"] == starts, "{answer}");

    let bound_from_starts = 1.0 - 0.05f64.powf(1.0 / starts as f64);
    assert!((answer["failure_rate"]["high"].as_f64().unwrap() - bound_from_starts).abs() < 1e-9, "{answer}");
    assert!(answer["summary"].as_str().unwrap().contains(&format!("going by {starts} process start")), "{answer}");

    let history = repo.json(&["history"]);
    assert_eq!(history["tests"][0]["failure_rate"], answer["failure_rate"]);
    assert_eq!(history["tests"][0]["summary"], answer["summary"]);
}

#[test]
fn diagnose_provoke_and_verify() {
    let repo = repo_with_a_diagnosable_test();
    let diagnosis = repo.json(&["diagnose", "t.sh::it", "--only=not-repeatable", "--budget=1h"]);
    assert_eq!(diagnosis["cause"], "not-repeatable");
    pin_shape("diagnose", diagnosis);

    pin("provoke", repo.json(&["provoke", "t.sh::it", "--twice", "sandbox", "--zone", "UTC", "--runs", "1"]));

    repo.write("t.sh", "true");
    let verification = repo.json(&["verify", "t.sh::it", "--budget", "1h"]);
    assert_eq!(verification["result"], "fixed");
    pin_shape("verify", verification);
}

#[test]
fn import_and_export() {
    let repo = Repo::new();
    repo.write("reports/a.xml", report(FAILURE)).write("reports/notes.txt", "not a report");
    pin("import", repo.json(&["import", "reports", "--commit", "abc", "--job", "unit"]));
    pin("export_file", repo.json(&["export", "--out", "events.jsonl"]));
    pin_shape("export_events", repo.json(&["export"]));
}

#[test]
fn history_of_reports() {
    let repo = repo_with_a_flake();
    pin("history_test", repo.json(&["history", "settles"]));
    pin("history_prune", repo.json(&["history", "prune", "--older-than", "90d"]));
}

#[test]
fn gate_and_stored_runs() {
    let repo = repo_with_a_flake();
    pin("baseline_run", repo.json(&["baseline", "run"]));
    pin("runs", repo.json(&["runs"]));
    repo.write("third.xml", report(FAILURE).replace("0.5", "0.75"));
    let gated = repo.json(&["gate", "third.xml", "--commit", "abc", "--branch", "main", "--no-auto-quarantine"]);
    assert_eq!(repo.json(&["runs", "latest"]), gated);
    pin("gate", gated);
}

#[test]
fn run_and_its_dry_run() {
    let repo = repo_with_a_finding();
    repo.commit().write("test_a.py", SLEEPY.replace('1', "2"));
    pin("run_dry", repo.json(&["run", "--dry-run", "--select", "changed"]));
    pin("run", repo.json(&["run", "--shard", "1/1"]));
}

#[test]
fn quarantine() {
    let repo = repo_with_a_flake();
    pin("quarantine_add", repo.json(&["quarantine", "add", "settles", "--reason", "races the gateway"]));
    repo.run(&["quarantine", "release", "settles", "--reason", "mended"]);
    pin("quarantine_list", repo.json(&["quarantine", "list"]));
}

#[test]
fn setting_up() {
    let repo = repo_with_a_finding();
    pin("init", repo.json(&["init"]));
    pin("trust", repo.json(&["trust"]));
    pin("dashboard", repo.json(&["dashboard", "--out", "site"]));
    pin("man_folder", repo.json(&["man", "--out", "pages"]));
    pin_shape("man", repo.json(&["man"]));
    pin_shape("completions", repo.json(&["completions", "bash"]));
}

#[test]
fn doctor() {
    let mut answer = Repo::new().json(&["doctor"]);
    // Whether a check has advice depends on the machine.
    for check in answer["checks"].as_array_mut().unwrap() {
        let advice = check.get_mut("mend").unwrap();
        assert!(advice.is_null() || advice.is_string());
        *advice = json!("");
    }
    pin_shape("doctor", answer);
}

#[test]
fn steps_on_github() {
    let repo = Repo::new();
    repo.write("api/GET-actions-artifacts-per-page-100-page-1", r#"{"artifacts": []}"#)
        .write("api/GET-git-commits-abc", r#"{"tree": {"sha": "same"}}"#)
        .write("api/POST-git-trees", r#"{"sha": "same"}"#)
        .write("proposal.yml", "version: 1\ntests: []\nlog: []\n");
    let fake_gh = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/github");
    let in_a_job = |args: &[&str]| {
        let mut command = repo.command(args);
        command
            .args(["--branch", "main", "--format", "json"])
            .env("PATH", format!("{fake_gh}:{}", std::env::var("PATH").unwrap()))
            .env("API", repo.root.join("api"))
            .envs([("GITHUB_REPOSITORY", "acme/shop"), ("GITHUB_SHA", "abc")]);
        Done::from(command.output().unwrap()).json()
    };
    pin("ci_history", in_a_job(&["ci", "history"]));
    pin("ci_propose", in_a_job(&["ci", "propose", "proposal.yml"]));
}
