//! Writes the history out as events, and saves pages of text to files.

use super::App;
use crate::config::file;
use crate::report::events::Event;
use crate::store::{OwnRun, Store};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

/// Of a longer name, only so many bytes at the end are kept.
const LONGEST_FILE_NAME: usize = 120;

impl App {
    /// Saves text beside the history, where it changes no test's inputs. Returns the path to show the user.
    pub fn save(&self, name: &str, text: &str) -> Result<PathBuf> {
        let is_safe = |character: char| character.is_alphanumeric() || matches!(character, '.' | '_');
        let name: String = name.chars().map(|character| if is_safe(character) { character } else { '-' }).collect();
        let start = name.floor_char_boundary(name.len().saturating_sub(LONGEST_FILE_NAME));
        let path = self.store.join("saved").join(&name[start..]);
        file::write_atomically(&path, text.as_bytes())?;
        Ok(path.strip_prefix(&self.folder).unwrap_or(&path).into())
    }

    /// Writes one of our own runs, or the whole history. Returns how many events that was.
    pub fn export(&self, out: &mut dyn Write, run: Option<&str>) -> Result<u64> {
        let Some(store) = Store::existing(&self.store)? else { return Ok(0) };
        let mut own_runs = store.own_runs()?;
        if let Some(run) = run {
            own_runs.retain(|id, _| id == run);
            ensure!(!own_runs.is_empty(), "that run was made by `gate`, from reports. Export without --run");
        }
        for own_run in own_runs.values_mut() {
            own_run.end.is_exported_alone = run.is_some();
        }

        let mut export = Export { store: &store, out, events: 0 };
        export.empty_runs(&own_runs)?;
        if run.is_none() {
            export.campaigns()?;
            export.investigations()?;
        }
        export.reports(run, &own_runs)?;
        Ok(export.events)
    }
}

struct Export<'a> {
    store: &'a Store,
    out: &'a mut dyn Write,
    events: u64,
}

impl Export<'_> {
    fn write(&mut self, event: &Event) -> Result<()> {
        let mut line = serde_json::to_vec(event)?;
        line.push(b'\n');
        self.events += 1;
        Ok(self.out.write_all(&line)?)
    }

    /// A run that made no attempt still has to say that it ended.
    fn empty_runs(&mut self, own_runs: &BTreeMap<String, OwnRun>) -> Result<()> {
        for (id, run) in own_runs.iter().filter(|(_, run)| run.end.events == 0) {
            self.write(&Event::of_empty_run(id, &run.end, &run.origin))?;
        }
        Ok(())
    }

    fn campaigns(&mut self) -> Result<()> {
        let store = self.store;
        for (id, campaign) in store.campaigns(None)? {
            let mut record = Some(campaign);
            store.each_campaign_attempt(id, |uuid, attempt| {
                self.write(&Event::of_campaign(uuid, attempt, record.take()))
            })?;
        }
        Ok(())
    }

    fn investigations(&mut self) -> Result<()> {
        let store = self.store;
        store.each_investigation(None, |id, investigation| {
            let (uuid, attempts) = store.investigation_attempts(id)?;
            self.write(&Event::of_investigation(&uuid, investigation))?;
            attempts.into_iter().try_for_each(|attempt| self.write(&Event::of_experiment(&uuid, attempt)))
        })
    }

    fn reports(&mut self, only: Option<&str>, own_runs: &BTreeMap<String, OwnRun>) -> Result<()> {
        let store = self.store;
        let identities = store.identities()?;
        store.each_reported_attempt(only, |uuid, attempt| {
            let identity = identities.get(&attempt.test);
            let end = own_runs.get(uuid).map(|run| &run.end);
            self.write(&Event::of_report(uuid, attempt, identity, end))
        })
    }
}
