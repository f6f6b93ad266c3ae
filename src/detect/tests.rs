//! The samples mark each line that must have a finding with `=> rule`. Every other line must have none.

use super::*;
use crate::config::{RuleSetting, ScanSettings};
use crate::model::{Finding, Hidden};
use std::fs;
use std::path::Path;

fn samples() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/detector");
    let files = ignore::Walk::new(&folder).flatten().filter(|entry| entry.path().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(&folder).unwrap().to_str().unwrap().into(),
                fs::read_to_string(file.path()).unwrap(),
            )
        })
        .collect()
}

/// With every rule on.
fn detector() -> Detector {
    let rules = RULES.iter().map(|rule| (rule.id.into(), RuleSetting::Switch(true))).collect();
    Detector::new(&ScanSettings { rules, ..ScanSettings::default() }).unwrap()
}

fn scan(path: &str, text: &str) -> Vec<Finding> {
    detector().scan(path, text, &|_| true).findings
}

#[test]
fn samples_have_exactly_their_marked_findings() {
    let mut wrong = Vec::new();
    for (path, text) in samples() {
        let marks = text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.rsplit_once(" => ")?.1)));
        let marks = marks.filter(|(_, marks)| RULES.iter().any(|rule| marks.starts_with(rule.id)));
        let want: Vec<String> =
            marks.flat_map(|(line, marks)| marks.split(", ").map(move |mark| format!("{line}: {mark}"))).collect();
        let is_minor = |it: &Finding| RULES.iter().any(|rule| rule.id == it.rule && rule.severity != it.severity);
        let found: Vec<String> = scan(&path, &text)
            .iter()
            .map(|it| format!("{}: {}{}", it.line, it.rule, if is_minor(it) { " low" } else { "" }))
            .collect();
        assert!(!want.is_empty(), "{path} marks nothing");
        wrong.extend(want.iter().filter(|it| !found.contains(it)).map(|it| format!("missed {path}:{it}")));
        wrong.extend(found.iter().filter(|it| !want.contains(it)).map(|it| format!("false alarm {path}:{it}")));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn tests_get_the_ids_that_their_runners_know() {
    let names = |path, text| tests_in(path, text).iter().map(|site| site.id.name().to_owned()).collect::<Vec<_>>();
    assert_eq!(
        names(
            "test_a.py",
            "class TestA:\n  def test_b(self):\n    def test_c(): pass\n@pytest.fixture\ndef test_d(): pass"
        ),
        ["TestA::test_b"]
    );
    assert_eq!(
        names(
            "a_test.go",
            "package a\nfunc TestAll(t *testing.T) { suite.Run(t, new(S)) }\nfunc (s *S) TestOne() {}\nfunc Testify() {}"
        ),
        ["TestAll", "TestAll/TestOne"]
    );
    assert_eq!(names("a.rs", "mod a { #[tokio::test]\n#[ignore]\nasync fn b() {} fn c() {} }"), ["a::b"]);
    assert_eq!(
        names("a.test.ts", "describe('a', () => { it.each([1])('it\\'s %i', () => {}); test.step('s', () => {}) })"),
        ["a::it's %i"]
    );
    assert_eq!(
        names("ATest.java", "class ATest { @Nested class B { @Test void c() {} void d() {} } }"),
        ["ATest::B::c"]
    );
}

#[test]
fn only_test_files_count() {
    for path in
        ["tests/util.py", "a/conftest.py", "a_test.go", "e2e/a.ts", "a.cy.js", "src/lib.rs", "src/test/java/A.java"]
    {
        assert!(detector().wants(path), "{path}");
    }
    for path in ["latest.py", "contests/a.py", "tests/a.go", "a.test-d.ts", "src/Contest.java", "tests/README.md"] {
        assert!(!detector().wants(path), "{path}");
    }
}

#[test]
fn a_fingerprint_survives_moves_but_a_second_sleep_is_new() {
    let fingerprints = |path, text: &str, added: u32| -> Vec<String> {
        detector()
            .scan(path, text, &|lines| added == 0 || lines.contains(&added))
            .findings
            .into_iter()
            .map(|it| it.fingerprint)
            .collect()
    };
    let before = fingerprints("test_a.py", "import time\ndef test_a():\n  time.sleep(1)\n", 0);
    assert_eq!(
        fingerprints("test_b.py", "import time\n\n\ndef test_a():\n    x = 1\n    time.sleep(\n        1,\n    )\n", 0),
        before
    );
    let second = fingerprints("test_a.py", "import time\ndef test_a():\n  time.sleep(1)\n  time.sleep(1)\n", 3);
    assert!(second.len() == 1 && second != before);
}

#[test]
fn damaged_source_never_panics() {
    let mut rng = fastrand::Rng::with_seed(6);
    for (path, text) in samples() {
        for _ in 0..12 {
            let mut damaged = text.clone();
            let start = text.floor_char_boundary(rng.usize(..text.len()));
            let cut = start..text.floor_char_boundary(start + rng.usize(..200));
            damaged.replace_range(cut, ["", "\"", "(", "}", "é\r\n", "/*"][rng.usize(..6)]);
            assert!(scan(&path, &damaged).iter().all(|it| it.code.get(it.span.clone()).is_some()));
            highlight(&path, &damaged, 1..=999);
        }
    }
}

#[test]
fn half_written_code_and_deep_nesting_give_no_false_finding() {
    assert_eq!(scan("test_a.py", "import time\ndef test_a():\n    \"\"\"Do not\n    time.sleep(1)\n"), []);
    assert_eq!(scan("a.test.js", "it('a', async () => {\n  while (!done( {\n    await sleep(5);\n  }\n});"), []);
    let deep = format!(
        "import time\ndef test_a():\n    time.sleep(1)\n    x = {}1{}\n",
        "f(".repeat(20_000),
        ")".repeat(20_000)
    );
    assert_eq!(scan("test_a.py", &deep).len(), 1);
}

#[test]
fn every_rules_examples_are_true() {
    for rule in RULES {
        let rules = |code| scan(rule.example.file, code).into_iter().map(|it| it.rule).collect::<Vec<_>>();
        assert_eq!((rules(rule.example.bad), rules(rule.example.better)), (vec![rule.id.to_owned()], vec![]));
    }
}

#[test]
fn a_marker_holds_for_its_rule_and_place_only() {
    let hidden = |body: &str| -> Vec<bool> {
        scan("a.test.js", &format!("it('a', async () => {{\n{body}\n}});"))
            .iter()
            .map(|it| it.hidden.is_some())
            .collect()
    };
    let (sleep, marker) = ("await sleep(1);", "flakelab-ignore[hard-sleep]: slow disk");
    assert_eq!(hidden(&format!("// {marker}\n{sleep}\n{sleep}")), [true, false]);
    assert_eq!(hidden(&format!("{sleep} /* {marker} */\n{sleep}")), [true, false]);
    assert_eq!(hidden(&format!("/*\n * {marker}\n */\n// flakelab-ignore[over-mock]: x\n{sleep}")), [true]);
    assert_eq!(
        hidden(&format!("// {marker}\n// flakelab-ignore[over-mock, unseeded-random]: x\n{sleep} Math.random();")),
        [true, true]
    );
    assert_eq!(hidden(&format!("// {marker}\n\n{sleep}\nlog('// {marker}'); {sleep}")), [false, false]);
    for broken in ["[hard-sleep]", "[hard-sleep]:  ", ": slow", "[hard-slep]: slow", "[over-mock]: slow"] {
        assert_eq!(hidden(&format!("/* flakelab-ignore{broken} */\n{sleep}")), [false], "{broken}");
    }
    for (theirs, holds) in
        [("", true), (": slow", true), ("[medium]: slow", true), ("[hard-sleep]", true), ("[low]: slow", false)]
    {
        assert_eq!(hidden(&format!("// commitbrief-ignore{theirs}\n{sleep}")), [holds], "{theirs}");
    }
}

#[test]
fn a_written_marker_works_in_every_language() {
    for (path, text) in samples() {
        let first = &scan(&path, &text)[0];
        let (at, comment) = insertions(&path, text.as_bytes(), first.line, &first.rule, "fine").remove(0);
        let changed = format!("{}{}{}", &text[..at], String::from_utf8(comment).unwrap(), &text[at..]);
        assert_eq!(scan(&path, &changed)[0].hidden, Some(Hidden::Suppressed("fine".into())), "{path}");
    }
}
