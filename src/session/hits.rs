//! Reads which lines an attempt has reached, and makes sure that its delays were applied.

use super::harness::Harness;
use super::observation::Observation;
use crate::model::conditions::{Delays, TraceLines};
use crate::model::trace::{Hit, STACKS_HEADING};
use crate::model::{Conditions, Outcome};
use crate::runner::delays;
use crate::sandbox::JobPaths;
use std::collections::HashMap;
use std::path::Path;

/// Completes the observation of an attempt whose conditions watch lines.
pub fn add_to(
    mut observation: Observation,
    harness: &Harness,
    paths: &JobPaths,
    conditions: &Conditions,
) -> Observation {
    let hits = delays::read_hits(paths);
    // A pass says nothing about a condition that was not applied.
    if let Some(lack) = why_not_applied(hits.as_deref(), conditions).filter(|_| observation.passed()) {
        return Observation { missed_its_pauses: hits.is_some(), ..observation.voided(Outcome::Unknown, lack) };
    }
    observation.hits = hits.unwrap_or_default();
    if conditions.has::<TraceLines>() {
        keep_own_files(&mut observation.hits, &harness.files);
    }
    if observation.outcome() == Outcome::Timeout {
        let stacks = harness.runner.stacks_of_hang(paths);
        if !stacks.is_empty() {
            observation.attempt.output += &format!("\n{STACKS_HEADING}\n{stacks}");
        }
    }
    observation
}

/// A timer that is much longer than the test itself only guards a wait. A runner that gives no time gives `test_ms` as 0.
pub fn mark_deadlines(hits: &mut [Hit], test_ms: f64) {
    const MARGIN: f64 = 1.5;
    for hit in hits.iter_mut().filter(|_| test_ms > 0.0) {
        hit.is_deadline = hit.timer_ms.is_some_and(|timer_ms| f64::from(timer_ms) > MARGIN * test_ms);
    }
}

fn why_not_applied(hits: Option<&[Hit]>, conditions: &Conditions) -> Option<String> {
    let Some(hits) = hits else { return Some("flakelab's helper for delays was not loaded into its process".into()) };
    let delays = conditions.get::<Delays>().filter(|delays| delays.longest_ms() > 0)?;
    if hits.iter().any(|hit| hit.paused_ms > 0) {
        return None;
    }
    let place = &delays.0.first()?.place;
    Some(format!("it did not come to a pause at {place}. `flakelab provoke --trace` lists the lines where it can"))
}

/// Drops the hits in files that git ignores, such as generated code and installed packages.
fn keep_own_files(hits: &mut Vec<Hit>, files: &[String]) {
    let mut known: HashMap<String, Option<&String>> = HashMap::new();
    hits.retain_mut(|hit| {
        let reported = &hit.place.file;
        let file = *known.entry(reported.clone()).or_insert_with(|| own_file(reported, files));
        file.inspect(|file| hit.place.file.clone_from(file)).is_some()
    });
}

/// A class file knows only its package and the name of its source, so the JVM reports `*/shop/Mail.java`.
fn own_file<'a>(reported: &str, files: &'a [String]) -> Option<&'a String> {
    let Some(ending) = reported.strip_prefix("*/") else { return files.iter().find(|file| *file == reported) };
    let ends_with = |ending: &str| files.iter().find(|file| Path::new(file).ends_with(ending));
    // Kotlin's folders need not follow its packages.
    let by_name = || ends_with(ending.rsplit('/').next()?).filter(|file| file.ends_with(".kt"));
    ends_with(ending).or_else(by_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_traced_to_its_source() {
        let files = ["main/workshop/Mail.java", "main/shop/Mail.java", "main/Till.kt"].map(String::from);
        let find = |reported| own_file(reported, &files).map(String::as_str);
        assert_eq!(find("*/shop/Mail.java"), Some("main/shop/Mail.java"));
        assert_eq!(find("*/com/shop/Till.kt"), Some("main/Till.kt"));
        assert_eq!(find("*/generated/Mail.java"), None);
        assert_eq!(find("shop/Mail.java"), None);
    }
}
