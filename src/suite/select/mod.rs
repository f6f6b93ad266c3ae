//! The tests that a change or a requirement calls for. Where there is doubt, that is all of them.

mod affected;
mod changes;
mod choice;
mod covers;
mod reach;

pub use changes::revision_to_compare;
pub use reach::Reaches;

use crate::config::Config;
use crate::git::Repo;
use crate::model::TestId;
use anyhow::Result;
use changes::Changes;
use choice::{Chosen, RunEverything};
use std::fmt;
use std::str::FromStr;

/// The value of `--select`.
#[derive(Clone, Debug, PartialEq)]
pub enum Select {
    /// The tests that the changed files can affect.
    Changed,
    /// The tests that this key of the config's `covers` lists.
    Covers(String),
}

impl FromStr for Select {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("covers:") {
            Some(key) if !key.is_empty() => Ok(Self::Covers(key.into())),
            _ if text == "changed" => Ok(Self::Changed),
            _ => Err("give `changed`, or `covers:ID` for a key of `covers` in config".into()),
        }
    }
}

impl fmt::Display for Select {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed => formatter.write_str("changed"),
            Self::Covers(key) => write!(formatter, "covers:{key}"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The tests and files to run, each with the reason for it. `None` means that everything runs.
    pub chosen: Option<Chosen>,
    /// Why everything runs although a selection was asked for, or what else a reader should know.
    pub note: Option<String>,
}

impl Selection {
    /// The reason for which a test was chosen.
    pub fn why(&self, test: &TestId) -> Option<&String> {
        let chosen = self.chosen.as_ref()?;
        if let Some(reason) = chosen.get(&test.file()) {
            return Some(reason);
        }
        let related = chosen.iter().find(|(entry, _)| entry.overlaps(test));
        related.map(|(_, reason)| reason)
    }

    fn new(choice: Result<Chosen, RunEverything>, note: Option<String>) -> Self {
        match choice {
            Ok(chosen) => Self { chosen: Some(chosen), note },
            Err(everything) => Self { chosen: None, note: Some(everything.to_string()) },
        }
    }
}

/// `base` is the revision that `--base` names. `last_green` is the commit of this branch's latest run that was
/// complete and green.
pub fn select(
    repo: &Repo,
    config: &Config,
    tests: &[TestId],
    select: &Select,
    base: Option<&str>,
    last_green: Option<String>,
) -> Result<Selection> {
    match select {
        Select::Covers(key) => Ok(Selection::new(covers::tests_for_key(config, key, tests), None)),
        Select::Changed => match changes::find(repo, config, base, last_green)? {
            Changes::Known { files, note } => Ok(Selection::new(affected::tests(repo, config, tests, &files)?, note)),
            Changes::Unknown(everything) => Ok(Selection::new(Err(everything), None)),
        },
    }
}
