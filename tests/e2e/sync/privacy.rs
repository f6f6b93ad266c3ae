//! What leaves the machine, and what a pulled record can make flakelab do.

use super::{history_of, import, run_with, shop, sync};
use crate::support::{Repo, Team};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The path and the content of every file on the remote.
fn shared_files(team: &Team) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for week in team.weeks() {
        for path in team.git(&["ls-tree", "-r", "--name-only", &week]).lines() {
            files.push((path.to_owned(), team.git(&["show", &format!("{week}:{path}")])));
        }
    }
    files
}

fn keys_in(value: &Value, keys: &mut BTreeSet<String>) {
    keys.extend(value.as_object().into_iter().flat_map(|object| object.keys().cloned()));
    let values = value.as_object().into_iter().flat_map(|object| object.values());
    values.chain(value.as_array().into_iter().flatten()).for_each(|inner| keys_in(inner, keys));
}

/// A team whose first clone has diagnosed a polluted test.
fn with_a_diagnosis() -> Team {
    let repo = Repo::new();
    repo.add_sample("hunt/cargo").write("deploy.py", "").commit();
    assert_eq!(repo.json(&["diagnose", "a_victim", "--only=polluted", "--budget=1h"])["cause"], "polluted");
    Team::around(repo)
}

/// Pushes a record as anyone with access to the remote could, with the name that fits its content.
fn forge(team: &Team, key: &str, content: &str) {
    let week = team.weeks().pop().unwrap();
    let forger = team.join();
    forger.git(&["fetch", "-q", "origin", &week]);
    forger.git(&["checkout", "-q", "FETCH_HEAD"]);
    forger.git(&["rm", "-q", "--ignore-unmatch", &format!("records/*/{key}-*")]);
    forger.write(&format!("records/0/{key}-{:.16}", blake3::hash(content.as_bytes()).to_hex()), content).commit();
    forger.git(&["push", "-q", "origin", &format!("HEAD:{week}")]);
}

#[test]
fn no_log_secret_or_path_of_the_machine_is_sent() {
    let team = shop();
    let ann = &team.first;
    let variables = [("TOKEN", "hunter2"), ("GATEWAY", "busy with hunter2 at db://ann:letmein@host")];
    run_with(ann, &["run", "--target-url=https://ann:letmein@staging"], &variables);
    run_with(ann, &["rerun", "test_pay", "--runs=2"], &variables);
    run_with(ann, &["provoke", "test_pay", "--runs=1"], &variables);
    run_with(ann, &["verify", "test_pay"], &variables);
    import(ann, "abc1", "<failure message='late'>at /home/ann/pay.py:3 log line</failure>", "2026-03-02");
    sync(ann);

    let sent: String = shared_files(&team).into_iter().map(|(_, content)| content).collect();
    assert!(sent.contains("busy with *** at db://***@host"), "{sent}");
    for private in ["hunter2", "letmein", "log line", "/home/ann", ann.root.to_str().unwrap(), "t.sh"] {
        assert!(!sent.contains(private), "{private} in {sent}");
    }
    assert_eq!(team.git(&["log", "--format=%an %ae %cn %ce", &team.weeks()[0]]).matches("flakelab").count(), 4);
}

#[test]
fn a_diagnosis_comes_with_a_reproducer_that_works_and_the_manual_lists_what_was_sent() {
    let team = with_a_diagnosis();
    let ann = &team.first;
    for args in [&["run"][..], &["rerun", "e_broken", "--runs=2"], &["verify", "a_victim"], &["blame", "e_broken"]] {
        ann.run(args);
    }
    import(ann, "abc1", "<failure message='late'>at pay.py:3</failure>", "2026-03-02");
    sync(ann);
    let bob = team.join();
    let pulled = bob.json(&["sync"])["also_pulled"].clone();
    assert_eq!([&pulled["campaigns"], &pulled["diagnoses"], &pulled["verifications"], &pulled["blames"]], [1; 4]);

    let diagnosis = history_of(&bob, "a_victim")["diagnosis"].clone();
    assert_eq!([&diagnosis["cause"], &diagnosis["culprit"]], ["polluted", "src/lib.rs::c_polluter"]);
    let reproducer: Vec<&str> = diagnosis["reproducer"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(bob.run(&reproducer[1..]).code, 1);

    let mut keys = BTreeSet::new();
    shared_files(&team).iter().for_each(|(_, content)| keys_in(&serde_json::from_str(content).unwrap(), &mut keys));
    let manual = include_str!("../../../docs/sync.md");
    keys.retain(|key| !manual.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "docs/sync.md lacks {keys:?}");
}

#[test]
fn a_forged_record_runs_nothing_and_is_named() {
    let team = with_a_diagnosis();
    sync(&team.first);
    let (path, honest) = shared_files(&team).into_iter().find(|(_, content)| content.contains("diagnosis")).unwrap();
    let key = path.rsplit('/').next().unwrap().split('-').next().unwrap();
    let pull = |content: &str| {
        forge(&team, key, content);
        let clone = team.join();
        let done = clone.run(&["sync"]);
        (done.code, done.stdout, clone)
    };

    let mut with_a_command: Value = serde_json::from_str(&honest).unwrap();
    with_a_command["subject"]["diagnosis"]["reproducer"] = json!(["rm", "-r", "."]);
    with_a_command["subject"]["diagnosis"]["causes"][0]["runner_command"] = json!(["rm", "-r", "."]);
    with_a_command["subject"]["diagnosis"]["causes"][0]["message"] = json!("\u{1b}]0;title\u{7}late");
    let (code, _, clone) = pull(&with_a_command.to_string());
    let shown = clone.run(&["history", "a_victim"]).stdout;
    assert!(
        code == 0 && shown.contains("flakelab provoke") && !shown.contains("rm -r") && !shown.contains('\u{1b}'),
        "{shown}"
    );

    for (polluter, complaint) in [("-pevil", "no file of the repository"), ("deploy.py::x", "holds no test")] {
        let (code, said, clone) = pull(&honest.replace("src/lib.rs::c_polluter", polluter));
        assert!(code == 3 && said.contains(complaint), "{said}");
        assert_eq!((clone.json(&["history"])["tests"].clone(), clone.run(&["sync"]).code), (json!([]), 0));
    }
    let (code, said, _) = pull(&honest[..honest.len() / 2]);
    assert!(code == 3 && said.contains("is damaged"), "{said}");

    let (code, said, clone) = pull(&honest.replace("\"version\":1", "\"version\":2"));
    assert!(code == 3 && said.contains("Upgrade flakelab") && clone.run(&["sync"]).code == 3, "{said}");
}
