//! What `provoke` and `verify` have seen is known to the history, to the quarantine, and to each other.

use crate::support::Repo;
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
    repo.run(&["quarantine", "release", TEST]).assert_refused(&["has not earned its release", "verify"]);

    repo.write("t.sh", "exit 0");
    assert_eq!(repo.run(&["quarantine", "release", TEST]).code, 0);
}
