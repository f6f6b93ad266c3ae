//! `diagnose`, the reproducers that it gives, and `verify`.

use crate::support::{Done, Puppet, Repo, Terminal};
use serde_json::Value;

/// `keeps_the_limit` fails only after `raises_the_limit`, which usually runs later.
const POLLUTED: &str = "use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static LIMIT: AtomicU32 = AtomicU32::new(10);
#[test]
fn keeps_the_limit() { assert_eq!(LIMIT.load(SeqCst), 10); }
#[test]
fn is_innocent() {}
#[test]
fn raises_the_limit() { LIMIT.store(99, SeqCst); }
";

const CTRL_C: &str = "\x03";

fn crate_with(lib: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n");
    repo.write(".gitignore", "target\nCargo.lock\n");
    repo.write("src/lib.rs", lib).commit();
    repo
}

/// The source with its polluter mended, so that it stores the limit that was there already.
fn mended(source: &str) -> String {
    source.replace("99", "10")
}

/// Runs a command line from a diagnosis as on a machine with no history, and returns its exit code.
fn exit_code(repo: &Repo, argv: &Value, folder: &str) -> i32 {
    let words: Vec<&str> = argv.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let mut command = if words[0] == "flakelab" { repo.command(&[]) } else { repo.program(words[0]) };
    command.args(&words[1..]).current_dir(repo.root.join(folder));
    command.env("FLAKELAB_STORE", repo.temp().join("other"));
    Done::from(command.output().unwrap()).code
}

#[track_caller]
fn assert_reproduces(repo: &Repo, diagnosis: &Value) {
    assert_eq!(exit_code(repo, &diagnosis["reproducer"], ""), 1, "{diagnosis}");
}

/// Checks that another store gets the diagnosis, and does not count its experiments as failures of the test.
fn assert_diagnosis_survives_export(repo: &Repo) {
    let exported = repo.temp().join("all.jsonl").display().to_string();
    let other_store = repo.temp().join("elsewhere").display().to_string();
    repo.run(&["export", "--out", &exported]);
    repo.run(&["import", &exported, "--store", &other_store]);

    let imported = repo.json(&["history", "--store", &other_store]);
    let original = repo.json(&["history"]);
    assert_eq!(imported["tests"][0]["fails"], 0);
    assert_eq!(imported["tests"][0]["diagnosis"], original["tests"][0]["diagnosis"]);
}

#[test]
fn a_later_polluter_is_found_reproduced_and_its_fix_proven() {
    let repo = crate_with(POLLUTED);
    let undiagnosed = Done::of(repo.start(&["verify", "keeps"]));
    assert_eq!(undiagnosed.code, 3);
    assert_eq!(undiagnosed.json()["result"], "not_enough_evidence");

    let diagnosis = repo.json(&["diagnose", "keeps"]);
    assert_eq!(diagnosis["cause"], "polluted", "{diagnosis}");
    assert_eq!(diagnosis["culprit"], "src/lib.rs::raises_the_limit", "{diagnosis}");
    assert_reproduces(&repo, &diagnosis);
    assert_eq!(repo.run(&["verify", "keeps"]).code, 1);
    assert_diagnosis_survives_export(&repo);

    repo.write("src/lib.rs", POLLUTED.replace("raises_the", "lifts_the"));
    assert_eq!(repo.run(&["verify", "keeps"]).code, 3, "a polluter that did not run proves nothing");

    // Clean reruns say nothing about a polluter, so the release waits for `verify`.
    repo.write("src/lib.rs", mended(POLLUTED));
    repo.run(&["quarantine", "add", "keeps", "--reason", "polluted"]);
    repo.run(&["rerun", "keeps"]);
    repo.run(&["quarantine", "release", "keeps"]).assert_refused(&["plain passes prove nothing", "`verify`"]);
    let mut watching = Terminal::open(&repo, &["verify", "keeps", "--watch"]);
    watching.shows("✓ fixed");
    assert_eq!(watching.press(CTRL_C).exit_code(), 0);
    assert!(repo.run(&["quarantine", "release", "keeps", "--reason", "mended"]).stdout.contains("✓ fixed"));
}

#[test]
fn a_polluter_that_has_begun_to_fail_proves_no_fix() {
    let repo = crate_with(POLLUTED);
    assert_eq!(repo.json(&["diagnose", "keeps"])["cause"], "polluted");
    repo.write("src/lib.rs", POLLUTED.replace("LIMIT.store", "assert!(false); LIMIT.store"));
    let done = repo.run(&["verify", "keeps"]);
    assert_eq!(done.code, 3, "{done:?}");
    assert!(done.stdout.contains("raises_the_limit now fails"), "{done:?}");
}

#[test]
fn a_polluter_that_failed_all_along_can_still_be_proven_harmless() {
    let failing = POLLUTED.replace("99, SeqCst);", "99, SeqCst); assert!(false);");
    let repo = crate_with(&failing);
    assert_eq!(repo.json(&["diagnose", "keeps"])["cause"], "polluted");
    repo.write("src/lib.rs", mended(&failing));
    assert_eq!(repo.run(&["verify", "keeps"]).code, 0);
}

#[test]
fn the_workbench_diagnoses_saves_a_report_and_verifies_on_every_save() {
    let repo = crate_with(POLLUTED);
    repo.run(&["rerun", "keeps", "--runs", "1"]);
    let mut screen = Terminal::open(&repo, &[]);
    screen.press("2").shows("keeps_the_limit");
    screen.press("d").shows("Run this command?");
    screen.press("y").shows("polluted: It fails when src/lib.rs::raises_the_limit");

    screen.press("w").shows("Saved to");
    let report = repo.read(".git/flakelab/saved/keeps_the_limit.md");
    assert!(report.contains("flakelab provoke src/lib.rs::keeps_the_limit --after="), "{report}");

    screen.press("q").shows("≈ polluted");
    screen.press("V").shows("still failing");
    repo.write("src/lib.rs", mended(POLLUTED));
    screen.shows("✓ fixed");
}

#[test]
fn any_runner_is_tried_twice_in_one_sandbox() {
    let repo = Repo::with_script("test ! -e litter.db && touch litter.db");
    let diagnosis = repo.json(&["diagnose", "t.sh::it"]);
    assert_eq!(diagnosis["cause"], "not-repeatable", "{diagnosis}");
    assert_eq!(diagnosis["left_behind"][0], "litter.db", "{diagnosis}");
    assert_reproduces(&repo, &diagnosis);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn no_result_names_no_cause() {
    let repo = crate_with("#[test]\nfn broken() { nothing }");
    let done = Done::of(repo.start(&["diagnose", "broken"]));
    assert_eq!(done.code, 3, "{done:?}");
    assert!(done.json()["cause"].is_null(), "{done:?}");
    assert!(done.stdout.contains("the build failed"), "{done:?}");
}

#[test]
fn a_signal_gives_the_answer_so_far() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let mut screen = Terminal::open(&repo, &["diagnose", "t.sh::it", "--isolation", "copy"]);
    puppet.play(&["exit 0", "exit 1"]);
    let waiting = puppet.next();
    screen.press(CTRL_C).shows("unexplained").shows("failed 1/2 alone").shows("stopped before its end");
    assert_eq!(screen.exit_code(), 1);
    waiting.assert_ends();
}

/// A line of a sample's `causes.tsv`.
struct KnownCause<'a> {
    test: &'a str,
    cause: &'a str,
    /// The last part of each culprit's ID or its file, with spaces between.
    culprits: &'a str,
}

impl<'a> KnownCause<'a> {
    fn parse(line: &'a str) -> Self {
        let mut columns = line.split('\t');
        Self {
            test: columns.next().unwrap_or_default(),
            cause: columns.next().unwrap_or_default(),
            culprits: columns.next().unwrap_or_default(),
        }
    }
}

fn culprit_names(diagnosis: &Value) -> String {
    let ids = diagnosis["culprits"].as_array().unwrap();
    let names: Vec<&str> = ids.iter().filter_map(|id| id.as_str()?.rsplit("::").next()).collect();
    names.join(" ")
}

/// Diagnoses each test that a sample lists, and checks that the commands in the answer make it fail.
fn check_causes(sample: &str) {
    let repo = Repo::new();
    repo.add_sample(sample).write(".gitignore", "__pycache__\n").commit();
    for known in repo.read("causes.tsv").lines().map(KnownCause::parse) {
        let mut command =
            repo.command(&["diagnose", known.test, "--only", known.cause, "--budget=10m", "--format=json"]);
        command.env("TZ", "UTC");
        let diagnosis = Done::from(command.output().unwrap()).json();
        assert_eq!(diagnosis["cause"], known.cause, "{diagnosis}");
        assert_eq!(culprit_names(&diagnosis), known.culprits, "{diagnosis}");
        assert_reproduces(&repo, &diagnosis);
        if diagnosis["runner_command"].is_array() {
            let folder = diagnosis["folder"].as_str().unwrap();
            assert_eq!(exit_code(&repo, &diagnosis["runner_command"], folder), 1, "{diagnosis}");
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
    repo.write("go.mod", "module m\n");
    repo.write("a_test.go", "package m\nimport \"testing\"\nfunc TestHangs(t *testing.T) { select {} }\n");
    let done = repo.run(&["provoke", "TestHangs", "--runs", "1", "--timeout", "5"]);
    assert_eq!(done.code, 1, "{done:?}");
    assert!(done.stdout.contains("m.TestHangs("), "{done:?}");
}

struct Framework {
    /// The `test` script in `package.json`.
    script: &'static str,
    /// The line that gives a test file `it`.
    imports: &'static str,
}

const FRAMEWORKS: &[Framework] = &[
    Framework { script: "jest", imports: "" },
    Framework { script: "vitest", imports: "import { it } from 'vitest';" },
    Framework { script: "mocha", imports: "" },
    Framework { script: "node --test", imports: "const { it } = require('node:test');" },
    Framework { script: "playwright test", imports: "const { test: it } = require('@playwright/test');" },
];

const POLLUTED_JAVASCRIPT: &str = "let limit = 10;
it('is innocent', () => {});
it('raises it', () => { limit = 99; });
it('keeps it', () => { if (limit > 10) throw new Error('raised'); });";

#[test]
#[ignore = "needs Node, Jest, Vitest, Mocha and Playwright Test"]
fn javascript_polluters() {
    let node_modules = std::env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap();
    for Framework { script, imports } in FRAMEWORKS {
        let repo = Repo::new();
        std::os::unix::fs::symlink(&node_modules, repo.root.join("node_modules")).unwrap();
        repo.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
        repo.write("a.test.js", format!("{imports}\n{POLLUTED_JAVASCRIPT}"));
        repo.commit();

        let diagnosis = repo.json(&["diagnose", "keeps it", "--only=polluted", "--budget=10m"]);
        assert_eq!(diagnosis["culprit"], "a.test.js::raises it", "{script}");
    }
}

#[test]
fn a_verification_names_the_lesser_cause_that_it_did_not_replay() {
    let source = "use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static IS_POLLUTED: AtomicBool = AtomicBool::new(false);
        #[test]
        fn pollutes() { IS_POLLUTED.store(true, SeqCst); }
        #[test]
        fn starts_clean() { assert!(!IS_POLLUTED.load(SeqCst) && std::fs::File::create_new(\"mark\").is_ok()); }";
    let repo = crate_with(source);
    let diagnosis = repo.json(&["diagnose", "starts_clean", "--only=polluted,not-repeatable", "--budget=10m"]);
    let causes: Vec<&Value> = diagnosis["causes"].as_array().unwrap().iter().map(|found| &found["cause"]).collect();
    assert_eq!(causes, ["polluted", "not-repeatable"]);

    repo.write("src/lib.rs", source.replace("store(true", "store(false"));
    let verified = repo.run(&["verify", "starts_clean"]);
    assert!(
        verified.code == 0 && verified.stdout.contains("a second time in one sandbox. That was not tried"),
        "{verified:?}"
    );
}
