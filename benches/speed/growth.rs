//! Costs that must not grow with the history, with the quarantine, or out of proportion to a report.

use crate::support::{Done, Repo, SLEEPY};
use crate::{Program, median, print_heading, timed, watch_memory};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::Write;
use std::time::Duration;

const TESTS: usize = 2_000;
const SAMPLES: usize = 7;
/// An import costs more as the store's latest bucket of sixteen reports fills, so a fair median covers a whole one.
const IMPORT_SAMPLES: usize = 16;

/// The share of tests that fail in each run, at random.
const FAILURE_RATE: f64 = 0.01;

struct Row {
    work: &'static str,
    goal: &'static str,
    measure: fn(&Program) -> String,
}

const ROWS: &[Row] = &[
    Row { work: "`import` of 2,000 tests, with 20 runs stored and with 200", goal: "Within 1.5x", measure: import },
    Row { work: "`gate` of 2,000 tests, with 20 runs stored and with 200", goal: "Within 1.5x", measure: gate },
    Row { work: "`quarantine list` of 200 entries and of 2,000", goal: "Within 10x", measure: quarantine_list },
    Row { work: "From a save to the finding, with 500 quarantine entries", goal: "100 ms", measure: save_to_finding },
    Row { work: "The store after a report whose tests share a long name", goal: "In proportion", measure: stored_size },
    Row { work: "A gzip of one test case that expands to 1 GB", goal: "A quick refusal", measure: endless_gzip },
];

pub fn run() {
    let programs = Program::all();
    let mut heading = vec!["Work", "Goal"];
    heading.extend(programs.iter().map(|program| program.label));
    print_heading(&heading);
    for row in ROWS {
        let figures: Vec<String> = programs.iter().map(row.measure).collect();
        println!("| {} | {} | {} |", row.work, row.goal, figures.join(" | "));
    }
}

fn import(program: &Program) -> String {
    with_more_history(program, "import")
}

fn gate(program: &Program) -> String {
    with_more_history(program, "gate")
}

fn with_more_history(program: &Program, command: &str) -> String {
    let repo = Repo::new();
    repo.commit();
    let mut random = fastrand::Rng::with_seed(1);
    let mut seconds = Vec::new();
    for run in 0..200 + IMPORT_SAMPLES {
        repo.write("../report.xml", report(run, TESTS, || random.f64() < FAILURE_RATE));
        // Each commit is tested twice, so that failures are shown to be flakes.
        let commit = format!("--commit={:07x}", run / 2);
        let elapsed = timed(|| {
            program.run(&repo, &[command, "../report.xml", &commit, "--branch=main"]);
        });
        seconds.push(elapsed.as_secs_f64());
    }
    let median_after = |runs: usize| median(seconds[runs..runs + IMPORT_SAMPLES].to_vec());
    growth(median_after(20), median_after(200))
}

fn quarantine_list(program: &Program) -> String {
    let seconds_with = |entries: usize| {
        let repo = repo_with_quarantine(program, entries);
        let list = || {
            let listed = program.run(&repo, &["quarantine", "list"]).json();
            assert_eq!(listed["tests"].as_array().unwrap().len(), entries);
        };
        median((0..3).map(|_| timed(list).as_secs_f64()).collect())
    };
    growth(seconds_with(200), seconds_with(2_000))
}

fn save_to_finding(program: &Program) -> String {
    let repo = repo_with_quarantine(program, 500);
    let mut screen = program.open_workbench(&repo);
    screen.shows("No findings");
    let mut seconds = Vec::new();
    for saves in 1..=SAMPLES {
        // Saves come at a person's pace, and may meet the work that the last one began.
        std::thread::sleep(Duration::from_millis(500));
        let elapsed = timed(|| {
            repo.write(&format!("test_saved_{saves}.py"), SLEEPY);
            screen.shows(&format!("Findings ({saves})"));
        });
        seconds.push(elapsed.as_secs_f64());
    }
    format!("{:.0} ms", median(seconds) * 1e3)
}

fn stored_size(program: &Program) -> String {
    let repo = Repo::new();
    let padding = "p".repeat(60);
    let cases: String = (0..10_000).map(|number| format!("<testcase name='{padding}{number}'/>\n")).collect();
    let report = format!("<testsuite name='{}'>{cases}</testsuite>", "s".repeat(1_000));
    program.run(repo.write("../report.xml", &report), &["import", "../report.xml"]);
    let files = std::fs::read_dir(repo.root.join(".git/flakelab")).unwrap();
    let stored: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    format!("{:.1} MB for {:.1} MB", stored as f64 / 1e6, report.len() as f64 / 1e6)
}

fn endless_gzip(program: &Program) -> String {
    // Members of a gzip are read one after another, so one that is packed once can be repeated.
    let mut packed = gzip(b"<testsuite><testcase name='t'>");
    packed.extend(gzip("<failure message='m'/>".repeat(50_000).as_bytes()).repeat(1_000));
    let repo = Repo::new();
    repo.write("../endless.xml.gz", packed);

    // The limit on its data, in kibibytes, keeps a program that does not refuse the file from harming the machine.
    let script = "ulimit -d 1000000; exec \"$0\" import ../endless.xml.gz";
    let mut child = repo.program("bash").args(["-c", script, &program.path]).spawn().unwrap();
    let mut peak = 0;
    let seconds = timed(|| peak = watch_memory(&mut child)).as_secs_f64();
    let ending = match Done::of(child).code {
        0 => "Read",
        2 => "Refused",
        _ => "Out of memory",
    };
    format!("{ending} after {seconds:.1} s, in {peak} MB")
}

fn growth(small: f64, large: f64) -> String {
    format!("{:.0} ms and {:.0} ms: {:.1}x", small * 1e3, large * 1e3, large / small)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A JUnit report of the tests `test_many.py::test_0` and so on. Each `run` gives other bytes.
fn report(run: usize, tests: usize, mut fails: impl FnMut() -> bool) -> String {
    let mut xml = format!("<testsuite name='pytest' id='{run}'>");
    for test in 0..tests {
        let failure = if fails() { "<failure message='timed out waiting'>test_many.py:3</failure>" } else { "" };
        xml += &format!("<testcase classname='test_many' name='test_{test}' time='0.01'>{failure}</testcase>");
    }
    xml + "</testsuite>"
}

/// A repository with one file of tests, each of which is in the quarantine and has ten results.
fn repo_with_quarantine(program: &Program, entries: usize) -> Repo {
    let mut source = String::new();
    let mut quarantine = String::from("version: 1\ntests:\n");
    for test in 0..entries {
        source += &format!("def test_{test}():\n    assert {test} >= 0\n\n");
        quarantine += &format!(
            "- id: test_many.py::test_{test}
  reason: it flakes
  owner: '@team'
  added: 2026-01-01
  expires: 2999-01-01
  evidence: {{fails: 1, attempts: 10, flip_rate: 0.2}}
  signatures: [{{signature: 5be1c07a, message: timed out waiting}}]
"
        );
    }
    let repo = Repo::new();
    repo.write("test_many.py", source).write(".flakelab/quarantine.yml", quarantine + "log: []\n").commit();
    for run in 0..10 {
        repo.write("../report.xml", report(run, entries, || run == 0));
        program.run(&repo, &["import", "../report.xml", "--commit=4f2a9c1"]);
    }
    repo
}
