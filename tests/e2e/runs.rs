//! `run`, `gate` and the quarantine. `MOOD` makes a test fail without changing its inputs.

use crate::support::{Done, Repo, Terminal};
use serde_json::Value;

const LIB: &str = r#"/// ```
/// assert_eq!(shop::tax(100), 19);
/// ```
pub fn tax(cents: u32) -> u32 { cents * 19 / 100 }

#[cfg(test)]
mod tests {
    #[test]
    fn taxes() { assert_eq!(super::tax(200), 38); }
    #[test]
    fn adds() {}
    #[test]
    #[ignore]
    fn waits() {}
}
"#;

const PAY: &str = r#"#[test]
fn settles() {
    match std::env::var("MOOD").as_deref() {
        Ok("late") => panic!("not settled after {} ms", std::process::id()),
        Ok("wrong") => panic!("the total is wrong"),
        Ok("crash") => std::process::abort(),
        _ => {}
    }
}
#[test]
fn tips() {}
"#;

const SETTLES: &str = "tests/pay.rs::settles";

fn shop() -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n")
        .write(".gitignore", "target\nCargo.lock\nout\n");
    repo.write("src/lib.rs", LIB).write("tests/pay.rs", PAY).commit();
    repo
}

/// Without the doctest, which is slow.
fn small_shop() -> Repo {
    let repo = shop();
    repo.write("src/lib.rs", "").commit();
    repo
}

fn answer(repo: &Repo, mood: &str, args: &[&str]) -> Value {
    let done: Done = repo
        .command(args)
        .args(["--format", "json"])
        .env("MOOD", mood)
        .env("RUST_TEST_THREADS", "1")
        .output()
        .unwrap()
        .into();
    let answer = done.json();
    let codes = [("green", 0), ("red", 1), ("unknown", 3)];
    assert_eq!(codes.iter().find(|(gate, _)| answer["gate"] == *gate).map(|it| it.1), Some(done.code), "{done:?}");
    answer
}

fn run(repo: &Repo, mood: &str, options: &[&str]) -> Value {
    answer(repo, mood, &[&["run"], options].concat())
}

fn ids(answer: &Value, class: &str) -> Vec<String> {
    let tests = answer["tests"].as_array().unwrap().iter().filter(|test| class.is_empty() || test["class"] == class);
    let mut ids: Vec<String> = tests.map(|test| test["id"].as_str().unwrap().into()).collect();
    ids.sort();
    ids
}

fn classes(answer: &Value) -> Vec<String> {
    answer["tests"].as_array().unwrap().iter().map(|test| format!("{} {}", test["class"], test["id"])).collect()
}

/// Holds three shards, each on a machine of its own, against one whole run. Returns the whole run.
fn assert_shards_agree(repo: &Repo, mood: &str) -> Value {
    for index in 1..=3 {
        let store = repo.temp().join(format!("store-{index}"));
        run(
            repo,
            mood,
            &[
                "--shard",
                &format!("{index}/3"),
                "--events",
                &format!("out/{index}.jsonl"),
                "--store",
                store.to_str().unwrap(),
            ],
        );
    }
    let (joined, whole) = (answer(repo, "", &["gate", "out"]), run(repo, mood, &[]));
    assert_eq!((classes(&joined), &joined["gate"]), (classes(&whole), &whole["gate"]), "{joined}");
    assert_eq!(joined["totals"]["attempts"], whole["totals"]["attempts"]);
    whole
}

#[test]
fn a_break_makes_exactly_the_affected_tests_regressions_in_one_run_or_three_shards() {
    let repo = shop();
    let good = run(&repo, "", &["--target-url", "https://staging.example"]);
    assert_eq!(
        (&good["gate"], ids(&good, "new").len(), ids(&good, "unobserved")),
        (&"green".into(), 5, vec!["src/lib.rs::tests::waits".into()])
    );
    assert_eq!(repo.json(&["baseline", "run"])["pinned"], good["id"]);

    repo.write("src/lib.rs", LIB.replace("* 19", "* 7").replace("fn adds", "fn sums")).commit();
    let broken = assert_shards_agree(&repo, "");
    assert_eq!(ids(&broken, "regression"), ["src/lib.rs::tax (doc)", "src/lib.rs::tests::taxes"]);
    assert_eq!(
        (ids(&broken, "dropped"), &broken["gate"], &broken["baseline"]),
        (vec!["src/lib.rs::tests::adds".into()], &"red".into(), &good["id"])
    );

    repo.run(&["baseline", "run", "--clear"]);
    let again = run(&repo, "", &["--allow-still-failing"]);
    assert_eq!((ids(&again, "still_failing").len(), &again["gate"]), (2, &"green".into()));
    let backwards = repo.json(&["runs", good["id"].as_str().unwrap(), "--against", "latest"]);
    assert_eq!((ids(&backwards, "fixed").len(), &backwards["target_url"]), (2, &"https://staging.example".into()));
}

#[test]
fn what_is_unaccounted_for_is_unknown() {
    let repo = small_shop();
    run(&repo, "", &[]);
    assert_shards_agree(&repo, "");
    let gap = |args: &[&str]| {
        let answer = answer(&repo, "", args);
        assert_eq!(
            (&answer["gate"], ids(&answer, "dropped").len(), &answer["totals"]["failed"]),
            (&"unknown".into(), 0, &0.into()),
            "{answer}"
        );
        answer["gaps"].to_string()
    };
    assert!(gap(&["gate", "out/1.jsonl", "out/3.jsonl", "out/3.jsonl"]).contains("shard 2/3 is missing"));
    assert!(gap(&["gate"]).contains("no report"));
    assert!(gap(&["gate", "nowhere.xml"]).contains("nowhere.xml"));
    run(&repo, "", &["--events", "out/all.jsonl"]);
    repo.write("out/all.jsonl", repo.read("out/all.jsonl").lines().next().unwrap().to_owned() + "\n");
    assert!(gap(&["gate", "out/all.jsonl"]).contains("cut off"));
    repo.write("tests/pay.rs", "#[test]\nfn settles() { nothing }");
    assert!(gap(&["run"]).contains("the build failed"));
}

#[test]
fn a_module_in_two_binaries_is_two_tests_and_no_retry() {
    let repo = small_shop();
    repo.write("src/both.rs", "#[test]\nfn it() { assert!(option_env!(\"CARGO_BIN_NAME\").is_some()); }")
        .write("src/lib.rs", "mod both;")
        .write("src/main.rs", "mod both;\nfn main() {}");
    let answer = run(repo.write(".flakelab/config.yml", "gate: {accept_retried_pass: true}"), "", &[]);
    assert_eq!(
        (&answer["gate"], &ids(&answer, "new")[..2]),
        (&"red".into(), &["src/both.rs::it".into(), "src/both.rs::it #2".into()][..])
    );
}

#[test]
fn a_crash_fails_its_own_test_and_the_rest_still_run() {
    let crashed = run(&small_shop(), "crash", &[]);
    assert_eq!(
        (&crashed["gate"], &crashed["complete"], &crashed["totals"]["passed"]),
        (&"red".into(), &true.into(), &1.into()),
        "{crashed}"
    );
    assert_eq!(crashed["tests"][0]["attempts"][0]["outcome"], "fatal");
}

#[test]
fn a_flake_is_quarantined_for_its_known_failure_until_it_is_released() {
    let repo = small_shop();
    repo.write("CODEOWNERS", "tests/ @shop/pay\n").commit();
    let gates: Vec<_> = ["", "late", "", "late"].iter().map(|mood| run(&repo, mood, &[])["gate"].clone()).collect();
    assert_eq!(
        (gates, ids(&repo.json(&["quarantine", "list"]), "").len()),
        (["green", "red", "green", "red"].map(Value::from).into(), 0)
    );
    assert_eq!(run(&repo, "", &[])["quarantined"][0]["owner"], "@shop/pay");

    let tolerated = run(&repo, "late", &["--junit", "out.xml"]);
    assert_eq!((&tolerated["gate"], ids(&tolerated, "quarantined")), (&"green".into(), vec![SETTLES.into()]));
    assert!(repo.read("out.xml").contains("failures=\"0\"") && repo.read("out.xml").contains("in quarantine"));
    std::fs::remove_file(repo.root.join("out.xml")).unwrap();
    let other = run(&repo, "wrong", &[]);
    assert!(other["gate"] == "red" && other["tests"][0]["reason"].to_string().contains("a new kind"), "{other}");

    let file = repo.read(".flakelab/quarantine.yml");
    repo.write(
        ".flakelab/quarantine.yml",
        file.replace("expires: 20", "expires: 19")
            .replace("expires: 192", "expires: 199")
            .replace("expires: 193", "expires: 199"),
    );
    assert!(run(&repo, "late", &[])["tests"][0]["reason"].to_string().contains("expired"));
    repo.write(".flakelab/quarantine.yml", format!("<<<<<<< ours\n{file}"))
        .run(&["run"])
        .assert_refused(&["quarantine.yml:1", "conflict"]);
    repo.write(".flakelab/quarantine.yml", file)
        .run(&["quarantine", "release", "settles"])
        .assert_refused(&["0 clean runs since", "needs a reason"]);

    let mut screen = Terminal::open(&repo, &[]);
    screen
        .press("4")
        .shows("@shop/pay")
        .shows("0/6 clean")
        .press("r")
        .shows("Run this command?")
        .press("y")
        .shows("✓ ready");
    screen
        .press("x")
        .shows("6 clean runs since; it failed 40% of the time; 6 were enough")
        .press("the gateway is stubbed\r")
        .shows("The quarantine is empty");
    screen
        .press("5r")
        .shows("Run these commands?")
        .press("y")
        .shows("green: 2 passed")
        .shows("Failures")
        .press("p")
        .shows("Pinned run")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    let gated = run(&repo, "late", &[]);
    assert!(
        gated["gate"] == "red"
            && gated["tests"][0]["flaked_before"].is_object()
            && gated["quarantined"] == serde_json::json!([]),
        "{gated}"
    );
    assert!(repo.run(&["quarantine", "log"]).stdout.contains("the gateway is stubbed"));
}

#[test]
fn neither_another_target_nor_a_lasting_break_passes_for_a_flake() {
    let repo = small_shop();
    for _ in 0..3 {
        run(&repo, "", &["--target-url", "https://live.example"]);
        assert_eq!(run(&repo, "late", &["--target-url", "https://staging.example"])["gate"], "red");
    }
    run(&repo, "", &[]);
    assert!(repo.run(&["quarantine", "list"]).stdout.contains("empty"));
    assert!(run(&repo, "late", &[])["quarantined"].to_string().contains("settles"));
    repo.write("src/lib.rs", "// a bug").commit();
    assert_eq!(run(&repo, "late", &[])["gate"], "green");
    repo.command(&["rerun", "settles", "--runs", "9"]).env("MOOD", "late").output().unwrap();
    assert!(run(&repo, "late", &[])["tests"][0]["reason"].to_string().contains("stopped passing"));
}

#[test]
fn a_second_failure_or_a_lost_report_is_not_hidden() {
    let repo = Repo::new();
    let report = |head: &str, body: &str| {
        format!("<testsuite {head}><testcase classname='c' name='t'>{body}</testcase></testsuite>")
    };
    let gate =
        |text: String| answer(repo.write("out/a.xml", text), "", &["gate", "out", "--commit", "abc"])["gate"].clone();
    assert_eq!([gate(report("", "")), gate(report("", "<failure message='late'/>"))], ["green", "red"]);
    repo.run(&["quarantine", "add", "c::t", "--reason", "late"]);
    assert_eq!(gate(report("", "<failure message='late'/>")), "green");
    assert_eq!(gate(report("", "<failure message='late'/><error message='corrupt'/>")), "red");
    assert_eq!(gate(report("failures='1'", "")), "unknown");
    for lost in ["<?xml version='1.0'?>\n<testsu", "Segmentation fault"] {
        repo.write("out/b.xml", lost);
        assert_eq!(gate(report("", "")), "unknown", "{lost}");
    }
}

#[test]
fn a_real_failure_is_refused_and_writers_lose_nothing() {
    let repo = small_shop();
    run(&repo, "wrong", &[]);
    repo.run(&["quarantine", "add", "settles", "--reason", "annoying"]).assert_refused(&["real failure"]);
    repo.write("tests/many.rs", (0..8).map(|it| format!("#[test]\nfn case_{it}() {{}}\n")).collect::<String>());
    let writers: Vec<_> =
        (0..8).map(|it| repo.start(&["quarantine", "add", &format!("case_{it}"), "--reason", "rare"])).collect();
    writers.into_iter().for_each(|writer| assert_eq!(Done::of(writer).code, 0));
    repo.write("tests/many.rs", "#[test]\nfn case_0() {}\n");
    let listed = repo.json(&["quarantine", "list"]);
    assert_eq!(
        listed["tests"].as_array().unwrap().iter().map(|it| it["gone"] == true).collect::<Vec<_>>(),
        [[false].as_slice(), &[true; 7]].concat()
    );
}

#[test]
fn a_retried_pass_is_red_unless_it_is_accepted_or_exempt() {
    let repo = small_shop();
    let once = "#[test]\nfn warms_up() { assert!(std::fs::remove_file(\"out\").is_ok() || std::fs::write(\"out\", \"\").is_err()); }\n";
    repo.write("tests/once.rs", once).commit();
    let exempt = |id: &str| {
        format!("gate:\n  exemptions: [{{test: '{id}', evidence: a cold cache, remove_when: it is warmed}}]\n")
    };
    for (config, gate) in [
        (String::new(), "red"),
        (exempt("tests/once.rs"), "red"),
        (exempt("tests/once.rs::warms_up"), "green"),
        ("gate: {accept_retried_pass: true}".into(), "green"),
    ] {
        let answer = run(repo.write(".flakelab/config.yml", &config), "", &["--retries", "2", "--no-auto-quarantine"]);
        assert_eq!(
            (&answer["gate"], ids(&answer, "flaky").len(), &answer["totals"]["attempts"]),
            (&gate.into(), 1, &4.into()),
            "{config}"
        );
    }
    // A pass in another report is no retry.
    let report = |body: &str| format!("<testsuite><testcase classname='c' name='t'>{body}</testcase></testsuite>");
    repo.write("a.xml", report("<failure/>")).write("b.xml", report(""));
    assert_eq!(answer(&repo, "", &["gate", "a.xml", "b.xml"])["gate"], "red");
}

#[test]
fn a_coverage_drop_raises_the_flag() {
    let repo = small_shop();
    let coverage = |covered: u32, options: &[&str]| {
        repo.write("a.xml", "<testsuite><testcase name='t'/></testsuite>");
        repo.write(
            "lcov.info",
            format!(
                "SF:a\n{}end_of_record\n",
                (1..=100).map(|line| format!("DA:{line},{}\n", u8::from(line <= covered))).collect::<String>()
            ),
        );
        answer(&repo, "", &[&["gate", "a.xml", "--coverage", "lcov.info"], options].concat())["coverage"].clone()
    };
    assert_eq!(
        [coverage(90, &[]), coverage(88, &[]), coverage(10, &["--partial"]), coverage(86, &[])]
            .map(|it| it["dropped"] == true),
        [false, false, false, true]
    );
    let stale = run(&repo, "", &["--coverage", "lcov.info"]);
    assert!(stale["coverage"].is_null() && stale["notes"].to_string().contains("older than the run"), "{stale}");
}

#[test]
fn a_campaigns_shards_join() {
    let repo = Repo::with_script("exit 0");
    for index in 1..=2 {
        let store = format!("../store-{index}");
        repo.run(&["rerun", "t.sh::it", "--runs", "5", "--shard", &format!("{index}/2"), "--store", &store]);
        repo.run(&["export", "--out", &format!("../out/{index}.jsonl"), "--store", &store]);
    }
    assert_eq!(answer(&repo, "", &["gate", "../out/1.jsonl"])["gate"], "unknown");
    let joined = answer(&repo, "", &["gate", "../out"]);
    assert_eq!((&joined["gate"], &joined["totals"]["attempts"]), (&"green".into(), &5.into()));
}

#[test]
fn selection_follows_imports_and_otherwise_runs_everything() {
    let repo = Repo::new();
    let go_test = |import: &str| format!("package p\nimport _ \"{import}\"\nfunc TestIt(t *testing.T) {{}}\n");
    let manifest = |name: &str, more: &str| format!("[package]\nname = \"{name}\"\n[dependencies]\n{more}");
    for (path, text) in [
        ("py/src/shop/tax.py", ""),
        ("py/src/shop/cart.py", "from . import (\n  rate,  # (net)\n  tax,\n)"),
        ("py/tests/test_cart.py", "from shop import cart\ndef test_it(): pass"),
        ("py/tests/other/conftest.py", ""),
        ("py/tests/other/test_other.py", "def test_it(): pass"),
        ("go/go.mod", "module example.com/m"),
        ("go/tax/tax.go", "package tax"),
        ("go/cart/cart.go", "package cart\nimport \"example.com/m/tax\""),
        ("go/api/api_test.go", &go_test("example.com/m/cart")),
        ("go/far/far_test.go", &go_test("os")),
        ("js/package.json", "{\"scripts\": {\"test\": \"jest\"}}"),
        ("js/lib/tax/index.ts", ""),
        ("js/cart.test.ts", "import tax from './lib/tax';"),
        ("js/far.test.ts", "import fs from 'fs';"),
        ("js/mapped.test.ts", "require('money');"),
        ("js/sought.test.ts", "require(`./lib/${name}`);"),
        ("rs/tax/Cargo.toml", &manifest("tax", "")),
        ("rs/tax/src/lib.rs", ""),
        ("rs/cart/Cargo.toml", &manifest("cart", "tax.workspace = true")),
        ("rs/cart/tests/a.rs", "#[test]\nfn it() {}"),
        ("rs/cart/tests/b.rs", "#[test]\nfn it() {}"),
        ("schema.sql", ""),
        ("README.md", ""),
        ("data.bin", ""),
        (
            ".flakelab/config.yml",
            "covers:\n  '*.sql': [go/far]\n  '*.md': []\n  REQ-7: ['py/tests/test_cart.py::test_it']\n",
        ),
    ] {
        repo.write(path, text);
    }
    repo.commit().git(&["switch", "-qc", "topic"]);
    let selected = |select: &str| {
        let answer = repo.json(&["run", "--dry-run", "--select", select]);
        answer["selected"]
            .as_object()
            .map_or(answer["notes"].to_string(), |it| it.keys().cloned().collect::<Vec<_>>().join(" "))
    };
    for (path, want) in [
        ("py/src/shop/tax.py", "py/tests/test_cart.py"),
        ("py/tests/other/conftest.py", "py/tests/other/test_other.py"),
        ("go/tax/tax.go", "go/api/api_test.go"),
        ("js/lib/tax/index.ts", "js/cart.test.ts js/mapped.test.ts js/sought.test.ts"),
        ("rs/tax/src/lib.rs", "rs/cart/tests/a.rs rs/cart/tests/b.rs"),
        ("rs/cart/tests/b.rs", "rs/cart/tests/b.rs"),
        ("schema.sql", "go/far/far_test.go"),
        ("README.md", ""),
        (
            "data.bin",
            "[\"Everything ran, because data.bin changed, and no import or `covers` entry leads from it to a test.\"]",
        ),
    ] {
        repo.write(path, repo.read(path) + "\n").commit();
        assert_eq!(selected("changed"), want, "{path}");
        repo.git(&["reset", "-q", "--hard", "main"]);
    }
    repo.git(&["switch", "-q", "main"]);
    assert!(selected("changed").contains("this is main itself"));
    repo.git(&["switch", "-q", "topic"]);
    assert_eq!(selected("covers:REQ-7"), "py/tests/test_cart.py::test_it");
    assert!(selected("covers:REQ-8").contains("has no key"));
    let nothing = run(&repo, "", &["--select", "changed"]);
    assert_eq!((&nothing["gate"], &nothing["nothing_to_do"]), (&"green".into(), &true.into()));
}

/// `file` holds `passes`, `moody` and whatever else `want` lists. `moody` fails in a mood.
fn check_runner(repo: &Repo, file: &str, want: &[&str]) {
    repo.write(".gitignore", "target\nnode_modules\nout\ntest-results\n").commit();
    let good = run(repo, "", &[]);
    assert_eq!(
        (&good["gate"], ids(&good, "")),
        (&"green".into(), want.iter().map(|it| it.to_string()).collect()),
        "{good}"
    );
    repo.run(&["baseline", "run"]);
    let bad = assert_shards_agree(repo, "late");
    let failed = ids(&bad, "regression");
    assert!(
        !failed.is_empty() && failed.iter().all(|id| id.to_lowercase().contains("moody")) && bad["complete"] == true,
        "{bad}"
    );
    // A campaign's failure has the signature of a run's, so an entry made from one covers the other.
    repo.command(&["rerun", &failed[0], "--runs", "1"]).env("MOOD", "late").output().unwrap();
    assert_eq!(repo.json(&["history", &failed[0]])["tests"][0]["signatures"].as_array().unwrap().len(), 1);
    repo.write(file, repo.read(file) + "\n");
    let selected = run(repo, "late", &["--select", "changed", "--retries", "1"]);
    assert_eq!(ids(&selected, ""), want.iter().filter(|it| it.starts_with(file)).copied().collect::<Vec<_>>());
    assert!(
        selected["tests"][0]["attempts"][1]["outcome"] == "fail"
            && selected["tests"][0]["selected_because"] == "its file changed",
        "{selected}"
    );
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest_runs() {
    for options in ["", "-n 2"] {
        let repo = Repo::new();
        repo.write("api/pytest.ini", format!("[pytest]\naddopts = -x {options}\n"))
            .write("api/test_b.py", "import pytest\npytest.importorskip('nothing')\n");
        let tests = "import os, pytest\ndef test_moody():\n    assert not os.environ['MOOD']\ndef test_moody_dies():\n    if os.environ['MOOD']: os._exit(0)\n@pytest.mark.parametrize('n', [1, 2])\ndef test_passes(n): pass\n";
        let want = [
            "api/test_a.py::test_moody",
            "api/test_a.py::test_moody_dies",
            "api/test_a.py::test_passes[1]",
            "api/test_a.py::test_passes[2]",
            "api/test_b.py::(module)",
        ];
        check_runner(repo.write("api/test_a.py", tests), "api/test_a.py", &want);
    }
}

#[test]
#[ignore = "needs Go"]
fn go_runs() {
    let repo = Repo::new();
    let head = "package p\nimport (\"os\"; \"testing\")\nvar mood = os.Getenv(\"MOOD\")\n";
    let moody = "func TestMoody(t *testing.T) { t.Run(\"a b\", func(t *testing.T) { if mood != \"\" { t.Fatal(mood) } }) }\nfunc TestMoodyPanics(t *testing.T) { if mood != \"\" { panic(mood) } }\n";
    let passes = "func TestPasses(t *testing.T) {}\n";
    repo.write("go.mod", "module example.com/m\ngo 1.21\n")
        .write("a_test.go", [head, moody, passes].concat())
        .write("b/b_test.go", [head, passes].concat())
        .write("e2e/e_test.go", ["//go:build e2e\n\n", head, passes].concat());
    let want = [
        "a_test.go::TestMoody",
        "a_test.go::TestMoody/a_b",
        "a_test.go::TestMoodyPanics",
        "a_test.go::TestPasses",
        "b/b_test.go::TestPasses",
    ];
    check_runner(&repo, "a_test.go", &want);
}

#[test]
#[ignore = "needs Node, Jest, Vitest, Mocha and Playwright Test"]
fn javascript_runs() {
    for (script, imports) in [
        ("jest", ""),
        ("vitest", "import { describe, it } from 'vitest';"),
        ("mocha '*.test.js'", ""),
        ("node --test", "const { describe, it } = require('node:test');"),
        ("playwright test", "const { test: it } = require('@playwright/test'); const { describe } = it;"),
    ] {
        let repo = Repo::new();
        std::os::unix::fs::symlink(
            std::env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap(),
            repo.root.join("node_modules"),
        )
        .unwrap();
        repo.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))
            .write("b.test.js", format!("{imports}\nit('passes', () => {{}});"));
        let tests = "describe('cart', () => { describe('tax', () => { it('is moody', () => { if (process.env.MOOD) throw new Error('late'); }); }); });";
        check_runner(
            repo.write("a.test.js", format!("{imports}\n{tests}")),
            "a.test.js",
            &["a.test.js::cart::tax::is moody", "b.test.js::passes"],
        );
    }
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn maven_runs() {
    let repo = Repo::new();
    std::fs::remove_dir_all(repo.add_sample("maven").root.join("shop/src/test")).unwrap();
    let class = |name: &str, method: &str| {
        format!("package shop;\nimport org.junit.jupiter.api.*;\nclass {name} {{\n  @Test void {method}\n}}\n")
    };
    let (a, b) = ("shop/src/test/java/shop/ATest.java", "shop/src/test/java/shop/BTest.java");
    repo.write(a, class("ATest", "moody() { Assertions.assertEquals(\"\", System.getenv(\"MOOD\")); }"))
        .write(b, class("BTest", "passes() {}"));
    check_runner(&repo, a, &[&format!("{a}::ATest::moody"), &format!("{b}::BTest::passes")]);
}
