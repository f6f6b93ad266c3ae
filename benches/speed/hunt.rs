//! What a hunt of 5,000 tests costs and finds, beside shuffled runs that get the same time on the same cores.

use crate::support::{Done, Repo};
use crate::{Program, median, print_heading, timed};
use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

const FILES: usize = 100;
const TESTS_PER_FILE: usize = 50;

/// A test with a part in a flake. The name of each flaky one begins with `Flaky`.
struct Planted {
    position: usize,
    name: &'static str,
    python: &'static str,
    go: &'static str,
}

const PLANTED: &[Planted] = &[
    Planted { position: 312, name: "FlakyVictim", python: "assert not state.a", go: "check(t, !a)" },
    Planted { position: 4170, name: "Polluter", python: "state.a = True", go: "a = true" },
    Planted { position: 1203, name: "FlakyShielded", python: "assert not state.b", go: "check(t, !b)" },
    Planted { position: 2741, name: "Cleaner", python: "state.b = False", go: "b = false" },
    Planted { position: 2746, name: "ShieldedPolluter", python: "state.b = True", go: "b = true" },
    Planted { position: 905, name: "SetUp", python: "state.c = True", go: "c = true" },
    Planted { position: 3388, name: "FlakyBrittle", python: "assert state.c", go: "check(t, c)" },
    Planted {
        position: 1999,
        name: "FlakyOnce",
        python: "assert not state.d; state.d = True",
        go: "check(t, !d); d = true",
    },
    Planted {
        position: 2500,
        name: "FlakyZoned",
        python: "assert time.localtime(5 * 3600).tm_mday == 1",
        go: "check(t, time.Unix(5*3600, 0).Day() == 1)",
    },
    Planted {
        position: 4802,
        name: "FlakyDated",
        python: "assert time.gmtime()[1:3] != (2, 29)",
        go: "check(t, time.Now().UTC().Format(\"01-02\") != \"02-29\")",
    },
    Planted {
        position: 77,
        name: "FlakyChancy",
        python: "assert random.random() > 0.2",
        go: "check(t, rand.Float64() > 0.2)",
    },
];

const GO_STATE: &str = r#"package shop

import "testing"

var a, b, c, d bool

func check(t *testing.T, holds bool) {
	if !holds {
		t.Fatal("it does not hold")
	}
}
"#;

struct Suite {
    label: &'static str,
    repo: Repo,
    usual: fn(&Repo) -> Command,
    shuffled: fn(&Repo) -> Command,
}

pub fn run() {
    print_heading(&["5,000 tests", "One run", "Hunt", "In runs", "Sweeps", "It proves", "Shuffled runs", "They fail"]);
    print_row(&Suite { label: "pytest", repo: python_suite(), usual: pytest, shuffled: pytest_randomly });
    print_row(&Suite { label: "go test", repo: go_suite(), usual: go_test, shuffled: go_test_shuffled });
}

fn print_row(suite: &Suite) {
    let seconds_of_one_run = |_| timed(|| drop((suite.usual)(&suite.repo).output().unwrap())).as_secs_f64();
    let one_run = median((0..3).map(seconds_of_one_run).collect());

    let began = Instant::now();
    let answer = Program::all()[0].run(&suite.repo, &["hunt", "--budget=30m"]).json();
    let hunt_time = began.elapsed();
    let found = answer["tests"].as_array().unwrap();
    assert!(found.iter().all(|test| test["id"].as_str().unwrap().contains("Flaky")), "{answer:#}");

    let (runs, failed) = shuffle_for(suite, hunt_time);
    let flakes = PLANTED.iter().filter(|planted| planted.name.starts_with("Flaky")).count();
    let seconds = hunt_time.as_secs_f64();
    println!(
        "| {} | {one_run:.1} s | {seconds:.0} s | {:.1} | {} | {} of {flakes} | {runs} | {} of {flakes} |",
        suite.label,
        seconds / one_run,
        answer["sweeps"],
        found.len(),
        failed.len(),
    );
}

/// Gives how many shuffled runs all cores made in that time, and the flaky tests that failed in any.
fn shuffle_for(suite: &Suite, time: Duration) -> (usize, BTreeSet<&'static str>) {
    let began = Instant::now();
    let run_on_one_core = || {
        let mut outputs = Vec::new();
        while began.elapsed() < time {
            outputs.push(Done::from((suite.shuffled)(&suite.repo).output().unwrap()).stdout);
        }
        outputs
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    let outputs: Vec<String> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores).map(|_| scope.spawn(run_on_one_core)));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    // Neither runner names a test that has passed.
    let has_failed = |name: &&str| name.starts_with("Flaky") && outputs.iter().any(|output| output.contains(name));
    (outputs.len(), PLANTED.iter().map(|planted| planted.name).filter(has_failed).collect())
}

fn pytest(repo: &Repo) -> Command {
    let mut command = repo.program("pytest");
    command.args(["-q", "-p", "no:cacheprovider"]);
    command
}

/// The plugin shuffles wherever it is installed, so it is kept in a folder of its own.
fn pytest_randomly(repo: &Repo) -> Command {
    let folder = std::env::var("FLAKELAB_BENCH_RANDOMLY").expect("name the folder that has pytest-randomly");
    let mut command = pytest(repo);
    command.args(["-p", "randomly"]).env("PYTHONPATH", folder);
    command
}

fn go_test(repo: &Repo) -> Command {
    let mut command = repo.program("go");
    command.args(["test", "-count=1", "."]);
    command
}

fn go_test_shuffled(repo: &Repo) -> Command {
    let mut command = go_test(repo);
    command.arg("-shuffle=on");
    command
}

/// The tests of one file, each written by `source` from its name and from what is planted there.
fn tests_of(file: usize, source: impl Fn(&str, Option<&Planted>) -> String) -> String {
    let test = |position: usize| {
        let planted = PLANTED.iter().find(|planted| planted.position == position);
        source(&planted.map_or_else(|| format!("Number{position}"), |planted| planted.name.into()), planted)
    };
    (file * TESTS_PER_FILE..(file + 1) * TESTS_PER_FILE).map(test).collect()
}

fn python_suite() -> Repo {
    let repo = Repo::new();
    for file in 0..FILES {
        let tests = tests_of(file, |name, planted| {
            format!("def test_{name}():\n    {}\n", planted.map_or("assert state", |planted| planted.python))
        });
        repo.write(&format!("tests/test_{file:02}.py"), format!("import random, state, time\n{tests}"));
    }
    repo.write("tests/state.py", "a = b = c = d = False\n").write(".gitignore", "__pycache__\n").commit();
    repo
}

/// Each test takes a millisecond, as one of pytest's does. Otherwise a run would be all linking.
fn go_suite() -> Repo {
    let repo = Repo::new();
    for file in 0..FILES {
        let tests = tests_of(file, |name, planted| {
            format!("func Test{name}(t *testing.T) {{ {} }}\n", planted.map_or("work()", |planted| planted.go))
        });
        let imports = ["math/rand", "testing", "time"].into_iter().filter(|path| {
            let package = path.trim_start_matches("math/");
            tests.contains(&format!("{package}."))
        });
        let imports = Vec::from_iter(imports.map(|path| format!("import \"{path}\"\n"))).concat();
        repo.write(&format!("part{file:02}_test.go"), format!("package shop\n{imports}{tests}"));
    }
    repo.write("work_test.go", "package shop\nimport \"time\"\nfunc work() { time.Sleep(time.Millisecond) }\n");
    repo.write("state_test.go", GO_STATE).write("go.mod", "module shop\n\ngo 1.21\n").commit();
    repo
}
