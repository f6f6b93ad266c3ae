use crate::support::{Done, Repo, SLEEPY};
use std::fs;

#[test]
fn outside_a_repository() {
    let repo = Repo::new();
    let done: Done = repo.command(&["scan", "--format=json"]).current_dir(repo.temp()).output().unwrap().into();
    done.assert_refused(&["not in a git repository", "flakelab demo"]);
    assert!(done.json()["error"].is_string());
}

#[test]
fn without_a_terminal() {
    Repo::new().run(&[]).assert_refused(&["needs a terminal", "flakelab scan"]);
}

#[test]
fn a_broken_config() {
    let repo = Repo::with_script("");
    repo.write(".flakelab/config.yml", "runner:\n  command: [a\n");
    for args in [&["scan"][..], &["history"], &["rerun", "t.sh::it"]] {
        repo.run(args).assert_refused(&[".flakelab/config.yml:3:1"]);
    }
}

#[test]
fn a_missing_runner() {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n")
        .write("a_test.go", "package m\nfunc TestA(t *testing.T) {}\n")
        .write("notes.txt", "")
        .write("test_a.py", SLEEPY);
    for (test, missing) in
        [("TestA", "`go` was not found. Install it"), ("test_waits", "`pytest` was not found. Install it")]
    {
        let done: Done = repo.command(&["rerun", test]).env("PATH", repo.temp()).output().unwrap().into();
        assert!(done.code == 3 && done.stdout.contains(missing), "{done:?}");
    }
    repo.run(&["rerun", "notes.txt::it"]).assert_refused(&["no built-in runner", "runner.command"]);
}

#[test]
fn a_name_that_fits_no_test_or_several() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("test_b.py", SLEEPY);
    repo.run(&["rerun", "waits"]).assert_refused(&["fits 2 tests", "test_a.py::test_waits", "test_b.py::test_waits"]);
    repo.run(&["rerun", "nothing"]).assert_refused(&["no test has `nothing`"]);
    repo.run(&["rerun", "test_c.py::test_waits"]).assert_refused(&["no file test_c.py"]);
    repo.run(&["rerun", "test_a.py:1"]).assert_refused(&["not inside a test"]);
    repo.run(&["rerun", "test_a.py:4", "--timeout=nan"]).assert_refused(&["seconds above 0"]);
}

#[test]
fn a_store_that_cannot_be_used_is_left_alone() {
    let repo = Repo::with_script("exit 0");
    let (rerun, file) = (["rerun", "t.sh::it", "--runs=1"], repo.root.join(".git/flakelab/history.db"));
    repo.run(&["rerun", "t.sh::it", "--store=t.sh/store"]).assert_refused(&["cannot write the history", "--store"]);
    assert_eq!(repo.run(&rerun).code, 0);
    let refused = |words| {
        let before = fs::read(&file).unwrap();
        repo.run(&rerun).assert_refused(words);
        repo.run(&["history"]).assert_refused(words);
        assert_eq!(repo.run(&["scan"]).code, 0);
        assert!(fs::read(&file).unwrap() == before);
    };
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 99).unwrap();
    refused(&["newer flakelab", "Upgrade"]);
    fs::write(&file, "not a database, but somebody's notes").unwrap();
    refused(&["is damaged", "Move it away"]);
    fs::remove_file(&file).unwrap();
    rusqlite::Connection::open(&file).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
    refused(&["another program's database"]);
}

#[test]
fn looking_runs_and_writes_nothing() {
    let repo = Repo::with_script("touch ran");
    repo.write("conftest.py", "open('ran', 'w')").write("test_a.py", SLEEPY);
    assert_eq!([repo.run(&["scan"]).code, repo.run(&["history"]).code, repo.run(&["history", "waits"]).code], [0; 3]);
    assert!(!repo.root.join("ran").exists() && !repo.root.join(".git/flakelab").exists());
}
