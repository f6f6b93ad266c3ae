//! The demo's hint line. It follows from what is known of one test, so it keeps up with whatever the user does.

use super::View;
use crate::app::NextStep;
use crate::model::TestId;

impl View<'_> {
    /// The names in braces stand for keys.
    pub(super) fn tour_hint(self, test: &TestId) -> &'static str {
        let state = self.state;
        let is_fixed = state.history_of(test).is_some_and(|history| history.lasting_fix().is_some());
        let has_finding =
            state.scan.get().is_none_or(|scan| scan.findings().any(|finding| finding.test.as_ref() == Some(test)));
        let is_any_ready =
            state.quarantine.get().is_some_and(|status| status.tests.iter().any(|row| row.readiness.ready));
        match state.next_step_of(test) {
            _ if state.investigations.is_diagnosing(test) => {
                "2/5 Once it has found a cause, press {cancel} to stop with the answer so far."
            }
            _ if is_fixed && is_any_ready => {
                "5/5 Fixed. Another test has earned its release: press {back}, {quarantine-tab}, and then {quarantine}."
            }
            _ if is_fixed => {
                "Done. In History ({history-tab}), {diagnose} also finds what pollutes prices_are_in_euros."
            }
            NextStep::Mend | NextStep::VerifyAgain | NextStep::Diagnose | NextStep::Blame if !has_finding => {
                "4/5 Prove the fix: select order_settles in History ({history-tab}), and press {verify}."
            }
            NextStep::Mend | NextStep::VerifyAgain => {
                "3/5 Mend it: press {back} and {edit}, and replace the sleep with order.wait();"
            }
            NextStep::Diagnose | NextStep::Blame => "2/5 It is flaky. Press {diagnose} to find the cause.",
            _ => "1/5 order_settles sleeps, which is a risk. Press {rerun} to see if it flakes.",
        }
    }
}
