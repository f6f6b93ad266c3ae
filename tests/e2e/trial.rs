//! The differential trial in `trial/`, which must catch a flakelab that lies.

use crate::support::{Done, Repo};
use std::fs;
use std::os::unix::fs::PermissionsExt;

const TESTS: &str = "def test_adds():
    assert 1 + 1 == 2


def test_subtracts():
    assert 2 - 1 == 1
";

/// Holds the trial of a flakelab whose every call goes through this shell script, as `$FLAKELAB`.
fn trial_of(script: &str) -> Done {
    let repo = Repo::new();
    repo.write("pytest.ini", "").write("test_sums.py", TESTS).write(".gitignore", "__pycache__\n").commit();
    let wrapper = repo.temp().join("flakelab");
    fs::write(&wrapper, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();

    let mut trial = repo.program("python3");
    trial.args(["-B", "-m", "trial", ".", "pytest", "--flakelab"]).arg(&wrapper);
    trial.env("PYTHONPATH", env!("CARGO_MANIFEST_DIR")).env("FLAKELAB", env!("CARGO_BIN_EXE_flakelab"));
    let done = Done::from(trial.output().unwrap());
    assert_eq!(repo.git(&["status", "--porcelain"]), "", "the checkout is restored");
    done
}

#[test]
#[ignore = "needs pytest"]
fn finds_no_disagreement_with_flakelab() {
    let done = trial_of(r#"exec "$FLAKELAB" "$@""#);
    assert_eq!(done.code, 0, "{done:?}");
    assert!(done.stdout.contains("| pytest | 2 | green | red | red | red | green | red | green |"), "{done:?}");
}

#[test]
#[ignore = "needs pytest"]
fn catches_a_flakelab_that_is_always_green_and_reports_a_test_that_never_ran() {
    let done = trial_of(r#""$FLAKELAB" "$@" | sed s/test_subtracts/test_divides/"#);
    assert_eq!(done.code, 1, "{done:?}");
    for disagreement in [
        "As it is: 1 passed only for the own command, such as: test_sums test_subtracts",
        "As it is: 1 passed only for flakelab, such as: test_sums test_divides",
        "Test broken: flakelab is green, and should be red",
        "Set-up broken: flakelab is green, and should be not green",
        "Teardown broken: flakelab is green, and should be not green",
        "Quarantined: flakelab is green on the flake before it is quarantined",
        "Broken another way: flakelab is green, and should be red",
    ] {
        assert!(done.stderr.contains(disagreement), "no {disagreement:?} in {done:?}");
    }
}
