//! Background work that changes a file, the store or the clipboard.

use super::user_settings::UserSettings;
use super::worker::{Worker, for_screen};
use crate::app::{SyncRequest, clipboard};
use crate::config::baseline;
use crate::git::Prompts;
use crate::model::Origin;
use crate::model::text;
use crate::output::{imports, quarantine};
use crate::tui::effect::Write;
use crate::tui::event::Event;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub fn perform(worker: &Worker, settings: &UserSettings, write: Write) {
    if let Err(error) = try_to_perform(worker, settings, write) {
        worker.send(Event::Failed(format!("{error:#}")));
    }
}

fn try_to_perform(worker: &Worker, settings: &UserSettings, write: Write) -> Result<()> {
    let event = match write {
        Write::Approval(proposal) => {
            return worker.app().approve(&proposal).context("The tests run, but you will be asked again");
        }
        Write::Baseline(findings) => {
            let added = worker.app().accept(&findings)?.added;
            Event::Written(format!("Accepted {} into {}. Commit it.", text::count(added, "finding"), baseline::PATH))
        }
        Write::Suppression { finding, reason } => {
            worker.app().suppress(&finding, &reason)?;
            Event::Written(format!("Wrote the comment to {}.", finding.file))
        }
        Write::Quarantine(decision) => {
            let outcome =
                worker.app().decide(&decision).map(|rows| match quarantine::note_on(decision.change, &rows) {
                    Some(_) => "Renewed, but still broad. Rerun it until it flakes, then renew it again.".into(),
                    None => quarantine::outcome(decision.change, &rows),
                });
            Event::QuarantineChanged(for_screen(outcome))
        }
        Write::QuarantineMerge => Event::Written(quarantine::merged(worker.app().merge_quarantine()?)),
        Write::Sync { pull_only } => {
            let request =
                SyncRequest { remote: SyncRequest::USUAL_REMOTE.into(), pull_only, prompts: Prompts::Refused };
            Event::Synced(for_screen(worker.app().sync(&request).map(Box::new)))
        }
        Write::Pin { run_id } => {
            let run = worker.app().pin(&run_id)?;
            Event::Written(format!("Pinned run {} as the baseline.", run.short_id()))
        }
        Write::Unpin { run_id } => {
            worker.app().unpin(Some(&run_id))?;
            Event::Written("Took the pin away.".into())
        }
        Write::Import { typed_path, revision } => {
            let app = worker.app();
            let commit = revision.map(|revision| app.repo.commit_of(&revision)).transpose()?;
            let whence = match &commit {
                Some(commit) => format!("The results are stored as those of commit {commit:.8}."),
                None => "No commit was named, so the results cannot be compared with others of the same code.".into(),
            };
            let imported = app.import(&[path_to_import(&typed_path)], &Origin { commit, ..Origin::default() }, None)?;
            let has_added = imported.files.iter().any(|file| file.added > 0);
            let summary = imports::summary(&imported);
            Event::Imported(if has_added { format!("{summary}\n{whence}\n") } else { summary })
        }
        Write::Page { file_name, text } => {
            let path = worker.app().save(&file_name, &text)?;
            Event::Written(format!("Saved to {}.", path.display()))
        }
        Write::Clipboard(text) if clipboard::copy_with_tool(&text) => Event::Copied,
        Write::Clipboard(text) => Event::NotCopied(text),
        Write::Theme(name) => {
            settings.pick_theme(&name)?;
            Event::Written(format!("The theme is now {name}."))
        }
    };
    worker.send(event);
    Ok(())
}

/// Expands `~/` as a shell would.
fn path_to_import(typed: &str) -> PathBuf {
    if let Some(rest) = typed.strip_prefix("~/")
        && let Some(home) = std::env::home_dir()
    {
        return home.join(rest);
    }
    // A bare `-` would mean the standard input, which is the keyboard.
    if typed == "-" { Path::new(".").join(typed) } else { typed.into() }
}
