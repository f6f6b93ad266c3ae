//! How much time `flakelab run` adds to the bare runner, on a large suite of trivial tests.

use crate::comparison::Comparison;
use crate::support::{Done, Repo};
use crate::{Program, print_heading, timed};

const TESTS: usize = 5000;
const FILES: usize = 50;

struct Suite {
    bare_command: &'static [&'static str],
    write_files: fn(&Repo),
}

const SUITES: &[Suite] = &[
    Suite { bare_command: &["pytest"], write_files: write_python_suite },
    Suite { bare_command: &["go", "test", "-count=1", "./..."], write_files: write_go_suite },
    Suite { bare_command: &["cargo", "test"], write_files: write_rust_suite },
];

pub fn run() {
    for program in Program::all() {
        println!("\n{}:\n", program.label);
        print_heading(&["5,000 tests", "Bare runner", "`flakelab run`", "Added", "10% + 0.5 s"]);
        for suite in SUITES {
            print_row(&program, suite);
        }
    }
}

fn print_row(program: &Program, suite: &Suite) {
    let repo = Repo::new();
    (suite.write_files)(&repo);
    repo.write(".gitignore", "target\nCargo.lock\n__pycache__\n").commit();

    let Comparison { baseline, flakelab } = Comparison::measure(
        || timed(|| run_bare(&repo, suite.bare_command)).as_secs_f64(),
        || timed(|| run_with_flakelab(&repo, program)).as_secs_f64(),
    );
    let name = suite.bare_command.join(" ");
    let added = flakelab - baseline;
    let allowed = baseline / 10.0 + 0.5;
    println!("| `{name}` | {baseline:.2} s | {flakelab:.2} s | {added:+.2} s | {allowed:.2} s |");
}

fn run_bare(repo: &Repo, argv: &[&str]) {
    let output = repo.program(argv[0]).args(&argv[1..]).output().unwrap();
    assert!(output.status.success(), "{argv:?}");
}

/// The output is text, as a person would get it.
fn run_with_flakelab(repo: &Repo, program: &Program) {
    let done = Done::from(repo.program(&program.path).arg("run").output().unwrap());
    assert_eq!(done.code, 0, "{done:?}");
    assert!(done.stdout.contains(&format!("{TESTS} passed")), "{done:?}");
}

/// The source of one file's tests. Each test gets a number that no other in the suite has.
fn tests_in_file(file: usize, test_source: fn(usize) -> String) -> String {
    (0..TESTS / FILES).map(|index| test_source(file * TESTS + index)).collect()
}

fn write_python_suite(repo: &Repo) {
    for file in 0..FILES {
        let tests = tests_in_file(file, |number| format!("def test_{number}():\n    assert {number} >= 0\n"));
        repo.write(&format!("test_{file}.py"), tests);
    }
}

fn write_go_suite(repo: &Repo) {
    repo.write("go.mod", "module m\ngo 1.21\n");
    for file in 0..FILES {
        let tests = tests_in_file(file, |number| format!("func Test{number}(t *testing.T) {{}}\n"));
        repo.write(&format!("p{file}_test.go"), format!("package m\nimport \"testing\"\n{tests}"));
    }
}

fn write_rust_suite(repo: &Repo) {
    repo.write("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n");
    let mut library = String::new();
    for file in 0..FILES {
        let tests = tests_in_file(file, |number| format!("#[test]\nfn t{number}() {{}}\n"));
        repo.write(&format!("src/m{file}.rs"), tests);
        library += &format!("mod m{file};\n");
    }
    repo.write("src/lib.rs", library);
}
