//! The samples mark each line that must have a finding with `=> rule`. Every other line must have none.

use super::*;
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

fn scan(path: &str, text: &str) -> Vec<Finding> {
    Detector::default().scan(path, text, &|_| true)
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
        assert!(may_hold_tests(path), "{path}");
    }
    for path in ["latest.py", "contests/a.py", "tests/a.go", "a.test-d.ts", "src/Contest.java", "tests/README.md"] {
        assert!(!may_hold_tests(path), "{path}");
    }
}

#[test]
fn a_fingerprint_survives_moves_but_a_second_sleep_is_new() {
    let fingerprints = |path, text: &str, added: u32| -> Vec<String> {
        Detector::default()
            .scan(path, text, &|lines| added == 0 || lines.contains(&added))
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
