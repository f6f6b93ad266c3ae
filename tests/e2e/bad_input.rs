//! Mistakes in what flakelab is given. Each gets a clear refusal, and nothing is lost or run.

use crate::support::{Done, Repo, SLEEPY};
use std::fs;
use std::path::PathBuf;

const RERUN: [&str; 3] = ["rerun", "t.sh::it", "--runs=1"];

fn store_file(repo: &Repo) -> PathBuf {
    repo.root.join(".git/flakelab/history.db")
}

/// Checks that the commands which need the store refuse it with these words, and leave it as it is.
#[track_caller]
fn assert_store_refused(repo: &Repo, words: &[&str]) {
    let before = fs::read(store_file(repo)).unwrap();
    repo.run(&RERUN).assert_refused(words);
    repo.run(&["history"]).assert_refused(words);
    assert_eq!(repo.run(&["scan"]).code, 0);
    assert!(fs::read(store_file(repo)).unwrap() == before);
}

#[test]
fn a_folder_outside_any_repository_is_refused() {
    let repo = Repo::new();
    let done = Done::from(repo.command(&["scan", "--format=json"]).current_dir(repo.temp()).output().unwrap());
    done.assert_refused(&["not in a git repository", "flakelab demo"]);
    assert!(done.json()["error"].is_string());
}

#[test]
fn the_workbench_needs_a_terminal() {
    Repo::new().run(&[]).assert_refused(&["needs a terminal", "flakelab scan"]);
}

#[test]
fn a_broken_config_is_refused_with_its_position() {
    let repo = Repo::with_script("");
    repo.write(".flakelab/config.yml", "runner:\n  command: [a\n");
    for args in [&["scan"][..], &["history"], &RERUN] {
        repo.run(args).assert_refused(&[".flakelab/config.yml:3:1"]);
    }
}

#[test]
fn a_runner_that_is_not_installed_is_named() {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n");
    repo.write("a_test.go", "package m\nfunc TestA(t *testing.T) {}\n");
    repo.write("test_a.py", SLEEPY);
    for (test, program) in [("TestA", "go"), ("test_waits", "pytest")] {
        let done = Done::from(repo.command(&["rerun", test]).env("PATH", repo.temp()).output().unwrap());
        assert_eq!(done.code, 3, "{done:?}");
        assert!(done.stdout.contains(&format!("`{program}` was not found. Install it")), "{done:?}");
    }
}

#[test]
fn a_file_that_no_runner_takes_is_refused() {
    let repo = Repo::new();
    repo.write("notes.txt", "");
    repo.run(&["rerun", "notes.txt::it"]).assert_refused(&["no built-in runner", "runner.command"]);
}

#[test]
fn a_name_has_to_fit_exactly_one_test() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("test_b.py", SLEEPY);
    repo.run(&["rerun", "waits"]).assert_refused(&["fits 2 tests", "test_a.py::test_waits", "test_b.py::test_waits"]);
    repo.run(&["rerun", "nothing"]).assert_refused(&["no test has `nothing`"]);
    repo.run(&["rerun", "test_c.py::test_waits"]).assert_refused(&["no file test_c.py"]);
    repo.run(&["rerun", "test_a.py:1"]).assert_refused(&["not inside a test"]);
}

#[test]
fn a_timeout_has_to_be_a_number_of_seconds() {
    Repo::with_script("").run(&["rerun", "t.sh::it", "--timeout=nan"]).assert_refused(&["seconds above 0"]);
}

#[test]
fn a_store_that_cannot_be_made_is_refused() {
    let repo = Repo::with_script("exit 0");
    repo.run(&["rerun", "t.sh::it", "--store=t.sh/store"]).assert_refused(&["cannot write the history", "--store"]);
}

#[test]
fn a_store_from_a_newer_version_is_left_alone() {
    let repo = Repo::with_script("exit 0");
    assert_eq!(repo.run(&RERUN).code, 0);
    rusqlite::Connection::open(store_file(&repo)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert_store_refused(&repo, &["newer flakelab", "Upgrade"]);
}

#[test]
fn a_store_that_is_no_database_is_left_alone() {
    let repo = Repo::with_script("exit 0");
    repo.write(".git/flakelab/history.db", "not a database, but somebody's notes");
    assert_store_refused(&repo, &["is damaged", "Move it away"]);
}

#[test]
fn another_programs_database_is_left_alone() {
    let repo = Repo::with_script("exit 0");
    fs::create_dir(repo.root.join(".git/flakelab")).unwrap();
    rusqlite::Connection::open(store_file(&repo)).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
    assert_store_refused(&repo, &["another program's database"]);
}

#[test]
fn looking_runs_and_writes_nothing() {
    let repo = Repo::with_script("touch ran");
    repo.write("conftest.py", "open('ran', 'w')").write("test_a.py", SLEEPY);
    for args in [&["scan"][..], &["history"], &["history", "waits"]] {
        assert_eq!(repo.run(args).code, 0, "{args:?}");
    }
    assert!(!repo.root.join("ran").exists());
    assert!(!repo.root.join(".git/flakelab").exists());
}
