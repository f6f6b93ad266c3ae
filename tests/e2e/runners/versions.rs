//! A runner that is out of its range of versions is named as the reason for a missing result.

use super::{check, sample};
use crate::support::Repo;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

/// A Go that is too old to build the module.
const OLD_GO: &str =
    "#!/bin/sh\n[ \"$1\" = env ] && echo go1.12.4 && exit\necho 'flag provided but not defined'\nexit 2\n";

#[test]
fn the_version_comes_before_the_runners_own_complaint() {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n")
        .write("a_test.go", "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n");
    let go = repo.folder.path().join("go");
    fs::write(&go, OLD_GO).unwrap();
    fs::set_permissions(&go, Permissions::from_mode(0o755)).unwrap();
    let repo = Repo { first_on_path: Some(repo.folder.path().to_owned()), ..repo };
    repo.commit();

    let sentence = "Go 1.12.4 is older than the versions that flakelab works with (1.19 to 1.x)";
    let rerun = repo.json(&["rerun", "TestA"]);
    assert!(rerun["reason"].as_str().unwrap().starts_with(sentence), "{rerun}");
    let run = repo.json(&["run"]);
    assert!(run["gate"] == "unknown" && run["gaps"].to_string().contains(sentence), "{run}");
    let doctor = repo.json(&["doctor"]);
    let version = doctor["checks"].as_array().unwrap().iter().find(|check| check["name"] == "version").unwrap();
    assert_eq!((&version["status"], &version["found"]), (&"limited".into(), &sentence.into()));
}

#[test]
#[ignore = "needs Go 1.19 in target/tools/go-old"]
fn the_oldest_go() {
    let repo = sample(&["go"]).with_tools_from("go-old");
    // Before Go 1.20, unseeded random numbers are the same in every process.
    check(&repo, &repo.read("cases.tsv").replace("flaky\ttails", "transient"));

    let repo = Repo::new().with_tools_from("go-old");
    let test =
        "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Run(\"b\", func(t *testing.T) { t.Fail() }) }\n";
    repo.write("go.mod", "module m\n").write("a_test.go", test).commit();
    let run = repo.json(&["run"]);
    assert!(run["gate"] == "red" && run["tests"].to_string().contains("a_test.go::TestA/b"), "{run}");
}
