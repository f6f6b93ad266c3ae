//! Brings a history up to the current version.
//!
//! A migration is one transaction, which also sets the version. A process that is killed during it therefore
//! leaves the old history as it was, and the next one starts again.

mod from_version1;

use anyhow::{Result, bail};
use rusqlite::{Connection, Transaction, TransactionBehavior};

const VERSION: i64 = 2;
const SCHEMA: &str = include_str!("../schema.sql");

/// "FLAK", so that another program's database is never mistaken for an empty history.
const APPLICATION_ID: i64 = 0x464c_414b;

pub(super) fn is_current(db: &Connection) -> Result<bool> {
    Ok(version_of(db)? == VERSION)
}

pub(super) fn bring_up_to_date(db: &Connection) -> Result<()> {
    if is_current(db)? {
        return Ok(());
    }
    db.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    // Another process may have done the work while this one waited for its turn.
    match version_of(db)? {
        0 => db.execute_batch(SCHEMA)?,
        1 => from_version1::migrate(db, SCHEMA)?,
        _ => return Ok(()),
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

/// The version of a history that this flakelab can read. An empty file has the version 0.
fn version_of(db: &Connection) -> Result<i64> {
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let version = pragma("user_version")?;
    let is_empty = version == 0 && pragma("schema_version")? == 0;
    if version < 0 || (!is_empty && pragma("application_id")? != APPLICATION_ID) {
        bail!("it is another program's database. Name another folder with --store; nothing was changed");
    }
    if version > VERSION {
        bail!(
            "it was written by a newer flakelab (format {version}; this one reads up to {VERSION}). \
             Upgrade flakelab; nothing was changed"
        );
    }
    Ok(version)
}
