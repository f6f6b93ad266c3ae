//! A team that gets newer rules keeps a green commit gate over the code that it already had.

use crate::support::{Repo, SLEEPY};
use serde_json::{Value, json};

const CONFIG: &str = ".flakelab/config.yml";
const BASELINE: &str = ".flakelab/baseline.json";

/// Only the second edition of the rules finds anything here.
const FIXED_PORT: &str = "import socket\n\ndef test_listens():\n    socket.create_server((\"\", 8080))\n";

/// What the first release wrote for `SLEEPY` in `test_a.py`.
const FIRST_BASELINE: &str = r#"{
  "version": 1,
  "findings": [
    {"file": "test_a.py", "test": "test_waits", "rule": "hard-sleep", "fingerprint": "6b0db32bd62fa6c213d1d94fb2c58890"}
  ]
}"#;

fn old_code() -> Repo {
    let repo = Repo::new();
    repo.write("test_port.py", FIXED_PORT).commit();
    repo
}

fn is_red(repo: &Repo, scope: &[&str]) -> bool {
    let done = repo.run(&[&["scan", "--fail-on=any"], scope].concat());
    assert!(done.code <= 1, "{done:?}");
    done.code == 1
}

fn stored_baseline(repo: &Repo) -> Value {
    serde_json::from_str(&repo.read(BASELINE)).unwrap()
}

#[test]
fn old_code_is_reported_as_advice() {
    let repo = old_code();
    assert!(!is_red(&repo, &["--all"]));
    let finding = &repo.json(&["scan", "--all"])["findings"][0];
    assert_eq!((&finding["rule"], &finding["advisory"]), (&json!("fixed-port"), &json!(true)));
    assert!(repo.run(&["scan", "--all"]).stdout.contains("Advisory: 1. `flakelab baseline findings`"));
}

#[test]
fn moving_old_code_is_green_and_adding_to_it_is_red() {
    let repo = old_code();
    repo.write("test_port.py", FIXED_PORT.replace("    ", "  "));
    assert_eq!(repo.places(&[]), ["test_port.py:4"]);
    assert!(!is_red(&repo, &[]));

    repo.write("test_port.py", format!("{FIXED_PORT}    socket.create_server((\"\", 8080))\n"));
    assert!(is_red(&repo, &[]));
}

#[test]
fn an_old_baseline_stays_green_until_a_new_one_adopts_the_rules() {
    let repo = old_code();
    repo.write("test_a.py", SLEEPY).write(BASELINE, FIRST_BASELINE).commit();
    assert!(!is_red(&repo, &["--all"]));

    // Neither of these has accepted everything, so a teammate's older flakelab can still read the file.
    repo.run(&["baseline", "findings", "--prune"]);
    repo.run(&["baseline", "findings", "--staged"]);
    assert_eq!(stored_baseline(&repo)["version"], 1);
    assert!(!is_red(&repo, &["--all"]));

    assert_eq!(repo.json(&["baseline", "findings"])["added"], 1);
    let adopted = stored_baseline(&repo);
    assert_eq!((&adopted["version"], &adopted["edition"]), (&json!(2), &json!(2)));
    assert!(!is_red(&repo, &["--all"]));
    repo.write("test_other.py", FIXED_PORT).commit();
    assert!(is_red(&repo, &["--all"]));
}

#[test]
fn naming_a_rule_in_the_config_adopts_it() {
    let repo = old_code();
    repo.write(CONFIG, "scan: {rules: {fixed-port: on}}");
    assert!(is_red(&repo, &["--all"]));
}

#[test]
fn a_rule_that_was_already_on_fails_only_on_the_forms_that_it_knew() {
    let repo = Repo::new();
    repo.write(CONFIG, "scan: {rules: {leaked-global-state: on}}");
    repo.write("test_a.py", "import os\n\ndef test_moves():\n    os.chdir('data')\n").commit();
    assert_eq!(repo.places(&["--all"]), ["test_a.py:4"]);
    assert!(!is_red(&repo, &["--all"]));

    repo.write("test_b.py", "import os\n\ndef test_sets():\n    os.environ['TIER'] = 'gold'\n").commit();
    assert!(is_red(&repo, &["--all"]));
}

#[test]
fn a_teams_own_rule_keeps_a_name_that_a_built_in_rule_has_since_taken() {
    let repo = old_code();
    repo.write(CONFIG, "scan: {custom_rules: [{id: fixed-port, message: Ask for a port., forbid: ['*9090*']}]}");
    assert!(repo.places(&["--all"]).is_empty());

    repo.write("test_own.py", "PORT = 9090\n");
    assert_eq!(repo.json(&["scan"])["findings"][0]["title"], "Ask for a port.");
    assert_eq!(repo.json(&["rules", "fixed-port"])["rules"][0]["title"], "Ask for a port.");
}
