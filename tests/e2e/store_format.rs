//! The history's file: older versions of it, and what happens when it cannot be written.

mod migration;
mod trouble;

use crate::support::Repo;
use rusqlite::Connection;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

/// A repository with the project of `tests/samples/store-v1`, and the history that version 1 made of it.
fn repo_with_version_1() -> Repo {
    let repo = Repo::new();
    repo.add_sample("store-v1/project").commit();
    repo.write(".git/flakelab/history.db", fs::read(version_1_sample().join("history.db")).unwrap());
    repo
}

fn version_1_sample() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/samples/store-v1")
}

fn store_file(repo: &Repo) -> PathBuf {
    repo.root.join(".git/flakelab/history.db")
}

fn database(repo: &Repo) -> Connection {
    Connection::open(store_file(repo)).unwrap()
}

fn version(db: &Connection) -> i64 {
    db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// Checks the file's pages, and that no row refers to one that is missing.
#[track_caller]
fn assert_sound(repo: &Repo) {
    let db = database(repo);
    let integrity: String = db.pragma_query_value(None, "integrity_check", |row| row.get(0)).unwrap();
    assert_eq!(integrity, "ok");
    assert!(!db.prepare("PRAGMA foreign_key_check").unwrap().exists([]).unwrap(), "a row refers to a missing one");
}

fn total_passes(history: &Value) -> u64 {
    history["tests"].as_array().unwrap().iter().map(|test| test["passes"].as_u64().unwrap()).sum()
}

/// A JUnit report of so many passing tests.
fn passing_report(tests: usize) -> String {
    let cases: String = (0..tests).map(|number| format!("<testcase classname='big' name='t{number}'/>")).collect();
    format!("<testsuite>{cases}</testsuite>")
}
