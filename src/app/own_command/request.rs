//! Works out which command a run stands for, and refuses the options that cannot apply to it.

use crate::app::{App, RunRequest};
use crate::config::{self, RunSettings};
use crate::suite::own_command::OwnCommand;
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;

/// What the user has said about a command of their own. The config fills in what they have not.
#[derive(Clone, Debug, Default)]
pub struct OwnCommandRequest {
    pub argv: Vec<String>,
    pub reports: Vec<PathBuf>,
    pub failure_codes: Vec<u8>,
    /// The command runs only a part of the suite.
    pub is_partial: bool,
}

impl App {
    /// The command that a request stands for, or `None` if the built-in runners are to run it.
    pub(in crate::app) fn own_command(
        &self,
        request: &RunRequest,
        settings: &RunSettings,
    ) -> Result<Option<OwnCommand>> {
        let typed = &request.own;
        let mut command = OwnCommand {
            argv: typed.argv.clone(),
            folder: self.folder.clone(),
            folder_in_repository: self
                .folder
                .strip_prefix(&self.repo.root)
                .unwrap_or(&self.folder)
                .display()
                .to_string(),
            reports: typed.reports.clone(),
            failure_codes: typed.failure_codes.clone(),
        };
        if command.argv.is_empty() {
            ensure!(command.reports.is_empty(), "--report needs the command that writes it, after --");
            // Only the built-in runners can select tests, and a selection is no run of the whole suite anyway.
            let Some(argv) = settings.command.as_ref().filter(|_| request.select.is_none()) else {
                let is_for_command = typed.is_partial || !typed.failure_codes.is_empty();
                ensure!(!is_for_command, "--partial and --failure-code are for your own command. Give one after --");
                return Ok(None);
            };
            command.argv = argv.words().to_vec();
            command.folder = self.repo.root.clone();
            command.folder_in_repository.clear();
            command.reports = settings.reports.clone();
            command.failure_codes.extend(&settings.failure_codes);
        }
        ensure!(!command.reports.is_empty(), "name the reports that the command writes: --report PATH -- COMMAND");
        refuse_options_of_runners(request)?;
        command.check()?;
        Ok(Some(command))
    }
}

fn refuse_options_of_runners(request: &RunRequest) -> Result<()> {
    let (option, advice) = if request.select.is_some() {
        ("--select", "Have the command choose the tests, and add --partial")
    } else if request.shard.is_some() {
        ("--shard", "Have the command choose its share, and add --partial")
    } else if request.retries.is_some_and(|retries| retries > 0) {
        ("--retries", "Have its runner retry; those retries are recorded")
    } else if request.timeout.is_some() {
        ("--timeout", "Set a timeout in its runner, or put `timeout` in front of it")
    } else {
        return Ok(());
    };
    let whose = if request.own.argv.is_empty() {
        format!("run.command in {}", config::PATH)
    } else {
        "your own command".into()
    };
    bail!("{option} is for the built-in runners, and cannot steer {whose}. {advice}")
}
