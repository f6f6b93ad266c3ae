//! Gathers all that was said about an attempt's failures, so that the first of them cannot hide another.

use super::evidence::{Evidence, Sharing};
use crate::report::Case;
use crate::report::failure::{Account, GO_PANIC};

/// How the line begins with which Go says that a test has failed. A framing byte may come before it.
const GO_FAILED: &str = "--- FAIL: ";

pub fn of(evidence: &Evidence) -> Vec<Account> {
    let output = &evidence.result.output;
    let mut accounts = Vec::new();
    for case in evidence.first_executions.iter().filter(|case| case.outcome.failed()) {
        let says_nothing = case.message.is_empty() && case.detail.is_empty();
        if says_nothing && evidence.sharing == Sharing::Alone && !output.contains(GO_FAILED) {
            accounts.push(Account::Log(output.clone()));
        } else {
            accounts.extend(case.accounts());
        }
        accounts.extend(go_panic_of(case, output).map(|panic| Account::trace("", panic)));
    }
    accounts
}

/// Go prints a test's panic after it has reported the test, and the tests around it, as failed.
pub fn go_panic_of<'a>(case: &Case, output: &'a str) -> Option<&'a str> {
    let start = output.rfind(&format!("\n{GO_PANIC}"))?;
    let mut verdicts = output[..start].lines().rev().map_while(|line| line.split_once(GO_FAILED));
    verdicts.any(|(_, rest)| rest.split(' ').next() == Some(case.name())).then(|| &output[start..])
}
