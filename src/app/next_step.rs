//! The one thing that is most worth doing about a test.

use super::{QuarantineRow, TestHistory};
use crate::model::diagnosis::Cause;
use crate::model::{Settlement, Signal, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NextStep {
    /// Nothing is known of it.
    Rerun,
    /// So many attempts would confirm or clear a suspicion.
    Settle {
        attempts: u32,
    },
    Diagnose,
    Blame,
    /// All that flakelab can find out has been found.
    Mend,
    /// The code has changed since its fix was proved.
    VerifyAgain,
    EarnRelease,
    Release,
    Renew,
    Nothing,
}

impl NextStep {
    pub fn of(test: Option<&TestHistory>, entry: Option<&QuarantineRow>) -> Self {
        let by_history = test.map_or(Self::Rerun, Self::by_history);
        match entry {
            Some(entry) if entry.is_gone || entry.readiness.ready => Self::Release,
            Some(entry) if entry.is_expired && !entry.readiness.always_fails => Self::Renew,
            Some(_) if matches!(by_history, Self::Rerun | Self::Nothing) => Self::EarnRelease,
            _ => by_history,
        }
    }

    fn by_history(test: &TestHistory) -> Self {
        let investigations = &test.investigations;
        if test.lasting_fix().is_some() || test.rests_after_release() {
            return Self::Nothing;
        }
        if test.has_stale_fix() {
            return Self::VerifyAgain;
        }
        // A cause that was fixed does not explain the failures that have come since.
        let diagnosis = investigations.diagnosis.as_ref().filter(|_| investigations.proven_fix().is_none());
        if diagnosis.is_some_and(|found| found.has_proven_cause() && found.cause != Cause::Fragile) {
            Self::Mend
        } else if is_broken(test) {
            if investigations.blame.is_some() { Self::Mend } else { Self::Blame }
        } else if let Some(Settlement::Open { attempts }) = test.settlement {
            Self::Settle { attempts }
        } else if test.ended_streak().is_some() && !investigations.has_real_trigger() {
            Self::Nothing
        } else if test.total.fails > 0 {
            let is_exhausted = diagnosis.is_some_and(|found| found.unfinished.is_empty() && found.leads.is_empty());
            match (is_exhausted, &investigations.blame) {
                (false, _) => Self::Diagnose,
                (true, None) => Self::Blame,
                (true, Some(_)) => Self::Mend,
            }
        } else if investigations.has_real_trigger() {
            Self::Mend
        } else if test.total.passes == 0 {
            Self::Rerun
        } else {
            Self::Nothing
        }
    }
}

/// A test that fails alone and passes with others is not broken, and has a cause to find.
fn is_broken(test: &TestHistory) -> bool {
    match test.standing.as_ref().filter(|standing| !standing.stale) {
        Some(today) => today.campaign.verdict() == Verdict::RealFailure && test.passed_in.is_none(),
        None => test.signal == Some(Signal::Broken),
    }
}
