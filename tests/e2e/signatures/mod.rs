//! What a quarantine's entry covers. This file has the cases that need only reports, and `matrix` the real tools.

mod matrix;

use crate::support::{Done, Repo};
use serde_json::Value;

const TEST: &str = "def test_pay():\n    assert status() == 200\n    assert total() == 1999\n";

const PAY_GO: &str = r#"package shop

import "testing"

func TestPay(t *testing.T) {
	t.Run("card", func(t *testing.T) {
		t.Fatal("the gateway is busy")
	})
	t.Error("the till is open")
}
"#;

/// Writes a report beside the repository, and gates it.
fn gate(repo: &Repo, commit: &str, cases: &str) -> Done {
    let report = repo.root.with_file_name("report.xml");
    std::fs::write(&report, format!("<testsuite name='{commit}'>{cases}</testsuite>")).unwrap();
    repo.run(&["gate", report.to_str().unwrap(), "--commit", commit])
}

fn decide(repo: &Repo, change: &str, test: &str) -> Value {
    repo.json(&["quarantine", change, test, "--reason", "it is busy"])
}

fn head(repo: &Repo) -> String {
    repo.git(&["rev-parse", "HEAD"]).trim().to_owned()
}

/// pytest's case for `TEST`, which passes if no line of it is given.
fn pytest_case(failing_line: Option<usize>) -> String {
    let failure = failing_line.map(|line| {
        let message = ["assert 503 == 200", "assert 0 == 1999"][line - 2];
        let quote = TEST.lines().nth(line - 1).unwrap();
        let trace = format!("&gt;   {quote}\nE       {message}\n\ntest_pay.py:{line}: AssertionError");
        format!("<failure message='{message}'>{trace}</failure>")
    });
    format!("<testcase classname='test_pay' name='test_pay'>{}</testcase>", failure.unwrap_or_default())
}

/// Makes the quarantine file what flakelab 0.1 wrote for the first assertion in `TEST`.
fn write_broad_entry(repo: &Repo) {
    let signature = blake3::hash(b"fail\ntest_pay.py\nassert # == #").to_hex();
    let added = jiff::Timestamp::now();
    repo.write(
        ".flakelab/quarantine.yml",
        format!(
            "version: 1\ntests:\n- id: test_pay.py::test_pay\n  reason: busy\n  owner: me\n  added: {added}\n  \
             expires: 2999-01-01\n  evidence: {{fails: 1, attempts: 2, flip_rate: 1.0}}\n  signatures:\n  \
             - {{signature: {signature:.32}, message: assert 503 == 200}}\nlog: []\n",
            signature = signature.as_str()
        ),
    );
}

#[test]
fn a_broad_entry_is_honoured_until_a_renewal_narrows_it_to_the_flake() {
    let repo = Repo::new();
    repo.write("test_pay.py", TEST).commit();
    write_broad_entry(&repo);
    assert_eq!(gate(&repo, "aaaaaa1", &pytest_case(Some(3))).code, 0);
    assert_eq!(repo.json(&["quarantine", "list"])["tests"][0]["broad"], true);
    assert!(repo.run(&["quarantine", "list"]).stdout.contains("Broad"));

    // The only stored failure is one that the entry has hidden.
    assert_eq!(gate(&repo, "aaaaaa2", &pytest_case(None)).code, 0);
    let renewed = decide(&repo, "renew", "test_pay");
    assert_eq!(renewed["test"]["broad"], true);
    assert!(renewed["note"].as_str().unwrap().contains("flakelab rerun"));

    assert_eq!(gate(&repo, "aaaaaa2", &pytest_case(Some(2))).code, 0);
    let renewed = decide(&repo, "renew", "test_pay");
    assert_eq!(renewed["test"]["broad"], false);
    assert_eq!(renewed["test"]["signatures"].as_array().unwrap().len(), 1);
    assert_eq!(renewed["test"]["signatures"][0]["statements"][0], "test_pay.py: assert status() == 200");
    assert!(repo.read(".flakelab/quarantine.yml").starts_with("version: 2\n"));
    assert_eq!(gate(&repo, "aaaaaa3", &pytest_case(Some(2))).code, 0);
    assert_eq!(gate(&repo, "aaaaaa4", &pytest_case(Some(3))).code, 1);
}

#[test]
fn a_report_is_read_against_the_source_that_it_ran_on() {
    let repo = Repo::new();
    let script = "it('pays', () => {\n  expect(status).toBe(ok);\n  expect(refund).toBe(ok);\n});\n";
    let case = |line: u32| {
        let trace = format!("Error: expect(received).toBe(expected)\n    at toBe (/ci/pay.test.js:{line}:18)");
        format!("<testcase classname='pays' name='pays'><failure>{trace}</failure></testcase>")
    };
    let before = head(repo.write("pay.test.js", script).commit());
    gate(&repo, &before, "<testcase classname='pays' name='pays'/>");
    gate(&repo, &before, &case(2));
    decide(&repo, "add", "pays");

    let after = head(repo.write("pay.test.js", format!("// moved\n{script}")).commit());
    for (commit, line, code) in [(&before, 3, 1), (&after, 3, 0), (&after, 4, 1)] {
        assert_eq!(gate(&repo, commit, &case(line)).code, code, "line {line}");
    }
}

#[test]
fn a_go_parent_is_covered_with_its_subtest_but_not_for_a_failure_of_its_own() {
    let repo = Repo::new();
    repo.write("go.mod", "module shop\n").write("pay_test.go", PAY_GO).commit();
    let case = |name: &str, said: Option<&str>| {
        let failure = said.map(|said| format!("<failure message='Failed'>=== RUN   {name}\n{said}</failure>"));
        format!("<testcase classname='shop' name='{name}'>{}</testcase>", failure.unwrap_or_default())
    };
    let report = |subtest, parent| case("TestPay/card", subtest) + &case("TestPay", parent);
    let busy = Some("    pay_test.go:7: the gateway is busy\n");
    gate(&repo, "aaaaaa1", &report(None, None));
    gate(&repo, "aaaaaa1", &report(busy, Some("")));
    decide(&repo, "add", "pay_test.go::TestPay/card");

    for (index, (subtest, parent, code)) in [
        (busy, Some(""), 0),
        (None, Some(""), 1),
        (busy, Some("    pay_test.go:9: the till is open\n"), 1),
        (Some("    pay_test.go:7: the card was charged twice\n"), Some(""), 1),
    ]
    .into_iter()
    .enumerate()
    {
        gate(&repo, &format!("bbbbbb{index}"), &report(None, None));
        assert_eq!(gate(&repo, &format!("cccccc{index}"), &report(subtest, parent)).code, code, "{index}");
    }
}

#[test]
fn an_export_keeps_what_an_entry_needs() {
    let repo = Repo::new();
    repo.write("test_pay.py", TEST).commit();
    gate(&repo, "aaaaaa1", &pytest_case(None));
    gate(&repo, "aaaaaa1", &pytest_case(Some(2)));
    assert_eq!(repo.run(&["export", "--out", "../events.jsonl"]).code, 0);
    std::fs::remove_dir_all(repo.root.join(".git/flakelab")).unwrap();
    assert_eq!(repo.run(&["import", "../events.jsonl"]).code, 0);
    write_broad_entry(&repo);
    assert_eq!(decide(&repo, "renew", "test_pay")["test"]["broad"], false);
    assert_eq!(gate(&repo, "aaaaaa2", &pytest_case(Some(2))).code, 0);
}

#[test]
fn a_renewal_narrows_an_entry_from_the_failures_that_version_1_stored() {
    let repo = Repo::new();
    repo.add_sample("store-v1/project").commit();
    let store = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/store-v1/history.db");
    repo.write(".git/flakelab/history.db", std::fs::read(store).unwrap());
    let listed = repo.json(&["quarantine", "list"]);
    assert_eq!(listed["tests"][0]["broad"], true);
    let renewed = decide(&repo, "renew", listed["tests"][0]["id"].as_str().unwrap());
    assert_eq!(renewed["test"]["broad"], false, "{renewed}");
    assert!(renewed["test"]["signatures"][0]["statements"][0].as_str().unwrap().starts_with("test_shop.py: raise "));
}
