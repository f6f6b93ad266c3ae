//! Tests to come.

use crate::support::{Done, Puppet, Repo};
use serde_json::Value;

fn rerun(repo: &Repo, level: &str, options: &[&str]) -> Value {
    let answer = repo.json(&[&["rerun", "t.sh::it", "--isolation", level], options].concat());
    assert_eq!(answer["isolation"], level, "{answer}");
    assert!(repo.temp_is_empty());
    answer
}

#[test]
fn a_collision_between_asked_for_jobs_is_no_flake() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=3", "--jobs=2", "--isolation=copy"]);
    let (first, second) = (puppet.next(), puppet.next());
    second.tell("echo address in use; exit 1").assert_ends();
    first.tell("exit 0");
    puppet.play(&["exit 0", "exit 0"]);
    let answer = Done::of(child).json();
    assert!(answer["verdict"] == "transient" && answer["notes"].to_string().contains("set aside"), "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces and Python"]
fn a_rename_from_the_temp_folder_is_no_failure() {
    let repo =
        Repo::with_script(r#"exec python3 -c 'import os, tempfile; os.rename(tempfile.mkstemp()[1], "result")'"#);
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=4"]);
    assert!(answer["passes"] == 4, "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn attempts_that_meet_outside_the_sandbox_are_no_flake() {
    let shared = tempfile::tempdir_in("/var/tmp").unwrap();
    let folder = shared.path().display();
    // The first attempt runs alone. The second holds the lock until another has run into it.
    let repo = Repo::with_script(&format!(
        "cd {folder}; [ -e first ] || exec touch first
        mkdir lock || {{ touch met; exit 1; }}
        until [ -e met ]; do :; done; rmdir lock"
    ));
    let answer = rerun(&repo, "namespace", &["--runs=6", "--jobs=2"]);
    assert!(answer["passes"] == 6 && answer["notes"].to_string().contains("set aside"), "{answer}");
}
