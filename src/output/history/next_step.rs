//! A test's next step in words: with its key for the workbench, and with its command for a shell.

use super::scattered;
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
        NextStep::VerifyAgain => "It was fixed, but files have changed. Press {verify} to prove it again.",
        NextStep::EarnRelease => "Press {rerun} for the passes that earn its release.",
        NextStep::Release => "Press {quarantine} to release it.",
        NextStep::Renew => "Its quarantine has expired. Press {renew} to renew it.",
        NextStep::Nothing => return None,
    };
    Some(advice.into())
}

pub fn with_command(step: NextStep, test: &TestId) -> Option<String> {
    let (purpose, words) = match step {
        NextStep::Rerun => ("Find out if it flakes", "rerun"),
        NextStep::Settle { attempts } => {
            return Some(format!("Settle it: {}", phrases::command(&scattered::command(test, attempts))));
        }
        NextStep::Diagnose => ("Find the cause", "diagnose"),
        NextStep::Blame => ("Find the commit that made it fail", "blame"),
        NextStep::Mend => ("Mend it, and then prove the fix", "verify"),
        NextStep::VerifyAgain => ("It was fixed, but files have changed. Prove it again", "verify"),
        NextStep::EarnRelease => ("Gather the passes that earn its release", "rerun --fresh"),
        NextStep::Release => ("Release it", "quarantine release"),
        NextStep::Renew => ("Renew its quarantine", "quarantine renew --reason=WHY"),
        NextStep::Nothing => return None,
    };
    Some(format!("{purpose}: flakelab {words} {}", phrases::command(&[test.to_string()])))
}
