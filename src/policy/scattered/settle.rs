//! The campaign that would settle a suspicion, and whether there has been one.

use crate::model::{Campaign, Settlement, Suspicion, Verdict, stats};

/// The campaign to offer is never shorter than this, since a test may fail less often here than in CI.
const FEWEST_ATTEMPTS: u32 = 30;

/// `campaigns` are those of the test whose tree held still, and have not shown it to be flaky.
pub fn unless_confirmed<'a>(suspicion: &Suspicion, campaigns: impl Iterator<Item = &'a Campaign>) -> Settlement {
    let last_failed_at = suspicion.failures.last().map_or(0, |failure| failure.lapse.at);
    let later = campaigns.filter(|campaign| campaign.started_at > last_failed_at);
    let clean = later.filter(|campaign| campaign.verdict() == Verdict::Transient);
    let passes: u32 = clean.map(Campaign::independent_trials).sum();

    let tally = suspicion.tally();
    let rate = f64::from(tally.fails) / f64::from(tally.observed());
    if passes >= stats::passes_to_rule_out(rate).max(FEWEST_ATTEMPTS) {
        return Settlement::NotReproduced { passes };
    }
    // The offer is for the lowest rate that fits, so it will very likely see a failure if there is one to see.
    let enough = stats::passes_to_rule_out(stats::rough_low(tally.fails, tally.observed())).max(FEWEST_ATTEMPTS);
    Settlement::Open { attempts: enough.saturating_sub(passes).max(1).next_multiple_of(10) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Change, Lapse, LoneFailure, Tally};

    /// It failed 4 times in 100 runs, last at the time 50.
    fn settle(campaigns: &[Campaign]) -> Settlement {
        let failure = LoneFailure { lapse: Lapse { at: 50, length: 1, ..Lapse::default() }, change: Change::Unknown };
        unless_confirmed(&Suspicion { failures: vec![failure; 4], runs: 100, ..Suspicion::default() }, campaigns.iter())
    }

    fn campaign(started_at: i64, passes: u32, fails: u32) -> Campaign {
        Campaign { started_at, tally: Tally { passes, fails, errors: 0 }, ..Campaign::default() }
    }

    #[test]
    fn the_campaign_that_is_offered_settles_it() {
        assert_eq!(settle(&[]), Settlement::Open { attempts: 190 });
        assert_eq!(settle(&[campaign(60, 190, 0)]), Settlement::NotReproduced { passes: 190 });
    }

    #[test]
    fn earlier_passes_and_forks_settle_nothing() {
        assert_eq!(settle(&[campaign(40, 500, 0)]), Settlement::Open { attempts: 190 });
        let forked = Campaign { forked: 490, fresh_processes: 10, ..campaign(60, 500, 0) };
        assert_eq!(settle(&[forked]), Settlement::Open { attempts: 180 });
    }
}
