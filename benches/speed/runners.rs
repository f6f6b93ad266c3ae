//! Each runner's attempts a second, beside its own command in a loop: on a trivial test, and on ordinary ones.

use crate::comparison::Comparison;
use crate::support::{Done, Repo};
use crate::{median, print_heading, timed};
use serde_json::Value;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What a campaign makes by default.
const TRIVIAL_ATTEMPTS: usize = 299;
/// Fewer, since there are a hundred such tests. Start-up weighs more in so short a campaign.
const ORDINARY_ATTEMPTS: usize = 100;
const LOOP_RUNS: usize = 3;

/// One line of a table of tests.
struct Measured<'a> {
    runner: &'a str,
    /// A folder of `tests/samples`, or a public repository as `owner/name@commit`.
    project: &'a str,
    test: &'a str,
    /// The runner's own command for that test, for a shell.
    command: &'a str,
}

/// The lines of the runners that `FLAKELAB_BENCH_RUNNERS` lists, or of all.
fn lines_of(table: &str) -> Vec<Measured<'_>> {
    let wanted = std::env::var("FLAKELAB_BENCH_RUNNERS").ok();
    let mut lines = Vec::new();
    for line in table.lines() {
        let [runner, project, test, command] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        if wanted.as_ref().is_none_or(|wanted| wanted.split(',').any(|name| name == runner)) {
            lines.push(Measured { runner, project, test, command });
        }
    }
    lines
}

pub fn trivial() {
    print_heading(&["Runner", "Its own command", "Loop, a second", "flakelab, a second", "Ratio"]);
    for line in lines_of(include_str!("trivial.tsv")) {
        let repo = Repo::new();
        repo.add_sample(line.project).commit();
        link_tools(&repo);
        let rates = line.compare(&repo, &repo.root, TRIVIAL_ATTEMPTS);
        let (runner, command) = (line.runner, line.command);
        println!("| {runner} | `{command}` | {:.2} | {:.1} | {:.1}x |", rates.baseline, rates.flakelab, rates.ratio());
    }
}

/// Gives a sample the JavaScript frameworks or the Django that `.ci/toolchains` has installed.
fn link_tools(repo: &Repo) {
    let installed = |variable| PathBuf::from(std::env::var_os(variable).expect("source .ci/toolchains first"));
    if repo.root.join("package.json").is_file() {
        symlink(installed("FLAKELAB_TEST_NODE_MODULES"), repo.root.join("node_modules")).unwrap();
    }
    if repo.root.join("manage.py").is_file() {
        symlink(installed("FLAKELAB_TEST_PYTHONS").join("newest"), repo.root.join(".venv")).unwrap();
    }
}

pub fn ordinary() {
    let clones = std::env::var_os("FLAKELAB_BENCH_CLONES").map(PathBuf::from);
    let clones = clones.expect("set FLAKELAB_BENCH_CLONES as docs/performance.md says");
    print_heading(&["Runner", "Tests", "Lowest", "Median", "Highest"]);
    for of_runner in lines_of(include_str!("ordinary.tsv")).chunk_by(|one, other| one.runner == other.runner) {
        let mut ratios = Vec::new();
        for line in of_runner {
            let name = line.project.split(['/', '@']).nth(1).unwrap();
            let rates = line.compare(&Repo::new(), &clones.join(line.runner).join(name), ORDINARY_ATTEMPTS);
            eprintln!("{:.1}x, {:.1} a second: {}", rates.ratio(), rates.flakelab, line.test);
            ratios.push(rates.ratio());
        }
        ratios.sort_by(f64::total_cmp);
        let (lowest, highest) = (ratios[0], ratios[ratios.len() - 1]);
        let (runner, count) = (of_runner[0].runner, ratios.len());
        println!("| {runner} | {count} | {lowest:.1}x | {:.1}x | {highest:.1}x |", median(ratios));
    }
}

impl Measured<'_> {
    /// The loop runs before and after the campaign, so that a change in the machine's load falls on both.
    /// `home` lends its environment and takes the history.
    fn compare(&self, home: &Repo, project: &Path, attempts: usize) -> Comparison {
        let run_own_command = || {
            let seconds = timed(|| drop(succeed(home.program("sh").args(["-c", self.command]).current_dir(project))));
            seconds.as_secs_f64()
        };
        // This builds the project, and starts the runner's daemon if it has one.
        run_own_command();
        let mut loop_seconds: Vec<f64> = (1..LOOP_RUNS).map(|_| run_own_command()).collect();

        let mut rerun = home.command(&["rerun", self.test, "--runs", &attempts.to_string(), "--format=json"]);
        rerun.current_dir(project).env("FLAKELAB_STORE", home.root.join(".git/flakelab"));
        let mut answer = Value::Null;
        let campaign = timed(|| answer = succeed(&mut rerun).json());
        assert_eq!(answer["passes"], attempts, "{answer}");
        // A note says why a fast path was not used.
        eprintln!("{}", answer["notes"]);

        loop_seconds.push(run_own_command());
        Comparison { baseline: 1.0 / median(loop_seconds), flakelab: attempts as f64 / campaign.as_secs_f64() }
    }
}

fn succeed(command: &mut Command) -> Done {
    let done = Done::from(command.output().unwrap());
    assert_eq!(done.code, 0, "{command:?}: {done:?}");
    done
}
