//! Plays one of the simulation's histories through the real binary, with real commits and real imports.

#[path = "../../../src/policy/scattered/world.rs"]
mod world;

use super::{ids, import};
use crate::support::Repo;
use std::fmt::Write;
use std::fs::File;
use world::{FIRST_TEST_FILE, LOCK_FILE, NOTES, World};

const TESTS: usize = 120;
const RUNS: usize = 300;

fn path_of(file: usize) -> String {
    match file {
        NOTES => "notes.md".into(),
        LOCK_FILE => "requirements.txt".into(),
        FIRST_TEST_FILE.. => format!("test_part{}.py", file - FIRST_TEST_FILE),
        module => format!("module{module}.py"),
    }
}

fn content_of(world: &World, file: usize, version: usize) -> String {
    let mut text = format!("# version {version}\n");
    if let Some(test_file) = file.checked_sub(FIRST_TEST_FILE) {
        for module in &world.test_files[test_file].imports {
            writeln!(text, "import module{module}").unwrap();
        }
        for (number, _) in world.tests.iter().enumerate().filter(|(_, test)| test.file == test_file) {
            writeln!(text, "def test_{number}():\n    pass").unwrap();
        }
    }
    text
}

fn branch_name(branch: usize) -> String {
    if branch == 0 { "main".into() } else { format!("work{branch}") }
}

/// Makes a commit for each run, and returns their IDs.
fn commit_all(repo: &Repo, world: &World) -> Vec<String> {
    let mut stream = String::new();
    for (number, run) in world.runs.iter().enumerate() {
        writeln!(stream, "commit refs/heads/{}\nmark :{}", branch_name(run.branch), number + 1).unwrap();
        writeln!(stream, "committer test <test@example.com> {number} +0000\ndata 0").unwrap();
        if let Some(parent) = run.parent {
            writeln!(stream, "from :{}", parent + 1).unwrap();
        }
        for (file, &version) in run.tree.iter().enumerate() {
            let content = content_of(world, file, version);
            writeln!(stream, "M 644 inline {}\ndata {}\n{content}", path_of(file), content.len()).unwrap();
        }
    }
    let stream = File::open(repo.write("../stream", stream).root.join("../stream")).unwrap();
    let mut git = repo.program("git");
    assert!(git.args(["fast-import", "--quiet", "--export-marks=../marks"]).stdin(stream).status().unwrap().success());
    repo.git(&["reset", "-q", "--hard"]);
    repo.read("../marks").lines().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect()
}

#[test]
fn a_simulated_history_meets_the_goal_with_real_commits() {
    let world = World::new(2000, TESTS, RUNS, false);
    let repo = Repo::new();
    for (run, commit) in world.runs.iter().zip(commit_all(&repo, &world)) {
        let mut cases = String::new();
        for (number, (test, failure)) in world.tests.iter().zip(&run.failures).enumerate() {
            let failure = failure.as_ref().map(|message| format!("<failure message='{message}'/>")).unwrap_or_default();
            write!(cases, "<testcase classname='test_part{}' name='test_{number}'>{failure}</testcase>", test.file)
                .unwrap();
        }
        let report = format!("<testsuite name='pytest'>{cases}</testsuite>");
        import(&repo, &report, &["--commit", &commit, "--branch", &branch_name(run.branch)]);
    }

    let is_flaky = |id: &String| world.tests[id.rsplit('_').next().unwrap().parse::<usize>().unwrap()].flake_rate > 0.0;
    let (found, wronged): (Vec<String>, Vec<String>) =
        ids(&repo, &["--signal=scattered"]).into_iter().partition(is_flaky);
    let flaky = world.tests.iter().filter(|test| test.flake_rate > 0.0).count();
    println!("{} of {flaky} flaky tests and {} of {} sound ones", found.len(), wronged.len(), TESTS - flaky);
    assert!(found.len() * 100 >= flaky * 80, "{found:?}");
    assert!(wronged.len() * 100 <= TESTS - flaky, "{wronged:?}");
}
