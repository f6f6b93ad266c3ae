//! Shares the history through a git remote. docs/sync.md describes what is sent, and how.
//!
//! A sync first pulls what only the remote has, and then pushes what only this history has. Each side takes a change
//! wholly or not at all, and what is left to do is worked out afresh each time, so a sync may be killed at any point.

mod listing;
mod pull;
mod push;
mod runs;

use super::App;
use crate::git::Prompts;
use crate::model::sync::{LastSync, RecordKey, Synced};
use crate::model::time::now;
use crate::store::Store;
use anyhow::{Context, Result};
use listing::Listing;
use std::collections::HashSet;

#[derive(Clone, Debug)]
pub struct SyncRequest {
    pub remote: String,
    pub pull_only: bool,
    pub prompts: Prompts,
}

impl SyncRequest {
    pub const USUAL_REMOTE: &str = "origin";
}

impl App {
    pub fn sync(&self, request: &SyncRequest) -> Result<Synced> {
        let remote = self.repo.remote(&request.remote, request.prompts)?;
        let store = Store::open(&self.store)?;
        let mut listing = Listing::default();
        listing.refresh(&remote)?;

        let mut synced = Synced { remote: remote.name(), ..Synced::default() };
        let settled = store.settled(remote.id())?;
        let mut stored = store.records()?;
        let known: HashSet<RecordKey> = stored.iter().map(|record| record.key()).chain(settled.clone()).collect();
        pull::pull(self, &store, &remote, &listing, &known, &mut synced)?;
        store.note_sync(LastSync { at: now(), has_pushed: false });

        if !request.pull_only {
            stored.retain(|record| !record.is_pulled && !settled.contains(&record.key()));
            push::push(self, &store, &remote, listing, stored, &mut synced)
                .context("the pull is done, but nothing was sent. Without the right to push, use --pull-only")?;
            store.note_sync(LastSync { at: now(), has_pushed: true });
        }
        Ok(synced)
    }

    pub fn last_sync(&self) -> Option<LastSync> {
        Store::last_sync(&self.store)
    }
}
