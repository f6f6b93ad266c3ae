use crate::support::{Done, Repo, SLEEPY};
use std::fs;

const SECOND: &str = "\ndef test_again():\n    time.sleep(2)\n";

/// Ordinary repositories, and those that libgit2 refuses or misreads.
fn every_kind(check: impl Fn(&Repo)) {
    let set_ups: [(&[&str], &[&str]); 5] = [
        (&[], &["status"]),
        (&["--object-format=sha256"], &["status"]),
        (&[], &["update-index", "--split-index"]),
        (&[], &["sparse-checkout", "set", "--cone", "tests", "moved"]),
        (&[], &["sparse-checkout", "set", "--cone", "--sparse-index", "tests", "moved"]),
    ];
    for (options, step) in set_ups {
        let repo = Repo::init(options);
        repo.write("tests/test_old.py", SLEEPY).write("far/test_far.py", "import time\n").commit().git(step);
        check(&repo);
    }
}

#[test]
fn each_scope_reports_its_own_added_lines() {
    every_kind(|repo| {
        repo.git(&["checkout", "-qb", "work"]);
        repo.write("tests/test_branch.py", SLEEPY).commit();
        repo.git(&["checkout", "-q", "main"]);
        repo.write("tests/test_old.py", "").commit().git(&["checkout", "-q", "work"]);
        repo.write("tests/test_old.py", [SLEEPY, SECOND].concat()).git(&["add", "tests"]);
        repo.write("tests/test_old.py", ["# moved down\n", SLEEPY, SECOND].concat())
            .write("tests/test_ünt racked.py", SLEEPY);

        assert_eq!(repo.places(&[]), ["tests/test_old.py:8", "tests/test_ünt racked.py:4"]);
        assert_eq!(repo.places(&["--staged"]), ["tests/test_old.py:7"]);
        assert_eq!(
            repo.places(&["--base", "main"]),
            ["tests/test_branch.py:4", "tests/test_old.py:8", "tests/test_ünt racked.py:4"]
        );
        assert_eq!(repo.places(&["--all"]).len(), 4);
    });
}

#[test]
fn a_rename_adds_only_its_new_lines() {
    every_kind(|repo| {
        fs::remove_file(repo.root.join("tests/test_old.py")).unwrap();
        repo.write("moved/test_new.py", [SLEEPY, SECOND].concat());
        assert_eq!(repo.places(&[]), ["moved/test_new.py:7"]);
        repo.git(&["add", "-A"]);
        assert_eq!(repo.places(&["--staged"]), ["moved/test_new.py:7"]);
    });
}

#[test]
fn line_endings_add_nothing() {
    every_kind(|repo| {
        repo.write("tests/test_old.py", [SLEEPY, SECOND].concat().replace('\n', "\r\n"));
        assert_eq!(repo.places(&[]), ["tests/test_old.py:7"]);
    });
}

#[test]
fn an_unborn_head_makes_everything_new() {
    for options in [&[][..], &["--object-format=sha256"]] {
        let repo = Repo::init(options);
        repo.write("test_a.py", SLEEPY)
            .write("test_b.py", SLEEPY)
            .write(".gitignore", "test_c.py")
            .write("test_c.py", SLEEPY);
        repo.git(&["add", "test_a.py"]);
        assert_eq!(repo.places(&[]), ["test_a.py:4", "test_b.py:4"]);
        assert_eq!(repo.places(&["--staged"]), ["test_a.py:4"]);
    }
}

#[test]
fn a_subfolder_of_a_linked_worktree_shares_the_history() {
    let repo = Repo::with_script("exit 0");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.write("../linked/sub/test_a.py", SLEEPY);
    let there = |args: &[&str]| {
        Done::from(
            repo.command(args).args(["--format=json"]).current_dir(repo.root.join("../linked/sub")).output().unwrap(),
        )
        .json()
    };
    let finding = &there(&["scan"])["findings"][0];
    assert_eq!(
        [&finding["file"], &finding["test"], &finding["test_id"]],
        ["sub/test_a.py", "test_waits", "sub/test_a.py::test_waits"]
    );
    assert_eq!(there(&["rerun", "../t.sh::it", "--runs=1"])["test"], "t.sh::it");
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 1);
}

#[test]
fn a_diff_that_cannot_be_computed_is_an_error() {
    every_kind(|repo| {
        repo.run(&["scan", "--base", "nowhere"]).assert_refused(&["unknown revision `nowhere`", "fetch"])
    });
    let repo = Repo::new();
    repo.commit().git(&["branch", "old"]);
    repo.write("a", "").commit().git(&[
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        &format!("file://{}", repo.root.display()),
        "../shallow",
    ]);
    let done: Done = repo
        .command(&["scan", "--base", "origin/old"])
        .current_dir(repo.root.join("../shallow"))
        .output()
        .unwrap()
        .into();
    done.assert_refused(&["shallow clone has no merge base", "--unshallow"]);
}
