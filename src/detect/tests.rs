//! Tests of the detector as a whole.
//!
//! The files in `tests/samples/detector` mark each line that must have a finding with `=> rule`, or with `=> rule low`
//! for a borderline one. Every other line must have none.

use super::*;
use crate::config::{RuleSetting, ScanSettings};
use crate::model::{Finding, Hidden};
use std::fs;
use std::path::Path;

const SLEEP: &str = "await sleep(1);";
const MARKER: &str = "flakelab-ignore[hard-sleep]: slow disk";

struct Sample {
    path: String,
    text: String,
}

fn samples() -> Vec<Sample> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/detector");
    let mut samples = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let path = entry.file_name().into_string().unwrap();
        samples.push(Sample { path, text: fs::read_to_string(entry.path()).unwrap() });
    }
    samples.sort_by(|left, right| left.path.cmp(&right.path));
    samples
}

fn detector_with_every_rule() -> Detector {
    let rules = RULES.iter().map(|rule| (rule.id.into(), RuleSetting::Switch(true))).collect();
    Detector::new(&ScanSettings { rules, ..ScanSettings::default() }).unwrap()
}

fn scan(path: &str, text: &str) -> Vec<Finding> {
    detector_with_every_rule().scan(path, text, &|_| true).findings
}

/// The findings that a sample asks for, each as `line: rule`.
fn marked_findings(sample: &Sample) -> Vec<String> {
    let mut marked = Vec::new();
    for (number, line) in (1..).zip(sample.text.lines()) {
        if let Some((_, marks)) = line.rsplit_once(" => ")
            && RULES.iter().any(|rule| marks.starts_with(rule.id))
        {
            marked.extend(marks.split(", ").map(|mark| format!("{number}: {mark}")));
        }
    }
    marked
}

fn as_mark(finding: &Finding) -> String {
    let is_lowered = RULES.iter().any(|rule| rule.id == finding.rule && rule.severity != finding.severity);
    format!("{}: {}{}", finding.line, finding.rule, if is_lowered { " low" } else { "" })
}

#[test]
fn testngs_annotation_on_a_class_makes_tests_of_its_public_methods() {
    let source = |annotation: &str| {
        let body = "() throws Exception { Thread.sleep(50); }";
        format!("{annotation} public class TillTest {{\n public void opens{body}\n void helps{body}\n}}")
    };
    let [plain, annotated] = ["", "@Test"].map(|annotation| scan("src/test/java/TillTest.java", &source(annotation)));
    let names = Vec::from_iter(annotated.iter().map(|finding| finding.test_name.as_deref()));
    assert_eq!(names, [Some("opens"), None]);
    assert_eq!(plain[0].fingerprint, annotated[0].fingerprint);
}

#[test]
fn samples_have_exactly_their_marked_findings() {
    let mut mistakes = Vec::new();
    for sample in samples() {
        let path = &sample.path;
        let marked = marked_findings(&sample);
        assert!(!marked.is_empty(), "{path} marks nothing");
        let found: Vec<String> = scan(path, &sample.text).iter().map(as_mark).collect();
        for mark in marked.iter().filter(|mark| !found.contains(mark)) {
            mistakes.push(format!("missed {path}:{mark}"));
        }
        for mark in found.iter().filter(|mark| !marked.contains(mark)) {
            mistakes.push(format!("false alarm {path}:{mark}"));
        }
    }
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn every_rules_examples_are_true() {
    for rule in RULES {
        let rules_broken_by =
            |code| scan(rule.example.file, code).into_iter().map(|finding| finding.rule).collect::<Vec<_>>();
        assert_eq!(rules_broken_by(rule.example.bad), [rule.id]);
        assert!(rules_broken_by(rule.example.better).is_empty(), "{}", rule.id);
    }
}

#[test]
fn no_rule_skips_a_file_that_calls_a_known_name() {
    let mut lacking = Vec::new();
    for language in lang::LANGUAGES {
        let known = language.known_names();
        let patterns_by_rule = [
            ("hard-sleep", known.sleeps),
            ("unseeded-random", known.random_draws),
            ("unseeded-random", known.random_generators),
            ("time-dependency", known.wall_clocks),
            ("time-dependency", known.monotonic_clocks),
            ("time-dependency", known.elapsed_times),
            ("verdict-overwrite", known.exits),
            ("leaked-global-state", known.global_writes),
            ("leaked-global-state", known.global_updates),
            ("leaked-global-state", known.global_settings),
            ("fixed-port", known.port_listeners),
            ("fixed-port", known.address_listeners),
            ("real-network", known.host_calls),
            ("shared-temp-path", known.temp_folders),
            ("tight-timeout", known.timers),
            ("tight-timeout", known.limit_setters),
            ("unordered-assert", known.unordered_collections),
            ("unordered-assert", known.unordered_listings),
            ("unawaited", known.background_starts),
        ];
        for (rule_id, patterns) in patterns_by_rule {
            let rule = RULES.iter().find(|rule| rule.id == rule_id).unwrap();
            for pattern in patterns {
                let call = format!("{pattern}(").to_lowercase();
                let has_keyword = rule.keywords.iter().any(|keyword| call.contains(keyword));
                if !has_keyword {
                    lacking.push(format!("add a part of `{pattern}` to the keywords of {rule_id}"));
                }
            }
        }
    }
    assert!(lacking.is_empty(), "\n{}", lacking.join("\n"));
}

#[test]
fn only_test_files_are_scanned() {
    let detector = detector_with_every_rule();
    let wanted =
        ["tests/util.py", "a/conftest.py", "a_test.go", "e2e/a.ts", "a.cy.js", "src/lib.rs", "src/test/java/A.java"];
    for path in wanted {
        assert!(detector.wants(path), "{path}");
    }
    for path in ["latest.py", "contests/a.py", "tests/a.go", "a.test-d.ts", "src/Contest.java", "tests/README.md"] {
        assert!(!detector.wants(path), "{path}");
    }
}

mod test_names {
    use super::*;

    fn names(path: &str, text: &str) -> Vec<String> {
        tests_in(path, text).iter().map(|site| site.id.name().to_owned()).collect()
    }

    #[test]
    fn pytest_has_no_tests_inside_functions_or_fixtures() {
        let text = "class TestA:\n  def test_b(self):\n    def test_c(): pass\n@pytest.fixture\ndef test_d(): pass";
        assert_eq!(names("test_a.py", text), ["TestA::test_b"]);
    }

    #[test]
    fn a_go_suites_method_is_a_subtest_of_its_starter() {
        let text = "package a
            func TestAll(t *testing.T) { suite.Run(t, new(S)) }
            func (s *S) TestOne() {}
            func Testify() {}";
        assert_eq!(names("a_test.go", text), ["TestAll", "TestAll/TestOne"]);
    }

    #[test]
    fn a_rust_test_is_named_with_its_modules() {
        assert_eq!(names("a.rs", "mod a { #[tokio::test]\n#[ignore]\nasync fn b() {} fn c() {} }"), ["a::b"]);
    }

    #[test]
    fn a_javascript_title_loses_its_escapes() {
        let text = r"describe('a', () => { it.each([1])('it\'s \\n %i', () => {}); test.step('s', () => {}) })";
        assert_eq!(names("a.test.ts", text), [r"a::it's \n %i"]);
    }

    #[test]
    fn a_java_test_is_named_with_its_nested_classes() {
        let text = "class ATest { @Nested class B { @Test void c() {} void d() {} } }";
        assert_eq!(names("ATest.java", text), ["ATest::B::c"]);
    }
}

mod fingerprints {
    use super::*;

    const ONE_SLEEP: &str = "import time\ndef test_a():\n  time.sleep(1)\n";

    fn fingerprint(path: &str, text: &str) -> String {
        scan(path, text).remove(0).fingerprint
    }

    #[test]
    fn a_fingerprint_is_the_one_that_stored_baselines_have() {
        assert_eq!(fingerprint("test_a.py", ONE_SLEEP), "cc75e91c0846e07405e2b163f9549609");
    }

    #[test]
    fn a_fingerprint_survives_moving_and_reformatting() {
        let moved = "import time\n\n\ndef test_a():\n    x = 1\n    time.sleep(\n        1,\n    )\n";
        assert_eq!(fingerprint("test_b.py", moved), fingerprint("test_a.py", ONE_SLEEP));
    }

    #[test]
    fn a_second_sleep_is_new_even_above_the_first() {
        let text = format!("{ONE_SLEEP}  time.sleep(1)\n");
        let added = detector_with_every_rule().scan("test_a.py", &text, &|lines| lines.contains(&3)).findings;
        assert_eq!(added.len(), 1);
        assert_ne!(added[0].fingerprint, fingerprint("test_a.py", ONE_SLEEP));
    }
}

mod damaged_source {
    use super::*;

    #[test]
    fn random_damage_never_panics() {
        let replacements = ["", "\"", "(", "}", "é\r\n", "/*"];
        let mut rng = fastrand::Rng::with_seed(6);
        for Sample { path, text } in samples() {
            for _ in 0..12 {
                let start = text.floor_char_boundary(rng.usize(..text.len()));
                let end = text.floor_char_boundary(start + rng.usize(..200));
                let mut damaged = text.clone();
                damaged.replace_range(start..end, rng.choice(replacements).unwrap());
                for finding in scan(&path, &damaged) {
                    assert!(finding.code.get(finding.span.clone()).is_some(), "{finding:?}");
                }
                assert_eq!(highlight(&path, &damaged, 1..=9999).lines.len(), damaged.lines().count());
            }
        }
    }

    #[test]
    fn half_written_code_gives_no_finding() {
        assert_eq!(scan("test_a.py", "import time\ndef test_a():\n    \"\"\"Do not\n    time.sleep(1)\n"), []);
        assert_eq!(scan("a.test.js", "it('a', async () => {\n  while (!done( {\n    await sleep(5);\n  }\n});"), []);
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let nested = format!("{}1{}", "f(".repeat(20_000), ")".repeat(20_000));
        let text = format!("import time\ndef test_a():\n    time.sleep(1)\n    x = {nested}\n");
        assert_eq!(scan("test_a.py", &text).len(), 1);
    }
}

mod markers {
    use super::*;

    /// For each finding in a JavaScript test with this body, whether it is hidden.
    fn hidden(body: &str) -> Vec<bool> {
        let findings = scan("a.test.js", &format!("it('a', async () => {{\n{body}\n}});"));
        findings.iter().map(|finding| finding.hidden.is_some()).collect()
    }

    #[test]
    fn a_marker_holds_for_one_line() {
        assert_eq!(hidden(&format!("// {MARKER}\n{SLEEP}\n{SLEEP}")), [true, false]);
        assert_eq!(hidden(&format!("{SLEEP} /* {MARKER} */\n{SLEEP}")), [true, false]);
        assert_eq!(hidden(&format!("// {MARKER}\n\n{SLEEP}")), [false]);
    }

    #[test]
    fn a_marker_in_a_string_is_none() {
        assert_eq!(hidden(&format!("log('// {MARKER}'); {SLEEP}")), [false]);
    }

    #[test]
    fn markers_can_be_stacked_and_can_name_several_rules() {
        let other = "// flakelab-ignore[over-mock, unseeded-random]: x";
        assert_eq!(hidden(&format!("/*\n * {MARKER}\n */\n{other}\n{SLEEP}")), [true]);
        assert_eq!(hidden(&format!("// {MARKER}\n{other}\n{SLEEP} Math.random();")), [true, true]);
    }

    #[test]
    fn a_marker_needs_the_rule_and_a_reason() {
        for rest in ["[hard-sleep]", "[hard-sleep]:  ", ": slow", "[hard-slep]: slow", "[over-mock]: slow"] {
            assert_eq!(hidden(&format!("/* flakelab-ignore{rest} */\n{SLEEP}")), [false], "{rest}");
        }
    }

    #[test]
    fn a_commitbrief_marker_may_name_a_rule_a_severity_or_nothing() {
        for rest in ["", ": slow", "[medium]: slow", "[hard-sleep]"] {
            assert_eq!(hidden(&format!("// commitbrief-ignore{rest}\n{SLEEP}")), [true], "{rest}");
        }
        assert_eq!(hidden(&format!("// commitbrief-ignore[low]: slow\n{SLEEP}")), [false]);
    }

    #[test]
    fn a_written_marker_works_in_every_language() {
        for Sample { path, text } in samples() {
            let finding = scan(&path, &text).remove(0);
            let insertion = insertions(&path, text.as_bytes(), finding.line, &finding.rule, "fine").remove(0);
            let changed = String::from_utf8(insertion.applied_to(text.as_bytes())).unwrap();
            assert_eq!(scan(&path, &changed)[0].hidden, Some(Hidden::Suppressed("fine".into())), "{path}");
        }
    }
}
