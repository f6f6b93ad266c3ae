//! Reports go into the history once, whole, and under the right tests.

use super::{SAMPLES, column, failing, ids, import, passing};
use crate::support::{Done, Repo, SLEEPY, Terminal, wait_until};
use serde_json::json;
use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::time::Duration;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_report_is_the_same_in_any_wrapping_and_goes_in_once() {
    let repo = Repo::new();
    let report = failing("c", "t").into_bytes();
    repo.write("in/a.zip", zip(&[("../../escape.xml", &report), ("logs/a.gz", &gzip(&report)), ("log.txt", b"hello")]));
    repo.write("in/deep/b", gzip(&report));
    repo.write("in/coverage.xml", "<coverage/>");
    std::os::unix::fs::symlink(SAMPLES, repo.root.join("in/link")).unwrap();

    let files = &repo.json(&["import", "in"])["files"];
    assert_eq!(column(files, "path"), json!(["in/a.zip!../../escape.xml", "in/a.zip!logs/a.gz", "in/deep/b"]));
    assert_eq!(column(files, "failed"), json!([1, 1, 1]));
    assert_eq!(column(files, "added"), json!([1, 0, 0]));

    let archive = File::open(repo.root.join("in/a.zip")).unwrap();
    let piped: Done = repo.command(&["import", "-"]).stdin(archive).output().unwrap().into();
    assert!(piped.code == 0 && piped.stdout.contains("already stored"), "{piped:?}");
    assert_eq!(repo.json(&["history"])["tests"][0]["fails"], 1);
}

#[test]
fn cut_off_gzip_keeps_its_records_and_damaged_gzip_is_refused() {
    let repo = Repo::new();
    let cases: String = (0..2000).map(|number| format!("<testcase name='t{number}'/>\n")).collect();
    let mut bytes = gzip(format!("<testsuite>{cases}</testsuite>").as_bytes());
    for (length, passed) in [(bytes.len() / 2, 500..=1500), (bytes.len() - 4, 2000..=2000), (5, 0..=0)] {
        let file = &repo.write("cut.gz", &bytes[..length]).json(&["import", "cut.gz"])["files"][0];
        assert_eq!(file["incomplete"], true, "{file}");
        assert!(passed.contains(&file["passed"].as_u64().unwrap()), "{file}");
    }

    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    repo.write("bad.gz", bytes).run(&["import", "bad.gz"]).assert_refused(&["bad.gz", "damaged"]);
}

#[test]
fn a_malformed_file_is_refused_whole_and_the_others_go_in() {
    let repo = Repo::new();
    repo.write("bad.xml", passing("c", "lost").replace("</testsuite>", "\n</oops>"));
    repo.write("good.xml", passing("c", "kept"));
    repo.write("cut.xml", passing("c", "salvaged").replace("</testsuite>", "<testc"));
    let done = repo.run(&["import", "bad.xml", "missing.xml", "good.xml", "cut.xml", "--format=json"]);
    done.assert_refused(&["bad.xml: line 2:", "missing.xml: cannot open it"]);
    assert_eq!(done.json()["files"][3]["incomplete"], true);
    assert_eq!(ids(&repo, &[]), ["s::c::kept", "s::c::salvaged"]);
}

#[test]
fn a_broken_config_never_splits_the_history_of_a_test() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY).write("../junit.xml", passing("test_a", "test_waits"));
    repo.write(".flakelab/config.yml", "scan: {enabeld: true}");
    repo.run(&["import", "../junit.xml"]).assert_refused(&["junit.xml", "config.yml", "enabeld"]);

    repo.write(".flakelab/config.yml", "scan: {enabled: true}").json(&["import", "../junit.xml"]);
    assert_eq!(ids(&repo, &[]), ["test_a.py::test_waits"]);
}

#[test]
fn replays_are_no_trials_and_bazel_keeps_its_word_but_not_its_environment() {
    let repo = Repo::new();
    let secret =
        r#"{"id":{"unstructuredCommandLine":{}},"unstructuredCommandLine":{"args":["--client_env=TOKEN=hunter2"]}}"#;
    let flaky = fs::read_to_string(format!("{SAMPLES}/bazel/flaky.jsonl")).unwrap();
    import(&repo, &format!("{secret}\n{flaky}"), &[]);
    repo.json(&["import", &format!("{SAMPLES}/bazel/cached.jsonl"), &format!("{SAMPLES}/bazel/failed_to_build.jsonl")]);

    let tests = &repo.json(&["history"])["tests"];
    assert_eq!(column(tests, "final_status"), json!(["FLAKY", "PASSED"]));
    assert_eq!(column(tests, "passes"), json!([1, 0]));
    assert_eq!(column(tests, "fails"), json!([2, 0]));
    assert_eq!(column(tests, "cached"), json!([0, 1]));
    let stored = fs::read(repo.root.join(".git/flakelab/history.db")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("hunter2"));
}

fn repo_of_many_languages() -> Repo {
    let repo = Repo::new();
    for (path, source) in [
        ("api/tests/test_a.py", "class TestX:\n  def test_y(self): pass\ndef test_z(): pass"),
        ("web/tests/test_a.py", "def test_z(): pass"),
        ("go/go.mod", "module example.com/m\n"),
        ("go/q/q_test.go", "package q\nfunc TestDrain(t *testing.T) {}"),
        ("go/r/r_test.go", "package r\nfunc TestDrain(t *testing.T) {}"),
        ("rs/Cargo.toml", "[lib]\nname = 'other'\n[package]\nname = 'shop'\n"),
        ("rs/src/cart.rs", "mod tests { #[test] fn adds() {} }"),
        ("rs/tests/it.rs", "#[test] fn adds() {}"),
        ("src/test/java/shop/CartTest.java", "class CartTest { @Nested class In { @Test void holds(int n) {} } }"),
        ("web/cart.test.js", "describe('cart', () => it('adds (1+1)', () => {}))"),
    ] {
        repo.write(path, source);
    }
    repo
}

fn jest(file: &str) -> String {
    let test = json!({"ancestorTitles": ["cart"], "title": "adds (1+1)", "status": "passed"});
    json!({"testResults": [{"name": file, "assertionResults": [test]}]}).to_string()
}

#[test]
fn reported_tests_find_their_source() {
    let repo = repo_of_many_languages();
    for (report, expected) in [
        (passing("tests.test_a.TestX", "test_y[a/b]"), "api/tests/test_a.py::TestX::test_y[a/b]"),
        (passing("web.tests.test_a", "test_z"), "web/tests/test_a.py::test_z"),
        (passing("tests.test_a", "test_z"), "s::tests.test_a::test_z"),
        (passing("example.com/m/q", "TestDrain/twice"), "go/q/q_test.go::TestDrain/twice"),
        (passing("example.com/other/q", "TestDrain"), "s::example.com/other/q::TestDrain"),
        (passing("shop", "cart::tests::adds"), "rs/src/cart.rs::tests::adds"),
        (passing("shop::it", "adds"), "rs/tests/it.rs::adds"),
        (passing("shop.CartTest$In", "holds(int)[2]"), "src/test/java/shop/CartTest.java::CartTest::In::holds[2]"),
        (jest("/ci/work/web/cart.test.js"), "web/cart.test.js::cart::adds (1+1)"),
        (jest("/ci/work/old/cart.test.js"), "/ci/work/old/cart.test.js::cart::adds (1+1)"),
    ] {
        let known = ids(&repo, &[]);
        import(&repo, &report, &[]);
        let mut added = ids(&repo, &[]);
        added.retain(|id| !known.contains(id));
        assert_eq!(added, [expected]);
    }
}

#[test]
fn namesakes_stay_apart() {
    let repo = Repo::new();
    let one = failing("c", "t").replace("name='s'", "name='s' hostname='one'");
    let two = passing("c", "t").replace("name='s'", "name='s' hostname='two'");
    import(&repo, &format!("<testsuites>{one}{two}</testsuites>"), &["--commit=c1"]);
    import(&repo, "1..2\nok 1 - same\nnot ok 2 - same\n", &["--commit=c1"]);
    assert_eq!(ids(&repo, &[]).len(), 4);
    assert_eq!(ids(&repo, &["--signal=strong_flake"]), Vec::<String>::new());
}

#[test]
fn a_gate_judges_a_known_report_under_the_names_of_today() {
    let repo = Repo::new();
    import(&repo, &failing("test_a", "test_waits"), &[]);
    repo.write("test_a.py", SLEEPY).json(&["gate", "../report"]);
    let test = &repo.json(&["runs", "latest"])["tests"][0];
    assert_eq!(test["id"], "test_a.py::test_waits");
    assert_eq!(test["attempts"][0]["message"], "refund is 0");
    assert_eq!(column(&repo.json(&["history"])["tests"], "fails"), json!([1]));
}

#[test]
fn a_kill_leaves_each_file_wholly_in_or_out() {
    let repo = Repo::new();
    let cases: String =
        (0..60_000).map(|number| format!("<testcase classname='big' name='t{}'/>", number % 50)).collect();
    repo.write("big.xml", format!("<testsuite>{cases}</testsuite>"));
    import(&repo, &passing("c", "t"), &[]);

    let mut child = repo.start(&["import", "big.xml"]);
    // The write lock shows that the file is on its way in.
    let db = rusqlite::Connection::open(repo.root.join(".git/flakelab/history.db")).unwrap();
    db.busy_timeout(Duration::ZERO).unwrap();
    wait_until("the import has begun", || {
        db.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err() || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    child.wait().unwrap();

    let total_passes = || {
        let passes: Vec<u64> = serde_json::from_value(column(&repo.json(&["history"])["tests"], "passes")).unwrap();
        passes.iter().sum::<u64>()
    };
    assert!(matches!(total_passes(), 1 | 60_001));
    repo.json(&["import", "big.xml"]);
    assert_eq!(total_passes(), 60_001);
}

#[test]
fn the_workbench_imports_follows_other_writers_and_reruns() {
    let repo = Repo::with_script("exit 0");
    repo.write("test_a.py", SLEEPY).write(".flakelab/config.yml", "runner: {command: ['true']}");
    repo.write("../ci.xml", failing("test_a", "test_waits"));
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep").press("i../ci.xml\r").shows("junit, 0 passed, 1 failed");
    screen.press("q").shows("✗ failed 1/1");

    import(&repo, &passing("test_a", "test_waits"), &[]);
    screen.shows("~ inputs changed").shows("Reports   ✗✓");
    screen.press("\r").shows("Timeline (2 of 2)").shows("refund is 0").press("q");
    screen.press("o").shows("at line 7").press("q");

    screen.press("1").shows("hard-sleep").shows("~ inputs changed");
    screen.press("ry").shows("not reproduced");
    assert_eq!(ids(&repo, &[]), ["test_a.py::test_waits"]);
}

#[test]
fn the_workbench_imports_a_report_as_that_of_a_commit() {
    let repo = Repo::with_script("exit 0");
    repo.write("test_a.py", "def test_waits(): pass\n").commit();
    repo.write("../red.xml", failing("test_a", "test_waits")).write("../green.xml", passing("test_a", "test_waits"));
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings").press("i../red.xml\tHEAD\r").shows("0 passed, 1 failed");
    screen.press("q").shows("✗ failed 1/1");
    screen.press("i../green.xml\tHEAD\r").shows("1 passed, 0 failed").press("q").shows("strong flake");
}

#[test]
fn a_name_that_moves_is_stored_as_the_commit_that_it_names() {
    for command in ["import", "gate"] {
        let repo = Repo::with_script("exit 0");
        for report in [passing("Cart", "pays"), failing("Cart", "pays")] {
            repo.git(&["commit", "--allow-empty", "--message=More work"]);
            repo.write("../report", report).run(&[command, "../report", "--commit=HEAD"]);
        }
        assert_eq!(repo.json(&["history"])["tests"][0]["signal"], "inputs_changed", "{command}");
        assert!(repo.run(&["history", "pays"]).stdout.contains(&repo.git(&["rev-parse", "HEAD"])[..8]), "{command}");
    }
}
