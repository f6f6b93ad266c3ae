//! What `init`, `trust` and `doctor` print.

use super::marks::Mark;
use super::phrases;
use super::style::Look;
use crate::app::{Check, Health, InitFile};
use crate::model::text;
use crate::suite::Project;

pub fn init(projects: &[Project], files: &[InitFile]) -> String {
    let mut lines = Vec::new();
    for project in projects {
        let folder = phrases::folder(&project.folder.to_string_lossy());
        lines.push(format!("Found {} {folder}: `{}`", project.runner, phrases::command(&project.command)));
    }
    if projects.is_empty() {
        lines.push("Found no tests with a built-in runner. runner.command in the config runs any other.".into());
    }
    for InitFile { path, is_written } in files {
        lines.push(if *is_written { format!("Wrote {path}") } else { format!("Kept {path}, which exists") });
    }
    phrases::safe_lines(&lines)
}

/// `commands` has each key of the config that holds a command, and that command.
pub fn trusted(commands: &[(String, Vec<String>)]) -> String {
    let mut lines = vec![
        "Trusted, for you and this repository, until the runner settings change:".to_owned(),
        "  the built-in runners".to_owned(),
    ];
    for (key, argv) in commands {
        lines.push(format!("  {key}: {}", phrases::command(argv)));
    }
    lines.push("scan.rerun may now run the repository's tests.".into());
    phrases::safe_lines(&lines)
}

pub fn checks(look: Look, checks: &[Check]) -> String {
    let mut lines = String::new();
    for check in checks {
        let mark = match check.status {
            Health::Ok => Mark::PASSED,
            Health::Limited => Mark::WARNING,
            Health::Broken => Mark::FAILED,
        };
        let symbol = look.paint(mark.tone, mark.symbol);
        lines += &format!("{symbol} {:<13}{}\n", check.name, text::one_line(&check.found));
        if let Some(advice) = &check.remedy {
            lines += &format!("{:15}{advice}\n", "");
        }
    }
    lines
}
