use crate::support::{Done, Puppet, Repo, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::process::Child;

fn counts(answer: &Value) -> Value {
    json!([answer["verdict"], answer["passes"], answer["fails"], answer["errors"], answer["runs"]])
}

fn played(options: &[&str], orders: &[&str]) -> (i32, Value) {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&[&["rerun", "t.sh::it"], options].concat());
    puppet.play(orders);
    let done = Done::of(child);
    (done.code, done.json())
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[test]
fn each_verdict_has_its_exit_code() {
    // Orders beyond the second are for the attempts that check a result against the sandbox.
    for (orders, code, want) in [
        (&["exit 0", "exit 0"][..], 0, json!(["transient", 2, 0, 0, 2])),
        (&["exit 1", "kill -KILL $$", "exit 1", "kill -KILL $$"], 1, json!(["real_failure", 0, 2, 0, 2])),
        (&["exit 1", "exit 0"], 1, json!(["flaky", 1, 1, 0, 2])),
        (&["exit 127", "exit 127", "exit 127"], 3, json!(["inconclusive", 0, 0, 2, 2])),
    ] {
        let (got, answer) = played(&["--runs=2", "--isolation=copy"], orders);
        assert_eq!((got, counts(&answer)), (code, want));
        assert_eq!(answer["judged_by"], "exit_code");
    }
}

#[test]
fn a_mixed_result_stops_the_campaign_but_an_error_does_not() {
    let (_, answer) = played(&["--runs=9"], &["exit 0", "exit 127", "exit 0", "echo boom; exit 1"]);
    assert_eq!(counts(&answer), json!(["flaky", 2, 1, 1, 4]));
    assert!(answer["summary"].as_str().unwrap().starts_with("flaky, early exit after 4 of 9: fails 33%"), "{answer}");
    assert_eq!(answer["failure"]["output"], "boom\n");
    let (_, answer) = played(&["--runs=4", "--no-early-exit"], &["exit 0", "exit 1", "exit 1", "exit 0"]);
    assert_eq!((counts(&answer), &answer["failure_rate"]["estimate"]), (json!(["flaky", 2, 2, 0, 4]), &json!(0.5)));
}

#[test]
fn the_default_plan_ends_by_itself() {
    let answer = Repo::with_script("exit 0").json(&["rerun", "t.sh::it"]);
    assert!(answer["passes"] == 299 || answer["stop"] == "out_of_time", "{answer}");
    assert_eq!(Repo::with_script("exit 1").json(&["rerun", "t.sh::it"])["fails"], 30);
    let none = Repo::with_script("exit 0").run(&["rerun", "t.sh::it", "--runs=0"]);
    assert!(none.code == 3 && none.stdout.contains("inconclusive"), "{none:?}");
}

#[test]
fn attempts_across_an_edit_never_add_up() {
    // An edit, a new file, and an edit that is undone again.
    let edits: [fn(&Repo); 3] = [
        |it| _ = it.write("data", "new"),
        |it| _ = it.write("sub/added", ""),
        |it| _ = it.write("data", "new").write("data", "old"),
    ];
    for edit in edits {
        let puppet = Puppet::new();
        let repo = puppet.repo();
        let child = repo.write("data", "old").commit().start(&["rerun", "t.sh::it"]);
        puppet.play(&["exit 0"]);
        let second = puppet.next();
        edit(&repo);
        second.tell("exit 1");
        let answer = Done::of(child).json();
        assert_eq!((counts(&answer), &answer["stop"]), (json!(["transient", 1, 0, 0, 1]), &json!("inputs_changed")));
        assert_eq!(repo.json(&["history"])["tests"][0]["fails"], 0);
    }
}

#[test]
fn only_content_and_the_command_make_a_verdict_stale() {
    let repo = Repo::with_script("exit 0");
    let stale = || repo.json(&["history", "it"])["tests"][0]["stale"].as_bool().unwrap();
    repo.write(".gitignore", "*.log").write("data", "1").json(&["rerun", "t.sh::it", "--runs=1"]);
    repo.write("x.log", "").write(".flakelab/baseline.json", "").commit();
    assert!(!stale());
    repo.write("data", "2");
    assert!(stale());
    repo.write("data", "1");
    assert!(!stale());
    repo.write(".flakelab/config.yml", "runner:\n  command: [sh, '{{.File}}']\n");
    assert!(stale());
}

#[test]
fn our_own_output_and_store_are_no_edit() {
    let repo = Repo::with_script("exit 0");
    let log = std::fs::File::create(repo.root.join("log")).unwrap();
    let done: Done = repo
        .command(&["rerun", "t.sh::it", "--runs=5", "--store=kept", "--format=json"])
        .stderr(log)
        .output()
        .unwrap()
        .into();
    assert_eq!(done.json()["stop"], "completed");
}

#[test]
fn ctrl_c_gives_the_result_so_far() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it"]);
    puppet.play(&["exit 0", "exit 0"]);
    let third = puppet.next().tell("trap '' TERM; echo >&3; read -r <&3").heard();
    signal(&child, Signal::INT);
    let answer = Done::of(child).json();
    assert_eq!((counts(&answer), &answer["stop"]), (json!(["transient", 2, 0, 0, 2]), &json!("cancelled")));
    third.assert_ends();
}

#[test]
fn a_suspended_attempt_is_no_failure() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=2"]);
    puppet.play(&["exit 0"]);
    let second = puppet.next();
    signal(&child, Signal::STOP);
    rustix::process::waitpid(Some(Pid::from_child(&child)), rustix::process::WaitOptions::UNTRACED).unwrap();
    second.tell("exit 1").assert_ends();
    signal(&child, Signal::CONT);
    assert_eq!(counts(&Done::of(child).json()), json!(["transient", 1, 0, 1, 2]));
}

#[test]
fn a_kill_loses_no_finished_attempt_and_leaves_nothing() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let mut child = repo.start(&["rerun", "t.sh::it"]);
    puppet.play(&["exit 0", "exit 0"]);
    let third = puppet.next();
    child.kill().unwrap();
    child.wait().unwrap();
    third.assert_ends();
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 2);
    wait_until("the temp folder is empty", || repo.temp_is_empty());
}

#[test]
fn processes_write_at_once() {
    let repo = Repo::with_script("exit 0");
    let children: Vec<_> = (0..4).map(|_| repo.start(&["rerun", "t.sh::it", "--runs=25"])).collect();
    children.into_iter().for_each(|child| assert_eq!(Done::of(child).json()["passes"], 25));
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 100);
}

#[test]
fn hooks_wrap_each_attempt_and_a_failed_cleanup_changes_nothing() {
    let repo = Repo::with_script("test -e ../ready");
    let hooks = |before| {
        format!(
            "runner:\n  command: [bash, '{{{{.File}}}}']\n  before_each: [sh, -c, '{before}']\n  after_each: [sh, -c, 'echo after >> ../log; exit 4']\n"
        )
    };
    repo.write("t.sh", format!("tail -n1 {}/../log | grep -q before", repo.root.display()));
    let answer =
        repo.write(".flakelab/config.yml", hooks("echo before >> ../log")).json(&["rerun", "t.sh::it", "--runs=3"]);
    assert_eq!((counts(&answer), repo.read("../log")), (json!(["transient", 3, 0, 0, 3]), "before\nafter\n".repeat(3)));
    assert!(answer["notes"].to_string().contains("after_each failed with exit code 4"), "{answer}");
    let answer = repo.write(".flakelab/config.yml", hooks("exit 9")).json(&["rerun", "t.sh::it", "--runs=2"]);
    assert_eq!(
        (counts(&answer), &answer["failure"]["outcome"]),
        (json!(["inconclusive", 0, 0, 2, 2]), &json!("infra_failure"))
    );
}

#[test]
fn a_report_outranks_the_exit_code() {
    let repo = Repo::new();
    let case = |name, inner| format!("<testsuite><testcase name='{name}'>{inner}</testcase></testsuite>");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, '{{.File}}', '{{.Report}}']\n");
    for (report, code, verdict) in [
        (case("it", ""), 1, "transient"),
        (case("it", "<failure/>"), 0, "real_failure"),
        (case("it", "<skipped/>"), 0, "inconclusive"),
        (case("it_too", ""), 0, "inconclusive"),
        (case("it", "").replace("</testsuite>", ""), 0, "inconclusive"),
        (String::new(), 0, "inconclusive"),
    ] {
        repo.write("t.sh", format!("printf %s \"{report}\" > \"$1\"; exit {code}"));
        assert_eq!(repo.json(&["rerun", "t.sh::it", "--runs=1"])["verdict"], verdict, "{report}");
    }
}

#[test]
fn names_and_logs_stay_text() {
    let repo = Repo::with_script(r"printf '\033]0;owned\007\033[2Jred\xff\n'; exit 1");
    let name = "t.sh::$(touch pwned); {{.File}} '\x1b[31m";
    let shown = [repo.run(&["rerun", name, "--runs=1"]), repo.run(&["history"])];
    assert!(
        shown.iter().all(|done| done.stdout.contains("$(touch pwned)") && !done.stdout.contains('\x1b')),
        "{shown:?}"
    );
    assert_eq!(repo.json(&["history"])["tests"][0]["id"], name);
}
