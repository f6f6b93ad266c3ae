//! What the history says of a test once it has been mended, and of the same test with other parameters.

use super::import;
use crate::support::Repo;
use std::path::PathBuf;

const FAILS_IN_INDIA: &str = "if [ \"$TZ\" = Asia/Kolkata ]; then echo 'off by half an hour'; exit 1; fi";

/// Imports a report of one test for a new commit.
fn report(repo: &Repo, name: &str, result: &str) {
    repo.git(&["commit", "--allow-empty", "--message=More work"]);
    let case = format!(r#"<testcase file="t.sh" name="{name}">{result}</testcase>"#);
    import(repo, &format!("<testsuite>{case}</testsuite>"), &["--commit=HEAD"]);
}

fn story(repo: &Repo, test: &str) -> String {
    repo.run(&["history", test]).stdout
}

/// The test fails on code that was never committed. `before_the_fix` may then disturb the store.
fn fixed_before_a_commit(before_the_fix: fn(&Repo)) -> Repo {
    let repo = Repo::with_script("exit 0");
    repo.write("t.sh", format!("# Pays\n\n{FAILS_IN_INDIA}\n")).write("notes.txt", "to do");
    assert_eq!(repo.run(&["provoke", "t.sh::it", "--zone=Asia/Kolkata", "--runs=2"]).code, 1);
    before_the_fix(&repo);
    repo.write("t.sh", "# Pays\n\nexit 0\n");
    assert_eq!(repo.json(&["verify", "t.sh::it"])["result"], "fixed");
    repo
}

#[test]
fn a_fix_of_uncommitted_work_outlasts_other_edits_but_not_its_revert() {
    let repo = fixed_before_a_commit(|_| {});
    repo.commit().write("t.sh", "# Pays by card\n\nexit 0\n").write("notes.txt", "done");
    let told = story(&repo, "t.sh::it");
    assert!(told.contains("t.sh::it  ✓ fixed") && !told.contains("Next:"), "{told}");

    repo.write("t.sh", format!("# Pays by card\n\n{FAILS_IN_INDIA}\n"));
    assert!(first_row(&repo).starts_with("≈ provoked"), "{}", first_row(&repo));
}

#[test]
fn a_fix_whose_lines_are_not_known_is_remembered_after_other_edits() {
    let repo = fixed_before_a_commit(|repo| {
        repo.write(".git/flakelab/history.db.edits", "damaged");
    });
    repo.write("README.md", "A shop");
    let told = story(&repo, "t.sh::it");
    assert!(told.contains("◌ was fixed") && told.contains("Prove it again"), "{told}");
}

#[test]
fn a_failure_of_one_parameter_ends_the_fix_of_the_whole_test() {
    let repo = fixed_before_a_commit(|_| {});
    report(&repo, "it[card]", "");
    assert!(story(&repo, "t.sh::it").contains("t.sh::it  ✓ fixed"));
    report(&repo, "it[card]", "<failure message='refund is 0'/>");
    assert!(!story(&repo, "t.sh::it").contains("t.sh::it  ✓ fixed"));
}

#[test]
fn a_break_that_has_ended_leaves_no_cause_to_find() {
    let story_after = |results: &str| {
        let repo = Repo::with_script("exit 0");
        repo.commit();
        for result in results.chars() {
            report(&repo, "it", if result == 'F' { "<failure message='refund is 0'/>" } else { "" });
        }
        story(&repo, "t.sh::it")
    };
    let mended = story_after("PFFFPP");
    assert!(mended.contains("It failed 3 runs in a row, and has passed 2 since."), "{mended}");
    assert!(!mended.contains("Next:"), "{mended}");
    for perhaps_flaky in ["PFPP", "PFFPFP", "PFFF"] {
        let told = story_after(perhaps_flaky);
        assert!(told.contains("Next:") && !told.contains("in a row"), "{told}");
    }
}

#[test]
fn a_name_that_fits_several_parameters_means_their_test() {
    let repo = Repo::with_script("exit 0");
    repo.commit();
    for name in ["pays[card]", "pays[cash]", "repays[card]"] {
        report(&repo, name, "");
    }
    assert_eq!(repo.json(&["history", "pays"])["tests"].as_array().unwrap().len(), 2);
    repo.run(&["history", "card"]).assert_refused(&["fits 2 tests"]);
}

const POLLUTED_SUITE: &str = "import pytest

SETTINGS = {'currency': 'USD'}

def test_switch():
    SETTINGS['currency'] = 'EUR'
    # put back

@pytest.mark.parametrize('way', ['card', 'cash'])
def test_pays(way):
    assert SETTINGS['currency'] == 'USD'
";

/// Both parameters fail in a run. Then `diagnosed` is diagnosed, the polluter is mended, and the fix is proved.
fn polluter_mended_for(diagnosed: &str) -> Repo {
    let pythons = std::env::var_os("FLAKELAB_TEST_PYTHONS").expect("FLAKELAB_TEST_PYTHONS is set by .ci/run");
    let repo = Repo::new();
    repo.write("test_shop.py", POLLUTED_SUITE).write(".gitignore", ".venv\n__pycache__\n").commit();
    std::os::unix::fs::symlink(PathBuf::from(pythons).join("newest"), repo.root.join(".venv")).unwrap();
    assert_eq!(repo.run(&["run"]).code, 1);
    assert_eq!(repo.json(&["diagnose", diagnosed, "--only=polluted", "--budget=900"])["cause"], "polluted");
    assert_ne!(repo.json(&["verify", "test_shop.py::test_pays[cash]"])["result"], "fixed");

    repo.write("test_shop.py", POLLUTED_SUITE.replace("# put back", "SETTINGS['currency'] = 'USD'"));
    assert_eq!(repo.json(&["verify", diagnosed])["result"], "fixed");
    repo
}

#[test]
#[ignore = "needs pytest"]
fn a_parameter_that_failed_alike_is_verified_with_the_polluter_of_another() {
    let repo = polluter_mended_for("test_shop.py::test_pays[card]");
    let twin = "test_shop.py::test_pays[cash]";
    let verified = repo.json(&["verify", twin]);
    assert_eq!(verified["result"], "fixed", "{verified:#}");
    assert!(verified["notes"].to_string().contains("those of test_pays[card]"), "{verified:#}");

    assert_eq!(repo.run(&["quarantine", "add", twin, "--reason=polluted"]).code, 0);
    repo.write("test_shop.py", format!("# The fix has gone.\n{POLLUTED_SUITE}"));
    assert_eq!(repo.json(&["verify", twin])["result"], "still_failing");
    assert_eq!(repo.json(&["quarantine", "list"])["tests"][0]["readiness"]["unverified"], true);
}

#[test]
#[ignore = "needs pytest"]
fn a_parameter_that_has_failed_since_the_fix_borrows_nothing() {
    let repo = polluter_mended_for("test_shop.py::test_pays[card]");
    let second_polluter = "def pytest_runtest_setup(item):
    if item.name == 'test_pays[cash]' and len(item.session.items) == 3:
        item.module.SETTINGS['currency'] = 'EUR'
";
    repo.write("conftest.py", second_polluter);
    assert_eq!(repo.run(&["run"]).code, 1);
    repo.write("README.md", "A shop");
    assert_eq!(repo.json(&["verify", "test_shop.py::test_pays[cash]"])["result"], "not_enough_evidence");
}

#[test]
#[ignore = "needs pytest"]
fn a_fix_that_is_proved_for_the_whole_test_holds_for_the_parameters_that_failed_so() {
    let repo = polluter_mended_for("test_shop.py::test_pays");
    let told = story(&repo, "test_shop.py::test_pays[cash]");
    assert!(told.contains("✓ fixed") && !told.contains("Next:"), "{told}");
}

#[test]
fn a_diagnosis_of_other_code_admits_a_failing_test_only_once_it_has_passed_again() {
    let repo = Repo::with_script("if [ \"${TZ:-UTC}\" != UTC ]; then echo 'off by half an hour'; exit 1; fi");
    report(&repo, "it", "");
    let in_utc = |arguments: &[&str]| repo.command(arguments).env("TZ", "UTC").output().unwrap().status.code();
    assert_eq!(in_utc(&["diagnose", "t.sh::it", "--only=timezone", "--budget=900"]), Some(1));
    repo.write("README.md", "A shop").commit();
    report(&repo, "it", "<failure message='off by half an hour'/>");

    let add = ["quarantine", "add", "t.sh::it", "--reason=time zones"];
    repo.run(&add).assert_refused(&["changed since its diagnosis", "flakelab rerun", "--force"]);
    assert_eq!(in_utc(&["rerun", "t.sh::it", "--runs=1"]), Some(0));
    assert_eq!(repo.run(&add).code, 0);
}

fn first_row(repo: &Repo) -> String {
    repo.run(&["history"]).stdout.lines().nth(1).unwrap().to_owned()
}

#[test]
fn a_test_that_can_be_made_to_fail_comes_before_a_break_that_was_mended() {
    let repo = Repo::with_script(FAILS_IN_INDIA);
    assert_eq!(repo.run(&["provoke", "t.sh::it", "--zone=Asia/Kolkata", "--runs=2"]).code, 1);
    for result in ["<failure message='refund is 0'/>", ""] {
        report(&repo, "another", result);
    }
    assert!(first_row(&repo).ends_with("t.sh::it"), "{}", first_row(&repo));
}

#[test]
fn a_released_test_rests_until_it_fails_again() {
    let repo = Repo::with_script("exit 0");
    let failure = "<failure message='refund is 0'/>";
    for (result, at) in [(failure, "--at=2020-01-01"), ("", "--at=2020-01-02")] {
        let case = format!(r#"<testsuite><testcase file="t.sh" name="it">{result}</testcase></testsuite>"#);
        import(&repo, &case, &["--commit=HEAD", at]);
    }
    assert_eq!(repo.run(&["quarantine", "add", "t.sh::it", "--reason=refunds"]).code, 0);
    assert!(first_row(&repo).starts_with("≈ strong flake"));

    assert_eq!(repo.run(&["quarantine", "release", "t.sh::it", "--reason=mended"]).code, 0);
    assert!(first_row(&repo).starts_with("✓ released") && !story(&repo, "t.sh::it").contains("Next:"));
    report(&repo, "it", failure);
    assert!(first_row(&repo).starts_with("≈ strong flake"));
}

fn add_and_release(repo: &Repo, test: &str) {
    assert_eq!(repo.run(&["quarantine", "add", test, "--reason=refunds", "--force"]).code, 0);
    assert_eq!(repo.run(&["quarantine", "release", test, "--reason=early"]).code, 0);
}

#[test]
fn an_early_release_hides_no_test_that_fails_today() {
    let repo = Repo::with_script("exit 1");
    assert_eq!(repo.json(&["rerun", "t.sh::it", "--runs=3"])["verdict"], "real_failure");
    add_and_release(&repo, "t.sh::it");
    assert!(first_row(&repo).starts_with("✗ real failure"), "{}", first_row(&repo));
}

#[test]
fn a_release_is_held_against_a_failure_that_many_passes_have_followed() {
    let is_released_after_failing_at = |at: Option<&str>| {
        let repo = Repo::with_script("exit 0");
        let import_run = |number: u32, result: &str, at: Option<&str>| {
            let case = format!(r#"<testsuite><testcase file="t.sh" name="it">{result}</testcase></testsuite>"#);
            let run = format!("--run={number}");
            import(&repo, &case, &Vec::from_iter(["--commit=HEAD", &run].into_iter().chain(at)));
        };
        import_run(0, "", Some("--at=2020-01-01"));
        add_and_release(&repo, "t.sh::it");
        import_run(1, "<failure message='refund is 0'/>", at);
        (2..35).for_each(|number| import_run(number, "", None));
        first_row(&repo).starts_with("✓ released")
    };
    assert!(is_released_after_failing_at(Some("--at=2020-01-02")));
    assert!(!is_released_after_failing_at(None));
}
