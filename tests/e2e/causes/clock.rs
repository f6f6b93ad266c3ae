//! Other dates, which must not break a sound test.

use crate::support::Repo;
use serde_json::Value;

const DATES: [&str; 2] = ["2001-06-01", "2041-06-01"];

fn sample() -> Repo {
    let repo = Repo::new();
    repo.add_sample("timed-waits").write(".gitignore", "target\nCargo.lock\n__pycache__\n").commit();
    repo
}

fn provoke(repo: &Repo, test: &str, date: &str, timeout: &str) -> Value {
    repo.json(&["provoke", test, "--clock", date, "--runs=1", "--timeout", timeout])
}

#[track_caller]
fn assert_passes_on_other_dates(repo: &Repo, test: &str) {
    for date in DATES {
        let answer = provoke(repo, test, date, "60");
        assert_eq!(answer["passes"], 1, "{answer}");
    }
}

#[test]
#[ignore = "needs pytest and libfaketime"]
fn timed_waits_end_in_python_and_rust() {
    let repo = sample();
    assert_passes_on_other_dates(&repo, "test_waits.py::test_waits");
    assert_passes_on_other_dates(&repo, "waits.rs::waits");
}

#[test]
#[ignore = "needs Node, Ruby, Java and libfaketime"]
fn timed_waits_end_in_node_ruby_and_java() {
    let repo = sample();
    for (program, file) in [("node", "waits.js"), ("ruby", "waits.rb"), ("java", "Waits.java")] {
        repo.write(".flakelab/config.yml", format!("runner:\n  command: [{program}, {file}]\n"));
        assert_passes_on_other_dates(&repo, &format!("{file}::waits"));
    }
}

#[test]
#[ignore = "needs libfaketime"]
fn a_hang_is_the_dates_doing_only_if_a_faked_today_passes() {
    let hangs_in_2041 = Repo::with_script("[ $(date +%Y) != 2041 ] || sleep 600");
    let answer = provoke(&hangs_in_2041, "t.sh::it", "2041-06-01", "3");
    assert_eq!(answer["fails"], 1, "{answer}");

    let hangs_when_faked = Repo::with_script("[ -z \"$FAKETIME\" ] || sleep 600");
    let answer = provoke(&hangs_when_faked, "t.sh::it", "2041-06-01", "0.5");
    assert!(answer["fails"] == 0 && answer.to_string().contains("hung under a faked clock"), "{answer}");
}
