//! How many attempts a second a campaign makes, and how much memory a very large one takes.

use crate::comparison::Comparison;
use crate::support::{Done, Repo};
use crate::{Program, print_heading, status, timed};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

const GO_TEST: &str = "package m

import (
\t\"net/http\"
\t\"testing\"
)

func TestOK(t *testing.T) {
\tif http.StatusText(200) != \"OK\" {
\t\tt.Fail()
\t}
}
";

const PRINTS_A_GIGABYTE: &str = r#"let line = "x".repeat(999); for _ in 0..1_000_000 { println!("{line}"); }"#;

pub fn speed() {
    for program in Program::all() {
        println!("\n{}:\n", program.label);
        print_heading(&["A trivial test", "Baseline, a second", "flakelab, a second", "Ratio"]);
        compare_with_go(&program);
        compare_with_cargo(&program);
        compare_with_pytest(&program);
    }
}

fn compare_with_go(program: &Program) {
    let repo = Repo::new();
    repo.write("go.mod", "module m\n\ngo 1.21\n").write("a_test.go", GO_TEST).commit();
    let campaign = || campaign_rates(program, &repo, "TestOK", 600);

    let go_test = Loop { argv: &["go", "test", "-count=1", "-run", "^TestOK$"], runs: 6, threads: 1 };
    let rates = Comparison::measure(|| go_test.rate(&repo), || campaign().with_build);
    print_rates("Go, 600 attempts, against `go test -count=1 -run`", &rates);

    let binary = repo.temp().join("bare.test").display().to_string();
    run_to_success(&repo, &["go", "test", "-c", "-o", &binary]);
    let cores = thread::available_parallelism().unwrap().get();
    let bare_binary = Loop { argv: &[&binary, "-test.run=^TestOK$"], runs: 600, threads: cores };
    let rates = Comparison::measure(|| bare_binary.rate(&repo), || campaign().without_build);
    print_rates("The same without the build, against its bare binary on all cores", &rates);
}

fn compare_with_cargo(program: &Program) {
    let repo = crate_with_test("assert_eq!(1 + 1, 2);");
    let cargo_test = Loop { argv: &["cargo", "test", "--", "--exact", "ok"], runs: 20, threads: 1 };
    let campaign = || campaign_rates(program, &repo, "ok", 600);
    let rates = Comparison::measure(|| cargo_test.rate(&repo), || campaign().with_build);
    print_rates("Rust, 600 attempts, against `cargo test -- --exact`", &rates);
}

fn compare_with_pytest(program: &Program) {
    let repo = Repo::new();
    repo.write("test_a.py", "def test_ok():\n    assert 1 + 1 == 2\n");
    repo.write(".gitignore", "__pycache__\n").commit();
    let pytest = Loop { argv: &["pytest", "test_a.py::test_ok"], runs: 6, threads: 1 };
    let campaign = || campaign_rates(program, &repo, "test_ok", 300);
    let rates = Comparison::measure(|| pytest.rate(&repo), || campaign().with_build);
    print_rates("pytest, 300 attempts, against `pytest ID`", &rates);
}

fn print_rates(name: &str, rates: &Comparison) {
    println!("| {name} | {:.1} | {:.0} | {:.2}x |", rates.baseline, rates.flakelab, rates.ratio());
}

/// A crate whose one test, `ok`, has this body.
fn crate_with_test(body: &str) -> Repo {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n");
    repo.write(".gitignore", "target\n");
    repo.write("src/lib.rs", format!("#[test]\nfn ok() {{\n    {body}\n}}\n"));
    repo.commit();
    repo
}

/// A command that is run over and over, as one would without flakelab.
struct Loop<'a> {
    argv: &'a [&'a str],
    /// The runs of all threads together.
    runs: usize,
    threads: usize,
}

impl Loop<'_> {
    /// Runs the loop, and returns its runs a second.
    fn rate(&self, repo: &Repo) -> f64 {
        let run_one_share = || {
            for _ in 0..self.runs / self.threads {
                run_to_success(repo, self.argv);
            }
        };
        let elapsed = timed(|| {
            thread::scope(|scope| {
                for _ in 0..self.threads {
                    scope.spawn(run_one_share);
                }
            });
        });
        self.runs as f64 / elapsed.as_secs_f64()
    }
}

fn run_to_success(repo: &Repo, argv: &[&str]) {
    let output = repo.program(argv[0]).args(&argv[1..]).output().unwrap();
    assert!(output.status.success(), "{argv:?}");
}

/// A campaign's attempts a second.
struct CampaignRates {
    /// Counted from the start of flakelab to its exit.
    with_build: f64,
    without_build: f64,
}

fn campaign_rates(program: &Program, repo: &Repo, test: &str, runs: usize) -> CampaignRates {
    let began = Instant::now();
    let answer = program.run(repo, &["rerun", test, "--runs", &runs.to_string(), "--isolation=namespace"]).json();
    let total_seconds = began.elapsed().as_secs_f64();
    assert_eq!(answer["passes"], runs, "{answer}");

    let attempt_seconds = answer["elapsed_ms"].as_f64().unwrap() / 1000.0;
    CampaignRates { with_build: runs as f64 / total_seconds, without_build: runs as f64 / attempt_seconds }
}

struct LargeCampaign {
    name: &'static str,
    test_body: &'static str,
    runs: usize,
}

const LARGE_CAMPAIGNS: &[LargeCampaign] = &[
    LargeCampaign { name: "100,000 attempts", test_body: "", runs: 100_000 },
    LargeCampaign { name: "A test that prints 1 GB", test_body: PRINTS_A_GIGABYTE, runs: 1 },
];

pub fn memory() {
    for program in Program::all() {
        println!("\n{}:\n", program.label);
        print_heading(&[
            "Campaign",
            "Memory at a tenth of the time",
            "Peak",
            "Most descriptors",
            "Left in the temp folder",
        ]);
        for campaign in LARGE_CAMPAIGNS {
            print_memory(&program, campaign);
        }
    }
}

fn print_memory(program: &Program, campaign: &LargeCampaign) {
    let repo = crate_with_test(campaign.test_body);
    let mut child = program.start(&repo, &["rerun", "ok", "--runs", &campaign.runs.to_string()]);
    let process_folder = PathBuf::from(format!("/proc/{}", child.id()));
    let mut megabytes = Vec::new();
    let mut most_descriptors = 0;
    while child.try_wait().unwrap().is_none() {
        megabytes.push(status(&process_folder, "VmHWM:") / 1024);
        let descriptors = fs::read_dir(process_folder.join("fd")).map_or(0, Iterator::count);
        most_descriptors = most_descriptors.max(descriptors);
        thread::sleep(SAMPLE_INTERVAL);
    }
    assert_eq!(Done::of(child).json()["passes"], campaign.runs);

    let early = megabytes[megabytes.len() / 10];
    let peak = megabytes.iter().max().unwrap();
    let left = if repo.temp_is_empty() { "nothing" } else { "files" };
    println!("| {} | {early} MB | {peak} MB | {most_descriptors} | {left} |", campaign.name);
}
