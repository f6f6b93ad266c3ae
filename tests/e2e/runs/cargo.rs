//! `run` and `rerun` in a Cargo workspace, held against `cargo test --workspace`.

use super::{Mood, all_ids, run};
use crate::support::Repo;

const ROUNDS: &str = r#"#[test]
fn rounds() { assert!(!cfg!(feature = "cents"), "a cent was lost"); }
"#;

/// `till` turns on a feature of `money`, under which `rounds` fails. Plain `cargo test` would leave `money` out.
fn workspace() -> Repo {
    let repo = Repo::new();
    repo.write(".gitignore", "target\nCargo.lock\n");
    repo.write("Cargo.toml", "[workspace]\nmembers = ['money', 'till']\ndefault-members = ['till']\nresolver = '2'\n");
    repo.write("money/Cargo.toml", "[package]\nname = 'money'\n[lib]\ndoctest = false\n[features]\ncents = []\n");
    repo.write("money/src/lib.rs", ROUNDS);
    let dependencies = "[dependencies]\nmoney = { path = '../money', features = ['cents'] }\n";
    let slow_test = "[features]\nslow = []\n[[test]]\nname = 'slow'\nrequired-features = ['slow']\n";
    repo.write("till/Cargo.toml", format!("[package]\nname = 'till'\n{dependencies}{slow_test}"));
    repo.write("till/src/lib.rs", "#[test]\nfn opens() {}\n");
    repo.write("till/tests/slow.rs", "#[test]\nfn waits() {}\n");
    repo.commit();
    repo
}

#[test]
fn a_member_has_the_features_that_other_members_turn_on() {
    let repo = workspace();
    repo.write("till/tests/fixture/Cargo.toml", "[package]\nname = 'fixture'\n[workspace]\n");
    repo.write("till/tests/fixture/src/lib.rs", "#[test]\nfn is_meant_to_fail() { panic!() }\n");
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(all_ids(&answer), ["money/src/lib.rs::rounds", "till/src/lib.rs::opens"], "{answer}");
    assert_eq!(answer["gate"], "red");

    assert_eq!(repo.json(&["rerun", "rounds", "--runs", "1"])["verdict"], "real_failure");
    assert_eq!(repo.json(&["rerun", "waits", "--runs", "1"])["verdict"], "transient");

    // A member that does not build leaves the others' tests to be rerun by themselves.
    repo.write("till/src/lib.rs", "broken");
    assert_eq!(repo.json(&["rerun", "rounds", "--runs", "1"])["verdict"], "transient");
}

#[test]
fn a_doctest_or_an_example_that_fails_cargo_test_keeps_the_run_from_green() {
    let repo = workspace();
    repo.write("money/src/lib.rs", "");
    repo.write("till/src/lib.rs", "#[doc = \"```\\npanic!()\\n```\"]\npub fn open() {}\n#[test]\nfn opens() {}\n");
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "red", "{answer}");
    assert_eq!(all_ids(&answer), ["till/src/lib.rs::open (doc)", "till/src/lib.rs::opens"]);
    let rerun = repo.json(&["rerun", "till/src/lib.rs::open (doc)", "--runs", "1"]);
    assert_eq!(rerun["verdict"], "real_failure", "{rerun}");

    repo.write("till/src/lib.rs", "#[test]\nfn opens() {}\n");
    repo.write("money/examples/old.rs", "fn main() { gone() }\n");
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "unknown", "{answer}");
    assert!(answer["gaps"][0].as_str().unwrap().contains("gone"), "{answer}");
}
