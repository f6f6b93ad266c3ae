//! One record as a file on the remote. It never changes, and its name ends in a digest of its content.

use super::attempts::PackedAttempts;
use super::{Judgement, SharedBlame, SharedCampaign, SharedDiagnosis, SharedReplay, SharedReport, checks, digest};
use crate::model::Millis;
use crate::model::sync::{RecordKey, RecordKind};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const FOLDER: &str = "records";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The UUID that it has in every history.
    pub id: String,
    /// When its last attempt ended.
    pub at: Millis,
    pub subject: Subject,
    pub attempts: PackedAttempts,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Report(SharedReport),
    Campaign(SharedCampaign),
    Diagnosis(SharedDiagnosis),
    Verification(SharedReplay),
    Provocation(SharedReplay),
    Blame(SharedBlame),
    Judgement(Judgement),
}

/// A record or a part, with its path in the tree of a week.
pub struct File {
    pub path: String,
    pub content: Vec<u8>,
}

/// What a record's path says of it.
#[derive(Clone, Debug)]
pub struct RecordName {
    pub key: RecordKey,
    digest: String,
}

impl RecordName {
    /// The record that has this path on the remote, if it is a record's.
    pub fn at(path: &str) -> Option<Self> {
        let (_group, name) = path.strip_prefix(FOLDER)?.strip_prefix('/')?.split_once('/')?;
        let (key, digest) = name.split_once('-')?;
        Some(Self { key: RecordKey(key.into()), digest: digest.into() })
    }
}

#[derive(Debug)]
pub enum Unreadable {
    /// A newer flakelab wrote it, in this version of the format.
    Newer(u32),
    Damaged(String),
}

impl Record {
    pub fn new(id: &str, at: Millis, subject: Subject, attempts: PackedAttempts) -> Self {
        Self { version: VERSION, id: id.into(), at, subject, attempts }
    }

    pub fn kind(&self) -> RecordKind {
        match self.subject {
            Subject::Report(_) => RecordKind::Report,
            Subject::Campaign(_) => RecordKind::Campaign,
            Subject::Diagnosis(_) => RecordKind::Diagnosis,
            Subject::Verification(_) => RecordKind::Verification,
            Subject::Provocation(_) => RecordKind::Provocation,
            Subject::Blame(_) => RecordKind::Blame,
            Subject::Judgement(_) => RecordKind::Judgement,
        }
    }

    pub fn key(&self) -> RecordKey {
        RecordKey::of(self.kind(), &self.id)
    }

    /// Records are spread over sixteen folders, since every push writes the folders that it adds to anew.
    pub fn to_file(&self) -> Result<File> {
        let content = serde_json::to_vec(self)?;
        let RecordKey(key) = self.key();
        Ok(File { path: format!("{FOLDER}/{key:.1}/{key}-{}", digest(&content)), content })
    }

    pub fn read(name: &RecordName, content: &[u8], now: Millis) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
        let Versioned { version } = serde_json::from_slice(content).map_err(damaged)?;
        if version > VERSION {
            return Err(Unreadable::Newer(version));
        }
        let record: Self = serde_json::from_slice(content).map_err(damaged)?;
        if digest(content) != name.digest || record.key() != name.key {
            return Err(Unreadable::Damaged("its content does not fit its name".into()));
        }
        Ok(Self { at: checks::time(record.at, now), ..record })
    }
}
