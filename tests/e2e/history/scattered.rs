//! Flakes in a history with one run a commit.

use super::{column, ids, import};
use crate::support::{Repo, Terminal};
use serde_json::{Value, json};

const SENDS: &str = "test_mail.py::test_sends";
const TIMEOUT: &str = "the outbox is still empty";
const WRONG_ADDRESS: &str = "the address is wrong";

/// `test_sends` and `test_rate` fail equally often, each for one commit. `test_rate` was broken every time.
const FLAKES: [u32; 4] = [4, 11, 18, 24];
const BREAKS: [u32; 4] = [2, 9, 15, 21];

fn case(module: &str, name: &str, failure: Option<&str>) -> String {
    let failure = failure.map(|message| format!("<failure message='{message}'/>")).unwrap_or_default();
    format!("<testcase classname='{module}' name='{name}'>{failure}</testcase>")
}

fn report(sends: Option<&str>, rate: Option<&str>) -> String {
    let cases = case("test_mail", "test_sends", sends) + &case("test_tax", "test_rate", rate);
    format!("<testsuite name='pytest'>{cases}</testsuite>")
}

/// A campaign in it runs `run.sh`, and fails every second attempt once the file `flaky` is beside the repository.
fn shop() -> Repo {
    let repo = Repo::new();
    repo.write("test_mail.py", "def test_sends():\n    pass\n");
    repo.write("test_tax.py", "import tax\n\ndef test_rate():\n    assert tax.RATE == 20\n");
    let flaky = repo.root.with_file_name("flaky");
    repo.write("run.sh", format!("[ ! -e '{}' ] || (( RANDOM % 2 ))\n", flaky.display()));
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, run.sh]\n");
    for number in 1..=28 {
        let is_broken = BREAKS.contains(&number);
        repo.write("notes.md", number.to_string());
        repo.write("tax.py", if is_broken { "RATE = 2" } else { "RATE = 20" }).commit();
        // The flaky test was also broken once, in another way.
        let sends = if number == 26 { Some(WRONG_ADDRESS) } else { FLAKES.contains(&number).then_some(TIMEOUT) };
        if number == 26 || number == 27 {
            repo.write("test_mail.py", format!("def test_sends():\n    assert {number}\n")).commit();
        }
        let commit = repo.git(&["rev-parse", "HEAD"]);
        import(&repo, &report(sends, is_broken.then_some("wrong rate")), &["--commit", commit.trim(), "--branch=main"]);
    }
    repo
}

fn history_of(repo: &Repo, test: &str) -> Value {
    repo.json(&["history", test])["tests"][0].clone()
}

/// Runs the campaign that the history offers.
fn settle(repo: &Repo) {
    let command: Vec<String> =
        serde_json::from_value(history_of(repo, SENDS)["scattered"]["rerun"]["command"].clone()).unwrap();
    repo.run(&command[1..].iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn lone_failures_are_told_from_breaks_and_a_campaign_settles_them() {
    let repo = shop();
    assert_eq!(ids(&repo, &["--signal=scattered"]), [SENDS]);
    assert_eq!(ids(&repo, &[])[0], SENDS);
    let test = history_of(&repo, SENDS);
    assert_eq!(column(&test["proof"], "message"), json!([TIMEOUT, TIMEOUT, TIMEOUT]));
    assert_eq!(column(&test["scattered"]["failures"], "change"), json!(vec!["unrelated"; 4]));
    let text = repo.run(&["history", SENDS]).stdout;
    assert!(text.contains("4 lone failures in 28 runs") && text.contains("99% sure"), "{text}");
    assert!(text.contains(&format!("flakelab rerun {SENDS} --runs 60 --fresh")), "{text}");

    settle(&repo);
    let test = history_of(&repo, SENDS);
    assert_eq!([&test["signal"], &test["scattered"]["settled"]], ["scattered", "not_reproduced"]);
    assert_eq!(test["scattered"]["rerun"], Value::Null);

    repo.write("../flaky", "").run(&["rerun", SENDS]);
    let test = history_of(&repo, SENDS);
    assert_eq!([&test["signal"], &test["scattered"]["settled"]], ["strong_flake", "confirmed"]);
}

#[test]
fn a_suspicion_excuses_nothing_until_a_person_quarantines_the_test() {
    let repo = shop();
    let gate = |commit: &str, sends: Option<&str>| {
        repo.write("../report", report(sends, None))
            .run(&["gate", "../report", "--commit", commit, "--branch=main"])
            .code
    };
    assert_eq!(gate("c1", None), 0);
    assert_eq!(repo.json(&["quarantine", "list"])["tests"], json!([]));
    assert_eq!(repo.run(&["quarantine", "add", SENDS, "--reason=it comes and goes"]).code, 0);
    assert_eq!([gate("c2", Some(TIMEOUT)), gate("c3", None), gate("c4", Some(WRONG_ADDRESS))], [0, 0, 1]);

    std::fs::remove_file(repo.root.join(".flakelab/quarantine.yml")).unwrap();
    assert_eq!([gate("c5", None), gate("c6", Some(TIMEOUT))], [0, 1]);
    assert_eq!(repo.json(&["quarantine", "list"])["tests"], json!([]));
}

#[test]
fn a_shallow_clone_goes_by_the_results_alone_until_it_fetches_the_commits() {
    let repo = shop();
    let clone = repo.root.with_file_name("clone");
    repo.git(&["clone", "-q", "--depth=1", &format!("file://{}", repo.root.display()), "../clone"]);
    let store = format!("--store={}", repo.root.join(".git/flakelab").display());
    let clone = Repo { root: clone, ..repo };

    let suspects = clone.json(&["history", "--signal=scattered", &store])["tests"].clone();
    assert_eq!(suspects.as_array().unwrap().len(), 2);
    assert_eq!(suspects[0]["scattered"]["failures"][0]["change"], "unknown");

    clone.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(ids(&clone, &["--signal=scattered", &store]), [SENDS]);
    let log = clone.run(&["history", "--verbose", &store]).stderr;
    assert!(log.contains("DEBUG") && !log.contains("cat-file"), "git is asked only once: {log}");
}

#[test]
fn the_workbench_offers_the_campaign_and_shows_its_answer() {
    let repo = shop();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("Findings").press("2").shows("? scattered 99% sure").shows("Press r to settle it in 60 attempts");
    screen.press("/signal:sc\r").shows("1/1").press("r").shows("run.sh").press("y");
    screen.shows("did not fail in 60 attempts");
}
