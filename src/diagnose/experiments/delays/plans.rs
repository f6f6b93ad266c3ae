//! The plans that a search tries, in their order.

use super::ranking::Point;
use super::trace::Trace;
use crate::model::conditions::{Delay, Delays};
use crate::model::diagnosis::Sleep;
use crate::model::trace::{Hold, TRACED_HITS};

pub const SHORT_MS: [u32; 4] = [1, 3, 9, 27];
pub const LONG_MS: u32 = 100;
/// Any test with a deadline fails under some pause, so only a failure on record or a sleep calls for this one.
pub const LONGEST_MS: u32 = 400;
const MOST_MS_IN_AN_ATTEMPT: u32 = 800;

const MOST_POINTS_FOR_SHORT_PAUSES: usize = 600;
const MOST_SHORT_PAUSES_AT_ONCE: usize = 24;
/// So many of the best points get an attempt to themselves.
const POINTS_TRIED_ALONE: usize = 40;
/// With pauses of about 100 ms, so many groups reach as many points as the short pauses do.
const MOST_GROUPS: usize = 80;
/// On a single thread, one pause is much like the next.
const POINTS_ON_A_SINGLE_THREAD: usize = 16;
const GROUP_ON_A_SINGLE_THREAD: usize = 4;

/// One round in which each point is in one plan. Pauses on two threads can cancel out, so the plans are small and
/// the lengths differ.
pub fn short_round(trace: &Trace, rng: &mut fastrand::Rng) -> Vec<Delays> {
    let mut points: Vec<&Point> = trace.points.iter().take(MOST_POINTS_FOR_SHORT_PAUSES).collect();
    rng.shuffle(&mut points);
    let size = points.len().isqrt().clamp(1, MOST_SHORT_PAUSES_AT_ONCE);
    let mut delay_at = |point: &&Point| Delay {
        place: point.place.clone(),
        ms: SHORT_MS[rng.usize(..SHORT_MS.len())],
        hit: (point.hits > 1 && rng.bool()).then(|| rng.u32(1..=point.hits)),
    };
    points.chunks(size).map(|group| Delays(group.iter().map(&mut delay_at).collect())).collect()
}

/// The length that outlasts the test's own sleeps, as far as that is possible within `limit_ms`.
pub fn long_ms<'a>(sleeps: impl IntoIterator<Item = &'a Sleep>, limit_ms: u32) -> u32 {
    const MARGIN_MS: u32 = 20;
    let sleeps = sleeps.into_iter().filter(|sleep| sleep.ms < limit_ms);
    let outlasting = sleeps.map(|sleep| (sleep.ms + sleep.ms / 5 + MARGIN_MS).next_multiple_of(10).min(limit_ms));
    outlasting.fold(LONG_MS, u32::max)
}

/// The best points one by one, and then the next best in groups.
pub fn long_round(trace: &Trace, ms: u32) -> Vec<Delays> {
    let once = |point: &Point| Delay { place: point.place.clone(), ms, hit: Some(1) };
    if !trace.is_concurrent {
        let step = trace.points.len().div_ceil(POINTS_ON_A_SINGLE_THREAD).max(1);
        let sample: Vec<Delay> = trace.points.iter().step_by(step).map(once).collect();
        return sample.chunks(GROUP_ON_A_SINGLE_THREAD).map(|group| Delays(group.into())).collect();
    }
    let others = trace.points.get(POINTS_TRIED_ALONE..).unwrap_or_default();
    let size = (MOST_MS_IN_AN_ATTEMPT / ms).max(1) as usize;
    // Pauses on the test's own thread would give the others time to catch up, so no group has both kinds.
    let (in_background, on_own_thread): (Vec<&Point>, Vec<&Point>) =
        others.iter().take(MOST_GROUPS * size).partition(|point| trace.is_in_background(&point.place));
    let groups = in_background.chunks(size).chain(on_own_thread.chunks(size));
    let groups = groups.map(|group| Delays(group.iter().copied().map(once).collect()));
    best_alone(trace, ms).into_iter().chain(groups).collect()
}

pub fn best_alone(trace: &Trace, ms: u32) -> Vec<Delays> {
    each_alone(&trace.points[..POINTS_TRIED_ALONE.min(trace.points.len())], ms)
}

pub fn each_alone(points: &[Point], ms: u32) -> Vec<Delays> {
    let mut plans = Vec::new();
    for point in points {
        let plan = |hit| Delays(vec![Delay { place: point.place.clone(), ms, hit }]);
        plans.extend(hits_worth_trying(point, ms).into_iter().map(plan));
    }
    plans
}

/// `None` stands for the first few hits together.
fn hits_worth_trying(point: &Point, ms: u32) -> Vec<Option<u32>> {
    let fits_an_attempt = ms * point.hits.min(Delay::USUAL_HITS) <= MOST_MS_IN_AN_ATTEMPT;
    let mut hits = vec![if fits_an_attempt || point.hits == 1 { None } else { Some(1) }];
    // Two threads or operations that are both held may well keep their order.
    if point.first_hits.len() > 1 {
        hits.extend(point.first_hits.iter().take(2).copied().map(Some));
    } else if point.hold == Hold::Late && point.hits > 1 {
        hits.push(Some(1));
    }
    // The last turn of a loop is the one that others wait for.
    if (Delay::USUAL_HITS + 1..TRACED_HITS).contains(&point.hits) {
        hits.push(Some(point.hits));
    }
    hits.dedup();
    hits
}
