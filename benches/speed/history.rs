//! Importing a large history, and opening it in the workbench.

use crate::support::{Done, Repo};
use crate::{Program, median, print_heading, timed, watch_memory};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};

const TESTS: usize = 5_000;
const FIRST_RUN_AT: usize = 1_790_000_000_000;
const HOUR: usize = 3_600_000;

pub fn run() {
    print_heading(&[
        "Attempts",
        "Program",
        "sqlite3",
        "`import`",
        "Ratio",
        "Peak memory",
        "History opens",
        "A key redraws",
    ]);
    for attempts in [100_000, 1_000_000] {
        for program in Program::all() {
            print_row(&program, attempts);
        }
    }
}

fn print_row(program: &Program, attempts: usize) {
    let repo = Repo::new();
    write_attempts(&repo, attempts);
    let baseline = timed(|| load_with_sqlite(&repo)).as_secs_f64();

    let mut peak = 0;
    let import = timed(|| {
        let mut child = program.start(&repo, &["import", "../tmp/events.jsonl"]);
        peak = watch_memory(&mut child);
        assert_eq!(Done::of(child).json()["files"][0]["added"], attempts);
    });
    let import = import.as_secs_f64();

    println!(
        "| {attempts} | {} | {baseline:.2} s | {import:.2} s | {:.1}x | {peak} MB | {:.0} ms | {:.1} ms |",
        program.label,
        import / baseline,
        seconds_to_open(program, &repo) * 1e3,
        seconds_to_redraw(program, &repo) * 1e3,
    );
}

fn load_with_sqlite(repo: &Repo) {
    let table = "CREATE TABLE t (invocation, sequence, at, test, digest, attempt, outcome, kind, millis, message);
                 CREATE INDEX i ON t (test, at);";
    let status = repo.program("sqlite3").args(["../tmp/plain.db", table, ".import --csv ../tmp/rows.csv t"]).status();
    assert!(status.unwrap().success());
}

fn seconds_to_open(program: &Program, repo: &Repo) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..5 {
        // The screen is kept until the clock has stopped, so that closing it is not timed.
        let mut screen = None;
        let opening = timed(|| {
            screen.insert(program.open_workbench(repo)).shows("Findings").press("2").shows(&format!("1/{TESTS}"));
        });
        samples.push(opening.as_secs_f64());
    }
    median(samples)
}

fn seconds_to_redraw(program: &Program, repo: &Repo) -> f64 {
    let mut screen = program.open_workbench(repo);
    screen.shows("Findings").press("2").shows(&format!("1/{TESTS}"));
    let mut samples = Vec::new();
    for row in 2..43 {
        let redraw = timed(|| {
            screen.press("j").shows(&format!(" {row}/{TESTS}"));
        });
        samples.push(redraw.as_secs_f64());
    }
    median(samples)
}

/// Writes the same attempts as events and as CSV. Each run of all the tests is one invocation.
fn write_attempts(repo: &Repo, count: usize) {
    let create = |name: &str| BufWriter::new(File::create(repo.temp().join(name)).unwrap());
    let mut events = create("events.jsonl");
    let mut csv = create("rows.csv");
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..count {
        let attempt = Attempt::new(number / TESTS, number % TESTS, &mut random);
        writeln!(events, "{}", attempt.event()).unwrap();
        writeln!(csv, "{}", attempt.csv()).unwrap();
    }
}

struct Attempt {
    invocation: String,
    sequence: usize,
    at: usize,
    target: String,
    case: String,
    digest: String,
    outcome: &'static str,
    message: &'static str,
    millis: u32,
}

impl Attempt {
    /// One test in 50 fails one time in ten. Each pair of runs has the same inputs.
    fn new(run: usize, test: usize, random: &mut fastrand::Rng) -> Self {
        let fails = test.is_multiple_of(50) && random.u8(..10) == 0;
        Self {
            invocation: format!("{run:08x}-0000-4000-a000-000000000000"),
            sequence: test + 1,
            at: FIRST_RUN_AT + run * HOUR,
            target: format!("root//pkg{}:test", test / 50),
            case: format!("test_{test}"),
            digest: format!("{:016x}:2048", run / 2 * TESTS + test),
            outcome: if fails { "fail" } else { "pass" },
            message: if fails { "timed out waiting" } else { "" },
            millis: random.u32(..900),
        }
    }

    fn event(&self) -> Value {
        json!({
            "schema_version": 1,
            "invocation_id": self.invocation,
            "sequence_number": self.sequence,
            "event_time_unix_millis": self.at,
            "payload": {"test_attempt_completed": {
                "test": {"target": self.target, "configuration": "debug", "suite": "unit", "case": self.case, "variant": null},
                "action_digest": self.digest,
                "attempt": 1,
                "outcome": self.outcome,
                "execution_kind": "local",
                "duration_millis": self.millis,
                "message": self.message,
            }},
        })
    }

    fn csv(&self) -> String {
        let Self { invocation, sequence, at, target, case, digest, outcome, message, millis } = self;
        format!("{invocation},{sequence},{at},{target}::unit::{case},{digest},1,{outcome},local,{millis},{message}")
    }
}
