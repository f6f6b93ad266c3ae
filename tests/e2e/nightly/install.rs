//! Workflows that download a release archive.

use super::job::read_workflow;
use super::{NIGHTLY, PULL_REQUEST};
use crate::support::{Done, Repo};

/// Packs a stand-in for the binary as `scripts/archive` packs the real one. Returns its URL and its checksum.
fn archive(repo: &Repo) -> (String, String) {
    let script = "cd .. && mkdir release && echo the binary > release/flakelab
        tar -czf release.tar.gz release && sha256sum release.tar.gz";
    let done = Done::from(repo.program("bash").args(["-ec", script]).output().unwrap());
    let url = format!("file://{}", repo.root.with_file_name("release.tar.gz").display());
    (url, done.stdout.split(' ').next().unwrap().to_owned())
}

/// Runs the first step of the job that shares the history. Returns the folder that it has put on the PATH.
fn install(repo: &Repo) -> Option<String> {
    let workflow = read_workflow(repo, NIGHTLY);
    let mut bash = repo.program("bash");
    bash.args(["-ec", workflow["jobs"]["share"]["steps"][0]["run"].as_str().unwrap()]);
    bash.envs(workflow["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    bash.env("RUNNER_TEMP", repo.temp()).env("GITHUB_PATH", repo.temp().join("path"));
    bash.output().unwrap().status.success().then(|| repo.read("../tmp/path").trim().to_owned())
}

#[test]
#[ignore = "needs curl and actionlint"]
fn every_job_downloads_the_archive_and_builds_nothing() {
    let repo = Repo::new();
    let (url, checksum) = archive(&repo);
    assert_eq!(repo.run(&["init", "--github", "--archive", &url, "--sha256", &checksum]).code, 0);
    assert!(!(repo.read(NIGHTLY) + &repo.read(PULL_REQUEST)).contains("cargo install"));
    let linted = Done::from(repo.program("actionlint").output().unwrap());
    assert_eq!(linted.code, 0, "{linted:?}");

    let folder = install(&repo).unwrap();
    assert_eq!(repo.read(&format!("{folder}/flakelab")), "the binary\n");
}

#[test]
#[ignore = "needs curl"]
fn an_archive_with_another_checksum_is_not_unpacked() {
    let repo = Repo::new();
    let (url, _) = archive(&repo);
    assert_eq!(repo.run(&["init", "--github", "--archive", &url, "--sha256", &"0".repeat(64)]).code, 0);
    assert_eq!(install(&repo), None);
    assert!(repo.temp().join("flakelab-release/archive.tar.gz").exists());
    assert!(!repo.temp().join("flakelab-release/flakelab").exists());
}

#[test]
fn an_archive_needs_a_whole_checksum() {
    let repo = Repo::new();
    for checksum in [&[][..], &["--sha256", "4f2a"]] {
        let done = repo.run(&[&["init", "--github", "--archive", "file:///release.tar.gz"], checksum].concat());
        assert!(done.code == 2 && done.stderr.contains("--sha256"), "{done:?}");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
