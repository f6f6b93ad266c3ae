//! `cargo bench -- [NAME…]` prints the tables of docs/performance.md. Each figure is measured beside its
//! baseline, in the same run.

mod campaigns;
mod diagnose;
mod history;
mod runs;
mod scan;
mod soak;
#[path = "../../tests/e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod workbench;

use std::time::{Duration, Instant};

const BENCHMARKS: &[(&str, fn())] = &[
    ("workbench", workbench::run),
    ("campaigns", campaigns::speed),
    ("memory", campaigns::memory),
    ("runs", runs::run),
    ("diagnose", diagnose::run),
    ("scan", scan::run),
    ("history", history::run),
    ("soak", soak::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        println!("\n## {name}");
        run();
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// A number from `/proc/PID/status`, or from a thread's.
fn status(folder: &std::path::Path, field: &str) -> u64 {
    let text = std::fs::read_to_string(folder.join("status")).unwrap_or_default();
    text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
