//! How long `flakelab diagnose` takes to find a polluter, beside detect-test-pollution. Both tools get the same
//! tests, with the victim last, and must name the same polluter.

use crate::comparison::Comparison;
use crate::support::{Done, Repo};
use crate::{Program, print_heading, timed};
use std::process::Command;

const TESTS: usize = 1000;
const POLLUTER: usize = 617;
const VICTIM: usize = TESTS - 1;

struct Layout {
    name: &'static str,
    files: usize,
}

const LAYOUTS: &[Layout] =
    &[Layout { name: "In another of 50 files", files: 50 }, Layout { name: "In the same file", files: 1 }];

pub fn run() {
    for program in Program::all() {
        println!("\n{}:\n", program.label);
        print_heading(&["The polluter is", "detect-test-pollution", "`flakelab diagnose`", "Ratio"]);
        for layout in LAYOUTS {
            print_row(&program, layout, &[]);
            if program.path == env!("CARGO_BIN_EXE_flakelab") {
                print_row(&program, layout, &["--only=polluted"]);
            }
        }
    }
}

fn print_row(program: &Program, layout: &Layout, options: &[&str]) {
    let repo = polluted_suite(layout.files);
    let victim = format!("{}::test_victim", test_file(layout.files - 1));
    let their_args = ["--failing-test", &victim, "--tests", "tests"];
    let seconds = Comparison::measure(
        || seconds_to_find_polluter(repo.program("detect-test-pollution").args(their_args)),
        || {
            // Without a history, no diagnosis goes on from the one before.
            let store = tempfile::tempdir().unwrap();
            let mut diagnose = repo.program(&program.path);
            diagnose.args(["diagnose", &victim]).args(options).env("FLAKELAB_STORE", store.path());
            seconds_to_find_polluter(&mut diagnose)
        },
    );
    let label = [&[layout.name], options].concat().join(", ");
    println!("| {label} | {:.1} s | {:.1} s | {:.2}x |", seconds.baseline, seconds.flakelab, seconds.ratio());
}

fn seconds_to_find_polluter(command: &mut Command) -> f64 {
    let elapsed = timed(|| {
        let done = Done::from(command.output().unwrap());
        assert!(done.stdout.contains("::test_pollutes"), "{done:?}");
    });
    elapsed.as_secs_f64()
}

fn polluted_suite(files: usize) -> Repo {
    let repo = Repo::new();
    let tests_per_file = TESTS / files;
    for file in 0..files {
        let first = file * tests_per_file;
        let tests: String = (first..first + tests_per_file).map(test_source).collect();
        repo.write(&test_file(file), format!("import state\n{tests}"));
    }
    repo.write("tests/state.py", "LIMIT = 10\n");
    repo.write(".gitignore", "__pycache__\n");
    repo.commit();
    repo
}

fn test_file(number: usize) -> String {
    format!("tests/test_{number:02}.py")
}

fn test_source(number: usize) -> String {
    match number {
        POLLUTER => "def test_pollutes():\n    state.LIMIT = 99\n".into(),
        VICTIM => "def test_victim():\n    assert state.LIMIT == 10\n".into(),
        _ => format!("def test_{number}():\n    assert {number} >= 0\n"),
    }
}
