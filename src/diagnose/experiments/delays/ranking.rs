//! Puts the lines at which a race is likeliest to turn first. A real test runs far more than can be tried alone.

use super::roles::Role;
use super::trace::{Step, Thread};
use crate::model::trace::{Hit, Hold, SourceLine, TRACED_HITS};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A signal is often sent a few lines before the write that it should have followed.
pub const STEPS_AFTER_A_SIGNAL: usize = 4;

/// A line at which the test can be paused.
#[derive(Clone, Debug)]
pub struct Point {
    pub place: SourceLine,
    /// How often it was reached, up to [`TRACED_HITS`].
    pub hits: u32,
    /// For each thread that ran it, the number of the first hit that was that thread's.
    pub first_hits: Vec<u32>,
    pub hold: Hold,
    score: u32,
}

/// `threads` are those of all the `attempts`.
pub fn rank(attempts: &[Vec<Hit>], threads: &[Thread], suspects: &[SourceLine]) -> Vec<Point> {
    let mut points: BTreeMap<SourceLine, Point> = BTreeMap::new();
    for point in attempts.iter().flat_map(|hits| points_in(hits)) {
        points.entry(point.place.clone()).or_insert(point);
    }
    for thread in threads {
        for (position, step) in thread.steps.iter().enumerate() {
            let score = score_of_step(step, &thread.steps[..position], thread.is_tests_own);
            points.entry(step.hit.place.clone()).and_modify(|point| point.score = point.score.max(score));
        }
    }
    let mut points: Vec<Point> = points.into_values().collect();
    for point in &mut points {
        point.score += sum_of([
            (point.hold == Hold::Late, 5),
            (point.first_hits.len() > 1, 2),
            (suspects.iter().any(|suspect| suspect.is_near(&point.place)), 4),
        ]);
    }
    points.sort_by_key(|point| Reverse(point.score));
    points
}

/// How promising a pause is before a step, given what its thread has done `before`.
fn score_of_step(step: &Step, before: &[Step], is_tests_own: bool) -> u32 {
    let previous = before.last().and_then(|step| step.role);
    let mut latest = before.iter().rev().take(STEPS_AFTER_A_SIGNAL);
    sum_of([
        (!is_tests_own, 3),
        // Holding a thread at its start holds all that it does.
        (!is_tests_own && before.is_empty(), 4),
        (matches!(step.role, Some(Role::Wait | Role::Signal | Role::Lock | Role::Sleep)), 2),
        (matches!(previous, Some(Role::Signal | Role::Spawn)), 3),
        (matches!(previous, Some(Role::Wait | Role::Lock | Role::Sleep | Role::Check)), 1),
        (latest.any(|step| step.role == Some(Role::Signal)), 1),
    ])
}

fn sum_of<const COUNT: usize>(bonuses: [(bool, u32); COUNT]) -> u32 {
    bonuses.iter().filter(|(applies, _)| *applies).map(|(_, bonus)| bonus).sum()
}

fn points_in(hits: &[Hit]) -> Vec<Point> {
    let mut by_place: BTreeMap<&SourceLine, Vec<&Hit>> = BTreeMap::new();
    for hit in hits {
        by_place.entry(&hit.place).or_default().push(hit);
    }
    by_place.into_iter().map(|(place, hits)| point_at(place, &hits[..hits.len().min(TRACED_HITS as usize)])).collect()
}

fn point_at(place: &SourceLine, hits: &[&Hit]) -> Point {
    let is_first_of_thread =
        |position: &usize| hits[..*position].iter().all(|hit| hit.thread != hits[*position].thread);
    Point {
        place: place.clone(),
        hits: hits.len() as u32,
        first_hits: (0..hits.len()).filter(is_first_of_thread).map(|position| position as u32 + 1).collect(),
        hold: if hits.iter().any(|hit| hit.hold == Hold::Late) { Hold::Late } else { Hold::Stall },
        score: 0,
    }
}
