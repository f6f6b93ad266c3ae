//! What goes into the history, and what it then says.

mod experiments;
mod export;
mod import;
mod mended;
mod scattered;
mod signals;
mod simulated;

use crate::support::Repo;
use serde_json::Value;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/reports");

/// A JUnit report of one test, which takes a second and a half.
fn junit(class: &str, name: &str, body: &str) -> String {
    format!("<testsuite name='s'><testcase classname='{class}' name='{name}' time='1,5'>{body}</testcase></testsuite>")
}

fn passing(class: &str, name: &str) -> String {
    junit(class, name, "")
}

fn failing(class: &str, name: &str) -> String {
    junit(class, name, "<failure message='refund is 0'>at line 7</failure>")
}

/// Imports a report, and returns what the answer says of it.
fn import(repo: &Repo, report: &str, options: &[&str]) -> Value {
    repo.write("../report", report);
    repo.json(&[&["import", "../report"], options].concat())["files"][0].clone()
}

/// One field of each item in a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// The IDs of the tests that `history` lists with these options.
fn ids(repo: &Repo, options: &[&str]) -> Vec<String> {
    let history = repo.json(&[&["history"], options].concat());
    serde_json::from_value(column(&history["tests"], "id")).unwrap()
}
