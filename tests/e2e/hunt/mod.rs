//! `hunt` on real projects. In each sample a victim comes first, then a cleaner, and then the polluter, so that
//! neither the usual order nor its reverse shows the flake.

mod runners;

use crate::support::{Done, Puppet, Repo, Terminal};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

/// No hunt of a test is to run out of time, however busy the machine is.
const AMPLE_TIME: &str = "--budget=30m";

fn sample(name: &str) -> Repo {
    let repo = Repo::new();
    repo.add_sample(&format!("hunt/{name}")).commit();
    repo
}

fn hunt(repo: &Repo, options: &[&str]) -> Done {
    repo.run(&[&["hunt", AMPLE_TIME, "--format=json"], options].concat())
}

fn leaf(id: &Value) -> &str {
    id.as_str().map_or("", |id| id.rsplit("::").next().unwrap())
}

/// Each flake as its name, its cause and its culprit's name, and then each broken test, in the order of their names.
fn findings(answer: &Value) -> Vec<String> {
    let list = |key: &str| answer[key].as_array().unwrap_or_else(|| panic!("{answer:#}")).iter();
    let flake = |test: &Value| format!("{} {} {}", leaf(&test["id"]), leaf(&test["cause"]), leaf(&test["culprit"]));
    let broken = list("broken").map(|test| format!("{} broken", leaf(&test["id"])));
    let mut lines: Vec<String> = list("tests").map(flake).chain(broken).map(|line| line.trim().into()).collect();
    lines.sort();
    lines
}

#[test]
fn it_finds_each_flake_stores_it_and_keeps_it_out_of_the_failure_rate() {
    let repo = sample("cargo");
    let done = hunt(&repo, &[]);
    let answer = done.json();
    assert_eq!(findings(&answer), ["a_victim polluted c_polluter", "d_once not-repeatable", "e_broken broken"]);
    assert_eq!((done.code, &answer["finished"], &answer["tests_hunted"]), (1, &json!(true), &json!(5)));
    assert_eq!((&answer["tests"][0]["file"], &answer["tests"][0]["line"]), (&json!("src/lib.rs"), &json!(8)));

    let reproducer: Vec<&str> =
        answer["tests"][0]["reproducer"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(repo.run(&reproducer[1..]).code, 1);
    let history = &repo.json(&["history", "a_victim"])["tests"][0];
    assert_eq!((&history["diagnosis"]["cause"], &history["fails"]), (&json!("polluted"), &json!(0)), "{history:#}");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_hunt_of_changes_annotates_a_new_polluter_and_leaves_old_flakes() {
    let repo = sample("cargo");
    let nothing_changed = repo.run(&["hunt", "--select=changed"]);
    assert_eq!((nothing_changed.code, &*nothing_changed.stdout), (0, "The diff adds or changes no test.\n"));

    repo.git(&["checkout", "-qb", "feature"]);
    let old_source = repo.read("src/lib.rs");
    repo.write("src/lib.rs", format!("{old_source}\n#[test]\nfn f_sound() {{}}\n")).commit();
    let sound = hunt(&repo, &["--select=changed"]);
    assert_eq!((sound.code, findings(&sound.json()), &sound.json()["tests_hunted"]), (0, Vec::new(), &json!(1)));

    repo.write("src/lib.rs", format!("{old_source}\n#[test]\nfn f_new() {{\n    RATE.store(3, SeqCst);\n}}\n"));
    let summary = repo.temp().join("summary");
    let done =
        repo.run(&["hunt", "--select=changed", AMPLE_TIME, "--format=github", "--summary", summary.to_str().unwrap()]);
    let annotations: Vec<&str> = done.stdout.lines().filter(|line| line.starts_with("::")).collect();
    assert_eq!((done.code, annotations.len()), (1, 1), "{done:?}");
    assert!(
        annotations[0].starts_with("::error file=src/lib.rs,line=33,title=polluted%3A src/lib.rs%3A%3Aa_victim::"),
        "{done:?}"
    );
    assert!(std::fs::read_to_string(summary).unwrap().contains("The changes bring 1 flaky test"));
}

#[test]
fn a_hunt_of_one_test_names_its_victim_and_leaves_other_flakes() {
    let repo = sample("cargo");
    let polluter = hunt(&repo, &["--test=c_polluter"]);
    assert_eq!((polluter.code, findings(&polluter.json())), (1, vec!["a_victim polluted c_polluter".into()]));
    let cleaner = repo.run(&["hunt", AMPLE_TIME, "--test=b_cleaner"]);
    assert!(cleaner.code == 0 && cleaner.stdout.contains("b_cleaner did not flake, and made no other"), "{cleaner:?}");
}

#[test]
fn a_build_that_fails_is_not_a_clean_result() {
    let repo = sample("cargo");
    repo.write("src/lib.rs", repo.read("src/lib.rs") + "fn unfinished(");
    let done = hunt(&repo, &[]);
    assert_eq!((done.code, &done.json()["finished"]), (3, &json!(false)));
    assert!(done.json()["not_tried"][0].as_str().unwrap().contains("the build failed"), "{done:?}");
}

#[test]
fn what_cannot_be_hunted_is_refused() {
    let repo = sample("cargo");
    repo.run(&["hunt", "nowhere"]).assert_refused(&["no file or folder nowhere"]);
    repo.run(&["hunt", "Cargo.toml"]).assert_refused(&["Cargo.toml holds no test"]);
    repo.run(&["hunt", "--select=changed", "--base=nowhere"]).assert_refused(&["nowhere"]);
    Repo::new().run(&["hunt"]).assert_refused(&["no test was found"]);
}

/// Two tests with a configured command, of which the second waits for the puppet for as long as there is one.
fn two_scripted_tests(puppet: &Puppet) -> Repo {
    let repo = Repo::new();
    let script = format!(
        "[ \"$1\" = test_a ] && exit\n(exec 3<>/dev/tcp/127.0.0.1/{}; read -r <&3) 2>/dev/null\ntrue\n",
        puppet.port()
    );
    repo.write("t.sh", script).write("test_a.py", "def test_a():\n    pass\ndef test_b():\n    pass\n");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n").commit();
    repo
}

#[test]
fn it_stops_at_an_interrupt_and_goes_on_from_there() {
    let puppet = Puppet::new();
    let repo = two_scripted_tests(&puppet);
    let child = repo.start(&["hunt", AMPLE_TIME, "--host-network", "--timeout=600"]);
    let waiting = puppet.next();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let stopped = Done::of(child);
    waiting.assert_ends();
    let answer = stopped.json();
    assert_eq!((stopped.code, &answer["tests_hunted"], &answer["tests_left"]), (3, &json!(1), &json!(1)), "{answer:#}");

    drop(puppet);
    let resumed = hunt(&repo, &["--host-network", "--timeout=600"]);
    assert_eq!((resumed.code, &resumed.json()["tests_hunted"]), (0, &json!(2)), "{resumed:?}");
    assert!(resumed.json()["notes"].to_string().contains("went on from an unfinished hunt"));
}

#[test]
fn the_workbench_asks_hunts_and_leads_to_the_diagnosis() {
    let repo = sample("cargo");
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings").press("f").shows("The diff adds or changes no test");
    screen.press("F").shows("Hunt for flaky tests?").shows("It hunts the 5 tests");
    screen.press("y").shows("polluted by src/lib.rs::c_polluter").shows("Found 2 flaky tests among 5");
    screen.press("\r").shows("Diagnosis of src/lib.rs::a_victim").shows("polluted: It fails when");
}
