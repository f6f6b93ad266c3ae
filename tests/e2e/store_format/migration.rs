//! A history that version 1 wrote opens whole.

use super::{assert_sound, database, repo_with_version_1, store_file, total_passes, version, version_1_sample};
use crate::support::{Repo, wait_until};
use serde_json::{Value, json};
use std::fs;

/// Fields that are prose, that depend on today's date or format, or that are a judgement and no stored fact.
const NOT_FACTS: [&str; 8] =
    ["version", "summary", "sentence", "proof", "failure_rate", "readiness", "expired", "flags"];

fn saved_answer(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(version_1_sample().join("answers").join(name)).unwrap()).unwrap()
}

/// Checks that `now` has every fact of `before`. It may have more.
fn assert_keeps(before: &Value, now: &Value, path: &str) {
    match before {
        Value::Object(fields) => {
            for (name, value) in fields.iter().filter(|(name, _)| !NOT_FACTS.contains(&name.as_str())) {
                assert_keeps(value, &now[name], &format!("{path}.{name}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "the length of {path}");
            for (index, item) in items.iter().enumerate() {
                assert_keeps(item, &now[index], &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, before, "{path}"),
    }
}

pub(super) fn assert_runs_are_whole(repo: &Repo) {
    let runs = saved_answer("runs.json");
    assert_keeps(&runs, &repo.json(&["runs"]), "runs");
    for run in runs["runs"].as_array().unwrap() {
        assert_run_is_whole(repo, run["id"].as_str().unwrap());
    }
}

fn assert_run_is_whole(repo: &Repo, id: &str) {
    assert_keeps(&saved_answer(&format!("run-{id}.json")), &repo.json(&["runs", id]), id);
}

#[test]
fn every_kind_of_record_is_kept() {
    let repo = repo_with_version_1();
    assert_eq!(version(&database(&repo)), 1);
    assert_keeps(&saved_answer("history.json"), &repo.json(&["history", "--sort=name"]), "history");
    assert_eq!(version(&database(&repo)), 2);
    assert_sound(&repo);
    assert_runs_are_whole(&repo);
    assert_keeps(&saved_answer("quarantine.json"), &repo.json(&["quarantine", "list"]), "quarantine");

    let events = |text: &str| Value::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let exported = fs::read_to_string(version_1_sample().join("answers/export.jsonl")).unwrap();
    assert_keeps(&events(&exported), &events(&repo.run(&["export"]).stdout), "export");
}

#[test]
fn what_version_1_imported_or_exported_is_known() {
    let repo = repo_with_version_1();
    let export = version_1_sample().join("answers/export.jsonl");
    let bazel = version_1_sample().join("../reports/bazel/flaky.jsonl");
    for file in [export, bazel] {
        let answer = repo.json(&["import", file.to_str().unwrap(), "--commit=4f2a9c1", "--branch=main"]);
        assert_eq!(answer["files"][0]["added"], 0, "{answer}");
    }
}

#[test]
fn a_pinned_run_outlives_the_pruning_of_its_attempts() {
    let repo = repo_with_version_1();
    repo.write(
        "../new.xml",
        "<testsuite><testcase name='t'><failure message='no'>trace</failure></testcase></testsuite>",
    );
    repo.json(&["gate", "../new.xml", "--project=new"]);
    repo.json(&["baseline", "run", "latest"]);
    let new_run = repo.json(&["runs", "latest"]);
    // The sample's times are those of the machine that made it, which may be ahead of this one's.
    database(&repo).execute_batch("UPDATE attempts SET at = 1; UPDATE sources SET at = 1 WHERE at NOT NULL").unwrap();

    repo.json(&["history", "prune", "--older-than=0s"]);
    assert_eq!(repo.json(&["history"])["tests"], json!([]));
    assert_sound(&repo);
    assert_eq!(repo.json(&["runs", new_run["id"].as_str().unwrap()]), new_run);
    let old_runs = saved_answer("runs.json");
    let old_pin = old_runs["runs"].as_array().unwrap().iter().find(|run| run["pinned"] == true).unwrap();
    assert_run_is_whole(&repo, old_pin["id"].as_str().unwrap());
}

/// Adds enough passes for a migration to write several times what fits in SQLite's cache.
fn enlarge(repo: &Repo, passes: u64) {
    let sql = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
               INSERT INTO results
               SELECT 1, 1, 100 + n, n, 1, 'pass', 'local', 1.0, hex(randomblob(100)), NULL, NULL, NULL, NULL FROM numbers";
    database(repo).execute(sql, [passes.cast_signed()]).unwrap();
}

#[test]
fn a_kill_at_any_point_of_the_migration_loses_nothing() {
    const MORE_PASSES: u64 = 30_000;
    const MEGABYTE: u64 = 1 << 20;
    let repo = repo_with_version_1();
    enlarge(&repo, MORE_PASSES);
    let original = fs::read(store_file(&repo)).unwrap();
    let size_of = |name: &str| fs::metadata(store_file(&repo).with_file_name(name)).map(|file| file.len());

    // The log grows until the commit, and the file itself grows after it.
    let moments: [&dyn Fn() -> bool; 5] = [
        &|| size_of("history.db-wal").is_ok(),
        &|| size_of("history.db-wal").is_ok_and(|size| size > 0),
        &|| size_of("history.db-wal").is_ok_and(|size| size > 3 * MEGABYTE),
        &|| size_of("history.db-wal").is_ok_and(|size| size > 6 * MEGABYTE),
        &|| size_of("history.db").is_ok_and(|size| size > original.len() as u64),
    ];
    for has_come in moments {
        fs::remove_dir_all(store_file(&repo).parent().unwrap()).unwrap();
        repo.write(".git/flakelab/history.db", &original);
        let mut migration = repo.start(&["runs"]);
        wait_until("the moment to kill", || has_come() || migration.try_wait().unwrap().is_some());
        migration.kill().unwrap();
        migration.wait().unwrap();

        assert_sound(&repo);
        let passes = total_passes(&repo.json(&["history"]));
        assert_eq!(passes, total_passes(&saved_answer("history.json")) + MORE_PASSES);
    }
    assert_runs_are_whole(&repo);
}

#[test]
fn several_processes_can_meet_an_old_history_at_once() {
    let repo = repo_with_version_1();
    let readers: Vec<_> = (0..4).map(|_| repo.start(&["history"])).collect();
    for reader in readers {
        let history = crate::support::Done::of(reader).json();
        assert_eq!(total_passes(&history), total_passes(&saved_answer("history.json")));
    }
}

#[test]
fn a_history_that_cannot_be_migrated_is_left_as_it_was() {
    let repo = repo_with_version_1();
    database(&repo).execute("UPDATE inquiries SET record = '{'", []).unwrap();
    let before = fs::read(store_file(&repo)).unwrap();
    repo.run(&["history"]).assert_refused(&["cannot use the history", "history.db"]);
    assert!(fs::read(store_file(&repo)).unwrap() == before);
}
