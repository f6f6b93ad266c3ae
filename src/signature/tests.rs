//! Which failures count as the same, from texts in the forms that the real tools print.

use super::*;
use crate::model::{Failure, TestId};
use tempfile::TempDir;

/// The failure in a report about a test, in a repository that has this one file. An empty source is none.
fn failure(test: &str, source: &str, account: Account) -> Failure {
    let folder = TempDir::new().unwrap();
    let repo = Repo::create(folder.path()).unwrap();
    let test = TestId::parse(test);
    if !source.is_empty() {
        let path = repo.root.join(test.path());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, source).unwrap();
    }
    let mut attempt = Attempt::new(test, Outcome::Fail, 0).explained(String::new(), None);
    Signer::new(&repo).sign(&mut attempt, &[account], Version::Reported(None));
    attempt.failure.unwrap()
}

/// Whether an entry for the first failure covers the second. Each is a source and a trace.
fn covers(test: &str, known: (&str, &str), seen: (&str, &str)) -> bool {
    let [known, seen] = [known, seen].map(|(source, text)| failure(test, source, Account::trace("", text)));
    seen.faults.iter().all(|fault| known.faults.iter().any(|other| other.is_same_as(fault)))
}

fn short_traceback(line: u32, quote: &str, error: &str) -> String {
    format!("a.py:{line}: in test_a\n    {quote}\nE   {error}")
}

#[test]
fn a_repeated_statement_is_known_by_its_count_and_by_what_comes_before_it() {
    let test = |steps: &[&str]| {
        let body: String = steps.iter().map(|step| format!("    {step}\n    assert ok\n")).collect();
        format!("def test_a():\n{body}")
    };
    let at_step = |step: u32| short_traceback(1 + 2 * step, "assert ok", "assert False");
    let known = (&*test(&["pay()", "refund()"]), &*at_step(2));
    assert!(!covers("a.py::test_a", known, (known.0, &at_step(1))));
    assert!(covers("a.py::test_a", known, (&test(&["pay()", "refund(all=True)"]), &at_step(2))));

    let longer = test(&["pay()", "tip()", "refund()"]);
    assert!(covers("a.py::test_a", known, (&longer, &at_step(3))));
    assert!(!covers("a.py::test_a", known, (&longer, &at_step(2))));
}

#[test]
fn a_quoted_line_is_found_where_it_has_moved_to() {
    let source = "def test_a():\n    assert paid\n    assert shipped\n";
    let moved = format!("\n{source}");
    let known = (source, &*short_traceback(2, "assert paid", "assert False"));
    assert!(covers("a.py::test_a", known, (&moved, known.1)));
    assert!(!covers("a.py::test_a", known, (&moved, &short_traceback(3, "assert shipped", "assert False"))));
}

#[test]
fn another_exception_or_another_cause_is_another_failure() {
    let source = "def test_a():\n    pay()\n";
    let raised = |error: &str| short_traceback(2, "pay()", error);
    let known = (source, &*raised("pay.Timeout: bucket apple"));
    assert!(covers("a.py::test_a", known, (source, &raised("pay.Timeout: bucket damson"))));
    assert!(!covers("a.py::test_a", known, (source, &raised("KeyError: bucket apple"))));

    let chained = |cause: &str| format!("E   {cause}\n\nDuring handling of the above exception:\n{}", known.1);
    assert!(!covers("a.py::test_a", (source, &chained("OSError")), (source, &chained("KeyError"))));
}

#[test]
fn bare_words_do_not_cover_a_failure_that_another_assertion_could_have() {
    let seen = ("", "E   assert False");
    let traceback = short_traceback(2, "assert paid", "assert False");
    assert!(covers("a.py::test_a", ("def test_a():\n    assert paid\n", &traceback), seen));
    assert!(!covers("a.py::test_a", ("def test_a():\n    assert paid\n    assert shipped\n", &traceback), seen));
}

#[test]
fn an_error_that_go_passes_on_is_known_by_its_words() {
    let source = "package a\nfunc TestA(t *testing.T) {\n\tt.Log(name)\n\tt.Fatal(err)\n}\n";
    let printed = |name: &str, error: &str| format!("    a_test.go:3: {name}\n    a_test.go:4: {error}\n");
    let known = (source, &*printed("apple", "dial tcp db-apple:5432: connection refused"));
    assert!(covers("a_test.go::TestA", known, (source, &printed("fig", "dial tcp db-fig:41: connection refused"))));
    assert!(!covers("a_test.go::TestA", known, (source, &printed("apple", "no such column"))));
}

#[test]
fn a_go_helper_that_hides_its_caller_is_known_by_what_it_wants() {
    let source = "package a\nfunc same(t *testing.T, a, b int) {\n\tt.Errorf(\"got %d, want %d\", a, b)\n}\n\
                  func TestA(t *testing.T) {\n\tsame(t, status, 200)\n\tsame(t, total, 1999)\n}\n";
    let known = (source, "    a_test.go:3: got 503, want 200\n");
    assert!(covers("a_test.go::TestA", known, (source, "    a_test.go:3: got 502, want 200\n")));
    assert!(!covers("a_test.go::TestA", known, (source, "    a_test.go:3: got 0, want 1999\n")));
}

#[test]
fn either_access_of_a_data_race_may_come_first() {
    let source = "package a\nfunc TestA(t *testing.T) {\n\tgo add()\n\tread()\n\twrite()\n}\n";
    let race = |lines: [u32; 2]| {
        let [one, other] = lines.map(|line| format!("Read at 0x1:\n  a.TestA()\n      /ci/a_test.go:{line} +0x2\n\n"));
        format!("WARNING: DATA RACE\n{one}{other}    testing.go:17: race detected during execution of test\n")
    };
    assert!(covers("a_test.go::TestA", (source, &race([3, 4])), (source, &race([4, 3]))));
    assert!(!covers("a_test.go::TestA", (source, &race([3, 4])), (source, &race([3, 5]))));
}

#[test]
fn gradle_and_surefire_frames_read_alike_and_a_suppressed_failure_counts() {
    let source = "package shop;\nclass ATest {\n  void a() {\n    assertTrue(paid);\n    assertTrue(sent);\n  }\n}\n";
    let trace = |loader: &str, line: u32| {
        let library = format!("\tat {loader}org.junit.Assert.fail(Assert.java:89)");
        format!("java.lang.AssertionError\n{library}\n\tat {loader}shop.ATest.a(ATest.java:{line})\n")
    };
    let test = "src/shop/ATest.java::ATest::a";
    let known = (source, &*trace("", 4));
    assert!(covers(test, known, (source, &trace("app//", 4))));
    assert!(!covers(test, known, (source, &trace("app//", 5))));
    assert!(!covers(test, known, (source, &format!("{}\tSuppressed: {}", known.1, trace("", 5)))));
}

#[test]
fn a_timeout_is_the_same_in_both_of_vitests_reports() {
    let json = "Error: STACK_TRACE_ERROR\n    at /a/a.test.js:1:1";
    assert!(covers("a.test.js::a", ("", json), ("", "Error: Test timed out in 20ms.\n ❯ a.test.js:1:1")));
}

#[test]
fn without_the_source_the_words_decide_and_bare_ones_need_their_line() {
    let trace = |message: &str, line: u32| format!("PayTest::testA\n{message}\n\n/ci/tests/PayTest.php:{line}");
    let compared = |got: u32, want: u32| format!("Failed asserting that {got} is identical to {want}.");
    let known = ("", &*trace(&compared(503, 200), 7));
    assert!(covers("PayTest::testA", known, ("", &trace(&compared(502, 200), 12))));
    assert!(!covers("PayTest::testA", known, ("", &trace(&compared(0, 1999), 7))));

    let bare = |line| trace("Failed asserting that false is true.", line);
    assert!(covers("PayTest::testA", ("", &bare(7)), ("", &bare(7))));
    assert!(!covers("PayTest::testA", ("", &bare(7)), ("", &bare(8))));
}

#[test]
fn a_log_is_known_by_all_its_lines() {
    let signature = |log: &str| failure("settles", "", Account::Log(log.into())).signature;
    let known = signature("try 1\ntry 2\nno lock after 1.5 s\n1 failed");
    assert_eq!(signature("try 1\nno lock after 12.25 s\n1 failed"), known);
    assert_ne!(signature("try 1\ntotal is 90\n1 failed"), known);
}

#[test]
fn any_text_gives_a_fault() {
    let pieces: Vec<&str> = "\n|\n\n|    |é|E   |>|:|0|3|4294967296|a.py:2: in test_a|    at |(a.js:2:9)|❯ |Error: |\
        \tat a.A.b(A.java:2)|Caused by: x|Suppressed: y|    a_test.go:2: |panic: |Error Trace:| Error: |a.cc:2|\
        thread 'a' panicked at a.rs:2:1:\n|a.php:2|A::b|Caused by|[FAILED] |In [It] at: a_test.go:2|got 1, want 2|\
        Traceback (most recent call last):|  File \"a.py\", line 2, in a|assert a == b"
        .split('|')
        .collect();
    let folder = TempDir::new().unwrap();
    let repo = Repo::create(folder.path()).unwrap();
    let files = ["a.py", "a.js", "A.java", "a_test.go", "a.rs", "a.php", "a.cc", "a"];
    let mut random = fastrand::Rng::with_seed(5);
    let mut text = || (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    for round in 0..40 {
        for file in files {
            std::fs::write(repo.root.join(file), format!("é(\n{}\n\"/* {{", text())).unwrap();
        }
        let signer = Signer::new(&repo);
        for file in files.iter().cycle().take(80) {
            let mut attempt = Attempt::new(TestId::new(file, "a"), Outcome::Fail, 0).explained(String::new(), None);
            let version = if round % 2 == 0 { Version::WorkingTree } else { Version::Reported(None) };
            let text = text();
            signer.sign(&mut attempt, &[Account::trace("", &text)], version);
            let faults = attempt.failure.unwrap().faults;
            assert!(!faults.is_empty() && faults.iter().all(|fault| fault.is_same_as(fault)), "{text:?}");
        }
    }
}
