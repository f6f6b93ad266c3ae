//! Finds the reports in which more tests began to fail than chance would have it. Those tests had one cause between
//! them, such as a service that was down or a break in code that they share.

use crate::model::{Lapse, Summary, TestId};
use std::collections::{HashMap, HashSet};

/// A crowd is this many standard deviations above the usual count, and `MARGIN` tests more.
const DEVIATIONS: f64 = 3.0;
const MARGIN: f64 = 2.0;

/// The fingerprint of one message, or `None` for failures of any kind.
type Kind = Option<u32>;

pub struct Crowds(HashSet<(Kind, i64)>);

impl Crowds {
    pub fn among<'a>(tests: impl IntoIterator<Item = (&'a TestId, &'a Summary)>) -> Self {
        let mut counted = HashSet::new();
        let mut counts: HashMap<Kind, HashMap<i64, u32>> = HashMap::new();
        let mut runs = 0;
        for (test, summary) in tests {
            runs = runs.max(summary.tally.observed());
            // The parameters and subtests of one flaky test often fail together.
            let family = test.as_str().strip_suffix(test.parameters());
            for lapse in summary.lapses.latest.iter().filter(|lapse| counted.insert((family, lapse.report()))) {
                for kind in [None, Some(lapse.message)] {
                    *counts.entry(kind).or_default().entry(lapse.report()).or_default() += 1;
                }
            }
        }

        let mut crowds = HashSet::new();
        for (kind, by_report) in counts {
            let usual = usual_count(by_report.values().copied().collect(), runs as usize);
            let least = usual + DEVIATIONS * usual.sqrt() + MARGIN;
            let crowded = by_report.into_iter().filter(|(_, count)| f64::from(*count) >= least);
            crowds.extend(crowded.map(|(report, _)| (kind, report)));
        }
        Self(crowds)
    }

    pub fn has(&self, lapse: &Lapse) -> bool {
        [None, Some(lapse.message)].into_iter().any(|kind| self.0.contains(&(kind, lapse.report())))
    }
}

/// How many tests begin to fail in an ordinary run. `counts` are those of the runs in which any did. Their mean would
/// be swollen by the very crowds that are looked for.
fn usual_count(mut counts: Vec<u32>, runs: usize) -> f64 {
    if 2 * counts.len() > runs {
        counts.resize(counts.len().max(runs), 0);
        counts.sort_unstable();
        return counts[counts.len() / 2].into();
    }
    // This is the mean of the Poisson distribution that has as many zeros.
    -(1.0 - counts.len() as f64 / runs as f64).ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Lapses, Tally};

    fn lapse(report: i64) -> Lapse {
        Lapse { reports: [0, report, report, 0], ..Lapse::default() }
    }

    /// Whether the tenth of 100 reports is crowded, if each test began to fail in these reports.
    fn is_crowded(tests: impl IntoIterator<Item = (String, Vec<i64>)>) -> bool {
        let summarise = |(name, reports): (String, Vec<i64>)| {
            let lapses = Lapses { latest: reports.into_iter().map(lapse).collect(), ..Lapses::default() };
            (
                TestId::parse(&name),
                Summary { lapses, tally: Tally { passes: 100, ..Tally::default() }, ..Summary::default() },
            )
        };
        let tests: Vec<_> = tests.into_iter().map(summarise).collect();
        Crowds::among(tests.iter().map(|(test, summary)| (test, summary))).has(&lapse(10))
    }

    #[test]
    fn three_tests_are_a_crowd_but_three_parameters_are_not() {
        assert!(is_crowded((0..3).map(|test| (format!("a.py::test_{test}"), vec![10, 50]))));
        assert!(!is_crowded((0..3).map(|case| (format!("a.py::test_it[{case}]"), vec![10, 50]))));
    }

    #[test]
    fn many_flakes_with_one_message_are_no_crowd() {
        let flake = |test: i64| (format!("a.py::test_{test}"), (test % 20..100).step_by(20).collect());
        assert!(!is_crowded((0..200).map(flake)));
    }
}
