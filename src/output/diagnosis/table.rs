//! The table of experiments, and what each of them has ruled out.

use crate::model::diagnosis::{Cause, Experiment, ExperimentResult};
use crate::model::{Lang, text};
use crate::output::marks::Mark;
use crate::output::phrases::ratio;
use crate::output::style::{Tone, Toned};

/// The width of all of a row except the experiment's description.
const FIXED_COLUMNS: usize = 44;
const FEWEST_FOR_A_BOUND: u32 = 4;

/// A row of the table of experiments, so many columns wide. Without an experiment, it is the table's heading.
pub fn row(experiment: Option<&Experiment>, columns: usize) -> Toned {
    let lay_out = |mark: Mark, cause: &str, description: &str, failed: &str, showed: &str| {
        let description = text::pad(&text::one_line(description), columns.saturating_sub(FIXED_COLUMNS));
        mark.with(format!("{cause:<15}{description}{failed:>8}  {showed}").trim_end())
    };
    let Some(experiment) = experiment else {
        return lay_out(Mark { symbol: " ", tone: Tone::Strong }, "cause", "experiment", "failed", "which shows");
    };
    let mark = match experiment.result {
        ExperimentResult::Running => Mark { symbol: "…", tone: Tone::Accent },
        ExperimentResult::Nothing => Mark { symbol: "·", tone: Tone::Quiet },
        ExperimentResult::CutShort | ExperimentResult::Skipped => Mark { symbol: "…", tone: Tone::Warning },
        ExperimentResult::Lead => Mark::UNKNOWN,
        ExperimentResult::Confirmed => Mark::FAILED,
        ExperimentResult::Cured => Mark::PASSED,
    };
    let cause = if experiment.cause == Cause::Unexplained { "" } else { experiment.cause.as_str() };
    lay_out(mark, cause, &experiment.what, &ratio(experiment.trigger), &showed(experiment))
}

/// What an experiment has shown, in at most 17 columns.
pub fn showed(experiment: &Experiment) -> String {
    match (experiment.result, experiment.control) {
        (ExperimentResult::CutShort, _) => "cut short".into(),
        (ExperimentResult::Skipped, _) => "skipped".into(),
        (_, Some(control)) => format!("control {}", ratio(control)),
        (ExperimentResult::Running | ExperimentResult::Confirmed, None) => String::new(),
        (ExperimentResult::Lead, None) => "a lead".into(),
        (ExperimentResult::Cured, None) => "a cure".into(),
        (ExperimentResult::Nothing, None) => match Negative::of(experiment) {
            Negative::NoCure => "no cure".into(),
            Negative::NoEffect => "no sure effect".into(),
            Negative::NoSureFailure => "none fails it".into(),
            Negative::RateBelow(rate) => format!("fails under {rate}"),
        },
    }
}

/// What an experiment has ruled out, if it ran to its end and found nothing. It completes "this rules out …".
pub fn ruled_out(experiment: &Experiment) -> Option<String> {
    let what = text::one_line(&experiment.what);
    (experiment.result == ExperimentResult::Nothing).then(|| match Negative::of(experiment) {
        Negative::NoCure => format!("that it always passes {what}"),
        Negative::NoEffect | Negative::NoSureFailure => format!("that it always fails {what}"),
        Negative::RateBelow(rate) => format!("that it fails {rate} of the time or more {what}"),
    })
}

enum Negative {
    /// The test failed whatever was tried.
    NoCure,
    /// It failed at times, but not clearly more than by itself.
    NoEffect,
    /// It passed once under each of several conditions, which says nothing of rare failures.
    NoSureFailure,
    /// It passed in attempts that were all alike. This is the 95% bound of its failure rate there.
    RateBelow(String),
}

impl Negative {
    fn of(experiment: &Experiment) -> Self {
        let tally = experiment.trigger;
        let tries_each_once = match experiment.cause {
            Cause::Polluted | Cause::NeedsSetup | Cause::Timezone | Cause::Clock | Cause::Timing => true,
            // Too few attempts for a bound that says anything.
            _ => tally.passes < FEWEST_FOR_A_BOUND,
        };
        if tally.passes == 0 {
            Self::NoCure
        } else if tally.fails > 0 {
            Self::NoEffect
        } else if tries_each_once {
            Self::NoSureFailure
        } else {
            Self::RateBelow(Lang::English.percent(tally.failure_rate().map_or(1.0, |rate| rate.high), f64::ceil))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Tally;

    #[test]
    fn a_row_with_a_small_bound_fits_its_columns() {
        for passes in [4, 100, 1000] {
            let experiment = Experiment {
                cause: Cause::HashSeed,
                result: ExperimentResult::Nothing,
                trigger: Tally { passes, ..Tally::default() },
                ..Experiment::default()
            };
            let row = row(Some(&experiment), 78).text;
            assert!(row.ends_with('%') && text::width(&row) <= 78, "{row}");
        }
    }
}
