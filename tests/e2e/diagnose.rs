//! `diagnose`, its reproducers and `verify`. A sample's `causes.tsv` has a test, its cause, and its culprits.

use crate::support::{Done, Repo, Terminal};
use serde_json::Value;

const POLLUTED: &str = "use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static LIMIT: AtomicU32 = AtomicU32::new(10);
#[test]
fn keeps_the_limit() { assert_eq!(LIMIT.load(SeqCst), 10); }
#[test]
fn is_innocent() {}
#[test]
fn raises_the_limit() { LIMIT.store(99, SeqCst); }
";

fn crate_with(lib: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n")
        .write(".gitignore", "target\nCargo.lock\n");
    repo.write("src/lib.rs", lib).commit();
    repo
}

/// On a machine with no history. The first word of ours is the program's name.
fn exit_code(repo: &Repo, argv: &Value, folder: &str) -> i32 {
    let argv: Vec<&str> = argv.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let mut command = if argv[0] == "flakelab" { repo.command(&[]) } else { repo.program(argv[0]) };
    Done::from(
        command
            .args(&argv[1..])
            .current_dir(repo.root.join(folder))
            .env("FLAKELAB_STORE", repo.temp().join("other"))
            .output()
            .unwrap(),
    )
    .code
}

#[test]
fn a_later_polluter_is_found_reproduced_and_its_fix_proven() {
    let repo = crate_with(POLLUTED);
    let unknown = Done::of(repo.start(&["verify", "keeps"]));
    assert_eq!((unknown.code, &unknown.json()["result"]), (3, &"not_enough_evidence".into()));
    let found = repo.json(&["diagnose", "keeps"]);
    assert_eq!(
        (&found["cause"], &found["culprit"]),
        (&"polluted".into(), &"src/lib.rs::raises_the_limit".into()),
        "{found}"
    );
    assert_eq!((exit_code(&repo, &found["reproducer"], ""), repo.run(&["verify", "keeps"]).code), (1, 1));

    let (exported, elsewhere) =
        (repo.temp().join("all.jsonl").display().to_string(), repo.temp().join("elsewhere").display().to_string());
    repo.run(&["export", "--out", &exported]);
    repo.run(&["import", &exported, "--store", &elsewhere]);
    let stored = &repo.json(&["history", "--store", &elsewhere])["tests"][0];
    assert_eq!(
        (&stored["fails"], &stored["diagnosis"]),
        (&0.into(), &repo.json(&["history"])["tests"][0]["diagnosis"])
    );

    repo.write("src/lib.rs", POLLUTED.replace("raises_the", "lifts_the"));
    assert_eq!(repo.run(&["verify", "keeps"]).code, 3, "a polluter that did not run proves nothing");
    repo.write("src/lib.rs", POLLUTED.replace("99", "10")).run(&["quarantine", "add", "keeps", "--reason", "polluted"]);
    repo.run(&["rerun", "keeps"]);
    repo.run(&["quarantine", "release", "keeps"]).assert_refused(&["299 clean runs", "once `verify`"]);
    let mut watching = Terminal::open(&repo, &["verify", "keeps", "--watch"]);
    assert_eq!(watching.shows("✓ fixed").press("\x03").exit_code(), 0);
    assert!(repo.run(&["quarantine", "release", "keeps", "--reason", "mended"]).stdout.contains("✓ fixed"));
}

#[test]
fn a_polluter_that_has_begun_to_fail_proves_no_fix() {
    let repo = crate_with(POLLUTED);
    assert_eq!(repo.json(&["diagnose", "keeps"])["cause"], "polluted");
    repo.write("src/lib.rs", POLLUTED.replace("LIMIT.store", "assert!(false); LIMIT.store"));
    let done = repo.run(&["verify", "keeps"]);
    assert!(done.code == 3 && done.stdout.contains("raises_the_limit now fails"), "{}", done.stdout);
}

#[test]
fn a_polluter_that_failed_all_along_can_still_be_proven_harmless() {
    let failing = POLLUTED.replace("99, SeqCst);", "99, SeqCst); assert!(false);");
    let repo = crate_with(&failing);
    assert_eq!(repo.json(&["diagnose", "keeps"])["cause"], "polluted");
    assert_eq!(repo.write("src/lib.rs", failing.replace("99", "10")).run(&["verify", "keeps"]).code, 0);
}

#[test]
fn the_workbench_diagnoses_saves_a_report_and_verifies_on_every_save() {
    let repo = crate_with(POLLUTED);
    repo.run(&["rerun", "keeps", "--runs", "1"]);
    let mut screen = Terminal::open(&repo, &[]);
    screen.press("2").shows("keeps_the_limit").press("d").shows("Run this command?").press("y");
    screen.shows("polluted: It fails when src/lib.rs::raises_the_limit").press("w").shows("Saved to");
    assert!(
        repo.read(".git/flakelab/saved/keeps_the_limit.md")
            .contains("flakelab provoke src/lib.rs::keeps_the_limit --after=")
    );
    screen.press("q").shows("≈ polluted").press("V").shows("still failing");
    repo.write("src/lib.rs", POLLUTED.replace("99", "10"));
    screen.shows("✓ fixed");
}

#[test]
fn any_runner_is_tried_twice_in_one_sandbox() {
    let repo = Repo::with_script("test ! -e litter.db && touch litter.db");
    let found = repo.json(&["diagnose", "t.sh::it"]);
    assert_eq!((&found["cause"], &found["left_behind"][0]), (&"not-repeatable".into(), &"litter.db".into()), "{found}");
    assert_eq!((exit_code(&repo, &found["reproducer"], ""), repo.git(&["status", "--porcelain"])), (1, String::new()));
}

#[test]
fn no_result_names_no_cause() {
    let done = Done::of(crate_with("#[test]\nfn broken() { nothing }").start(&["diagnose", "broken"]));
    assert!(done.code == 3 && done.json()["cause"].is_null() && done.stdout.contains("the build failed"), "{done:?}");
}

#[test]
fn a_signal_gives_the_answer_so_far() {
    let puppet = crate::support::Puppet::new();
    let repo = puppet.repo();
    let mut screen = Terminal::open(&repo, &["diagnose", "t.sh::it", "--isolation", "copy"]);
    puppet.play(&["exit 0", "exit 1"]);
    let waiting = puppet.next();
    assert_eq!(
        screen.press("\x03").shows("unexplained").shows("failed 1/2 alone").shows("stopped before its end").exit_code(),
        1
    );
    waiting.assert_ends();
}

fn check_causes(sample: &str) {
    let repo = Repo::new();
    repo.add_sample(sample).write(".gitignore", "__pycache__\n").commit();
    for case in repo.read("causes.tsv").lines() {
        let [test, cause, culprits] = std::array::from_fn(|at| case.split('\t').nth(at).unwrap_or_default());
        let found = Done::from(
            repo.command(&["diagnose", test, "--budget", "10m", "--format", "json"]).env("TZ", "UTC").output().unwrap(),
        )
        .json();
        let leaves: Vec<_> =
            found["culprits"].as_array().unwrap().iter().filter_map(|it| it.as_str()?.rsplit("::").next()).collect();
        assert_eq!((&found["cause"], leaves.join(" ")), (&cause.into(), culprits.into()), "{found}");
        assert_eq!(exit_code(&repo, &found["reproducer"], ""), 1, "{found}");
        if found["runner_command"].is_array() {
            assert_eq!(exit_code(&repo, &found["runner_command"], found["folder"].as_str().unwrap()), 1, "{found}");
        }
    }
}

#[test]
#[ignore = "needs pytest and libfaketime"]
fn pytest_causes() {
    check_causes("causes-pytest");
}

#[test]
#[ignore = "needs Go"]
fn go_causes() {
    check_causes("causes-go");
}

#[test]
#[ignore = "needs Go"]
fn a_go_hang_shows_its_stack() {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n")
        .write("a_test.go", "package m\nimport \"testing\"\nfunc TestHangs(t *testing.T) { select {} }\n");
    let done = repo.run(&["provoke", "TestHangs", "--runs", "1", "--timeout", "5"]);
    assert!(done.code == 1 && done.stdout.contains("m.TestHangs("), "{done:?}");
}

#[test]
#[ignore = "needs Node, Jest, Vitest, Mocha and Playwright Test"]
fn javascript_polluters() {
    for (script, imports) in [
        ("jest", ""),
        ("vitest", "import { it } from 'vitest';"),
        ("mocha", ""),
        ("node --test", "const { it } = require('node:test');"),
        ("playwright test", "const { test: it } = require('@playwright/test');"),
    ] {
        let repo = Repo::new();
        std::os::unix::fs::symlink(
            std::env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap(),
            repo.root.join("node_modules"),
        )
        .unwrap();
        let tests = "let limit = 10;\nit('is innocent', () => {});\nit('raises it', () => { limit = 99; });\nit('keeps it', () => { if (limit > 10) throw new Error('raised'); });";
        repo.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))
            .write("a.test.js", format!("{imports}\n{tests}"));
        assert_eq!(
            repo.commit().json(&["diagnose", "keeps it", "--budget", "10m"])["culprit"],
            "a.test.js::raises it",
            "{script}"
        );
    }
}
