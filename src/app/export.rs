//! History out as events, and pages to files.

use super::App;
use crate::config::file;
use crate::model::{Attempt, Execution, Identity, Reported, TestId};
use crate::report::events::{Event, Extra};
use crate::store::Store;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

fn identity_of(test: &TestId) -> Identity {
    let suite = test.name().strip_suffix(test.leaf()).unwrap_or_default().trim_end_matches("::");
    Identity { target: test.path().into(), suite: suite.into(), case: test.leaf().into(), ..Identity::default() }
}

impl App {
    /// Beside the history, where it changes no test's inputs.
    pub fn save(&self, name: &str, text: &str) -> Result<PathBuf> {
        let name: String =
            name.chars().map(|c| if c.is_alphanumeric() || c == '.' || c == '_' { c } else { '-' }).collect();
        let path = self.store.join("saved").join(&name[name.floor_char_boundary(name.len().saturating_sub(120))..]);
        file::write_atomically(&path, text.as_bytes())
            .map(|()| path.strip_prefix(&self.folder).map_or(path.clone(), Into::into))
    }

    /// Writes one of our own runs, or everything. Returns how many events that was.
    pub fn export(&self, out: &mut dyn Write, run: Option<&str>) -> Result<u64> {
        let Some(store) = Store::existing(&self.store)? else { return Ok(0) };
        let mut count = 0;
        let mut write = |event: Event| -> Result<()> {
            count += 1;
            Ok(out.write_all((serde_json::to_string(&event)? + "\n").as_bytes())?)
        };
        let mut seals = store.seals()?;
        seals.retain(|id, _| run.is_none_or(|run| id == run));
        anyhow::ensure!(
            run.is_none() || !seals.is_empty(),
            "that run was made by `gate`, from reports. Export without --run"
        );
        for (id, (seal, origin)) in seals.iter().filter(|(_, (seal, _))| seal.events == 0) {
            write(Event::empty_run(id, seal.clone(), origin.clone()))?;
        }
        for (id, campaign) in store.campaigns(None)?.into_iter().filter(|_| run.is_none()) {
            let mut record = Some(campaign.clone());
            store.each_attempt(id, |uuid, attempt| {
                let Attempt {
                    number,
                    outcome,
                    conditions,
                    ended_at,
                    duration_ms,
                    message,
                    signature,
                    peak_memory_bytes,
                    output,
                } = attempt;
                let (execution, inputs) = (Execution::Local, Some(campaign.inputs.clone()));
                let attempt = Reported {
                    at: ended_at,
                    attempt: number,
                    outcome,
                    execution,
                    duration_ms,
                    inputs,
                    variant: None,
                    status: None,
                    message,
                    signature,
                    peak_memory_bytes,
                };
                let extra = Extra {
                    test: campaign.test.clone(),
                    is_source: true,
                    output,
                    conditions: Some(conditions),
                    campaign: record.take(),
                    ..Extra::default()
                };
                write(Event::new((uuid, number), identity_of(&campaign.test), &attempt, extra))
            })?;
        }
        if run.is_none() {
            store.each_inquiry(|uuid, inquiry| write(Event::inquiry(uuid, inquiry)))?;
        }
        store.each_result(run, |result| {
            let seal = seals.get(&result.invocation).map(|(seal, _)| seal);
            let (is_source, attempt) = (result.identity.is_none(), &result.sighting.attempt);
            let identity = result
                .identity
                .unwrap_or_else(|| Identity { variant: attempt.variant.clone(), ..identity_of(&result.test) });
            let extra = Extra {
                test: result.test,
                is_source,
                output: result.output,
                in_run: seal.is_some(),
                seal: seal.filter(|seal| seal.events == result.sequence).cloned(),
                origin: Some((*result.sighting.origin).clone()),
                ..Extra::default()
            };
            write(Event::new((&result.invocation, result.sequence), identity, attempt, extra))
        })?;
        Ok(count)
    }
}
