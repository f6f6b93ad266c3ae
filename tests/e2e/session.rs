//! flakelab never causes the verdict: whatever its sandbox, its parallelism or a changing tree does to a test.

use crate::support::{Done, Puppet, Repo, Terminal};
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;

fn notes(answer: &Value) -> String {
    answer["notes"].to_string()
}

/// A sound test that fails, without a word, wherever its tree is another file system than in a plain run.
fn needs_the_real_file_system() -> Repo {
    let repo = Repo::with_script("");
    let device = repo.root.metadata().unwrap().dev();
    repo.write("t.sh", format!("test $(stat -c %d .) = {device}")).commit();
    repo
}

/// Starts a campaign, lets one attempt end with `first`, calls `meanwhile`, and lets the next end with `second`.
fn across(prepare: fn(&Repo), first: &str, meanwhile: fn(&Repo), second: &str) -> (Repo, Value) {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    prepare(&repo);
    let child = repo.start(&["rerun", "t.sh::it", "--runs=2"]);
    puppet.play(&[first]);
    let waiting = puppet.next();
    meanwhile(&repo);
    waiting.tell(second);
    let answer = Done::of(child).json();
    (repo, answer)
}

fn with_generated_file(repo: &Repo) {
    repo.write(".gitignore", "generated\n*.log\n").write("generated/rates", "7").write("old.log", "").commit();
}

#[test]
fn a_real_failure_is_checked_once_and_the_check_is_not_counted() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=1", "--isolation=copy"]);
    puppet.play(&["exit 1", "exit 1"]);
    let answer = Done::of(child).json();
    assert_eq!([&answer["verdict"], &answer["runs"]], [&json!("real_failure"), &json!(1)]);
}

#[test]
fn a_pass_that_a_check_saw_is_never_lost() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=1", "--isolation=copy"]);
    // The attempt, the control, the attempt's setup again, and the control again.
    puppet.play(&["exit 1", "exit 0", "exit 1", "exit 1"]);
    assert_eq!(Done::of(child).json()["verdict"], "flaky");
}

#[test]
fn a_failure_that_could_not_be_checked_is_no_verdict() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=1", "--isolation=copy"]);
    puppet.play(&["exit 1"]);
    let check = puppet.next();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    let answer = Done::of(child).json();
    check.assert_ends();
    assert!(answer["verdict"] == "inconclusive" && notes(&answer).contains("1 failure"), "{answer}");
}

#[test]
fn a_test_that_needs_its_real_path_is_no_failure_in_a_copy() {
    let repo = Repo::with_script("");
    repo.write("t.sh", format!("test \"$(pwd -P)\" = '{}'", repo.root.display())).commit();
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=3", "--isolation=copy"]);
    assert_eq!(answer["fails"], 0, "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_silent_failure_that_only_the_sandbox_causes_is_set_aside() {
    let answer = needs_the_real_file_system().json(&["rerun", "t.sh::it", "--runs=4"]);
    assert!(answer["passes"] == 4 && answer["runs"] == 4 && notes(&answer).contains("usual sandbox"), "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn nor_is_that_failure_diagnosed_or_provoked() {
    let repo = needs_the_real_file_system();
    let diagnosis = repo.json(&["diagnose", "t.sh::it", "--budget=3"]);
    assert!(diagnosis["cause"] == "not-reproduced" || diagnosis["cause"].is_null(), "{diagnosis}");
    assert_eq!(repo.run(&["provoke", "t.sh::it", "--zone=UTC", "--runs=3"]).code, 0);
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_failure_that_only_the_private_network_causes_is_set_aside() {
    let network = std::fs::read_link("/proc/self/ns/net").unwrap();
    let repo = Repo::with_script(&format!("test $(readlink /proc/self/ns/net) = '{}'", network.display()));
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=5"]);
    assert!(answer["passes"] == 5 && answer["isolation"] == "namespace", "{answer}");
    assert!(notes(&answer).contains("on a private network"), "{answer}");
}

#[test]
fn a_collision_between_attempts_is_no_flake_whatever_it_prints() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=3", "--jobs=2", "--isolation=copy"]);
    let collide = || {
        let (winner, loser) = (puppet.next(), puppet.next());
        loser.tell("exit 1").assert_ends();
        winner.tell("exit 0");
    };
    // The pass comes first here, so that the failure is the last attempt before the check.
    let (winner, loser) = (puppet.next(), puppet.next());
    winner.tell("exit 0").assert_ends();
    puppet.play(&["exit 0"]);
    loser.tell("exit 1");
    for serial_attempts in [1, 3, 4] {
        puppet.play(&vec!["exit 0"; serial_attempts]);
        collide();
    }
    puppet.play(&["exit 0"; 4 + 1]);
    let answer = Done::of(child).json();
    assert!(answer["passes"] == 3 && answer["fails"] == 0 && notes(&answer).contains("set aside"), "{answer}");
}

#[test]
fn a_real_failure_counts_although_it_reads_like_a_collision() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=2", "--jobs=2", "--isolation=copy"]);
    let (first, second) = (puppet.next(), puppet.next());
    first.tell("exit 0");
    second.tell("echo address already in use, file exists; exit 1");
    // One attempt by itself, and three rounds of two.
    puppet.play(&["exit 0"; 7]);
    let answer = Done::of(child).json();
    assert!(answer["verdict"] == "flaky" && answer["runs"] == 2, "{answer}");
}

#[test]
fn a_git_clean_makes_the_evidence_stale() {
    let (repo, answer) = across(with_generated_file, "exit 0", |repo| _ = repo.git(&["clean", "-qfdx"]), "exit 1");
    assert_eq!([&answer["verdict"], &answer["stop"]], ["transient", "inputs_changed"], "{answer}");
    assert_eq!(repo.json(&["history", "t.sh::it"])["tests"][0]["campaigns"][0]["stale"], true);
}

#[test]
fn an_ignored_file_that_is_generated_midway_makes_no_flake() {
    let ignore = |repo: &Repo| _ = repo.write(".gitignore", "generated\n").commit();
    let (_, answer) = across(ignore, "exit 1", |repo| _ = repo.write("generated/rates", "7"), "exit 0");
    assert!(answer["verdict"] != "flaky" && answer["stop"] == "inputs_changed", "{answer}");
}

#[test]
fn logs_that_come_and_go_hide_no_flake() {
    let rotate = |repo: &Repo| std::fs::rename(repo.root.join("old.log"), repo.root.join("new.log")).unwrap();
    assert_eq!(across(with_generated_file, "exit 0", rotate, "exit 1").1["verdict"], "flaky");
}

#[test]
fn a_visit_to_another_branch_makes_no_flake() {
    let add_branch = |repo: &Repo| {
        repo.git(&["switch", "-qc", "other"]);
        repo.write("extra", "").commit().git(&["switch", "-q", "main"]);
    };
    let visit = |repo: &Repo| {
        repo.git(&["switch", "-q", "other"]);
        repo.git(&["switch", "-q", "main"]);
    };
    let (_, answer) = across(add_branch, "exit 0", visit, "exit 1");
    assert_eq!([&answer["verdict"], &answer["stop"]], ["transient", "inputs_changed"], "{answer}");
}

#[test]
fn what_the_copy_level_leaves_exposed_is_said_before_the_first_attempt() {
    let repo = Repo::with_script("");
    let log = repo.folder.path().join("stderr");
    repo.write("t.sh", format!("grep -q HOME '{}'", log.display())).commit();
    for command in [&["rerun", "--runs=1"], &["provoke", "--runs=1"]] {
        let mut flakelab = repo.command(&[command[0], "t.sh::it", command[1], "--isolation=copy"]);
        let done = Done::from(flakelab.stderr(std::fs::File::create(&log).unwrap()).output().unwrap());
        assert_eq!(done.code, 0, "{done:?}");
    }
}

#[test]
fn an_opening_note_is_said_once_on_a_terminal_and_stays_in_a_piped_answer() {
    let repo = Repo::with_script("exit 0");
    for [command, option] in [["rerun", "--runs=1"], ["provoke", "--runs=1"], ["diagnose", "--only=timezone"]] {
        let arguments = [command, "t.sh::it", option, "--isolation=copy"];
        assert!(repo.run(&arguments).stdout.contains("HOME"), "{command}");

        // The shell's last word shows that all before it has been read.
        let shell = ["sh", "-c", "\"$0\" \"$@\"; echo THE END", env!("CARGO_BIN_EXE_flakelab")];
        let mut terminal = Terminal::start(Terminal::command(&repo, &[shell, arguments].concat()));
        let written = terminal.shows("THE END").written();
        assert_eq!(written.lines().filter(|line| line.contains("HOME")).count(), 1, "{written}");
    }
}

#[test]
fn a_condition_that_the_runner_cannot_apply_is_refused() {
    let repo = Repo::with_script("exit 0");
    for option in ["--race", "--twice=process", "--random-seed=1", "--shuffle-seed=1"] {
        let done = repo.run(&["provoke", "t.sh::it", option]);
        assert!(done.code != 0 && done.stdout.contains("not run: the test cannot be run"), "{option}: {done:?}");
    }
}

#[test]
fn a_runner_of_single_tests_refuses_to_run_others_beside_one() {
    let done = Repo::with_script("true").run(&["rerun", "t.sh::it", "--with", "file"]);
    assert_eq!(done.code, 2);
    assert!(done.stderr.contains("Leave out --with"), "{done:?}");
}

#[test]
fn a_test_is_rerun_at_any_commit_and_the_working_tree_is_left_alone() {
    let repo = Repo::with_script("test $(cat limit) = 10");
    repo.write("limit", "99").commit().write("limit", "10").commit().write("limit", "5");
    let broken = repo.json(&["rerun", "t.sh::it", "--runs=2", "--rev=HEAD~1"]);
    assert_eq!(broken["verdict"], "real_failure", "{broken}");
    assert_eq!(broken["commit"], repo.git(&["rev-parse", "HEAD~1"]).trim());
    assert_eq!(repo.json(&["rerun", "t.sh::it", "--runs=2", "--rev=HEAD"])["verdict"], "transient");
    assert!(repo.read("limit") == "5" && repo.temp_is_empty());
    repo.run(&["rerun", "t.sh::it", "--rev=nowhere"]).assert_refused(&["nowhere"]);
}

#[test]
fn the_verbose_log_shows_each_command_and_its_folder() {
    let done = Repo::with_script("exit 0").run(&["rerun", "t.sh::it", "--runs=1", "--verbose"]);
    assert!(["bash", "folder", "an attempt ended"].iter().all(|words| done.stderr.contains(words)), "{done:?}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn the_controls_leave_home_and_the_tree_alone() {
    let repo = Repo::with_script(
        "for file in ~/new ~/.profile ~/.cache/old ~/.cache/new t.sh; do echo >> $file; done; exit 1",
    );
    repo.write("../home/.profile", "kept").write("../home/.cache/old", "kept");
    let home = repo.root.with_file_name("home");
    // One run uses the host's network, so it is checked in both controls.
    let answer = Done::from(
        repo.command(&["rerun", "t.sh::it", "--runs=1", "--format=json"]).env("HOME", &home).output().unwrap(),
    )
    .json();
    assert_eq!(answer["verdict"], "real_failure", "{answer}");
    assert_eq!([repo.read("../home/.profile"), repo.read("../home/.cache/old")], ["kept", "kept"]);
    assert!(!home.join("new").exists() && !home.join(".cache/new").exists());
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs Linux user namespaces and Python"]
fn an_ordinary_user_can_rename_a_committed_folder() {
    let repo = Repo::with_script(r#"exec python3 -c 'import os; os.rename("site", "old")'"#);
    repo.write("site/index", "").commit();
    let user = crate::isolation::OrdinaryUser::take_over(&repo);
    let answer =
        Done::from(user.rerun("namespace", &["--runs=3"]).env("PATH", "/usr/bin:/bin").output().unwrap()).json();
    assert!(answer["passes"] == 3 && repo.root.join("site").is_dir(), "{answer}");
}

#[test]
#[ignore = "needs Linux user namespaces"]
fn a_test_that_hands_a_temp_file_to_a_daemon_is_no_failure() {
    use std::io::{BufRead, BufReader, Write};
    let daemon = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = daemon.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in daemon.incoming().flatten() {
            let path = BufReader::new(&client).lines().next().and_then(Result::ok).unwrap_or_default();
            let _ = writeln!(client, "{}", std::path::Path::new(&path).exists());
        }
    });
    let repo = Repo::with_script(&format!(
        "exec 3<>/dev/tcp/127.0.0.1/{port} || exit 1; file=$(mktemp); echo $file >&3; read -r seen <&3; rm $file; $seen"
    ));
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=3"]);
    assert!(answer["passes"] == 3 && answer["fails"] == 0, "{answer}");
}
