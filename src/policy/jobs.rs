//! Tells the jobs of a matrix apart. A test that fails in one and passes in another has not flaked.

use crate::model::{Attempt, Origin, SourceId};
use std::collections::{HashMap, HashSet};

/// Words that say when a job runs, or only that it tests. They say nothing of what it tests on.
const PLAIN_WORDS: &str = "all and attempt branch build check checks ci cron daily e2e fast full gate integration job \
    main manual master merge mr night nightly on post postsubmit pr pre presubmit pull push queue quick re release \
    request requests rerun retry run schedule scheduled slow smoke suite test testing tests trunk unit verify weekly";

/// Words that a shard's or an attempt's number comes after.
const COUNTING_WORDS: &str = "attempt batch chunk group of part partition rerun retry shard slice split worker";

/// What a job's name says of what it tests on: `linux 3.12` for `test (linux, 3.12, shard 2)`. It is empty for
/// names such as `nightly` and `test 2/3`, and where no job is named.
pub fn variant(origin: &Origin) -> String {
    let Some(job) = &origin.job else { return String::new() };
    let job = job.to_lowercase();
    let own_shard = origin.shard.as_deref().and_then(|shard| shard.split('/').next());
    let mut kept = Vec::new();
    for element in job.split(['(', ')', '[', ']', ',', ':']) {
        let mut previous = "";
        for word in element.split([' ', '-', '_']).map(trim_punctuation).filter(|word| !word.is_empty()) {
            if !is_plain(word) && !is_count(word, previous, own_shard) {
                kept.push(word);
            }
            previous = word;
        }
    }
    kept.join(" ")
}

fn trim_punctuation(word: &str) -> &str {
    word.trim_matches(|character: char| character.is_ascii_punctuation())
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

fn is_plain(word: &str) -> bool {
    let counted = word.trim_end_matches(|character: char| character.is_ascii_digit());
    is_among(PLAIN_WORDS, word) || is_among(COUNTING_WORDS, counted)
}

/// Whether a word numbers a shard or an attempt. In `node 8` and `test (17)` the number is a version.
fn is_count(word: &str, previous: &str, own_shard: Option<&str>) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    if let Some((index, count)) = word.split_once('/') {
        return is_number(index) && is_number(count);
    }
    let stands_alone = previous.is_empty() || is_among(PLAIN_WORDS, previous);
    let may_be_a_shard = word.len() == 1 || own_shard == Some(word);
    is_number(word) && (is_among(COUNTING_WORDS, previous) || (stands_alone && may_be_a_shard))
}

/// What a run of several platforms or jobs calls one variant of a test in one of them.
pub fn variant_in_run(variant: Option<&str>, platform: Option<&str>, job: &str) -> Option<String> {
    let parts: Vec<&str> =
        [variant, platform, Some(job)].into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// A short stand-in for a job's variant.
pub fn variant_number(origin: &Origin) -> u32 {
    checksum(&[Some(&variant(origin))])
}

/// A short stand-in for a job's variant with its platform and target. It is 0 if none of them is known.
pub fn place_number(origin: &Origin) -> u32 {
    checksum(&[origin.platform.as_ref(), origin.target.as_ref(), Some(&variant(origin))])
}

fn checksum(parts: &[Option<&String>]) -> u32 {
    let mut checksum = flate2::Crc::new();
    for part in parts.iter().flatten() {
        checksum.update(part.as_bytes());
    }
    checksum.sum()
}

/// The reports in which one test failed in a job of a matrix that its origin does not name. GitHub gives all the jobs
/// of a matrix one name. They show as runs that each have a report in which the test only fails, and one in which it
/// only passes. One such run is a flake, but several in a row are not. `attempts` come oldest first.
pub fn failed_in_unnamed_job<'a>(attempts: impl IntoIterator<Item = &'a Attempt>) -> HashSet<SourceId> {
    let trials: Vec<&Attempt> =
        attempts.into_iter().filter(|attempt| attempt.is_trial() && attempt.origin.run.is_some()).collect();
    let mut failed = HashSet::new();
    if !trials.iter().any(|trial| trial.outcome.failed()) {
        return failed;
    }
    for runs in runs_by_job(&trials).into_values() {
        let split: Vec<HashSet<SourceId>> = runs.iter().map(|run| failing_reports_if_split(run)).collect();
        for pair in split.windows(2).filter(|pair| pair.iter().all(|reports| !reports.is_empty())) {
            failed.extend(pair.iter().flatten());
        }
    }
    failed
}

/// Each job's runs, oldest first, with their trials.
fn runs_by_job<'a>(trials: &[&'a Attempt]) -> HashMap<[&'a Option<String>; 5], Vec<Vec<&'a Attempt>>> {
    let mut jobs: HashMap<_, Vec<Vec<&Attempt>>> = HashMap::new();
    let mut indexes = HashMap::new();
    for &trial in trials {
        let origin = &trial.origin;
        let job = [&origin.job, &origin.shard, &origin.platform, &origin.target, &trial.variant];
        let runs = jobs.entry(job).or_default();
        let index = *indexes.entry((job, &origin.run, &origin.commit)).or_insert(runs.len());
        if index == runs.len() {
            runs.push(Vec::new());
        }
        runs[index].push(trial);
    }
    jobs
}

/// The reports of a run in which the test failed, if it passed in others and in none of these.
fn failing_reports_if_split(run: &[&Attempt]) -> HashSet<SourceId> {
    let reports_where = |failed: bool| -> HashSet<SourceId> {
        run.iter().filter(|trial| trial.outcome.failed() == failed).map(|trial| trial.source.id).collect()
    };
    let (failing, passing) = (reports_where(true), reports_where(false));
    if !passing.is_empty() && failing.is_disjoint(&passing) { failing } else { HashSet::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::reported;

    #[test]
    fn a_variant_is_what_the_job_tests_on() {
        for (job, expected) in [
            ("test (windows-latest, 3.12)", "windows latest 3.12"),
            ("test: [postgres, 17]", "postgres 17"),
            ("Nightly (linux)", "linux"),
            ("test-sqlite", "sqlite"),
            ("py311", "py311"),
            ("node 8", "node 8"),
            ("test (linux, 2)", "linux"),
            ("e2e (firefox, shard 11 of 12)", "firefox"),
            ("test 2/3", ""),
            ("test-2", ""),
            ("tests / shard3", ""),
            ("test (retry #2)", ""),
            ("pull-request", ""),
            ("nightly_tests", ""),
        ] {
            assert_eq!(variant(&Origin { job: Some(job.into()), ..Origin::default() }), expected, "{job}");
        }
        let shard = Origin { job: Some("test (11)".into()), shard: Some("11/12".into()), ..Origin::default() };
        assert_eq!(variant(&shard), "");
        assert_eq!(place_number(&shard), 0);
    }

    #[test]
    fn runs_that_are_split_again_and_again_are_a_matrix() {
        for (history, expected) in [
            ("F1# P1# P2# P2# F3# P3#", 0),
            ("P1# F2# P2# P3# F3# F4# P4#", 3),
            ("F1# F1# F2# F2#", 0),
            ("F1 P1 F2 P2", 0),
        ] {
            assert_eq!(failed_in_unnamed_job(&reported(history)).len(), expected, "{history}");
        }
    }
}
