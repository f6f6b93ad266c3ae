//! What it takes to hold lapses against git: their commits, and the cache of what git has shown of them.

use super::reader::Outputs;
use super::{Store, columns};
use crate::model::{Attempt, Change, Lapse, SourceId, TestId};
use anyhow::Result;
use rusqlite::params;
use std::collections::{BTreeSet, HashMap};

/// Stands for one test and the commits of one of its lapses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ChangeKey(columns::Digest);

impl ChangeKey {
    pub fn of(test: &TestId, commits: [&str; 4]) -> Self {
        Self(columns::digest(format!("{} {test}", commits.join(" ")).as_bytes()))
    }
}

impl Store {
    /// The commit of each of these reports that names one.
    pub fn commits_of(&self, reports: BTreeSet<i64>) -> Result<HashMap<i64, String>> {
        self.read(|reader| {
            let mut commits = HashMap::new();
            for report in reports {
                commits.extend(reader.origin(SourceId(report))?.commit.clone().map(|commit| (report, commit)));
            }
            Ok(commits)
        })
    }

    /// What git has shown before. That it lacked the commits holds only as long as `fetch_stamp` is the same.
    pub fn known_changes(
        &self,
        keys: impl IntoIterator<Item = ChangeKey>,
        fetch_stamp: &str,
    ) -> Result<HashMap<ChangeKey, Change>> {
        self.read(|reader| {
            let sql = "SELECT change FROM changes WHERE lapse = ?1 AND coalesce(fetch_stamp, ?2) = ?2";
            let mut query = reader.db().prepare(sql)?;
            let mut known = HashMap::new();
            for key in keys {
                for change in query.query_and_then(params![key.0, fetch_stamp], |row| columns::word(row, 0))? {
                    known.insert(key, change?);
                }
            }
            Ok(known)
        })
    }

    pub fn remember_changes(&self, changes: &HashMap<ChangeKey, Change>, fetch_stamp: &str) -> Result<()> {
        self.write(|writer| {
            let mut replace = writer.db().prepare("REPLACE INTO changes VALUES (?, ?, ?)")?;
            for (key, &change) in changes {
                replace.execute(params![key.0, change.as_str(), (change == Change::Unknown).then_some(fetch_stamp)])?;
            }
            Ok(())
        })
    }

    /// For each test, the first failure of each of these lapses, without its output.
    pub fn first_failures(&self, tests: &[(&TestId, Vec<&Lapse>)]) -> Result<Vec<Vec<Attempt>>> {
        self.read(|reader| {
            let mut all = Vec::new();
            for (test, lapses) in tests {
                let mut attempts = Vec::new();
                if let Some(key) = reader.find_test(test)? {
                    for lapse in lapses {
                        attempts.extend(reader.one(key, SourceId(lapse.report()), lapse.position, Outputs::Skip)?);
                    }
                }
                all.push(attempts);
            }
            Ok(all)
        })
    }
}
