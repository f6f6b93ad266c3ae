//! Any other runner, through `runner.command`.

use super::reading::{ANY_FORMAT, Files, Reading};
use super::{Builder, Runner, Step, Target, Wanted};
use crate::config::Argv;
use crate::model::diagnosis::Trigger;
use crate::model::{Company, Outcome};
use crate::report::{Case, Report, failure};
use crate::sandbox::{Ending, Exit, Job, JobPaths, JobResult, Observer};
use anyhow::{Result, ensure};
use std::path::Path;

struct Custom {
    target: Target,
    command: Argv,
}

pub fn new(target: &Target, command: &Argv) -> Result<Box<dyn Runner>> {
    ensure!(
        target.company == Company::Alone,
        "runner.command runs one test, so it has no `{}` company. Leave out --with",
        target.company
    );
    Ok(Box::new(Custom { target: target.clone(), command: command.clone() }))
}

impl Custom {
    fn argv(&self, report: &Path) -> Vec<String> {
        [self.target.fill(&self.command, report), self.target.settings.args.clone()].concat()
    }
}

impl Runner for Custom {
    fn name(&self) -> &'static str {
        "runner.command"
    }

    fn folder(&self) -> &Path {
        Path::new("")
    }

    fn command(&self) -> Vec<String> {
        self.argv(Path::new("REPORT"))
    }

    fn attempt(&self, place: &JobPaths, _: &Trigger) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.xml");
        let job = self.target.job(self.argv(&report), &place.root);
        if self.judged_by_exit_code() {
            (job, Box::new(ExitCode))
        } else {
            Files::official(place, &report, ANY_FORMAT).with(job)
        }
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        if self.judged_by_exit_code() { cases.iter().collect() } else { pick(&self.target.test, cases) }
    }

    /// The command takes one test, so a run starts it once for each.
    fn suite(&mut self, _: &mut Builder, _: &JobPaths, _: &Wanted) -> Result<Vec<Step>> {
        Ok(Vec::new())
    }

    fn judged_by_exit_code(&self) -> bool {
        !self.command.mentions("Report")
    }
}

fn holds_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}

/// Runners spell identities in many ways, so this asks only that every part of ours is there, and that no
/// other test fits as well.
fn pick<'a>(test: &crate::model::TestId, cases: &'a [Case]) -> Vec<&'a Case> {
    let (leaf, path) = (test.leaf(), Path::new(test.path()));
    let outer: Vec<&str> = test.name()[..test.name().len() - leaf.len()].split_terminator("::").collect();
    let spaced = test.name().replace("::", " ");
    let bare = |case: &Case| case.name().trim().to_owned();
    let is_named = |name: &str| {
        let qualified = [".", " > ", " › ", "#"].iter().any(|mark| name.ends_with(&format!("{mark}{leaf}")));
        // A module path before our name must be the file's.
        let modules = name.strip_suffix(test.name()).and_then(|modules| modules.strip_suffix("::"));
        let in_file = modules.is_some_and(|modules| modules.split("::").all(|module| holds_word(test.path(), module)));
        name == leaf || name == test.name() || name == spaced || qualified || in_file
    };
    let has_parameters = |name: &str| {
        ["[", "(", " with data set "].iter().any(|mark| name.split_once(mark).is_some_and(|(head, _)| is_named(head)))
    };
    let context =
        |case: &Case| format!("{} {} {}", case.suite, case.names.join(" "), case.file.as_deref().unwrap_or_default());
    let mut found: Vec<&Case> = (cases.iter())
        .filter(|case| is_named(&bare(case)) || has_parameters(&bare(case)))
        .filter(|case| outer.iter().all(|name| holds_word(&context(case), name)))
        .filter(|case| case.file.as_ref().is_none_or(|file| Path::new(file).file_name() == path.file_name()))
        .collect();
    // Python's class names begin with the module.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let names_a_module =
        |case: &Case| test.path().ends_with(".py") && case.suite.split_terminator('.').count() > outer.len();
    found.retain(|case| !names_a_module(case) || holds_word(&context(case), &stem));
    let identity = |case: &Case| (case.suite.clone(), case.name().split(['[', '(', '#']).next().map(str::to_owned));
    let is_one = |found: &[&Case]| found.iter().all(|case| identity(case) == identity(found[0]));
    if !is_one(&found) {
        found.retain(|case| holds_word(&context(case), &stem));
    }
    if is_one(&found) { found } else { Vec::new() }
}

pub struct ExitCode;

impl Observer for ExitCode {}

impl Reading for ExitCode {
    fn report(self: Box<Self>, ran: &JobResult) -> Report {
        let case = |outcome| Case::new("", Vec::new(), outcome);
        let said = || failure::complaint(&ran.output);
        match ran.ending {
            // A shell's words for "cannot run that".
            Ending::Exited(exit @ Exit::Code(126 | 127)) => {
                Report { errors: vec![format!("{exit}: {}", said())], ..Report::default() }
            }
            Ending::Exited(Exit::Code(0)) => Report { cases: vec![case(Outcome::Pass)], ..Report::default() },
            Ending::Exited(exit @ Exit::Code(_)) => {
                let message = format!("{exit}: {}", said()).trim_end_matches([':', ' ']).into();
                Report { cases: vec![Case { message, ..case(Outcome::Fail) }], ..Report::default() }
            }
            _ => Report { cases: vec![Case { open: true, ..case(Outcome::Fatal) }], ..Report::default() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picked(test: &str, cases: &[(&str, &str)]) -> Vec<usize> {
        let cases: Vec<_> =
            cases.iter().map(|(suite, name)| Case::new(suite, vec![name.to_string()], Outcome::Pass)).collect();
        let found = pick(&test.to_owned().into(), &cases);
        (0..cases.len()).filter(|&at| found.iter().any(|case| std::ptr::eq(*case, &cases[at]))).collect()
    }

    #[test]
    fn finds_the_test_in_any_spelling() {
        assert_eq!(picked("src/a.rs::tests::reads", &[("c", "a::tests::reads_twice"), ("c", "a::tests::reads")]), [1]);
        assert_eq!(picked("t/test_a.py::A::test_x", &[("t.test_a.AB", "test_x"), ("t.test_a.A", "test_x[1]")]), [1]);
        assert_eq!(picked("a.test.js::cart::adds", &[("", "wishlist adds"), ("", "cart adds")]), [1]);
        assert_eq!(picked("t/test_a.py::test_x", &[("t.test_b", "test_x"), ("t.test_a", "test_x")]), [1]);
    }

    #[test]
    fn never_guesses_between_namesakes() {
        assert!(picked("test_a.py::A::test_x", &[("test_other.A", "test_x")]).is_empty());
        assert!(picked("src/lib.rs::tests::reads", &[("c", "cart::tests::reads")]).is_empty());
        assert!(picked("a.rb::test_x", &[("One", "test_x"), ("Two", "test_x")]).is_empty());
    }
}
