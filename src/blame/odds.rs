//! The chance that each revision is the culprit, by Bayes' rule.
//!
//! There is one hypothesis for each revision: the test fails at some rate without it, and at a clearly higher rate with
//! it. The base's place holds the hypothesis that the rate is the same everywhere. No rate is assumed, so each
//! hypothesis is averaged over all the rates that fit it.

use super::Lineage;
use crate::model::Tally;
use std::sync::LazyLock;

/// Each is under twice the one before, so a rate between two of them never looks like a rise.
const RATES: [f64; 19] =
    [0.0, 0.003, 0.005, 0.009, 0.015, 0.025, 0.04, 0.065, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.62, 0.75, 0.87, 0.95, 1.0];

/// Before any attempt, so many of the rises are taken to be from a test that never failed.
const SHARE_FROM_ZERO: f64 = 0.6;

/// The history is of other machines and may mislead, so it is given only this much of the prior.
const TRUST_IN_HISTORY: f64 = 0.5;

/// A rate before the culprit and one after it, as indexes into [`RATES`].
struct Rise {
    before: usize,
    after: usize,
    prior: f64,
}

static RISES: LazyLock<Vec<Rise>> = LazyLock::new(|| {
    let pairs = (0..RATES.len()).flat_map(|before| (before + 1..RATES.len()).map(move |after| (before, after)));
    let pairs: Vec<(usize, usize)> =
        pairs.filter(|&(before, after)| is_clear_rise(RATES[before], RATES[after])).collect();
    let from_zero = pairs.iter().filter(|(before, _)| *before == 0).count();
    let prior_of = |before| match before {
        0 => SHARE_FROM_ZERO / from_zero as f64,
        _ => (1.0 - SHARE_FROM_ZERO) / (pairs.len() - from_zero) as f64,
    };
    pairs.iter().map(|&(before, after)| Rise { before, after, prior: prior_of(before) }).collect()
});

/// The failures have doubled, or the passes have fallen to a quarter.
fn is_clear_rise(before: f64, after: f64) -> bool {
    after >= 2.0 * before || 4.0 * (1.0 - after) <= 1.0 - before
}

/// How well each rate explains some results.
struct Fit {
    /// Relative to the best of them.
    of_rate: [f64; RATES.len()],
    /// The logarithm of the best.
    scale: f64,
}

impl Fit {
    fn of(tally: Tally) -> Self {
        let term = |count: u32, chance: f64| if count == 0 { 0.0 } else { f64::from(count) * chance.ln() };
        let logarithms = RATES.map(|rate| term(tally.fails, rate) + term(tally.passes, 1.0 - rate));
        let scale = logarithms.into_iter().fold(f64::MIN, f64::max);
        Self { of_rate: logarithms.map(|logarithm| (logarithm - scale).exp()), scale }
    }
}

#[derive(Clone, Copy)]
struct Hypothesis {
    /// The logarithm of the chance of the results, if it is true.
    evidence: f64,
    /// The rates to expect if it is true, without the culprit and with it.
    before: f64,
    after: f64,
}

impl Hypothesis {
    fn of_rise(without: Tally, with: Tally) -> Self {
        let (without, with) = (Fit::of(without), Fit::of(with));
        let (mut total, mut before, mut after) = (f64::MIN_POSITIVE, 0.0, 0.0);
        for rise in RISES.iter() {
            let weight = rise.prior * without.of_rate[rise.before] * with.of_rate[rise.after];
            total += weight;
            before += weight * RATES[rise.before];
            after += weight * RATES[rise.after];
        }
        Self { evidence: total.ln() + without.scale + with.scale, before: before / total, after: after / total }
    }

    fn of_no_rise(everywhere: Tally) -> Self {
        let fit = Fit::of(everywhere);
        let total: f64 = fit.of_rate.iter().sum();
        let rate = fit.of_rate.iter().zip(RATES).map(|(weight, rate)| weight * rate).sum::<f64>() / total;
        Self { evidence: (total / RATES.len() as f64).ln() + fit.scale, before: rate, after: rate }
    }
}

pub struct Odds {
    /// For each revision, the chance that it is the culprit. The first is the chance that none is.
    pub chances: Vec<f64>,
    hypotheses: Vec<Hypothesis>,
}

impl Odds {
    /// `priors` are as `chances` are, before any attempt. `tallies` are the results at each revision.
    pub fn after(lineage: &Lineage, priors: &[f64], tallies: &[Tally]) -> Self {
        let tried: Vec<(usize, Tally)> =
            tallies.iter().copied().enumerate().filter(|(_, tally)| tally.observed() > 0).collect();
        let sum_where = |is_wanted: &dyn Fn(usize) -> bool| -> Tally {
            tried.iter().filter(|(revision, _)| is_wanted(*revision)).map(|(_, tally)| *tally).sum()
        };
        let mut hypotheses = vec![Hypothesis::of_no_rise(sum_where(&|_| true))];
        // Neighbours between two revisions that were tried have the same results on each side.
        let mut last: Option<(Tally, Hypothesis)> = None;
        for culprit in 1..lineage.len() {
            let with = sum_where(&|revision| lineage.contains(revision, culprit));
            let hypothesis = match last {
                Some((same, hypothesis)) if same == with => hypothesis,
                _ => Hypothesis::of_rise(sum_where(&|revision| !lineage.contains(revision, culprit)), with),
            };
            last = Some((with, hypothesis));
            hypotheses.push(hypothesis);
        }

        let logarithms = Vec::from_iter(hypotheses.iter().zip(priors).map(|(each, prior)| each.evidence + prior.ln()));
        let best = logarithms.iter().copied().fold(f64::MIN, f64::max);
        Self { chances: normalised(logarithms.iter().map(|logarithm| (logarithm - best).exp()).collect()), hypotheses }
    }

    pub fn chance_of_a_rise(&self) -> f64 {
        1.0 - self.chances[0]
    }

    /// The revision that is likeliest to be the culprit.
    pub fn favourite(&self) -> Option<usize> {
        (1..self.chances.len()).max_by(|&one, &other| self.chances[one].total_cmp(&self.chances[other]))
    }

    /// How far the rate is expected to rise at the favourite.
    pub fn expected_rise(&self) -> f64 {
        self.favourite().map_or(0.0, |favourite| self.hypotheses[favourite].after - self.hypotheses[favourite].before)
    }

    /// For each revision, how much one more attempt there would teach about the culprit: their mutual information.
    pub fn lessons(&self, lineage: &Lineage) -> Vec<f64> {
        let entropies = Vec::from_iter(self.hypotheses.iter().map(|each| [entropy(each.before), entropy(each.after)]));
        let lesson_at = |revision: usize| {
            let (mut rate, mut noise) = (0.0, 0.0);
            for (culprit, hypothesis) in self.hypotheses.iter().enumerate() {
                let has_it = lineage.contains(revision, culprit);
                rate += self.chances[culprit] * if has_it { hypothesis.after } else { hypothesis.before };
                noise += self.chances[culprit] * entropies[culprit][usize::from(has_it)];
            }
            entropy(rate) - noise
        };
        (0..lineage.len()).map(lesson_at).collect()
    }
}

fn entropy(rate: f64) -> f64 {
    [rate, 1.0 - rate].into_iter().filter(|chance| *chance > 0.0).map(|chance| -chance * chance.ln()).sum()
}

fn normalised(weights: Vec<f64>) -> Vec<f64> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.into_iter().map(|weight| weight / total).collect()
}

/// Shares the chance among the revisions: by their `weights`, and by how the test has done at each in the `history`.
/// The base's weight is ignored, and it gets none.
pub fn seeded(lineage: &Lineage, weights: &[f64], history: &[Tally]) -> Vec<f64> {
    let plain = normalised([&[0.0], &weights[1..]].concat());
    let by_history = Odds::after(lineage, &plain, history).chances;
    let mixed = |(plain, by_history): (&f64, f64)| (1.0 - TRUST_IN_HISTORY) * plain + TRUST_IN_HISTORY * by_history;
    plain.iter().zip(by_history).map(mixed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(fails: u32, attempts: u32) -> Tally {
        Tally { passes: attempts - fails, fails, errors: 0 }
    }

    fn odds(tallies: &[Tally]) -> Odds {
        let lineage = Lineage::straight(tallies.len() - 1);
        let mut priors = vec![0.5 / (tallies.len() - 1) as f64; tallies.len()];
        priors[0] = 0.5;
        Odds::after(&lineage, &priors, tallies)
    }

    #[test]
    fn one_failure_clears_all_later_commits_and_one_pass_clears_nothing() {
        let untried = Tally::default();
        let after_failure = odds(&[tally(0, 200), untried, tally(1, 1), untried, tally(30, 100)]).chances;
        assert!(after_failure[3] < 0.01 && after_failure[1] > 0.45, "{after_failure:?}");
        let after_pass = odds(&[tally(0, 200), untried, tally(0, 1), untried, tally(30, 100)]).chances;
        assert!(after_pass[1] > 0.15, "{after_pass:?}");
    }

    #[test]
    fn no_count_however_large_turns_equal_rates_into_a_rise() {
        for fails in [1, 40, 70, 120, 800, 1900, 3500, 6800, 9100, 9750, 10_000] {
            let odds = odds(&[tally(fails, 10_000), tally(fails, 10_000)]);
            assert!(odds.chance_of_a_rise() < 0.5, "{fails}: {:?}", odds.chances);
        }
    }

    #[test]
    fn a_test_that_always_fails_is_bisected_in_the_middle() {
        let mut tallies = vec![Tally::default(); 9];
        (tallies[0], tallies[8]) = (tally(0, 500), tally(500, 500));
        let lessons = odds(&tallies).lessons(&Lineage::straight(8));
        assert_eq!((0..9).max_by(|&one, &other| lessons[one].total_cmp(&lessons[other])), Some(4));
    }

    #[test]
    fn the_history_never_rules_a_commit_out() {
        let history = [tally(0, 900), tally(0, 900), tally(300, 900), tally(300, 900)];
        let priors = seeded(&Lineage::straight(3), &[1.0; 4], &history);
        assert!(priors[0] == 0.0 && priors[2] > 0.66 && priors[1] > 0.16 && priors[3] > 0.16, "{priors:?}");
    }
}
