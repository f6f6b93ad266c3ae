//! The cache of what each test's reports add up to, so that opening the history reads none of their attempts.
//!
//! New reports are folded into the summaries that are there. Where a test's signal may have changed, its whole
//! history must be read again; an import does only so much of that, and leaves the rest to the next reader.

mod stored;

use super::names::TestKey;
use super::outages::{self, FindOutages};
use super::reader::{Reader, Scope};
use super::sources::Kind;
use super::{Store, StoreError, commits};
use crate::model::{Attempt, RecentRuns, SourceId, Summary, TestId};
use anyhow::Result;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use std::collections::HashMap;
use stored::{Cached, SummaryTable};

/// After an import, this many old attempts may be read for each new one, and `FREE_REREADS` besides.
const REREADS_PER_NEW_ATTEMPT: usize = 1;
const FREE_REREADS: usize = 1000;

/// How summaries are made. That is policy, of which the store knows nothing. Attempts come oldest first.
#[derive(Clone, Copy)]
pub struct SummaryRules {
    /// Makes a summary from all of a test's attempts.
    pub summarise: fn(&[Attempt]) -> Summary,
    /// Adds the attempts of further reports to a summary. Returns whether its signal is sure to be right still.
    pub extend: fn(&mut Summary, &[Attempt]) -> bool,
    pub find_outages: FindOutages,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// In proportion to the attempts that are new.
    Limited,
    Whole,
}

impl Store {
    /// The summary of every test that has an attempt in a run or a report.
    pub fn summaries(&self, rules: SummaryRules) -> Result<Vec<(TestId, Summary)>> {
        match self.refresh_summaries(rules, Effort::Whole) {
            Ok(()) => self.read(stored::read_all),
            Err(error) if StoreError::forbids_only_writing(&error) && self.copy.is_none() => {
                Self::copy_of(&self.path).map_err(|_| error)?.summaries(rules)
            }
            Err(error) => Err(error),
        }
    }

    /// Folds new reports into the summaries, at a cost that does not grow with the history.
    pub fn catch_up_summaries(&self, rules: SummaryRules) -> Result<()> {
        self.refresh_summaries(rules, Effort::Limited)
    }

    /// The tests that have ever failed in a run or a report, with their latest runs as of the last catching up.
    /// A test whose summary is waiting to be made afresh is listed too, with `None`.
    pub fn recent_runs_of_failed_tests(&self) -> Result<HashMap<TestId, Option<RecentRuns>>> {
        self.read(stored::read_recent_runs_of_failed)
    }

    fn refresh_summaries(&self, rules: SummaryRules, effort: Effort) -> Result<()> {
        let refresh = || {
            if !needs_refresh(&self.db)? {
                return Ok(());
            }
            // This is the one change that a copy of a read-only history takes.
            let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
            let mut refresh = Refresh { reader: Reader::new(&self.db), table: SummaryTable::new(&self.db), rules };
            let new_attempts = refresh.fold_in_new_reports()?;
            refresh.remake_outdated(match effort {
                Effort::Limited => FREE_REREADS + new_attempts * REREADS_PER_NEW_ATTEMPT,
                Effort::Whole => usize::MAX,
            })?;
            refresh.table.delete_unused_branch_sets()?;
            Ok(transaction.commit()?)
        };
        refresh().map_err(|error| self.explain(error))
    }
}

pub(super) fn summarised_through(db: &Connection) -> Result<SourceId> {
    Ok(db.query_row("SELECT through FROM summarised", [], |row| row.get(0))?)
}

/// Has a test's summary made afresh, because an attempt that it covers has been added or changed.
pub(super) fn discard(db: &Connection, test: TestKey) -> Result<()> {
    db.prepare_cached("REPLACE INTO summaries (test, is_outdated) VALUES (?, TRUE)")?.execute([test])?;
    Ok(())
}

/// Discards the summary of every test in a report.
pub(super) fn discard_for_report(db: &Connection, report: SourceId) -> Result<()> {
    db.execute(
        "REPLACE INTO summaries (test, is_outdated)
         SELECT DISTINCT test, TRUE FROM attempts WHERE bucket = ? AND source = ?",
        params![Kind::Report.bucket_of(report), report],
    )?;
    Ok(())
}

fn needs_refresh(db: &Connection) -> Result<bool> {
    // The unary plus keeps SQLite from walking the index of all reports, where a range of IDs will do.
    let sql = "SELECT EXISTS (SELECT 1 FROM sources WHERE id > (SELECT through FROM summarised) AND +kind = 'report')
               OR EXISTS (SELECT 1 FROM summaries WHERE is_outdated)";
    Ok(db.query_row(sql, [], |row| row.get(0))?)
}

struct Refresh<'a> {
    reader: Reader<'a>,
    table: SummaryTable<'a>,
    rules: SummaryRules,
}

impl Refresh<'_> {
    /// Returns how many attempts were new.
    fn fold_in_new_reports(&mut self) -> Result<usize> {
        let db = self.reader.db();
        let after = summarised_through(db)?;
        commits::learn_new_names(db, after)?;
        outages::mark_new(&mut self.reader, after, self.rules.find_outages)?;

        let mut query = db.prepare("SELECT DISTINCT test FROM attempts WHERE bucket >= ? AND source > ?")?;
        let tests: Vec<TestKey> = query
            .query_map(params![Kind::Report.bucket_of(after), after], |row| row.get(0))?
            .collect::<Result<_, _>>()?;

        let mut new_attempts = 0;
        for test in tests {
            let attempts = self.attempts(test, after)?;
            new_attempts += attempts.len();
            self.fold_in(test, &attempts)?;
        }
        db.execute("UPDATE summarised SET through = max(through, (SELECT coalesce(max(id), 0) FROM sources))", [])?;
        Ok(new_attempts)
    }

    fn fold_in(&mut self, test: TestKey, attempts: &[Attempt]) -> Result<()> {
        match self.table.read(test)? {
            Cached::Nothing => self.table.write_whole(test, (self.rules.summarise)(attempts)),
            Cached::Discarded => Ok(()),
            Cached::Row(mut row) => {
                let signal_holds = (self.rules.extend)(&mut row.summary, attempts);
                row.is_outdated |= !signal_holds;
                self.table.write(test, *row, Summary::branches_of(attempts))
            }
        }
    }

    /// Stops once it has read `budget` attempts.
    fn remake_outdated(&mut self, mut budget: usize) -> Result<()> {
        let mut query = self.reader.db().prepare("SELECT test FROM summaries WHERE is_outdated")?;
        let outdated: Vec<TestKey> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        for test in outdated {
            if budget == 0 {
                break;
            }
            let attempts = self.attempts(test, SourceId::default())?;
            budget = budget.saturating_sub(attempts.len());
            if attempts.is_empty() {
                self.table.delete(test)?;
            } else {
                self.table.write_whole(test, (self.rules.summarise)(&attempts))?;
            }
        }
        Ok(())
    }

    fn attempts(&mut self, test: TestKey, after: SourceId) -> Result<Vec<Attempt>> {
        // A summary does not depend on its test's name, so that is not looked up.
        self.reader.remember_test(test, &TestId::default());
        self.reader.oldest_first(Scope::Reported { test, after })
    }
}
