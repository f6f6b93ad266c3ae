//! Decides whether the failed tests in a command's reports are the whole reason for its exit code.

use super::makefile::Makefile;
use super::output::{FailedStep, Place, Signs};
use super::{OwnCommand, codes, script, tox};
use crate::model::text;
use crate::sandbox::Exit;
use std::collections::BTreeSet;

/// Make's code for any failure.
const MAKE_FAILED: i32 = 2;
/// tox's code for a failure when it has run several environments. With one, it passes that one's code on.
const TOX_FAILED: i32 = 255;

/// What the reports say of the failures that no retry made good.
#[derive(Default)]
pub struct Failures {
    pub tests: usize,
    /// The endings of those tests' files, and the formats of their reports.
    pub kinds: BTreeSet<String>,
    /// How many reports hold such a failure.
    pub failed_reports: usize,
    pub all_reports: usize,
}

/// A sentence on what the failures leave unexplained, if anything.
pub fn unexplained(command: &OwnCommand, exit: Exit, signs: &Signs, failures: &Failures) -> Option<String> {
    let why = match exit {
        Exit::Code(0) => return None,
        Exit::Signal(_) => return Some(format!("the command was ended by {exit}")),
        Exit::Code(_) if failures.tests == 0 => "no test in its reports failed for good".into(),
        Exit::Code(_) if signs.complaint.is_some() => format!("it also said: {}", signs.complaint.as_ref()?),
        Exit::Code(code) if command.is_vouched_for(code) => return None,
        Exit::Code(code) => Inquiry { command, failures }.doubt(code, &signs.failed_steps)?,
    };
    Some(format!("the command ended with {exit}, and {why}"))
}

struct Inquiry<'a> {
    command: &'a OwnCommand,
    failures: &'a Failures,
}

impl Inquiry<'_> {
    fn doubt(&self, code: i32, failed_steps: &[FailedStep]) -> Option<String> {
        let OwnCommand { argv, folder, .. } = self.command;
        let script = script::of_command(argv, folder).unwrap_or_default();
        let command_line = format!("{} {script}", argv.join(" "));

        let doubt = if failed_steps.last().is_some_and(|last| last.leads_to(code)) {
            self.doubt_about_steps(failed_steps, &command_line)
        } else if codes::is_for_failed_tests(code, &command_line, self.failures) {
            None
        } else {
            Some("that is not known as a code for failed tests. --failure-code names one that is".into())
        };
        let doubt = doubt.or_else(|| script::doubt(&script, self.failures.all_reports));
        doubt.or_else(|| self.doubt_about_fail_fast(&command_line))
    }

    /// Go says nothing of the subtests and packages that `-failfast` kept from starting.
    fn doubt_about_fail_fast(&self, script: &str) -> Option<String> {
        if !self.failures.kinds.contains("go") {
            return None;
        }
        let go_flags = std::env::var("GOFLAGS").unwrap_or_default();
        let fails_fast = |text: &str| text.replace("failfast=false", "").contains("failfast");
        (fails_fast(script) || fails_fast(&go_flags)).then(|| "-failfast may have kept tests from running".into())
    }

    /// Make and tox hide the codes of their steps behind one of their own, but print them.
    fn doubt_about_steps(&self, steps: &[FailedStep], command_line: &str) -> Option<String> {
        let is_echo = |index: usize| index > 0 && steps[index].only_passes_on(&steps[index - 1]);
        let causes: Vec<&str> =
            (0..steps.len()).filter(|&index| !is_echo(index)).map(|index| &*steps[index].line).collect();
        if causes.len() > self.failures.failed_reports {
            let reports = text::count(self.failures.failed_reports, "report");
            return Some(format!(
                "{} steps failed, for failed tests in {reports}: {}",
                causes.len(),
                causes.join("; ")
            ));
        }

        // An outer step says what the one before it was asked to do, so they are gone through from the outside in.
        let mut caller = command_line.to_owned();
        for (index, step) in steps.iter().enumerate().rev() {
            let (script, doubt) = self.look_up(step, &caller);
            let known_to_have_run = format!("{script} {command_line}");
            let is_for_tests = |code| {
                self.command.is_vouched_for(code) || codes::is_for_failed_tests(code, &known_to_have_run, self.failures)
            };
            if !is_echo(index) && !step.code.is_some_and(is_for_tests) {
                return Some(format!("a step did not end as failed tests do: {}", step.line));
            }
            let doubt = doubt.or_else(|| script::doubt(&script, self.failures.all_reports));
            if let Some(doubt) = doubt.or_else(|| self.doubt_about_fail_fast(&script)) {
                return Some(doubt);
            }
            caller = if is_echo(index) { script } else { command_line.to_owned() };
        }
        None
    }

    /// The script of a step that failed, and any doubt that the steps around it raise.
    fn look_up(&self, step: &FailedStep, caller: &str) -> (String, Option<String>) {
        let folder = &self.command.folder;
        match &step.place {
            Place::Make(recipe) => {
                let makefile = Makefile::of(recipe, caller, folder).unwrap_or_default();
                (makefile.failed_command(recipe).unwrap_or_default().into(), makefile.doubt(recipe, caller))
            }
            Place::Tox { environment } => (tox::commands_of(environment, folder).unwrap_or_default(), None),
        }
    }
}

impl FailedStep {
    /// Whether this failure makes the tool that reported it end with `code`.
    fn leads_to(&self, code: i32) -> bool {
        match self.place {
            Place::Make(_) => code == MAKE_FAILED,
            Place::Tox { .. } => code == TOX_FAILED || Some(code) == self.code,
        }
    }

    /// Whether this step started the Make or tox that reported `inner`, and failed only for that.
    fn only_passes_on(&self, inner: &Self) -> bool {
        let is_around = match (&self.place, &inner.place) {
            (Place::Make(outer), Place::Make(inner)) => outer.level < inner.level,
            (Place::Tox { .. }, Place::Tox { .. }) => false,
            _ => true,
        };
        is_around && self.code.is_some_and(|code| inner.leads_to(code))
    }
}
