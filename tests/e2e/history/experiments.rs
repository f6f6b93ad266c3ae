//! What `provoke` and `verify` have seen is known to the history, to the quarantine, and to each other.

use crate::support::{Done, Puppet, Repo};
use serde_json::{Value, json};

const TEST: &str = "t.sh::it";
const FAILS_IN_INDIA: &str = "if [ \"$TZ\" = Asia/Kolkata ]; then echo 'off by half an hour'; exit 1; fi";

fn provoked_repo() -> Repo {
    let repo = Repo::with_script(FAILS_IN_INDIA);
    assert_eq!(repo.run(&["provoke", TEST, "--zone=Asia/Kolkata", "--runs=2"]).code, 1);
    repo
}

fn entry(repo: &Repo) -> Value {
    repo.json(&["quarantine", "list"])["tests"][0].clone()
}

#[test]
fn a_provoked_failure_is_in_the_history_but_not_in_its_rate() {
    let repo = provoked_repo();
    let test = &repo.json(&["history"])["tests"][0];
    assert_eq!(test["trigger"]["options"], json!(["--zone=Asia/Kolkata"]));
    assert_eq!(test["fails"], 0);
    assert!(repo.run(&["history"]).stdout.contains("provoked"));

    let verification = repo.json(&["verify", TEST]);
    assert_eq!(verification["result"], "still_failing");
    assert_eq!(verification["trigger"]["zone"], "Asia/Kolkata");
}

#[test]
fn a_verified_fix_earns_a_release_until_it_is_reverted() {
    let repo = provoked_repo();
    assert_eq!(repo.run(&["quarantine", "add", TEST, "--reason=time zones"]).code, 0);
    assert_eq!(entry(&repo)["signatures"].as_array().unwrap().len(), 1);
    assert_eq!(entry(&repo)["readiness"]["unverified"], true);

    repo.write("t.sh", "exit 0");
    assert_eq!(repo.json(&["verify", TEST])["result"], "fixed");
    assert_eq!(entry(&repo)["readiness"]["ready"], true);
    assert!(repo.run(&["history"]).stdout.contains("✓ fixed"));

    repo.write("t.sh", FAILS_IN_INDIA);
    assert_eq!(entry(&repo)["readiness"]["ready"], false);
    assert_eq!(entry(&repo)["verification"]["stale"], true);
    assert!(!repo.run(&["history"]).stdout.contains("fixed"));
    assert!(repo.run(&["history", TEST]).stdout.contains("files have changed. Prove it again: flakelab verify"));
    repo.run(&["quarantine", "release", TEST]).assert_refused(&["has not earned its release", "verify"]);

    repo.write("t.sh", "exit 0");
    assert_eq!(repo.run(&["quarantine", "release", TEST]).code, 0);
}

fn is_ready(repo: &Repo) -> bool {
    entry(repo)["readiness"]["ready"] == true
}

#[test]
fn a_verified_fix_outlasts_other_edits_and_its_revert_does_not_hide_among_them() {
    let script = |head: &str, body: &str| format!("# {head}\n\n{body}\n");
    let repo = Repo::with_script(&script("Pays", FAILS_IN_INDIA));
    repo.commit().write("untracked.txt", "notes");
    assert_eq!(repo.run(&["provoke", TEST, "--zone=Asia/Kolkata", "--runs=2"]).code, 1);
    assert_eq!(repo.run(&["quarantine", "add", TEST, "--reason=time zones"]).code, 0);
    repo.write("t.sh", script("Pays", "exit 0")).commit();
    assert_eq!(repo.json(&["verify", TEST])["result"], "fixed");

    repo.write("t.sh", script("Pays by card", "exit 0")).write("README.md", "A shop").commit();
    assert!(is_ready(&repo));
    assert_eq!(entry(&repo)["verification"]["stale"], false);

    repo.write("t.sh", script("Pays by card", FAILS_IN_INDIA));
    assert!(!is_ready(&repo));
    repo.run(&["quarantine", "release", TEST]).assert_refused(&["has not earned its release", "verify"]);
}

#[test]
fn a_verified_fix_of_a_plain_flake_earns_a_release_and_its_passes_go_with_its_revert() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let rerun = repo.start(&["rerun", TEST, "--runs=4", "--no-early-exit"]);
    puppet.play(&["true", "false", "false", "true"]);
    assert_eq!(Done::of(rerun).json()["verdict"], "flaky");
    assert_eq!(repo.run(&["quarantine", "add", TEST, "--reason=a race"]).code, 0);

    repo.write("t.sh", "exit 0\n");
    assert!(!is_ready(&repo));
    assert_eq!(repo.json(&["verify", TEST])["result"], "fixed");
    assert!(is_ready(&repo));
    assert_eq!(entry(&repo)["summary"], "`verify` has shown its failure to be fixed");

    assert_eq!(repo.json(&["rerun", TEST, "--runs=10"])["passes"], 10);
    repo.write("t.sh", puppet.script()).write("README.md", "A shop");
    assert!(!is_ready(&repo));
    assert_eq!(entry(&repo)["readiness"]["unverified"], true);
}

#[test]
fn flips_from_before_a_proven_fix_quarantine_nothing() {
    let is_quarantined_after = |is_verified: bool| {
        let repo = Repo::with_script(FAILS_IN_INDIA);
        repo.write("test_a.py", "def test_moody(): pass\n");
        repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n").commit();
        assert_eq!(repo.run(&["provoke", "test_moody", "--zone=Asia/Kolkata", "--runs=2"]).code, 1);
        for zone in ["UTC", "Asia/Kolkata", "UTC", "Asia/Kolkata"] {
            repo.command(&["run"]).env("TZ", zone).output().unwrap();
        }
        repo.write("t.sh", "exit 0");
        if is_verified {
            assert_eq!(repo.json(&["verify", "test_moody"])["result"], "fixed");
        }
        repo.run(&["run"]);
        !entry(&repo).is_null()
    };
    assert!(is_quarantined_after(false));
    assert!(!is_quarantined_after(true));
}

#[test]
fn passes_alone_do_not_release_a_test_that_has_failed_only_in_its_suite() {
    let repo = Repo::with_script("exit 0");
    let import = |name: &str, result: &str| {
        let case = format!(r#"<testcase file="t.sh" name="it">{result}</testcase>"#);
        let report = repo.temp().join(name);
        std::fs::write(&report, format!("<testsuite>{case}</testsuite>")).unwrap();
        assert_eq!(repo.run(&["import", report.to_str().unwrap(), "--commit=HEAD"]).code, 0);
    };
    import("red.xml", r#"<failure message="the currency is EUR"/>"#);
    assert_eq!(repo.json(&["rerun", TEST, "--runs=1"])["passes"], 1);
    assert_eq!(repo.run(&["quarantine", "add", TEST, "--reason=order", "--force"]).code, 0);

    assert_eq!(repo.json(&["rerun", TEST, "--runs=8"])["passes"], 8);
    let readiness = &entry(&repo)["readiness"];
    assert!(readiness["clean_runs"].as_u64() >= readiness["enough"].as_u64(), "{readiness}");
    assert_eq!(readiness["must_pass_in"], "suite");
    let story = repo.run(&["history", TEST]).stdout;
    assert!(story.contains("failed 1/1 in runs and reports, and 0/9 when rerun alone"), "{story}");
    assert!(story.contains("in runs and reports fails more than"), "{story}");
    repo.run(&["quarantine", "release", TEST]).assert_refused(&["it has failed only with its suite"]);

    repo.write("t.sh", "exit 0 # mended").commit();
    import("green.xml", "");
    assert!(is_ready(&repo));
}
