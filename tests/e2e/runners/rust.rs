//! Doctests, targets without the harness, cargo-nextest, and the oldest Rust that works.

use super::{check, check_sample, sample};
use crate::support::{Done, Repo};
use serde_json::Value;

const PACKAGE: &str = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";

const DOCUMENTED: &str = "/// ```
/// assert_eq!(shop::two(), 2);
/// ```
/// ```
/// assert_eq!(shop::two(), 3, \"one short\");
/// ```
pub fn two() -> u8 { 2 }
";

const UNDER_NEXTEST: &str = r#"use std::{env, fs};

#[test]
fn a_leaves_a_file() { fs::write("left", "").unwrap(); }

#[test]
fn finds_no_file() { assert!(fs::metadata("left").is_err(), "polluted"); }

#[test]
fn knows_its_runner() { assert_eq!(env::var("NEXTEST").unwrap(), "1"); }

#[test]
fn obeys() {
    match env::var("ORDER").as_deref() {
        Ok("fail") => panic!("as ordered"),
        Ok("hang") => loop { std::thread::park() },
        _ => {}
    }
}
"#;

fn ids(answer: &Value) -> Vec<&str> {
    let tests = answer["tests"].as_array().unwrap_or_else(|| panic!("{answer}"));
    let mut ids: Vec<&str> = tests.iter().map(|test| test["id"].as_str().unwrap()).collect();
    ids.sort();
    ids
}

fn documented_crate() -> Repo {
    let repo = sample(&[]);
    repo.write("Cargo.toml", PACKAGE).write("src/lib.rs", DOCUMENTED).commit();
    repo
}

fn check_doctests(repo: &Repo) {
    assert_eq!(ids(&repo.json(&["run"])), ["src/lib.rs::two (doc)", "src/lib.rs::two (doc) #2"]);
    check(
        repo,
        "src/lib.rs::two (doc)\t--runs 1\ttransient
test src/lib.rs - two (line 4) ... FAILED\t--runs 1\treal_failure\tone short
src/lib.rs::two (doc) #3\t--runs 1\tinconclusive\tno doctest",
    );
}

#[test]
fn each_doctest_of_a_run_can_be_rerun_by_its_id_or_its_printed_name() {
    check_doctests(&documented_crate());
}

#[test]
fn a_target_without_the_harness_is_rerun_by_its_exit_code() {
    let repo = sample(&[]);
    repo.write("Cargo.toml", format!("{PACKAGE}[[test]]\nname = 'ui'\nharness = false\n")).write("src/lib.rs", "");
    let program = "fn main() { std::fs::write(\"ran\", \"\").unwrap(); std::process::exit(3) }\n";
    repo.write("tests/ui.rs", program).commit();

    check(&repo, "tests/ui.rs::main\t--runs 1\treal_failure\texit code 3");
    check(&repo, "tests/ui.rs::other\t--runs 1\tinconclusive\tRerun tests/ui.rs::main");
    assert!(!repo.root.join("ran").exists(), "it ran outside a sandbox");
}

#[test]
#[ignore = "needs Rust 1.63 in target/tools/rust-old"]
fn the_oldest_rust() {
    let repo = sample(&["cargo"]);
    check_sample(&repo.with_tools_from("rust-old"));
    check_doctests(&documented_crate().with_tools_from("rust-old"));
}

fn nextest_project() -> Repo {
    let repo = sample(&[]);
    repo.write("Cargo.toml", PACKAGE).write("src/lib.rs", "#[test]\nfn obeys() {}\n");
    repo.write("tests/pay.rs", UNDER_NEXTEST).write(".gitignore", "target\nCargo.lock\nleft\n");
    let slow = "[profile.slow]\nslow-timeout = { period = '1s', terminate-after = 1 }\n";
    let profiles = format!("[profile.ci]\nretries = 1\nfail-fast = true\njunit.path = 'junit.xml'\n{slow}");
    repo.write(".config/nextest.toml", profiles).commit();
    repo
}

fn check_nextest(repo: &Repo) {
    let under = |profile: &str, order: &str, args: &[&str]| {
        let mut command = repo.command(args);
        command.args(["--format=json"]).env("NEXTEST_PROFILE", profile).env("ORDER", order);
        Done::from(command.output().unwrap()).json()
    };
    let rerun = ["rerun", "shop::pay obeys", "--runs=1"];
    check(repo, "knows_its_runner\t--runs 2\ttransient\tcargo nextest");
    assert_eq!(under("slow", "hang", &rerun)["verdict"], "real_failure", "the profile's timeout holds");
    let failed = under("ci", "fail", &rerun);
    assert_eq!(failed["verdict"], "real_failure", "{failed}");
    let provoked = repo.json(&["provoke", "finds_no_file", "--after", "a_leaves_a_file", "--runs=1"]);
    assert_eq!(provoked["fails"], 1, "{provoked}");

    // The project's own report and a run name the same tests.
    repo.write("tests/pay.rs", UNDER_NEXTEST.replace("fs::write(\"left\", \"\").unwrap();", "")).commit();
    let own_report = repo.root.join("target/nextest/ci/junit.xml");
    let run = under("ci", "fail", &["run"]);
    assert_eq!((&run["gate"], ids(&run).len()), (&"red".into(), 5), "{run}");
    assert!(!own_report.exists());
    repo.program("cargo").args(["nextest", "run", "--profile=ci"]).output().unwrap();
    assert_eq!(ids(&repo.json(&["gate", own_report.to_str().unwrap()])), ids(&run));

    let shards = ["1/2", "2/2"].map(|shard| under("ci", "pass", &["run", "--shard", shard]));
    let mut in_shards = [ids(&shards[0]), ids(&shards[1])].concat();
    in_shards.sort();
    assert_eq!(in_shards, ids(&run));
    assert!(shards.iter().all(|shard| shard["gate"] == "green"), "{shards:?}");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_runs_under_the_projects_profile() {
    check_nextest(&nextest_project());
}

#[test]
#[ignore = "needs cargo-nextest 0.9.49 in target/tools/nextest-old"]
fn the_oldest_nextest() {
    check_nextest(&nextest_project().with_tools_from("nextest-old"));
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextests_setup_scripts_run_and_one_that_fails_is_never_green() {
    let repo = nextest_project();
    let config = |command: &str| {
        let rule = "[[profile.default.scripts]]\nfilter = 'all()'\nsetup = 'order'\n";
        format!("experimental = ['setup-scripts']\n[scripts.setup.order]\ncommand = ['sh', '-c', '{command}']\n{rule}")
    };
    repo.write(".config/nextest.toml", config("echo ORDER=fail >> $NEXTEST_ENV"));
    check(&repo, "tests/pay.rs::obeys\t--runs 1\treal_failure\tas ordered");

    repo.write(".config/nextest.toml", config("exit 1"));
    check(&repo, "tests/pay.rs::obeys\t--runs 1\tinconclusive\tsetup script");
    assert_eq!(repo.json(&["run"])["gate"], "unknown");
}
