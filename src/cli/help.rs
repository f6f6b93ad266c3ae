//! The first page of `--help`, which lists the commands by the job that they are for.

use super::grammar::Cli;
use crate::model::text;
use clap::builder::{StyledStr, Styles};
use clap::{Command, CommandFactory};
use std::fmt::Write;

const JOBS: [(&str, &[&str]); 5] = [
    ("Before you commit", &["scan", "hunt", "rules"]),
    ("When a test fails", &["rerun", "diagnose", "provoke", "blame", "verify", "history"]),
    ("Looking after the gate", &["run", "gate", "runs", "quarantine", "baseline", "dashboard"]),
    ("Sharing results", &["sync", "import", "export", "mcp", "ci"]),
    ("Setting up", &["demo", "init", "doctor", "trust", "completions", "man"]),
];

const NAME_WIDTH: usize = 13;
const PURPOSE_WIDTH: usize = 65;

/// The whole grammar. clap cannot group commands, so their list is part of the page's template.
pub fn grammar() -> Command {
    let grammar = Cli::command();
    let styles = Styles::default();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut page = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{heading}Commands:{heading:#}\n");
    for (job, names) in JOBS {
        _ = writeln!(page, "\n{job}");
        for command in names.iter().filter_map(|name| grammar.find_subcommand(name)) {
            let purpose = command.get_about().map(ToString::to_string).unwrap_or_default();
            let purpose = text::wrap(&purpose, PURPOSE_WIDTH).join(&format!("\n  {:NAME_WIDTH$}", ""));
            _ = writeln!(page, "  {literal}{:NAME_WIDTH$}{literal:#}{purpose}", command.get_name());
        }
    }
    _ = write!(page, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    grammar.help_template(StyledStr::from(page))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_listed_once() {
        let mut listed: Vec<&str> = JOBS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        let grammar = Cli::command();
        let mut all: Vec<&str> = grammar.get_subcommands().map(Command::get_name).collect();
        listed.sort_unstable();
        all.sort_unstable();
        assert_eq!(listed, all);
    }
}
