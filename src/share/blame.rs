//! What is sent of a blame: its answer, and none of its attempts.

use super::Packer;
use super::checks::{self, MayRun};
use crate::model::blame::{Blame, BlameResult, Revision};
use crate::model::{Conditions, Inputs, Millis, Tally, TestId};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct SharedBlame {
    test: TestId,
    started_at: Millis,
    inputs: Inputs,
    result: BlameResult,
    confidence: f64,
    trigger: Conditions,
    base: SharedRevision,
    culprit: Option<SharedRevision>,
    here: SharedRevision,
}

#[derive(Debug, Serialize, Deserialize)]
struct SharedRevision {
    commit: Option<String>,
    subject: String,
    tally: Tally,
}

impl SharedBlame {
    /// `None` if the blame is about uncommitted work, or has left several suspects. That tells others nothing.
    pub fn of(blame: &Blame, packer: &Packer) -> Option<Self> {
        let shared = |revision: &Revision| SharedRevision {
            commit: revision.commit.clone(),
            subject: packer.fit_to_send(&revision.subject),
            tally: revision.tally,
        };
        let names_a_commit = blame.culprit().is_some_and(|culprit| culprit.commit.is_some());
        if blame.result == BlameResult::Introduced && !names_a_commit {
            return None;
        }
        Some(Self {
            test: blame.test.clone(),
            started_at: blame.at,
            inputs: blame.inputs.clone(),
            result: blame.result,
            confidence: blame.confidence,
            trigger: blame.trigger.clone(),
            base: shared(blame.base()?),
            culprit: blame.culprit().map(shared),
            here: shared(blame.here()?),
        })
    }

    pub fn restored(&self, ended_at: Millis, may_run: MayRun) -> Result<Blame> {
        checks::conditions(&self.trigger, may_run)?;
        let revisions = || [&self.base].into_iter().chain(&self.culprit).chain([&self.here]);
        checks::tallies(revisions().map(|revision| revision.tally))?;
        let restored = |revision: &SharedRevision| Revision {
            commit: revision.commit.clone(),
            subject: revision.subject.clone(),
            tally: revision.tally,
            ..Revision::default()
        };
        Ok(Blame {
            test: self.test.clone(),
            at: checks::time(self.started_at, ended_at),
            inputs: self.inputs.clone(),
            result: self.result,
            confidence: self.confidence.clamp(0.0, 1.0),
            trigger: self.trigger.clone(),
            revisions: revisions().map(restored).collect(),
            culprit: self.culprit.as_ref().map(|_| 1),
            ..Blame::default()
        })
    }
}
