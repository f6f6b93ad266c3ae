//! What is said of a test whose lone failures make it suspect.

use crate::app::TestHistory;
use crate::model::{Change, Lang, Settlement, Suspicion, TestId};
use crate::output::phrases;

/// How sure the suspicion is, such as `97% sure`.
pub fn sureness(lang: Lang, suspicion: &Suspicion) -> String {
    let percent = lang.fill("percent", &[("number", &(suspicion.confidence * 100.0).floor())]);
    lang.fill("scattered.sure", &[("percent", &percent)])
}

pub fn meaning(lang: Lang, suspicion: &Suspicion) -> String {
    let sure = sureness(lang, suspicion);
    lang.fill(
        "signal.scattered.why",
        &[("count", &suspicion.failures.len()), ("runs", &suspicion.runs), ("sure", &sure)],
    )
}

/// What git shows of the lone failures: the most telling thing that holds for any of them.
pub fn changes(lang: Lang, suspicion: &Suspicion) -> String {
    let mut telling = [Change::Unrelated, Change::Unknown].into_iter();
    let change = telling.find(|&change| suspicion.count(change) > 0).unwrap_or(Change::Ordinary);
    let count = suspicion.count(change);
    lang.fill(&format!("scattered.{change}"), &[("count", &count), ("all", &suspicion.failures.len())])
}

/// The campaign that would settle a suspicion. Forks of one process would count as one attempt.
pub fn command(test: &TestId, attempts: u32) -> Vec<String> {
    ["flakelab", "rerun", test.as_str(), "--runs", &attempts.to_string(), "--fresh"].map(String::from).into()
}

/// What a campaign has made of a test's suspicion, or else the command that would settle it.
pub fn settlement(lang: Lang, test: &TestHistory) -> Option<String> {
    Some(match test.settlement? {
        Settlement::Open { attempts } => {
            lang.fill("scattered.open", &[("command", &phrases::command(&command(&test.id, attempts)))])
        }
        Settlement::Confirmed => lang.text("scattered.confirmed").into(),
        Settlement::NotReproduced { passes } => lang.fill("scattered.not_reproduced", &[("passes", &passes)]),
    })
}
