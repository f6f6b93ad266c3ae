//! The files through which a test's process is told where to pause, and tells which lines it has run.
//!
//! Every runtime's helper reads the same plan, and writes the same report. Fields are separated by tabs.
//!
//! The plan begins with three lines: the report's path, the repository's root, and for how many hits to trace every
//! line, which may be 0. Then comes `PAUSES LINE FILE` for each line to pause at. `PAUSES` has the milliseconds for
//! each hit, such as `0,12`.
//!
//! The report has `MICROSECONDS HOLD PAUSE TIMER LINE FILE THREAD` for each hit that is traced or held, written before
//! the pause. `TIMER` may be empty. No other hit is written, since a system call is itself enough to lose a race.
//! A helper creates the report as soon as it is in place, so that an attempt without one is known to prove nothing.
//!
//! A process that is stopped writes its stacks to the report's path with `.stacks` added, unless it prints them.

use super::files::read_text;
use crate::model::Conditions;
use crate::model::conditions::{Delay, Delays, TraceLines};
use crate::model::trace::{Hit, SourceLine, TRACED_HITS};
use crate::sandbox::JobPaths;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// Names the plan to a fresh process. A warm one finds the path among its other instructions.
pub const PLAN_VARIABLE: &str = "FLAKELAB_DELAYS";

/// Where the plan of an attempt is, if its conditions call for one.
pub fn plan_path(paths: &JobPaths, conditions: &Conditions) -> Option<PathBuf> {
    conditions.watch_lines().then(|| paths.cache.join("delays.plan"))
}

fn report_path(paths: &JobPaths) -> PathBuf {
    paths.cache.join("delays.report")
}

fn stacks_path(paths: &JobPaths) -> PathBuf {
    paths.cache.join("delays.report.stacks")
}

/// Writes the plan and gives its path, if the conditions call for one.
pub fn write_plan(paths: &JobPaths, conditions: &Conditions) -> Result<Option<PathBuf>> {
    let Some(path) = plan_path(paths, conditions) else { return Ok(None) };
    // An earlier attempt may or may not have left these.
    let _ = fs::remove_file(report_path(paths));
    let _ = fs::remove_file(stacks_path(paths));

    let traced_hits = if conditions.has::<TraceLines>() { TRACED_HITS } else { 0 };
    let mut plan = format!("{}\n{}\n{traced_hits}\n", report_path(paths).display(), paths.root.display());
    let mut by_place: BTreeMap<&SourceLine, Vec<&Delay>> = BTreeMap::new();
    for delay in conditions.get::<Delays>().iter().flat_map(|delays| &delays.0) {
        by_place.entry(&delay.place).or_default().push(delay);
    }
    for (SourceLine { file, line }, delays) in by_place {
        let last_hit = delays.iter().map(|delay| delay.last_hit()).fold(traced_hits, u32::max);
        let pause_at = |hit| delays.iter().map(|delay| delay.ms_at(hit)).sum::<u32>().to_string();
        let pauses: Vec<String> = (1..=last_hit).map(pause_at).collect();
        plan += &format!("{}\t{line}\t{file}\n", pauses.join(","));
    }
    fs::write(&path, plan).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(path))
}

/// The hits in the order in which they came, or `None` if no helper was in place.
pub fn read_hits(paths: &JobPaths) -> Option<Vec<Hit>> {
    let report = fs::read(report_path(paths)).ok()?;
    Some(String::from_utf8_lossy(&report).lines().filter_map(hit_in).collect())
}

/// A process that is killed may leave half a line, which is no hit.
fn hit_in(record: &str) -> Option<Hit> {
    let [micros, hold, pause, timer, line, file, thread] = record.splitn(7, '\t').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Hit {
        place: SourceLine { file: file.into(), line: line.parse().ok()? },
        thread: thread.into(),
        hold: hold.parse().ok()?,
        micros: micros.parse().ok()?,
        paused_ms: pause.parse().ok()?,
        timer_ms: timer.parse().ok(),
        is_deadline: false,
    })
}

/// What the helper wrote when its process was stopped.
pub(super) fn read_stacks(paths: &JobPaths) -> String {
    read_text(&stacks_path(paths))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_at_one_line_share_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        let paths = JobPaths { root: "/shop".into(), reports: PathBuf::new(), cache: folder.path().into() };
        let delays = ["b.go:7=5,hit=6", "a.go:3=12,hit=2", "b.go:7=1"].map(|written| written.parse().unwrap());
        let plan = write_plan(&paths, &Conditions::of(Delays(delays.into()))).unwrap().unwrap();
        let entries = "\n/shop\n0\n0,12\t3\ta.go\n1,1,1,1,0,5\t7\tb.go\n";
        assert!(read_text(&plan).ends_with(entries), "{}", read_text(&plan));
    }

    #[test]
    fn a_record_that_was_cut_off_is_no_hit() {
        let record = "1200\tlate\t12\t\t58\tpay/gateway.py\ttask Task-2";
        assert_eq!(hit_in(record).map(|hit| (hit.place.line, hit.paused_ms, hit.timer_ms)), Some((58, 12, None)));
        let before_thread = record.rfind('\t').unwrap();
        assert!((0..=before_thread).all(|length| hit_in(&record[..length]).is_none()));
    }
}
