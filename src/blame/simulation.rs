//! Whole blames of made-up histories, beside a plain bisection.

use super::{Lineage, Obstacle, Past, Search, Trials, seeded};
use crate::model::blame::{Blame, BlameResult, Revision};
use crate::model::{Attempt, Failure, FailureKind, Outcome, Tally, TestId};
use fastrand::Rng;

const COMMITS: usize = 64;

/// The failure rates before the culprit and from it on.
const RISES: [(f64, f64); 8] =
    [(0.0, 0.05), (0.0, 0.1), (0.0, 0.2), (0.0, 0.3), (0.0, 0.5), (0.0, 1.0), (0.02, 0.2), (0.1, 0.4)];

/// How the test does at one revision.
#[derive(Clone)]
enum State {
    Fails { rate: f64, message: &'static str },
    Unusable(Obstacle),
}

fn flaky(rate: f64) -> State {
    State::Fails { rate, message: "lost" }
}

struct Coin {
    rate: f64,
    message: &'static str,
    old_rate: f64,
    rng: Rng,
}

impl Trials for Coin {
    fn attempt(&mut self) -> Vec<Attempt> {
        let mut attempt = Attempt::new(TestId::default(), Outcome::Pass, 0);
        let draw = self.rng.f64();
        if draw < self.rate + self.old_rate {
            attempt.outcome = Outcome::Fail;
            let message = if draw < self.rate { self.message } else { "busy" }.to_owned();
            attempt.failure = Some(Failure::known_as(message.clone(), FailureKind::Assertion, message, ""));
        }
        vec![attempt]
    }

    fn passes_without_trigger(&mut self) -> bool {
        false
    }
}

struct Project {
    lineage: Lineage,
    states: Vec<State>,
    history: Vec<Tally>,
    /// How often it has a failure of another kind, at every revision.
    old_rate: f64,
    cost_of_a_visit: f64,
    visits: u32,
    rng: Rng,
}

impl Past for Project {
    fn visit(&mut self, revision: usize, work: &mut dyn FnMut(&mut dyn Trials)) -> Result<(), Obstacle> {
        self.visits += 1;
        work(&mut self.coin(revision)?);
        Ok(())
    }

    fn cost_of_a_visit(&self) -> f64 {
        self.cost_of_a_visit
    }
}

impl Project {
    fn new(lineage: Lineage, culprit: usize, (before, after): (f64, f64), seed: u64) -> Self {
        let state_of = |revision| flaky(if lineage.contains(revision, culprit) { after } else { before });
        let states = (0..lineage.len()).map(state_of).collect();
        let history = vec![Tally::default(); lineage.len()];
        Self { lineage, states, history, old_rate: 0.0, cost_of_a_visit: 0.0, visits: 0, rng: Rng::with_seed(seed) }
    }

    fn straight(commits: usize, culprit: usize, rates: (f64, f64), seed: u64) -> Self {
        Self::new(Lineage::straight(commits), culprit, rates, seed)
    }

    fn coin(&mut self, revision: usize) -> Result<Coin, Obstacle> {
        match self.states[revision].clone() {
            State::Fails { rate, message } => Ok(Coin { rate, message, old_rate: self.old_rate, rng: self.rng.fork() }),
            State::Unusable(obstacle) => Err(obstacle),
        }
    }

    fn blame(&mut self) -> Blame {
        let lineage = self.lineage.clone();
        let mut blame = Blame { revisions: vec![Revision::default(); lineage.len()], ..Blame::default() };
        let priors = seeded(&lineage, &vec![1.0; lineage.len()], &self.history);
        let mut here = self.coin(lineage.len() - 1).unwrap();
        Search::new(&mut blame, &lineage, &priors, 299, &mut |_| {}).run(&mut here, self);
        blame
    }
}

/// Bisects with `count` attempts at each step, and says whether it is right. It is told more than a blame is: that
/// there is a culprit, and both rates, from which it takes the best number of failures for calling a commit bad.
fn bisect(culprit: usize, (before, after): (f64, f64), count: u32, rng: &mut Rng) -> bool {
    let likelihood = |rate: f64, fails: u32| rate.powi(fails as i32) * (1.0 - rate).powi((count - fails) as i32);
    let (mut good, mut bad) = (0, COMMITS);
    while bad - good > 1 {
        let middle = usize::midpoint(good, bad);
        let rate = if middle >= culprit { after } else { before };
        let fails = (0..count).filter(|_| rng.f64() < rate).count() as u32;
        if likelihood(after, fails) > likelihood(before, fails) { bad = middle } else { good = middle }
    }
    bad == culprit
}

/// The attempts of the cheapest bisection with a fixed count that is right so often, over all of these rises.
fn attempts_of_bisection(rises: &[(f64, f64)], share_right: f64) -> f64 {
    const TRIES: usize = 4000;
    let mut rng = Rng::with_seed(1);
    let mut is_enough = |count: u32| {
        let is_right = |index: &usize| bisect(1 + rng.usize(..COMMITS), rises[index % rises.len()], count, &mut rng);
        (0..TRIES).filter(is_right).count() as f64 >= share_right * TRIES as f64
    };
    let count = Vec::from_iter(1..400).partition_point(|&count| !is_enough(count)) as u32 + 1;
    f64::from(count * COMMITS.ilog2())
}

#[derive(Default)]
struct Score {
    blames: u32,
    named: u32,
    wrong: u32,
    attempts: u32,
}

impl Score {
    fn of(rises: &[(f64, f64)], seeds: u64, prepare: impl Fn(&mut Project, usize)) -> Self {
        let mut score = Self::default();
        for (seed, &rates) in (0..seeds).flat_map(|seed| rises.iter().map(move |rates| (seed, rates))) {
            let seed = seed * 1000 + ((rates.0 + rates.1) * 100.0) as u64;
            let culprit = 1 + Rng::with_seed(!seed).usize(..COMMITS);
            let mut project = Project::straight(COMMITS, culprit, rates, seed);
            prepare(&mut project, culprit);
            let blame = project.blame();
            score.blames += 1;
            score.named += u32::from(blame.culprit.is_some());
            score.wrong += u32::from(blame.culprit.is_some_and(|named| named != culprit));
            score.attempts += blame.attempts();
        }
        score
    }

    fn add(&mut self, other: &Self) {
        self.blames += other.blames;
        self.named += other.named;
        self.wrong += other.wrong;
        self.attempts += other.attempts;
    }

    fn share_right(&self) -> f64 {
        f64::from(self.named - self.wrong) / f64::from(self.blames)
    }

    fn mean_attempts(&self) -> f64 {
        f64::from(self.attempts) / f64::from(self.blames)
    }

    fn print(&self, label: &str, rises: &[(f64, f64)]) {
        let (ours, theirs) = (self.mean_attempts(), attempts_of_bisection(rises, self.share_right()));
        let Self { named, wrong, blames, .. } = self;
        println!("| {label} | {wrong} of {named} ({blames}) | {ours:.0} | {theirs:.0} | {:.2} |", ours / theirs);
    }
}

/// Ten runs of CI at each commit, in which the rate rises at `culprit`.
fn record_history(project: &mut Project, culprit: usize) {
    for revision in 0..=COMMITS {
        let mut coin = project.coin(if revision >= culprit { COMMITS } else { 0 }).unwrap();
        project.history[revision] = Tally::of(&Vec::from_iter((0..10).flat_map(|_| coin.attempt())));
    }
}

#[test]
#[ignore = "takes minutes. It prints the figures in docs/blame.md"]
fn it_is_seldom_wrong_and_takes_half_the_attempts_of_a_bisection() {
    let mut all = Score::default();
    for rates in RISES {
        let score = Score::of(&[rates], 200, |_, _| {});
        score.print(&format!("{rates:?}"), &[rates]);
        all.add(&score);
    }
    all.print("all", &RISES);
    Score::of(&RISES, 50, record_history).print("with a history", &RISES);
    let misled = Score::of(&RISES, 50, |project, culprit| record_history(project, (culprit + 20) % COMMITS + 1));
    misled.print("with a wrong history", &RISES);

    assert!(all.wrong * 20 < all.named && misled.wrong * 20 < misled.named);
    assert!(all.mean_attempts() <= attempts_of_bisection(&RISES, all.share_right()) / 2.0);

    let steady = [0.03, 0.1, 0.3, 0.6].into_iter().flat_map(|rate| (0..100).map(move |seed| (rate, seed)));
    let results = steady.map(|(rate, seed)| Project::straight(COMMITS, 1, (rate, rate), seed).blame().result);
    let accused = results.filter(|result| *result == BlameResult::Introduced).count();
    println!("{accused} of 400 old flakes were called introduced");
    assert!(accused <= 4);
}

#[test]
fn it_names_the_commit_of_a_break_a_new_flake_and_a_rise() {
    let score = Score::of(&[(0.0, 1.0), (0.0, 0.3), (0.1, 0.6)], 10, |_, _| {});
    assert!(score.named >= 29 && score.wrong <= 2, "{} of {}", score.wrong, score.named);
}

#[test]
fn an_old_flake_a_mended_one_and_a_sound_test_accuse_nobody() {
    let result = |rates, seed| Project::straight(8, 4, rates, seed).blame().result;
    for seed in 0..10 {
        assert_eq!(result((0.3, 0.3), seed), BlameResult::AlreadyThere);
        assert_eq!(result((1.0, 1.0), seed), BlameResult::AlreadyThere);
    }
    assert_eq!([result((0.3, 0.0), 1), result((0.0, 0.0), 1)], [BlameResult::NotReproduced; 2]);
}

#[test]
fn an_old_flake_does_not_hide_a_new_failure() {
    for seed in 0..5 {
        let blame = Project { old_rate: 0.4, ..Project::straight(8, 5, (0.0, 0.15), seed) }.blame();
        assert_eq!(blame.culprit, Some(5), "{seed}: {:?}", blame.result);
    }
}

#[test]
fn it_looks_inside_a_merge() {
    let lineage = Lineage::of(&[vec![], vec![0], vec![0], vec![2], vec![1], vec![4, 3], vec![5]]);
    for culprit in 1..7 {
        assert_eq!(Project::new(lineage.clone(), culprit, (0.0, 0.9), 2).blame().culprit, Some(culprit));
    }
}

#[test]
fn it_skips_what_it_cannot_try_and_names_no_commit_that_a_skip_hides() {
    let no_build = State::Unusable(Obstacle::Unusable("it does not build".into()));
    for useless in [no_build, State::Fails { rate: 1.0, message: "no such module" }] {
        let blame_without = |revision: usize| {
            let mut project = Project::straight(8, 6, (0.0, 1.0), 3);
            project.states[revision] = useless.clone();
            project.blame()
        };
        assert_eq!(blame_without(4).culprit, Some(6));
        let hidden = blame_without(5);
        assert_eq!((hidden.result, hidden.culprit, hidden.suspects().len()), (BlameResult::Introduced, None, 2));
        assert!(hidden.revisions[5].skipped.is_some());
        assert_eq!(blame_without(0).result, BlameResult::NotEnoughEvidence);
    }
}

#[test]
fn a_test_that_was_born_flaky_is_blamed_on_the_commit_that_added_it() {
    for culprit in [3, 6] {
        let mut project = Project::straight(8, culprit, (0.0, 0.5), 4);
        project.states[..3].fill(State::Unusable(Obstacle::LacksTheTest));
        assert_eq!(project.blame().culprit, Some(culprit));
    }
}

#[test]
fn slow_builds_make_for_fewer_visits() {
    let visits = |cost_of_a_visit| {
        let visits_of = |seed| {
            let mut project = Project { cost_of_a_visit, ..Project::straight(32, 11, (0.0, 0.2), seed) };
            project.blame();
            project.visits
        };
        (0..5).map(visits_of).sum::<u32>()
    };
    assert!(visits(100.0) * 2 < visits(0.0));
}
