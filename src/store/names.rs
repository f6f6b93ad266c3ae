//! The names of tests, stored as a tree of their parts so that a shared beginning is stored once.

use crate::model::{Identity, TestId};
use anyhow::Result;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const SEPARATOR: &str = "::";

/// The parent of a name's first part.
const ROOT: i64 = 0;

/// The tests that may be cases of the one whose parent and last part are given.
///
/// A case's last part goes on with `(`, `/` or `[`, which all lie in these ranges. Longer names that go on with a
/// digit or a letter, as `test_10` does after `test_1`, do not. Without `CROSS`, SQLite reads through all tests.
const POSSIBLE_CASES: &str = "
    WITH RECURSIVE inside (id) AS (
        SELECT id FROM names WHERE parent = ?1 AND part >= ?2 AND part < ?2 || '0'
        UNION ALL SELECT id FROM names WHERE parent = ?1 AND part >= ?2 || '[' AND part < ?2 || '\\'
        UNION ALL SELECT names.id FROM inside JOIN names ON parent = inside.id)
    SELECT id FROM inside CROSS JOIN tests USING (id)";

/// A test's row in one store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestKey(pub(super) i64);

/// An [`Identity`] as it is stored. The parts that many tests share are rows of `names`.
#[derive(Serialize, Deserialize)]
struct StoredIdentity {
    #[serde(rename = "t")]
    target: i64,
    #[serde(rename = "c")]
    configuration: i64,
    #[serde(rename = "s")]
    suite: i64,
    #[serde(rename = "n")]
    case: String,
    #[serde(rename = "v", default, skip_serializing_if = "Option::is_none")]
    variant: Option<i64>,
}

/// Reads and adds names. It remembers what it has seen, so it must not outlive its transaction.
pub(super) struct Names<'a> {
    db: &'a Connection,
    ids: HashMap<String, i64>,
    texts: HashMap<i64, String>,
}

/// Splits a name into its last part and all that comes before it.
fn split_last(name: &str) -> (Option<&str>, &str) {
    match name.match_indices(SEPARATOR).last() {
        Some((start, _)) => (Some(&name[..start]), &name[start + SEPARATOR.len()..]),
        None => (None, name),
    }
}

impl<'a> Names<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, ids: HashMap::new(), texts: HashMap::new() }
    }

    fn find_part(&self, parent: i64, part: &str) -> Result<Option<i64>> {
        let mut query = self.db.prepare_cached("SELECT id FROM names WHERE parent = ? AND part = ?")?;
        Ok(query.query_row(params![parent, part], |row| row.get(0)).optional()?)
    }

    pub fn find(&self, name: &str) -> Result<Option<i64>> {
        let mut id = ROOT;
        for part in name.split(SEPARATOR) {
            match self.find_part(id, part)? {
                Some(child) => id = child,
                None => return Ok(None),
            }
        }
        Ok(Some(id))
    }

    fn add_part(&self, parent: i64, part: &str) -> Result<i64> {
        if let Some(id) = self.find_part(parent, part)? {
            return Ok(id);
        }
        Ok(self.db.prepare_cached("INSERT INTO names (parent, part) VALUES (?, ?)")?.insert(params![parent, part])?)
    }

    /// Adds a name that many tests share, such as a suite's.
    fn add_shared(&mut self, name: &str) -> Result<i64> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let mut id = ROOT;
        for part in name.split(SEPARATOR) {
            id = self.add_part(id, part)?;
        }
        self.ids.insert(name.into(), id);
        Ok(id)
    }

    pub fn add(&mut self, name: &str) -> Result<i64> {
        let (scope, last) = split_last(name);
        let parent = match scope {
            Some(scope) => self.add_shared(scope)?,
            None => ROOT,
        };
        self.add_part(parent, last)
    }

    /// Returns a name's parent and its last part.
    fn read_part(&self, id: i64) -> Result<(i64, String)> {
        let mut query = self.db.prepare_cached("SELECT parent, part FROM names WHERE id = ?")?;
        Ok(query.query_row([id], |row| row.try_into())?)
    }

    /// Reads a name that many tests share.
    fn read_shared(&mut self, id: i64) -> Result<&str> {
        if !self.texts.contains_key(&id) {
            let mut parts = Vec::new();
            let mut next = id;
            while next != ROOT {
                let (parent, part) = self.read_part(next)?;
                // A parent is always added before its child. This check keeps a damaged file from looping.
                anyhow::ensure!(parent < next, "its names are damaged");
                parts.push(part);
                next = parent;
            }
            parts.reverse();
            self.texts.insert(id, parts.join(SEPARATOR));
        }
        Ok(&self.texts[&id])
    }

    pub fn read(&mut self, test: TestKey) -> Result<TestId> {
        let (parent, last) = self.read_part(test.0)?;
        self.join(parent, &last)
    }

    /// The ID whose row of `names` has this parent and this last part.
    pub fn join(&mut self, parent: i64, last: &str) -> Result<TestId> {
        if parent == ROOT { Ok(TestId::parse(last)) } else { Ok(TestId::new(self.read_shared(parent)?, last)) }
    }

    /// The stored tests that `test` covers: itself, its parameters and its subtests.
    pub fn cases_of(&mut self, test: &TestId) -> Result<Vec<TestId>> {
        let (scope, last) = split_last(test.as_str());
        let parent = match scope {
            Some(scope) => self.find(scope)?,
            None => Some(ROOT),
        };
        let mut query = self.db.prepare_cached(POSSIBLE_CASES)?;
        let keys: Vec<TestKey> = query.query_map(params![parent, last], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut cases = keys.into_iter().map(|key| self.read(key)).collect::<Result<Vec<_>>>()?;
        cases.retain(|case| test.covers(case));
        cases.sort();
        Ok(cases)
    }

    /// The text of the `identity` column. Equal identities give equal text.
    pub fn encode_identity(&mut self, identity: &Identity) -> Result<String> {
        let stored = StoredIdentity {
            target: self.add_shared(&identity.target)?,
            configuration: self.add_shared(&identity.configuration)?,
            suite: self.add_shared(&identity.suite)?,
            case: identity.case.clone(),
            variant: identity.variant.as_deref().map(|variant| self.add_shared(variant)).transpose()?,
        };
        Ok(serde_json::to_string(&stored)?)
    }

    pub fn decode_identity(&mut self, text: &str) -> Result<Identity> {
        let stored: StoredIdentity = serde_json::from_str(text)?;
        Ok(Identity {
            target: self.read_shared(stored.target)?.into(),
            configuration: self.read_shared(stored.configuration)?.into(),
            suite: self.read_shared(stored.suite)?.into(),
            case: stored.case,
            variant: stored.variant.map(|variant| self.read_shared(variant).map(String::from)).transpose()?,
        })
    }
}

impl ToSql for TestKey {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(target)
    }
}

impl FromSql for TestKey {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_reads_back_and_has_one_row() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(include_str!("schema.sql")).unwrap();
        let mut names = Names::new(&db);
        let pieces = ["::", ":", "a", "b", "", "["];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let name: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let id = names.add(&name).unwrap();
            assert_eq!(names.find(&name).unwrap(), Some(id), "{name}");
            assert_eq!(Names::new(&db).read(TestKey(id)).unwrap().as_str(), name);
        }
    }

    #[test]
    fn finding_the_cases_of_a_test_takes_no_more_steps_among_more_tests() {
        let steps_among = |tests: u32| {
            let db = Connection::open_in_memory().unwrap();
            db.execute_batch(include_str!("schema.sql")).unwrap();
            let mut names = Names::new(&db);
            for number in 0..tests {
                let id = names.add(&format!("a.py::test_{number}[x]")).unwrap();
                db.execute("INSERT INTO tests (id) VALUES (?)", [id]).unwrap();
            }
            assert_eq!(names.cases_of(&TestId::parse("a.py::test_1")).unwrap(), [TestId::parse("a.py::test_1[x]")]);
            db.prepare_cached(POSSIBLE_CASES).unwrap().get_status(rusqlite::StatementStatus::VmStep)
        };
        assert_eq!(steps_among(20), steps_among(2000));
    }
}
