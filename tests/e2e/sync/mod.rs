//! `sync` between real clones of a real remote.

mod privacy;
mod trouble;
mod week;

use crate::support::{Done, Repo, Team};
use serde_json::{Value, json};

/// Two tests with a configured command. `test_pay` fails with the words in `GATEWAY`, if there are any.
fn shop() -> Team {
    let repo = Repo::new();
    let script = "echo \"log line $TOKEN\" >&2\n[ \"$1\" = test_pay -a -n \"$GATEWAY\" ] || exit 0\n\
        echo \"Error: $GATEWAY\"; exit 1";
    repo.write("t.sh", script).write("test_a.py", "def test_pay(): pass\ndef test_cart(): pass\n");
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n").commit();
    Team::around(repo)
}

fn run_with(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> Done {
    repo.command(args).envs(variables.iter().copied()).output().unwrap().into()
}

/// Syncs, and returns how many runs and reports were pulled and pushed.
#[track_caller]
fn sync(repo: &Repo) -> (u64, u64) {
    let done = repo.run(&["sync", "--format=json"]);
    assert_eq!(done.code, 0, "{done:?}");
    (done.json()["pulled"].as_u64().unwrap(), done.json()["pushed"].as_u64().unwrap())
}

fn history_of(repo: &Repo, test: &str) -> Value {
    repo.json(&["history", test])["tests"][0].clone()
}

fn counts(history: &Value) -> (u64, u64) {
    (history["passes"].as_u64().unwrap(), history["fails"].as_u64().unwrap())
}

/// Imports a report in which `settles` has this body. The commit makes it differ from any other.
fn import(repo: &Repo, commit: &str, body: &str, date: &str) {
    let report = format!(
        "<testsuite timestamp='{date}T12:00:00Z'><testcase classname='pay' name='settles'>{body}</testcase>\
         <testcase classname='cart' name='adds'/></testsuite>"
    );
    repo.write("../report.xml", report);
    assert_eq!(repo.run(&["import", "../report.xml", "--commit", commit]).code, 0);
}

#[test]
fn each_run_is_shared_once_and_nothing_else_is_touched() {
    let team = shop();
    let (ann, bob) = (&team.first, team.join());
    ann.run(&["run"]);
    run_with(&bob, &["run"], &[("GATEWAY", "busy")]);
    // None of these settings may make a sync do more.
    ann.git(&["tag", "-am", "mine", "mine"]);
    for key in ["fetch.prune", "fetch.pruneTags", "push.followTags"] {
        ann.git(&["config", key, "true"]);
    }
    ann.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
        .program("chmod")
        .args(["+x", ".git/hooks/pre-push"])
        .status()
        .unwrap();
    let state = || {
        let refs = ann.git(&["for-each-ref", "refs/heads", "refs/tags", "refs/remotes"]);
        [
            refs,
            ann.git(&["status", "--porcelain"]),
            ann.read(".git/FETCH_HEAD"),
            team.git(&["show-ref", "--heads", "--tags"]),
        ]
    };
    let before = state();

    assert_eq!([sync(ann), sync(&bob), sync(ann)], [(0, 1), (1, 1), (1, 0)]);
    let remote_refs = team.git(&["show-ref"]);
    assert_eq!([sync(ann), sync(&bob)], [(0, 0); 2]);
    assert_eq!((state(), team.git(&["show-ref"])), (before, remote_refs));

    for clone in [ann, &bob] {
        let history = history_of(clone, "test_pay");
        assert_eq!((counts(&history), &history["signal"]), ((1, 1), &json!("strong_flake")));
    }
    assert_eq!(team.join().git(&["for-each-ref", "refs/flakelab"]), "");
}

#[test]
fn a_run_of_ci_comes_whole_and_is_a_baseline_which_a_teammates_never_is() {
    let team = shop();
    let (ci, laptop) = (&team.first, team.join());
    let in_ci = [("GITHUB_ACTIONS", "true"), ("GITHUB_RUN_ID", "7"), ("GATEWAY", "busy")];
    let theirs = run_with(ci, &["run", "--format=json"], &in_ci).json();
    laptop.run(&["run"]);
    sync(ci);
    sync(&laptop);

    let fresh = team.join_with(&["--depth=1"]);
    assert_eq!(fresh.json(&["sync", "--pull-only"])["also_pulled"]["judgements"], 2);
    let pulled = fresh.json(&["runs", theirs["id"].as_str().unwrap()]);
    let summary = |run: &Value| {
        let of_test = |test: &Value| json!([test["id"], test["class"], test["blocks"]]);
        json!([run["gate"], run["totals"], Vec::from_iter(run["tests"].as_array().unwrap().iter().map(of_test))])
    };
    assert_eq!((summary(&pulled), &theirs["gate"]), (summary(&theirs), &json!("red")));
    assert_eq!(fresh.json(&["run"])["baseline"], theirs["id"]);
}

#[test]
fn the_artifact_of_a_pulled_run_adds_its_logs_and_no_attempts() {
    let team = shop();
    let (ci, on_call) = (&team.first, team.join());
    run_with(ci, &["run", "--events", "../events.jsonl"], &[("GATEWAY", "busy")]);
    import(ci, "abc1", "<failure message='late'>the whole trace</failure>", "2026-03-02");
    sync(ci);
    sync(&on_call);
    let exported = || on_call.run(&["export"]).stdout;
    assert!(!exported().contains("log line") && !exported().contains("the whole trace"));

    on_call.write("../events.jsonl", ci.read("../events.jsonl"));
    assert_eq!(on_call.json(&["import", "../events.jsonl"])["files"][0]["added"], 0);
    import(&on_call, "abc1", "<failure message='late'>the whole trace</failure>", "2026-03-02");
    assert!(exported().contains("log line") && exported().contains("the whole trace"));
    assert_eq!([counts(&history_of(&on_call, "test_pay")), counts(&history_of(&on_call, "settles"))], [(0, 1); 2]);
    assert_eq!(sync(&on_call), (0, 0));
}

#[test]
fn the_remote_keeps_its_fourteen_latest_weeks() {
    let team = shop();
    let ann = &team.first;
    let monday =
        |week: i64| jiff::civil::date(2026, 1, 5).checked_add(jiff::Span::new().weeks(week)).unwrap().to_string();
    for week in 1..15 {
        import(ann, &format!("abc{week}"), "", &monday(week));
    }
    assert_eq!((sync(ann), team.weeks().len()), ((0, 14), 14));

    import(ann, "abc0", "", &monday(0));
    import(ann, "abc15", "", &monday(15));
    let answer = ann.json(&["sync"]);
    assert_eq!([&answer["pushed"], &answer["too_old"], &answer["expired_weeks"]], [1, 1, 1]);
    assert_eq!((team.weeks().len(), &team.weeks()[0]), (14, &format!("refs/flakelab/history/{}", monday(2))));
    assert_eq!((sync(ann), counts(&history_of(ann, "settles"))), ((0, 0), (16, 0)));

    let bob = team.join();
    assert_eq!((sync(&bob), counts(&history_of(&bob, "settles"))), ((14, 0), (14, 0)));
    bob.run(&["history", "prune", "--older-than=1d"]);
    assert_eq!(sync(&bob), (0, 0));
}

#[test]
#[ignore = "takes a minute, as it shares more than half a million attempts"]
fn a_first_pull_takes_only_the_failed_tests_of_old_reports() {
    let team = shop();
    let passes: String = (0..50_000).map(|number| format!("<testcase classname='c' name='t{number}'/>")).collect();
    for day in 10..22 {
        let body = if day == 10 { "<failure message='late'/>" } else { "" };
        import(
            &team.first,
            &format!("abc{day}"),
            &format!("{body}</testcase>{passes}<testcase name='z'>"),
            &format!("2026-03-{day}"),
        );
    }
    sync(&team.first);
    let bob = team.join();
    let answer = bob.json(&["sync"]);
    assert_eq!([&answer["pulled"], &answer["compacted"]], [12, 2]);
    assert_eq!([counts(&history_of(&bob, "settles")), counts(&history_of(&bob, "adds"))], [(11, 1), (10, 0)]);
}

#[test]
fn a_teammates_uncommitted_work_neither_excuses_a_break_nor_earns_a_release() {
    let team = shop();
    let (ours, theirs) = (&team.first, team.join());
    let run_broken = || run_with(ours, &["run", "--no-auto-quarantine"], &[("GATEWAY", "busy")]).code;
    ours.run(&["run"]);
    run_broken();
    assert_eq!(ours.run(&["quarantine", "add", "test_pay", "--reason=busy"]).code, 0);
    ours.write("pay.txt", "broken").commit();
    assert!((0..12).any(|_| run_broken() == 1));

    theirs.write("pay.txt", "mended, and not committed");
    theirs.run(&["run"]);
    theirs.run(&["rerun", "test_pay", "--runs=20", "--fresh"]);
    sync(&theirs);
    assert_eq!(sync(ours).0, 1);
    assert_eq!(ours.json(&["quarantine", "list"])["tests"][0]["readiness"]["clean_runs"], 0);
    assert_eq!(run_broken(), 1);
}

#[test]
fn settings_for_ordinary_pushes_do_not_apply() {
    let team = shop();
    team.first.git(&["config", "push.gpgSign", "true"]);
    team.first.git(&["config", "remote.origin.mirror", "true"]);
    team.first.run(&["run"]);
    assert_eq!(sync(&team.first), (0, 1));
}
