//! What works in a plain run works in a sandbox.
//!
//! flakelab sets aside a failure that its sandbox caused and tries again in a plainer one. These tests are about the
//! ordinary sandbox, so each attempt also writes a line to a [`Log`], and every line has to be a good one.

use crate::isolation::{OrdinaryUser, assert_succeeds, run};
use crate::support::Repo;
use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const RUNS: usize = 4;

/// Shell that moves and links files between the temp folder and the tree. Unlike `mv`, `ln` and Perl never copy.
const CROSS_TO_THE_TREE: &str = r#"
    draft=$(mktemp)
    ln "$draft" linked
    ln t.sh "$draft.linked"
    perl -e 'rename $ARGV[0], "page.html" or die $!' "$draft""#;

const RENAME_A_COMMITTED_FOLDER: &str = r#"perl -e 'rename ".flakelab", "renamed" or die $!'"#;

/// A file outside every sandbox, to which each attempt adds what it printed, and `failed` if it failed.
struct Log(TempDir);

impl Log {
    fn new() -> Self {
        let parent = if Path::new("/dev/shm").is_dir() { "/dev/shm" } else { "/var/tmp" };
        let log = Self(tempfile::tempdir_in(parent).unwrap());
        fs::set_permissions(log.0.path(), Permissions::from_mode(0o777)).unwrap();
        log
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("log")
    }

    /// A repository whose test runs `script`, stops at its first error, and writes to this log.
    fn repo(&self, script: &str) -> Repo {
        Repo::with_script(&format!(
            "exec >> {} 2>&1\ntrap 'echo failed' ERR\nset -e\n{script}\n",
            self.path().display()
        ))
    }

    /// Runs a campaign, checks that no attempt failed, and returns the lines that they printed.
    fn of_passing_campaign(&self, rerun: &mut Command) -> Vec<String> {
        let answer = run(rerun.arg(format!("--runs={RUNS}"))).json();
        let text = fs::read_to_string(self.path()).unwrap();
        assert!(!text.contains("failed"), "{text}");
        assert_eq!(answer["passes"], RUNS, "{answer}");
        fs::remove_file(self.path()).unwrap();
        text.lines().map(String::from).collect()
    }
}

fn rerun(repo: &Repo, level: &str) -> Command {
    repo.command(&["rerun", "t.sh::it", "--format=json", "--isolation", level])
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_namespace_leaves_tmpdir_as_it_is() {
    let log = Log::new();
    let repo = log.repo(r#"echo "${TMPDIR-unset}""#);

    let printed = log.of_passing_campaign(&mut rerun(&repo, "namespace"));
    assert_eq!(printed, [repo.temp().to_str().unwrap(); RUNS]);

    let printed = log.of_passing_campaign(rerun(&repo, "namespace").env_remove("TMPDIR"));
    assert_eq!(printed, ["unset"; RUNS]);
}

#[test]
fn a_copy_lengthens_tmpdir_by_four_bytes() {
    let log = Log::new();
    let repo = log.repo(r#"echo "$TMPDIR""#);
    for own_temp in log.of_passing_campaign(&mut rerun(&repo, "copy")) {
        assert_eq!(own_temp.len(), repo.temp().as_os_str().len() + 4, "{own_temp}");
    }
}

#[test]
#[ignore = "needs Linux user namespaces and Perl"]
fn files_move_between_the_temp_folder_and_the_tree() {
    let log = Log::new();
    let repo = log.repo(CROSS_TO_THE_TREE);
    log.of_passing_campaign(&mut rerun(&repo, "copy"));
    log.of_passing_campaign(&mut rerun(&repo, "namespace"));
    log.of_passing_campaign(&mut OrdinaryUser::take_over(&repo).rerun("namespace", &[]));
    assert!(!repo.root.join("page.html").exists());
}

#[test]
#[ignore = "needs Linux user namespaces and Perl"]
fn a_temp_folder_on_another_mount_refuses_a_link_as_in_a_plain_run() {
    let log = Log::new();
    let repo = log.repo(r#"if ln t.sh "$TMPDIR/linked" 2> /dev/null; then echo linked; else echo refused; fi"#);
    let temp = tempfile::tempdir_in("/dev/shm").unwrap();
    let printed = log.of_passing_campaign(rerun(&repo, "namespace").env("TMPDIR", temp.path()));
    assert_eq!(printed, ["refused"; RUNS]);
}

/// The kernel allows these only to the machine's root, so for any other user they are tried in a copy.
#[test]
#[ignore = "needs Linux user namespaces and Perl"]
fn a_committed_folder_can_be_renamed_and_a_distant_temp_folder_is_on_the_trees_mount() {
    let level = if is_root() { "namespace" } else { "copy" };
    let log = Log::new();
    let repo = log.repo(&format!("{CROSS_TO_THE_TREE}\n{RENAME_A_COMMITTED_FOLDER}"));
    // Where `/tmp` is a mount of its own, a plain run has no distant folder to rename from.
    let distant = tempfile::tempdir_in("/var/tmp").unwrap();
    let is_on_trees_mount = fs::hard_link(repo.root.join("t.sh"), distant.path().join("probe")).is_ok();
    let temp = if is_on_trees_mount { distant.path().to_owned() } else { repo.temp() };

    for layers in ["memory", "disk"] {
        log.of_passing_campaign(rerun(&repo, level).env("TMPDIR", &temp).env("FLAKELAB_LAYERS", layers));
    }
    assert!(!repo.root.join("renamed").exists());
}

#[test]
#[ignore = "needs Linux user namespaces and unshare"]
fn a_test_can_make_a_user_namespace_of_its_own() {
    let log = Log::new();
    let repo = log.repo("unshare -U true");
    log.of_passing_campaign(&mut rerun(&repo, "namespace"));
}

#[test]
#[ignore = "needs Linux user namespaces, and root or a second group"]
fn files_and_folders_of_another_group_can_be_written() {
    let log = Log::new();
    let repo = log.repo(r#"test "$(cat logs/visits)" = start; echo more >> logs/visits; echo new > logs/new"#);
    repo.write("logs/visits", "start").commit();
    let user = OrdinaryUser::take_over(&repo);
    let own_group = rustix::process::getegid();
    let second_group = rustix::process::getgroups().unwrap().into_iter().find(|group| *group != own_group);
    let other_group = if is_root() { 4321 } else { second_group.expect("this user has only one group").as_raw() };
    for path in ["logs", "logs/visits"] {
        chown(repo.root.join(path), None, Some(other_group)).unwrap();
    }

    log.of_passing_campaign(&mut user.rerun("namespace", &[]));

    assert_eq!(repo.read("logs/visits"), "start");
    assert!(repo.temp_is_empty());
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn attempts_have_distinct_process_ids() {
    let log = Log::new();
    let repo = log.repo("echo $$");
    let assert_distinct = |ids: Vec<String>| assert_eq!(BTreeSet::from_iter(&ids).len(), RUNS, "{ids:?}");

    assert_distinct(log.of_passing_campaign(rerun(&repo, "namespace").arg("--jobs=2")));
    assert_distinct(log.of_passing_campaign(&mut OrdinaryUser::take_over(&repo).rerun("namespace", &["--jobs=2"])));
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_file_name_that_is_not_utf8_breaks_nothing() {
    let log = Log::new();
    let repo = log.repo(r#"touch $'caf\xe9' "$TMPDIR"/$'caf\xe9'"#);
    log.of_passing_campaign(&mut rerun(&repo, "namespace"));
}

#[test]
fn a_copy_sees_what_a_hook_wrote_to_ignored_files() {
    let log = Log::new();
    let repo = log.repo("wc -l < var/count; echo spoiled > var/count");
    let config =
        "runner:\n  command: [bash, '{{.File}}']\n  before_each: [bash, -c, 'mkdir -p var; echo >> var/count']\n";
    repo.write(".flakelab/config.yml", config).write(".gitignore", "var").commit();

    let printed = log.of_passing_campaign(&mut rerun(&repo, "copy"));

    let counts: Vec<&str> = printed.iter().map(|line| line.trim()).collect();
    assert_eq!(counts, ["1", "2", "3", "4"]);
}

#[test]
#[ignore = "needs Linux user namespaces and pytest"]
fn forks_of_a_warm_process_each_find_a_clean_temp_folder() {
    let log = Log::new();
    let repo = Repo::new();
    let test = format!(
        r#"import os, tempfile

def test_drafts(tmp_path):
    with open("{}", "a") as log:
        print(os.getppid(), file=log)
    open(os.path.join(tempfile.gettempdir(), "draft"), "x").close()
"#,
        log.path().display()
    );
    repo.write("test_draft.py", test).write("pytest.ini", "[pytest]\n").commit();
    // A plain run leaves pytest's own folder in the temp folder, which every fork then writes to.
    assert_succeeds(repo.program("pytest").args(["-p", "no:cacheprovider"]).env("PYTHONDONTWRITEBYTECODE", "1"));
    fs::remove_file(repo.temp().join("draft")).unwrap();
    fs::remove_file(log.path()).unwrap();

    let answer = repo.json(&["rerun", "test_drafts", "--runs=60", "--jobs=1", "--isolation=namespace"]);

    assert_eq!(answer["passes"], 60, "{answer}");
    let text = fs::read_to_string(log.path()).unwrap();
    // A fresh process is a child of the namespace's first, whose ID is 1.
    let parents_of_forks: Vec<&str> = text.lines().filter(|parent| *parent != "1").collect();
    assert!(BTreeSet::from_iter(&parents_of_forks).len() < parents_of_forks.len(), "no parent forked twice:\n{text}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn no_kind_of_change_reaches_the_next_quick_attempt() {
    // Each attempt first checks that it finds no trace, and then leaves one.
    let mut traces = vec![
        ("[ ! -e left ]", ": > left"),
        ("[ ! -e __pycache__ ]", "mkdir __pycache__"),
        ("[ ! -e \"$TMPDIR/left\" ]", ": > \"$TMPDIR/left\""),
        ("[ ! -k . ]", "chmod +t ."),
        ("[ \"$(cat /proc/[0-9]*/comm | grep -c '^tail$')\" = 0 ]", "setsid tail -f /dev/null &"),
    ];
    if is_root() {
        traces.push(("[ -e .flakelab/config.yml ]", "mount -t tmpfs none .flakelab"));
    }
    for (check, trace) in traces {
        let log = Log::new();
        let repo = log.repo(&format!("{check}\n{trace}"));
        log.of_passing_campaign(rerun(&repo, "namespace").arg("--jobs=1"));
    }
}
