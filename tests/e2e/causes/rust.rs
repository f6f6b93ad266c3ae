//! Cargo's conditions.

use crate::support::{Done, Repo};
use serde_json::Value;

const PACKAGE: &str = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";

/// The tests that end in `_meets` pass only while the other one runs.
const TESTS: &str = r#"#![cfg(test)]
use std::collections::{hash_map::RandomState, HashSet};
use std::hash::{BuildHasher, Hasher};
use std::sync::{atomic::*, Mutex};
use std::{env, fs, process::Command, thread};

static RAN: Mutex<String> = Mutex::new(String::new());
#[test] fn a_first() { RAN.lock().unwrap().push('a'); }
#[test] fn m_tells_the_order() { panic!("told <{}>", RAN.lock().unwrap().clone()); }
#[test] fn z_last() { RAN.lock().unwrap().push('z'); }
#[test] fn z_hangs() { loop { thread::park() } }

static ARRIVED: AtomicUsize = AtomicUsize::new(0);
fn meet() {
    ARRIVED.fetch_add(1, Ordering::SeqCst);
    while ARRIVED.load(Ordering::SeqCst) < 2 { thread::yield_now() }
}
#[test] fn one_meets() { meet() }
#[test] fn other_meets() { meet() }

#[test] fn sees_no_variable() { assert!(env::var("SHOP_REGION").is_err()); }
#[test] fn sees_no_file() { assert!(fs::metadata(concat!(env!("CARGO_MANIFEST_DIR"), "/left")).is_err()); }
#[test] fn sees_its_folder() { assert!(fs::metadata("Cargo.toml").is_ok()); }
#[test] fn z_pollutes() {
    env::set_var("SHOP_REGION", "a-secret-region");
    fs::write("left", "").unwrap();
    env::set_current_dir("src").unwrap();
}

fn key() -> u64 { RandomState::new().build_hasher().finish() }
extern "C" { fn getrandom(buffer: *mut u8, length: usize, flags: u32) -> isize; }
#[test] fn prints_a_key() { println!("key={} ", key()); }
#[test] fn tells_its_keys() {
    let in_child = || {
        let child = Command::new(env::current_exe().unwrap()).args(["prints_a_key", "--nocapture"]).output().unwrap();
        String::from_utf8(child.stdout).unwrap().split("key=").last().unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    let in_thread = || thread::spawn(key).join().unwrap();
    let keys = [key(), in_thread(), in_thread(), in_child(), in_child()];
    assert_eq!(HashSet::from(keys).len(), keys.len());
    panic!("told <{keys:?}>");
}
#[test] fn tells_a_secret() {
    let mut secret = [0; 16];
    unsafe { getrandom(secret.as_mut_ptr(), secret.len(), 0) };
    panic!("told <{secret:?}>");
}
"#;

fn project() -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", PACKAGE).write("src/lib.rs", TESTS).write(".gitignore", "target\nCargo.lock\n").commit();
    repo
}

/// `words` are the test and the options.
fn provoke(repo: &Repo, words: &str) -> Value {
    let mut command = repo.command(&["provoke", "--runs=1", "--format=json"]);
    command.args(words.split(' ')).env_remove("RUST_TEST_THREADS");
    Done::from(command.output().unwrap()).json()
}

#[track_caller]
fn assert_counts(repo: &Repo, words: &str, passes: u32, fails: u32) -> Value {
    let answer = provoke(repo, words);
    assert!(answer["passes"] == passes && answer["fails"] == fails, "{words}: {answer}");
    answer
}

/// What a test tells by failing.
#[track_caller]
fn told(repo: &Repo, words: &str) -> String {
    let answer = assert_counts(repo, words, 0, 1);
    let Some((_, rest)) = answer["output"].as_str().unwrap().split_once("told <") else { panic!("{answer}") };
    rest.split('>').next().unwrap().into()
}

#[track_caller]
fn assert_no_result(repo: &Repo, words: &str, reason: &str) {
    let answer = assert_counts(repo, words, 0, 0);
    assert!(answer.to_string().contains(reason), "{words}: {answer}");
}

fn check_orders(repo: &Repo) {
    assert_eq!(told(repo, "m_tells_the_order --after=a_first"), "a");
    assert_eq!(told(repo, "m_tells_the_order --after=z_last --after=a_first"), "za");
    assert_counts(repo, "one_meets --beside=other_meets", 1, 0);
}

fn check_hash_seeds(repo: &Repo) {
    let keys = |seed| told(repo, &format!("tells_its_keys --hash-seed={seed}"));
    let first = keys(1);
    assert_eq!(keys(1), first);
    assert_ne!(keys(2), first);
}

fn check_state(repo: &Repo) {
    let compared = assert_counts(repo, "sees_no_variable --after=z_pollutes --compare-state", 0, 1).to_string();
    assert!(compared.contains("SHOP_REGION") && !compared.contains("a-secret-region"), "{compared}");
    assert_counts(repo, "sees_no_variable --after=z_pollutes --restore=variable:SHOP_REGION", 1, 0);
}

#[test]
fn tests_run_in_any_order_or_side_by_side() {
    let repo = project();
    check_orders(&repo);
    // The harness has started the test, but it still waits for its turn.
    assert_counts(&repo, "a_first --after=z_hangs --timeout=0.5", 0, 0);
}

#[test]
fn the_projects_test_threads_limit_beside_and_not_after() {
    let repo = project();
    repo.write(".flakelab/config.yml", "runner:\n  args: [--, --test-threads, '4']\n");
    assert_eq!(told(&repo, "m_tells_the_order --after=z_last"), "z");

    repo.write(".flakelab/config.yml", "").write(".cargo/config.toml", "[env]\nRUST_TEST_THREADS = '1'\n");
    assert_no_result(&repo, "one_meets --beside=other_meets", "set to run on one thread");
}

#[test]
fn a_hash_seed_pins_the_keys_of_threads_and_children_and_no_other_randomness() {
    let repo = project();
    check_hash_seeds(&repo);
    assert_ne!(told(&repo, "tells_a_secret --hash-seed=1"), told(&repo, "tells_a_secret --hash-seed=1"));
}

#[test]
fn what_a_test_leaves_is_listed_and_restored_piece_by_piece() {
    let repo = project();
    check_state(&repo);
    assert_counts(&repo, "sees_its_folder --after=z_pollutes --restore=folder:cwd", 1, 0);
    assert_counts(&repo, "sees_its_folder --after=z_pollutes --restore=variable:SHOP_REGION", 0, 1);
}

#[test]
#[ignore = "needs namespaces"]
fn a_file_that_a_test_leaves_is_removed_again() {
    let repo = project();
    assert_counts(&repo, "sees_no_file --after=z_pollutes --compare-state", 0, 1);
    assert_counts(&repo, "sees_no_file --after=z_pollutes --restore=file:left", 1, 0);
}

#[test]
fn a_static_binary_refuses_what_takes_the_library() {
    let repo = project();
    repo.write(".cargo/config.toml", "[build]\nrustflags = ['-Ctarget-feature=+crt-static']\n");
    assert_no_result(&repo, "a_first --hash-seed=1", "not linked dynamically");
    assert_counts(&repo, "one_meets --beside=other_meets", 1, 0);
}

#[test]
#[ignore = "needs Rust 1.63 in target/tools/rust-old"]
fn the_oldest_rust_has_every_condition() {
    let repo = project().with_tools_from("rust-old");
    check_orders(&repo);
    check_hash_seeds(&repo);
    check_state(&repo);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_pins_hash_keys_even_if_another_member_does_not_build() {
    let repo = project();
    repo.write(".config/nextest.toml", "").write("Cargo.toml", format!("{PACKAGE}members = ['broken']\n"));
    repo.write("broken/Cargo.toml", "[package]\nname = 'broken'\nversion = '0.1.0'\n").write("broken/src/lib.rs", "no");
    check_hash_seeds(&repo);
    assert_no_result(&repo, "one_meets --beside=other_meets", "a process of its own");
}
