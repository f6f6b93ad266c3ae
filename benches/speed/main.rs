//! `cargo bench -- [NAME…]` prints the tables of docs/performance.md. Each figure is measured beside its
//! baseline, in the same run.

mod campaigns;
mod comparison;
mod delays;
mod diagnose;
mod growth;
mod history;
mod hunt;
mod runners;
mod runs;
mod scan;
mod soak;
#[path = "../../tests/e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod sync;
mod workbench;

use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};
use support::{Done, Repo, Terminal};

struct Benchmark {
    name: &'static str,
    run: fn(),
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "workbench", run: workbench::run },
    Benchmark { name: "campaigns", run: campaigns::speed },
    Benchmark { name: "trivial", run: runners::trivial },
    Benchmark { name: "ordinary", run: runners::ordinary },
    Benchmark { name: "memory", run: campaigns::memory },
    Benchmark { name: "runs", run: runs::run },
    Benchmark { name: "diagnose", run: diagnose::run },
    Benchmark { name: "delays", run: delays::run },
    Benchmark { name: "hunt", run: hunt::run },
    Benchmark { name: "scan", run: scan::run },
    Benchmark { name: "history", run: history::run },
    Benchmark { name: "growth", run: growth::run },
    Benchmark { name: "sync", run: sync::run },
    Benchmark { name: "soak", run: soak::run },
];

fn main() {
    // Cargo passes options of its own, such as `--bench`.
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for benchmark in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|name| name == benchmark.name) {
            println!("\n## {}", benchmark.name);
            (benchmark.run)();
        }
    }
}

/// A flakelab to measure.
struct Program {
    label: &'static str,
    path: String,
}

impl Program {
    /// This build, and then the release if `FLAKELAB_RELEASED` names its binary.
    fn all() -> Vec<Self> {
        let mut programs = vec![Self { label: "This build", path: env!("CARGO_BIN_EXE_flakelab").into() }];
        if let Ok(path) = std::env::var("FLAKELAB_RELEASED") {
            programs.push(Self { label: "The release", path });
        }
        programs
    }

    fn start(&self, repo: &Repo, args: &[&str]) -> Child {
        repo.program(&self.path).args(args).args(["--format", "json"]).spawn().unwrap()
    }

    /// Runs a command that must not be refused. A red gate is no refusal.
    fn run(&self, repo: &Repo, args: &[&str]) -> Done {
        let done = Done::of(self.start(repo, args));
        assert!(matches!(done.code, 0 | 1), "{args:?}: {done:?}");
        done
    }

    fn open_workbench(&self, repo: &Repo) -> Terminal {
        Terminal::start(Terminal::command(repo, &[&self.path]))
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    f64::midpoint(samples[(samples.len() - 1) / 2], samples[samples.len() / 2])
}

/// A number from the `status` file in a process's or a thread's folder under `/proc`. It is 0 once that has ended.
fn status(folder: &Path, field: &str) -> u64 {
    let text = std::fs::read_to_string(folder.join("status")).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default();
    value.split_whitespace().next().and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// Waits for a process to end, and returns the most memory that it was seen to use, in megabytes.
fn watch_memory(child: &mut Child) -> u64 {
    let folder = PathBuf::from(format!("/proc/{}", child.id()));
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(status(&folder, "VmHWM:") / 1024);
        std::thread::sleep(Duration::from_millis(10));
    }
    peak
}

fn print_heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
