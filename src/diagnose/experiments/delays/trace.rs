//! What traced attempts say of a test: its threads, its lines with their source, and its sleeps.

use super::ranking::{self, Point};
use super::roles::Role;
use crate::model::diagnosis::{Passage, Sleep};
use crate::model::trace::{Hit, Hold, SourceLine, TRACED_HITS};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

const LINES_IN_A_PASSAGE: usize = 3;
/// Go runs the initialisers of packages on this goroutine, before any test.
const GO_MAIN: &str = "goroutine 1";

/// A hit, with what its line seems to do.
pub struct Step {
    pub hit: Hit,
    pub role: Option<Role>,
}

/// What one thread did in one attempt.
pub struct Thread {
    pub steps: Vec<Step>,
    /// It is the one that runs the test itself.
    pub is_tests_own: bool,
}

pub struct Trace {
    /// The most promising first.
    pub points: Vec<Point>,
    /// The longest first.
    pub sleeps: Vec<Sleep>,
    /// Something runs beside the test's own thread, or is waited for. Otherwise a pause can only race the clock.
    pub is_concurrent: bool,
    threads: Vec<Thread>,
    sources: Sources,
}

type Sources = HashMap<String, Vec<String>>;

impl Trace {
    /// `attempts` has the hits of each traced attempt, and `read` gives the text of a file. Lines near one of
    /// `suspects` come first.
    pub fn new(
        mut attempts: Vec<Vec<Hit>>,
        test_file: &str,
        suspects: &[SourceLine],
        read: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let mut sources = Sources::new();
        let lines_of = |file: &String| read(file).unwrap_or_default().lines().map(String::from).collect();
        // On an event loop only the lines with I/O are traced, and the test's own file may have none.
        sources.entry(test_file.into()).or_insert_with_key(lines_of);
        for hits in &mut attempts {
            // Kotlin numbers the lines of inlined code from beyond the end of the file.
            hits.retain(|Hit { place, .. }| {
                (1..=sources.entry(place.file.clone()).or_insert_with_key(lines_of).len())
                    .contains(&(place.line as usize))
            });
        }
        let threads: Vec<Thread> = attempts.iter().flat_map(|hits| threads_in(hits, test_file, &sources)).collect();
        let points = ranking::rank(&attempts, &threads, suspects);
        let shows_concurrency =
            |step: &Step| step.hit.hold == Hold::Late || step.role.is_some_and(Role::shows_concurrency);
        let is_concurrent =
            threads.iter().any(|thread| !thread.is_tests_own || thread.steps.iter().any(shows_concurrency));
        Self { sleeps: sleeps_in(&threads, &points, &sources), points, is_concurrent, threads, sources }
    }

    pub fn point_at(&self, place: &SourceLine) -> Option<&Point> {
        self.points.iter().find(|point| point.place == *place)
    }

    /// Whether any thread but the test's own runs this line.
    pub fn is_in_background(&self, place: &SourceLine) -> bool {
        let mut others = self.threads.iter().filter(|thread| !thread.is_tests_own);
        others.any(|thread| thread.steps.iter().any(|step| step.hit.place == *place))
    }

    /// What a thread does before it first comes to `place`, and what it does from there on.
    pub fn steps_around(&self, place: &SourceLine) -> (&[Step], &[Step]) {
        let first_hit = self.threads.iter().find_map(|Thread { steps, .. }| {
            Some(steps.split_at(steps.iter().position(|step| step.hit.place == *place)?))
        });
        first_hit.unwrap_or_default()
    }

    /// The traced file that a failure's text means by a path.
    pub fn file_named(&self, printed: &str) -> Option<&String> {
        self.sources.keys().filter(|file| is_same_file(file, printed)).max_by_key(|file| (file.len(), *file))
    }

    pub fn passage(&self, place: &SourceLine) -> Option<Passage> {
        let up_to_it = self.sources.get(&place.file)?.get(..place.line as usize)?;
        let lines = &up_to_it[up_to_it.len().saturating_sub(LINES_IN_A_PASSAGE)..];
        let lines = lines.iter().skip_while(|code| code.trim().is_empty()).cloned().collect();
        Some(Passage { place: place.clone(), lines })
    }
}

/// Runners print a path in full, or only its end.
pub fn is_same_file(file: &str, printed: &str) -> bool {
    Path::new(file).ends_with(printed) || Path::new(printed).ends_with(file)
}

/// `sources` has the line of every hit.
fn code_at<'a>(place: &SourceLine, sources: &'a Sources) -> &'a str {
    &sources[&place.file][place.line as usize - 1]
}

fn threads_in(hits: &[Hit], test_file: &str, sources: &Sources) -> Vec<Thread> {
    let mut roles: HashMap<&SourceLine, Option<Role>> = HashMap::new();
    let mut by_name: BTreeMap<&str, Vec<Step>> = BTreeMap::new();
    for hit in hits {
        let role_of = |place: &&SourceLine| Role::of(code_at(place, sources));
        let role = *roles.entry(&hit.place).or_insert_with_key(role_of);
        by_name.entry(&hit.thread).or_default().push(Step { hit: hit.clone(), role });
    }
    let is_of_test = |hit: &&Hit| hit.place.file == test_file && hit.thread != GO_MAIN;
    let tests_own = hits.iter().find(is_of_test).or(hits.first()).map(|hit| hit.thread.as_str());
    let is_tests_own = |name| Some(name) == tests_own || name == GO_MAIN;
    by_name.into_iter().map(|(name, steps)| Thread { steps, is_tests_own: is_tests_own(name) }).collect()
}

/// A sleep lasts until its thread comes to the next line.
fn sleeps_in(threads: &[Thread], points: &[Point], sources: &Sources) -> Vec<Sleep> {
    let mut shortest: BTreeMap<&SourceLine, u32> = BTreeMap::new();
    for Thread { steps, .. } in threads {
        for (position, Step { hit, role }) in steps.iter().enumerate() {
            let until = |next: &Step| (next.hit.micros.saturating_sub(hit.micros) / 1000) as u32;
            let slept = steps.get(position + 1).filter(|_| *role == Some(Role::Sleep)).map(until);
            if let Some(ms) = hit.timer_ms.or(slept).filter(|&ms| ms > 0) {
                // A busy machine only ever adds to a sleep.
                shortest.entry(&hit.place).and_modify(|known| *known = ms.min(*known)).or_insert(ms);
            }
        }
    }
    // A line that sleeps over and over is polling.
    shortest.retain(|place, _| points.iter().any(|point| point.place == **place && point.hits < TRACED_HITS));
    let hits = || threads.iter().flat_map(|thread| &thread.steps).map(|step| &step.hit);
    let sleep_at = |(place, ms)| Sleep {
        code: code_at(place, sources).trim().into(),
        is_deadline: hits().any(|hit| hit.place == *place && hit.is_deadline),
        place: place.clone(),
        ms,
    };
    let mut sleeps: Vec<Sleep> = shortest.into_iter().map(sleep_at).collect();
    sleeps.sort_by_key(|sleep| Reverse(sleep.ms));
    sleeps
}
