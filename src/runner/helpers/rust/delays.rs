//! Pauses threads at lines of the project, and reports the lines that they reach.
//!
//! `runner/delays.rs` describes the plan and the report.

use crate::{breakpoints, stacks};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

const PLAN_VARIABLE: &str = "FLAKELAB_DELAYS";
/// Names a file with `ADDRESS LINE FILE` for each place where one of the plan's lines begins.
const ADDRESSES_VARIABLE: &str = "FLAKELAB_RUST_ADDRESSES";

static THREADS_STARTED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Threads are numbered in the order of their starts. The main one has 0.
    static THREAD_NUMBER: Cell<usize> = const { Cell::new(0) };
}

pub struct Line {
    /// Its number and its file, as the report has them.
    place: &'static str,
    /// How many milliseconds each of its first hits is held.
    pauses: &'static [u64],
    hits: AtomicUsize,
    report: &'static Report,
}

struct Report {
    file: File,
    began: Instant,
    is_trace: bool,
}

/// Does nothing unless a plan is asked for.
pub fn start() -> Option<()> {
    let read = |variable| Some(forever(fs::read_to_string(env::var_os(variable)?).ok()?));
    let (plan, addresses) = (read(PLAN_VARIABLE)?, read(ADDRESSES_VARIABLE)?);
    let mut plan = plan.lines();
    let (report_path, _root, traced_hits) = (plan.next()?, plan.next()?, plan.next()?.parse().ok()?);
    let no_pauses: &[u64] = forever(vec![0; traced_hits]).as_slice();
    let mut pauses = BTreeMap::new();
    for (lengths, place) in plan.filter_map(|entry| entry.split_once('\t')) {
        let lengths: Vec<u64> = lengths.split(',').filter_map(|length| length.parse().ok()).collect();
        pauses.insert(place, forever(lengths).as_slice());
    }

    let file = OpenOptions::new().append(true).create(true).open(report_path).ok()?;
    let report = forever(Report { file, began: Instant::now(), is_trace: traced_hits > 0 });
    let mut lines = BTreeMap::new();
    let mut wanted = Vec::new();
    for (address, place) in addresses.lines().filter_map(|entry| entry.split_once('\t')) {
        let pauses = pauses.get(place).copied().unwrap_or(no_pauses);
        let new_line = || forever(Line { place, pauses, hits: AtomicUsize::new(0), report });
        wanted.push((address.parse().ok()?, *lines.entry(place).or_insert_with(new_line)));
    }
    stacks::write_when_stopped(format!("{report_path}.stacks"));
    if breakpoints::set(wanted).is_err() {
        // Without a report, the attempt is known to prove nothing.
        fs::remove_file(report_path).ok()?;
    }
    Some(())
}

/// Threads may reach a line until the very end of the process.
pub fn forever<Value>(value: Value) -> &'static Value {
    Box::leak(Box::new(value))
}

pub fn number_of_next_thread() -> usize {
    THREADS_STARTED.fetch_add(1, Ordering::Relaxed) + 1
}

pub fn set_thread_number(number: usize) {
    THREAD_NUMBER.with(|own| own.set(number));
}

pub fn thread_name() -> String {
    match THREAD_NUMBER.with(Cell::get) {
        0 => "the main thread".into(),
        number => format!("thread {number}"),
    }
}

impl Line {
    pub fn reach(&self) {
        let pause = self.pauses.get(self.hits.fetch_add(1, Ordering::SeqCst)).copied();
        if let Some(pause) = pause.filter(|&pause| pause > 0 || self.report.is_trace) {
            let microseconds = self.report.began.elapsed().as_micros();
            let record = format!("{microseconds}\tstall\t{pause}\t\t{}\t{}\n", self.place, thread_name());
            // Without the record the attempt counts for nothing, which is all that can be done.
            let _ = (&self.report.file).write_all(record.as_bytes());
            thread::sleep(Duration::from_millis(pause));
        }
    }

    pub fn is_used_up(&self) -> bool {
        self.hits.load(Ordering::SeqCst) >= self.pauses.len()
    }
}
