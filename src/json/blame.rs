//! The answer of `blame`.

use super::conditions::Trigger;
use crate::model::blame as model;
use serde::Serialize;

#[derive(Serialize)]
pub struct Blame {
    id: String,
    result: &'static str,
    /// Null if the culprit is the uncommitted work, or if none was named.
    commit: Option<String>,
    /// Whether the culprit is the uncommitted work.
    uncommitted: bool,
    confidence: f64,
    here: Revision,
    base: Revision,
    culprit: Option<Revision>,
    /// The revisions that may be the culprit, the likeliest first.
    suspects: Vec<Revision>,
    skipped: Vec<Revision>,
    /// How many revisions there are after the base.
    commits: usize,
    attempts: u32,
    trigger: Trigger,
    message: String,
    /// Why there is no result, or no culprit.
    obstacle: Option<String>,
    notes: Vec<String>,
    elapsed_ms: u64,
}

#[derive(Default, Serialize)]
struct Revision {
    commit: Option<String>,
    subject: String,
    author: String,
    passes: u32,
    fails: u32,
    errors: u32,
    chance: f64,
    skipped: Option<String>,
}

impl From<&model::Revision> for Revision {
    fn from(revision: &model::Revision) -> Self {
        Self {
            commit: revision.commit.clone(),
            subject: revision.subject.clone(),
            author: revision.author.clone(),
            passes: revision.tally.passes,
            fails: revision.tally.fails,
            errors: revision.tally.errors,
            chance: revision.chance,
            skipped: revision.skipped.clone(),
        }
    }
}

impl From<&model::Blame> for Blame {
    fn from(blame: &model::Blame) -> Self {
        let suspects = if blame.result == model::BlameResult::Introduced { blame.suspects() } else { Vec::new() };
        Self {
            id: blame.test.to_string(),
            result: blame.result.as_str(),
            commit: blame.culprit().and_then(|culprit| culprit.commit.clone()),
            uncommitted: blame.culprit().is_some_and(|culprit| culprit.commit.is_none()),
            confidence: blame.confidence,
            here: blame.here().map(Revision::from).unwrap_or_default(),
            base: blame.base().map(Revision::from).unwrap_or_default(),
            culprit: blame.culprit().map(Revision::from),
            suspects: suspects.into_iter().map(Revision::from).collect(),
            skipped: blame.revisions.iter().filter(|revision| revision.skipped.is_some()).map(Revision::from).collect(),
            commits: blame.revisions.len().saturating_sub(1),
            attempts: blame.attempts(),
            trigger: (&blame.trigger).into(),
            message: blame.message.clone(),
            obstacle: blame.obstacle.clone(),
            notes: blame.notes.clone(),
            elapsed_ms: blame.elapsed_ms,
        }
    }
}
