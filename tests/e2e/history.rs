use crate::support::{Done, Repo, SLEEPY, Terminal};
use serde_json::{Value, json};
use std::io::Write;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/reports");

fn junit(class: &str, name: &str, fails: bool) -> String {
    let failure = if fails { "<failure message='refund is 0'>at line 7</failure>" } else { "" };
    format!(
        "<testsuite name='s'><testcase classname='{class}' name='{name}' time='1,5'>{failure}</testcase></testsuite>"
    )
}

fn import(repo: &Repo, report: &str, options: &[&str]) -> Value {
    repo.write("../report", report).json(&[&["import", "../report"], options].concat())["files"][0].clone()
}

fn ids(repo: &Repo, options: &[&str]) -> Vec<String> {
    let history = repo.json(&[&["history"], options].concat());
    history["tests"].as_array().unwrap().iter().map(|test| test["id"].as_str().unwrap().into()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_report_is_the_same_in_any_wrapping_and_goes_in_once() {
    let (repo, report) = (Repo::new(), junit("c", "t", true));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in [
        ("../../escape.xml", report.clone().into_bytes()),
        ("logs/a.gz", gzip(report.as_bytes())),
        ("log.txt", "hello".into()),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    repo.write("in/a.zip", zip.finish().unwrap().into_inner())
        .write("in/deep/b", gzip(report.as_bytes()))
        .write("in/coverage.xml", "<coverage/>");
    std::os::unix::fs::symlink(SAMPLES, repo.root.join("in/link")).unwrap();
    let answer = repo.json(&["import", "in"]);
    let files: Vec<_> =
        answer["files"].as_array().unwrap().iter().map(|it| json!([it["path"], it["failed"], it["added"]])).collect();
    assert_eq!(
        json!(files),
        json!([["in/a.zip!../../escape.xml", 1, 1], ["in/a.zip!logs/a.gz", 1, 0], ["in/deep/b", 1, 0]])
    );
    let piped: Done = repo
        .command(&["import", "-"])
        .stdin(std::fs::File::open(repo.root.join("in/a.zip")).unwrap())
        .output()
        .unwrap()
        .into();
    assert!(piped.code == 0 && piped.stdout.contains("already stored"), "{piped:?}");
    assert_eq!(repo.json(&["history"])["tests"][0]["fails"], 1);
}

#[test]
fn cut_off_gzip_keeps_its_records_and_damaged_gzip_is_refused() {
    let cases: String = (0..2000).map(|n| format!("<testcase name='t{n}'/>\n")).collect();
    let (repo, mut bytes) = (Repo::new(), gzip(format!("<testsuite>{cases}</testsuite>").as_bytes()));
    for (length, passed) in [(bytes.len() / 2, 500..=1500), (bytes.len() - 4, 2000..=2000), (5, 0..=0)] {
        let file = &repo.write("cut.gz", &bytes[..length]).json(&["import", "cut.gz"])["files"][0];
        assert!(file["incomplete"] == true && passed.contains(&file["passed"].as_u64().unwrap()), "{file}");
    }
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    repo.write("bad.gz", bytes).run(&["import", "bad.gz"]).assert_refused(&["bad.gz", "damaged"]);
}

#[test]
fn a_malformed_file_is_refused_whole_and_the_others_go_in() {
    let repo = Repo::new();
    repo.write("bad.xml", junit("c", "lost", false).replace("</testsuite>", "\n</oops>"))
        .write("good.xml", junit("c", "kept", false));
    repo.write("cut.xml", junit("c", "salvaged", false).replace("</testsuite>", "<testc"));
    let done = repo.run(&["import", "bad.xml", "missing.xml", "good.xml", "cut.xml", "--format=json"]);
    done.assert_refused(&["bad.xml: line 2:", "missing.xml: cannot open it"]);
    assert_eq!(done.json()["files"][3]["incomplete"], true);
    assert_eq!(ids(&repo, &[]), ["s::c::kept", "s::c::salvaged"]);
}

#[test]
fn signals_come_with_their_proof_and_never_from_the_local_head() {
    let repo = Repo::new();
    repo.commit();
    import(&repo, &junit("c", "unplaced", true), &[]);
    import(&repo, &junit("c", "unplaced", false), &[]);
    for (commit, fails) in [("c1", false), ("c2", false), ("c3", true), ("c4", true)] {
        import(&repo, &junit("c", "breaks", fails), &["--commit", commit, "--branch=main"]);
    }
    import(&repo, &junit("c", "flakes", true), &["--commit=c1", "--at=2020-01-01"]);
    repo.write("../report", junit("c", "flakes", false));
    assert!(
        repo.command(&["import", "../report", "--at=2020-01-02"])
            .env("GITHUB_SHA", "c1")
            .output()
            .unwrap()
            .status
            .success()
    );

    let history = repo.json(&["history"]);
    let field = |name: &str| Value::from_iter(history["tests"].as_array().unwrap().iter().map(|it| it[name].clone()));
    assert_eq!(
        (field("signal"), field("broken_since")),
        (json!(["strong_flake", "broken", "inputs_changed"]), json!([null, "c3", null]))
    );
    assert_eq!(
        (field("flip_rate"), field("time_lost_ms")),
        (json!([1.0, 1.0 / 3.0, 1.0]), json!([1500.0, 3000.0, 1500.0]))
    );
    assert_eq!(
        [&history["tests"][0]["proof"][0]["outcome"], &history["tests"][0]["proof"][1]["outcome"]],
        ["fail", "pass"]
    );
    assert_eq!(
        (&history["signatures"][0]["count"], history["signatures"][0]["tests"].as_array().unwrap().len()),
        (&json!(4), 3)
    );
    assert_eq!([ids(&repo, &["--signal=broken"]), ids(&repo, &["--branch=main"])], [["s::c::breaks"]; 2]);
    assert_eq!(ids(&repo, &["--since=30d", "--sort=name"]), ["s::c::breaks", "s::c::unplaced"]);

    assert_eq!(repo.json(&["history", "prune", "--older-than=30d"])["pruned"], 2);
    assert_eq!(ids(&repo, &[]), ["s::c::breaks", "s::c::unplaced"]);
}

#[test]
fn replays_are_no_trials_and_bazel_keeps_its_word_but_not_its_environment() {
    let repo = Repo::new();
    let secret =
        r#"{"id":{"unstructuredCommandLine":{}},"unstructuredCommandLine":{"args":["--client_env=TOKEN=hunter2"]}}"#;
    import(
        &repo,
        &format!("{secret}\n{}", std::fs::read_to_string(format!("{SAMPLES}/bazel/flaky.jsonl")).unwrap()),
        &[],
    );
    repo.json(&["import", &format!("{SAMPLES}/bazel/cached.jsonl"), &format!("{SAMPLES}/bazel/failed_to_build.jsonl")]);
    let history = repo.json(&["history"]);
    let rows: Vec<_> = history["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["final_status"], it["passes"], it["fails"], it["cached"]]))
        .collect();
    assert_eq!(json!(rows), json!([["FLAKY", 1, 2, 0], ["PASSED", 0, 0, 1]]));
    assert!(
        !String::from_utf8_lossy(&std::fs::read(repo.root.join(".git/flakelab/history.db")).unwrap())
            .contains("hunter2")
    );
}

#[test]
fn reported_tests_find_their_source_and_namesakes_stay_apart() {
    let repo = Repo::new();
    repo.write("api/tests/test_a.py", "class TestX:\n  def test_y(self): pass\ndef test_z(): pass")
        .write("web/tests/test_a.py", "def test_z(): pass");
    repo.write("go/go.mod", "module example.com/m\n")
        .write("go/q/q_test.go", "package q\nfunc TestDrain(t *testing.T) {}")
        .write("go/r/r_test.go", "package r\nfunc TestDrain(t *testing.T) {}");
    repo.write("rs/Cargo.toml", "[package]\nname = \"shop\"\n")
        .write("rs/src/cart.rs", "mod tests { #[test] fn adds() {} }")
        .write("rs/tests/it.rs", "#[test] fn adds() {}");
    repo.write(
        "src/test/java/shop/CartTest.java",
        "class CartTest { @Nested class In { @Test void holds(int n) {} } }",
    );
    repo.write("web/cart.test.js", "describe('cart', () => it('adds (1+1)', () => {}))");
    let jest = |file: &str| {
        json!({"testResults": [{"name": file, "assertionResults": [{"ancestorTitles": ["cart"], "title": "adds (1+1)", "status": "passed"}]}]}).to_string()
    };
    for (report, want) in [
        (junit("tests.test_a.TestX", "test_y[a/b]", false), "api/tests/test_a.py::TestX::test_y[a/b]"),
        (junit("web.tests.test_a", "test_z", false), "web/tests/test_a.py::test_z"),
        (junit("tests.test_a", "test_z", false), "s::tests.test_a::test_z"),
        (junit("example.com/m/q", "TestDrain/twice", false), "go/q/q_test.go::TestDrain/twice"),
        (junit("example.com/other/q", "TestDrain", false), "s::example.com/other/q::TestDrain"),
        (junit("shop", "cart::tests::adds", false), "rs/src/cart.rs::tests::adds"),
        (junit("shop::it", "adds", false), "rs/tests/it.rs::adds"),
        (junit("shop.CartTest$In", "holds(int)[2]", false), "src/test/java/shop/CartTest.java::CartTest::In::holds[2]"),
        (jest("/ci/work/web/cart.test.js"), "web/cart.test.js::cart::adds (1+1)"),
        (jest("/ci/work/old/cart.test.js"), "/ci/work/old/cart.test.js::cart::adds (1+1)"),
    ] {
        let before = ids(&repo, &[]);
        import(&repo, &report, &[]);
        assert_eq!(ids(&repo, &[]).into_iter().filter(|id| !before.contains(id)).collect::<Vec<_>>(), [want]);
    }
    let browsers = junit("c", "t", true).replace("name='s'", "name='s' hostname='one'")
        + &junit("c", "t", false).replace("name='s'", "name='s' hostname='two'");
    import(&repo, &format!("<testsuites>{browsers}</testsuites>"), &["--commit=c1"]);
    import(&repo, "1..2\nok 1 - same\nnot ok 2 - same\n", &["--commit=c1"]);
    assert_eq!(ids(&repo, &["--signal=strong_flake"]), [""; 0]);
}

#[test]
fn an_export_gives_the_same_history_again() {
    let repo = Repo::with_script("echo boom; exit $((RANDOM % 2))");
    repo.write("test_a.py", SLEEPY).json(&["rerun", "t.sh::it", "--runs=6", "--no-early-exit"]);
    import(&repo, &junit("test_a", "test_waits", true), &[]);
    // Some of these durations need every digit of a float.
    let timed: String = (1..200).map(|n| format!("<testcase name='t' time='0.010856{n:03}'/>")).collect();
    import(&repo, &format!("<testsuite>{timed}</testsuite>"), &[]);
    repo.json(&["import", SAMPLES, "--commit=c1", "--platform=linux"]);
    let events = repo.run(&["export"]).stdout;
    let is_plain_v1 = |event: Value| {
        ["target", "configuration", "suite", "case"]
            .iter()
            .all(|part| event["payload"]["test_attempt_completed"]["test"][part] != "")
    };
    assert!(
        events.lines().count() > 100 && events.lines().all(|line| is_plain_v1(serde_json::from_str(line).unwrap()))
    );
    assert_eq!(import(&repo, &events, &[])["added"], 0);
    assert_eq!(import(&repo, &events, &["--store=../other", "--commit=elsewhere"])["added"], events.lines().count());
    assert!(repo.json(&["history", "--store=../other"]) == repo.json(&["history"]));
    let again = repo.run(&["export", "--store=../other"]).stdout;
    assert_eq!(again.lines().count(), events.lines().count());
    again.lines().zip(events.lines()).for_each(|(again, first)| assert_eq!(again, first));
}

#[test]
fn a_kill_leaves_each_file_wholly_in_or_out() {
    let repo = Repo::new();
    let cases: String = (0..60_000).map(|n| format!("<testcase classname='big' name='t{}'/>", n % 50)).collect();
    repo.write("small.xml", junit("c", "t", false)).write("big.xml", format!("<testsuite>{cases}</testsuite>"));
    repo.json(&["import", "small.xml"]);
    let mut child = repo.start(&["import", "big.xml"]);
    // The write lock shows that the file is on its way in.
    let db = rusqlite::Connection::open(repo.root.join(".git/flakelab/history.db")).unwrap();
    db.busy_timeout(std::time::Duration::ZERO).unwrap();
    crate::support::wait_until("the import has begun", || {
        db.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err() || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    let passes = || {
        repo.json(&["history"])["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["passes"].as_u64().unwrap())
            .sum::<u64>()
    };
    assert!(matches!(passes(), 1 | 60_001));
    repo.json(&["import", "big.xml"]);
    assert_eq!(passes(), 60_001);
}

#[test]
fn the_workbench_imports_follows_other_writers_and_reruns() {
    let repo = Repo::with_script("exit 0");
    repo.write("test_a.py", SLEEPY)
        .write(".flakelab/config.yml", "runner: {command: ['true']}")
        .write("../ci.xml", junit("test_a", "test_waits", true));
    let mut screen = Terminal::open(&repo, &[]);
    screen
        .shows("hard-sleep")
        .press("i../ci.xml\r")
        .shows("junit, 0 passed, 1 failed")
        .press("q")
        .shows("✗ failed 1/1");
    import(&repo, &junit("test_a", "test_waits", false), &[]);
    screen
        .shows("~ inputs changed")
        .shows("Reports   ✗✓")
        .press("\r")
        .shows("Timeline (2 of 2)")
        .shows("refund is 0")
        .press("q");
    screen
        .press("o")
        .shows("at line 7")
        .press("q1")
        .shows("hard-sleep")
        .shows("~ inputs changed")
        .press("ry")
        .shows("transient");
    assert_eq!(ids(&repo, &[]), ["test_a.py::test_waits"]);
}
