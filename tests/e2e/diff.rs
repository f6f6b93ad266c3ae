//! Which lines `scan` counts as added, in each scope and in each kind of repository.

use crate::support::{Done, Repo, SLEEPY};
use std::fs;

/// A second test to append to `SLEEPY`. Its sleep is then on line 7.
const SECOND_TEST: &str = "\ndef test_again():\n    time.sleep(2)\n";

/// An ordinary repository, and one of each kind that libgit2 refuses or misreads. Each has `SLEEPY` committed as
/// `tests/test_old.py`.
fn every_kind_of_repository() -> [Repo; 5] {
    let with_commit = |init_options: &[&str]| {
        let repo = Repo::init(init_options);
        repo.write("tests/test_old.py", SLEEPY).write("far/test_far.py", "import time\n").commit();
        repo
    };
    let converted_by = |git_args: &[&str]| {
        let repo = with_commit(&[]);
        repo.git(git_args);
        repo
    };
    [
        with_commit(&[]),
        with_commit(&["--object-format=sha256"]),
        converted_by(&["update-index", "--split-index"]),
        converted_by(&["sparse-checkout", "set", "--cone", "tests", "moved"]),
        converted_by(&["sparse-checkout", "set", "--cone", "--sparse-index", "tests", "moved"]),
    ]
}

/// Runs flakelab in a folder, which is given relative to the repository's root.
fn run_in(repo: &Repo, folder: &str, args: &[&str]) -> Done {
    repo.command(args).current_dir(repo.root.join(folder)).output().unwrap().into()
}

#[test]
fn each_scope_reports_its_own_added_lines() {
    for repo in every_kind_of_repository() {
        // The branch adds a file, while main empties the old one.
        repo.git(&["checkout", "-qb", "work"]);
        repo.write("tests/test_branch.py", SLEEPY).commit();
        repo.git(&["checkout", "-q", "main"]);
        repo.write("tests/test_old.py", "").commit();
        repo.git(&["checkout", "-q", "work"]);
        // A second sleep is staged, and then moved down a line in the working tree.
        repo.write("tests/test_old.py", [SLEEPY, SECOND_TEST].concat());
        repo.git(&["add", "tests"]);
        repo.write("tests/test_old.py", ["# moved down\n", SLEEPY, SECOND_TEST].concat());
        repo.write("tests/test_ünt racked.py", SLEEPY);

        assert_eq!(repo.places(&[]), ["tests/test_old.py:8", "tests/test_ünt racked.py:4"]);
        assert_eq!(repo.places(&["--staged"]), ["tests/test_old.py:7"]);
        assert_eq!(
            repo.places(&["--base", "main"]),
            ["tests/test_branch.py:4", "tests/test_old.py:8", "tests/test_ünt racked.py:4"]
        );
        assert_eq!(repo.places(&["--all"]).len(), 4);
    }
}

#[test]
fn a_rename_adds_only_its_new_lines() {
    for repo in every_kind_of_repository() {
        fs::remove_file(repo.root.join("tests/test_old.py")).unwrap();
        repo.write("moved/test_new.py", [SLEEPY, SECOND_TEST].concat());
        assert_eq!(repo.places(&[]), ["moved/test_new.py:7"]);

        repo.git(&["add", "-A"]);
        assert_eq!(repo.places(&["--staged"]), ["moved/test_new.py:7"]);
    }
}

#[test]
fn changed_line_endings_add_nothing() {
    for repo in every_kind_of_repository() {
        repo.write("tests/test_old.py", [SLEEPY, SECOND_TEST].concat().replace('\n', "\r\n"));
        assert_eq!(repo.places(&[]), ["tests/test_old.py:7"]);
    }
}

#[test]
fn before_the_first_commit_everything_is_new() {
    for repo in [Repo::new(), Repo::init(&["--object-format=sha256"])] {
        repo.write("test_staged.py", SLEEPY).write("test_untracked.py", SLEEPY).write("test_ignored.py", SLEEPY);
        repo.write(".gitignore", "test_ignored.py");
        repo.git(&["add", "test_staged.py"]);

        assert_eq!(repo.places(&[]), ["test_staged.py:4", "test_untracked.py:4"]);
        assert_eq!(repo.places(&["--staged"]), ["test_staged.py:4"]);
    }
}

#[test]
fn a_subfolder_of_a_linked_worktree_shares_the_history() {
    let repo = Repo::with_script("exit 0");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.write("../linked/sub/test_a.py", SLEEPY);

    let scan = run_in(&repo, "../linked/sub", &["scan", "--format=json"]).json();
    let finding = &scan["findings"][0];
    assert_eq!(finding["file"], "sub/test_a.py");
    assert_eq!(finding["test"], "test_waits");
    assert_eq!(finding["test_id"], "sub/test_a.py::test_waits");

    let rerun = run_in(&repo, "../linked/sub", &["rerun", "../t.sh::it", "--runs=1", "--format=json"]).json();
    assert_eq!(rerun["test"], "t.sh::it");
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 1);
}

#[test]
fn an_unknown_base_is_refused() {
    for repo in every_kind_of_repository() {
        repo.run(&["scan", "--base", "nowhere"]).assert_refused(&["unknown revision `nowhere`", "fetch"]);
    }
}

#[test]
fn a_shallow_clone_without_a_merge_base_is_refused() {
    let repo = Repo::new();
    repo.commit().git(&["branch", "old"]);
    repo.write("a", "").commit();
    let url = format!("file://{}", repo.root.display());
    repo.git(&["clone", "-q", "--depth=1", "--no-single-branch", &url, "../shallow"]);

    let done = run_in(&repo, "../shallow", &["scan", "--base", "origin/old"]);
    done.assert_refused(&["shallow clone has no merge base", "--unshallow"]);
}
