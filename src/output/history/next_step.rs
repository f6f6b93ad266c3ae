//! A test's next step in words: with its key for the workbench, and with its command for a shell.

use crate::app::NextStep;
use crate::model::TestId;
use crate::output::phrases;

/// The names in braces are those of actions, for which the workbench puts in the user's keys.
pub fn with_key(step: NextStep) -> Option<String> {
    let advice = match step {
        NextStep::Rerun => "Press {rerun} to find out if it flakes.",
        NextStep::Settle { attempts } => return Some(format!("Press {{rerun}} to settle it in {attempts} attempts.")),
        NextStep::Diagnose => "Press {diagnose} to find the cause.",
        NextStep::Blame => "Press {blame} to find the commit that made it fail.",
        NextStep::Mend => "Press {edit} to mend it, then {verify} to prove the fix.",
        NextStep::EarnRelease => "Press {rerun} for the passes that earn its release.",
        NextStep::Release => "Press {quarantine} to release it.",
        NextStep::Renew => "Its quarantine has expired. Press {renew} to renew it.",
        NextStep::Nothing => return None,
    };
    Some(advice.into())
}

pub fn with_command(step: NextStep, test: &TestId) -> Option<String> {
    let (purpose, words) = match step {
        NextStep::Rerun => ("Find out if it flakes", "rerun".into()),
        NextStep::Settle { attempts } => ("Settle it", format!("rerun --fresh --runs={attempts}")),
        NextStep::Diagnose => ("Find the cause", "diagnose".into()),
        NextStep::Blame => ("Find the commit that made it fail", "blame".into()),
        NextStep::Mend => ("Mend it, and then prove the fix", "verify".into()),
        NextStep::EarnRelease => ("Gather the passes that earn its release", "rerun --fresh".into()),
        NextStep::Release => ("Release it", "quarantine release".into()),
        NextStep::Renew => ("Renew its quarantine", "quarantine renew --reason=WHY".into()),
        NextStep::Nothing => return None,
    };
    Some(format!("{purpose}: flakelab {words} {}", phrases::command(&[test.to_string()])))
}
