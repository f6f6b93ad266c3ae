//! Measures how many flaky and how many sound tests are suspected, in the histories of `world`.

use super::world::{FIRST_TEST_FILE, LOCK_FILE, NOTES, World};
use super::{Crowds, candidates, change, suspect};
use crate::model::{Attempt, Change, Lapse, Origin, Outcome, Reach, Source, SourceId, Summary, TestId};
use crate::policy::outage;
use crate::policy::summary::summarise;
use std::ops::Range;
use std::sync::Arc;

const TESTS: usize = 200;
const RUNS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Modules,
    Monolith,
    /// Git has the last third of main, and no other branch.
    ShallowClone,
    NoGit,
    NoGitOrBranchNames,
}

const SETTINGS: [Setting; 5] =
    [Setting::Modules, Setting::Monolith, Setting::ShallowClone, Setting::NoGit, Setting::NoGitOrBranchNames];

#[derive(Default)]
struct Share {
    hits: u32,
    all: u32,
}

impl Share {
    fn count(&mut self, is_hit: bool) {
        self.hits += u32::from(is_hit);
        self.all += 1;
    }

    fn percent(&self) -> f64 {
        100.0 * f64::from(self.hits) / f64::from(self.all)
    }
}

/// How many tests of each kind were suspected after the last run, and how many of the suspects were flaky.
#[derive(Default)]
struct Score {
    flaky: Share,
    at_two_percent: Share,
    sound: Share,
    right_below_95: Share,
    right_from_95: Share,
}

fn summaries(world: &World, setting: Setting) -> Vec<(TestId, Summary)> {
    let origin = |run: usize| {
        let branch = (setting != Setting::NoGitOrBranchNames).then(|| world.runs[run].branch.to_string());
        Arc::new(Origin { commit: Some(format!("c{run}")), branch, ..Origin::default() })
    };
    let origins: Vec<Arc<Origin>> = (0..RUNS).map(origin).collect();
    let attempts_of = |test: usize| {
        let id = TestId::parse(&format!("a.py::test_{test}"));
        let attempt = |run: usize| {
            let mut attempt = match &world.runs[run].failures[test] {
                Some(message) => Attempt::new(id.clone(), Outcome::Fail, run as i64)
                    .explained(message.clone(), Some(message.clone())),
                None => Attempt::new(id.clone(), Outcome::Pass, run as i64),
            };
            attempt.source = Source { id: SourceId(run as i64), position: test as u32 + 1, ..Source::default() };
            attempt.origin = Arc::clone(&origins[run]);
            attempt
        };
        (0..RUNS).map(attempt).collect()
    };
    let mut tests: Vec<Vec<Attempt>> = (0..TESTS).map(attempts_of).collect();
    mark_outages(&mut tests);
    tests.iter().map(|attempts| (attempts[0].test.clone(), summarise(attempts))).collect()
}

/// Does what the store does with each new report.
fn mark_outages(tests: &mut [Vec<Attempt>]) {
    for run in 0..RUNS {
        let results = tests.iter().map(|attempts| &attempts[run]);
        let failures: Vec<Attempt> = results.filter(|attempt| attempt.outcome.failed()).cloned().collect();
        for (source, outage) in outage::find(&failures) {
            tests[source.position as usize - 1][run].outage = Some(outage);
        }
    }
}

/// Stands in for git and for the graph of imports. A file's name is its number.
struct Repository<'a> {
    world: &'a World,
    setting: Setting,
}

impl Repository<'_> {
    fn diff(&self, from: usize, to: usize) -> Option<Vec<String>> {
        let runs = &self.world.runs;
        let has = |run: usize| match self.setting {
            Setting::Modules | Setting::Monolith => true,
            Setting::ShallowClone => runs[run].branch == 0 && run >= RUNS * 2 / 3,
            Setting::NoGit | Setting::NoGitOrBranchNames => false,
        };
        let changed = (0..runs[to].tree.len()).filter(|&file| runs[from].tree[file] != runs[to].tree[file]);
        (has(from) && has(to)).then(|| changed.map(|file| file.to_string()).collect())
    }

    fn usual_changes(&self) -> Vec<Vec<String>> {
        let on_main = self.world.runs.iter().enumerate().rev().filter(|(_, run)| run.branch == 0);
        on_main.take(change::USUAL_COMMITS).filter_map(|(number, run)| self.diff(run.parent?, number)).collect()
    }

    fn reach(&self, test: usize, file: usize) -> Reach {
        let own_file = self.world.tests[test].file;
        let test_files = &self.world.test_files;
        match file {
            NOTES => Reach::Prose,
            LOCK_FILE => Reach::Possible,
            _ if file == FIRST_TEST_FILE + own_file => Reach::OwnFile,
            FIRST_TEST_FILE.. => Reach::OtherTests,
            _ if test_files[own_file].imports.contains(&file) => Reach::Imported,
            _ if test_files.iter().any(|other| other.imports.contains(&file)) => Reach::OtherTests,
            _ => Reach::Possible,
        }
    }

    fn change(&self, test: usize, lapse: &Lapse, usual: &[&[String]]) -> Change {
        let [before, first, last, after] = lapse.reports.map(|report| report as usize);
        let reach = |file: &str| self.reach(test, file.parse().unwrap());
        change::classify(self.diff(before, first).as_deref(), self.diff(last, after).as_deref(), usual, reach)
    }
}

fn score(setting: Setting, seeds: Range<u64>) -> Score {
    let mut score = Score::default();
    for seed in seeds {
        let world = World::new(seed, TESTS, RUNS, setting == Setting::Monolith);
        let repository = Repository { world: &world, setting };
        let usual = repository.usual_changes();
        let usual: Vec<&[String]> = usual.iter().map(Vec::as_slice).collect();
        let summaries = summaries(&world, setting);
        let crowds = Crowds::among(summaries.iter().map(|(test, summary)| (test, summary)));
        for (test, (_, summary)) in summaries.iter().enumerate() {
            let lapses = candidates(summary, &crowds).into_iter();
            let lapses: Vec<_> = lapses.map(|lapse| (lapse, repository.change(test, lapse, &usual))).collect();
            score.count(world.tests[test].flake_rate, suspect(summary, &lapses).map(|found| found.confidence));
        }
    }
    score
}

impl Score {
    fn count(&mut self, flake_rate: f64, confidence: Option<f64>) {
        let is_flaky = flake_rate > 0.0;
        let of_its_kind = if is_flaky { &mut self.flaky } else { &mut self.sound };
        of_its_kind.count(confidence.is_some());
        if flake_rate == 0.02 {
            self.at_two_percent.count(confidence.is_some());
        }
        match confidence {
            Some(0.95..) => self.right_from_95.count(is_flaky),
            Some(_) => self.right_below_95.count(is_flaky),
            None => {}
        }
    }
}

fn check_the_goal(seeds: Range<u64>) {
    let scores = SETTINGS.map(|setting| (setting, score(setting, seeds.clone())));
    println!("Setting | Flaky | At 2% | Sound | Right at 50-95% | Right from 95%");
    for (setting, score) in &scores {
        let shares = [&score.flaky, &score.at_two_percent, &score.sound, &score.right_below_95, &score.right_from_95];
        let cells = shares.map(|share| format!("{:.2}% of {}", share.percent(), share.all));
        println!("{setting:?} | {}", cells.join(" | "));
    }
    for (setting, score) in scores {
        assert!(score.flaky.percent() >= 80.0, "{setting:?} finds too few flaky tests");
        assert!(score.sound.percent() <= 1.0, "{setting:?} suspects too many sound tests");
    }
}

/// The constants were chosen on seeds below 1000. Keep the others for measuring.
#[test]
fn most_flaky_tests_and_few_sound_ones_are_suspected() {
    check_the_goal(1000..1008);
}

#[test]
#[ignore = "takes a minute; it prints the table in docs/scattered.md"]
fn the_goal_holds_over_many_histories() {
    check_the_goal(1000..1050);
}
