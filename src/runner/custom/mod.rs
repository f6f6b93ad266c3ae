//! Any other runner, through `runner.command`.

mod matching;

use super::builder::Builder;
use super::descriptor::{CiSetup, Descriptor};
use super::exit_code::ExitCodeReading;
use super::interface::{Launch, Runner, usual_support};
use super::report_files::{ANY_FORMAT, ReportFiles};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::with_variable;
use crate::config::{Argv, Placeholder};
use crate::model::conditions::{Condition, HashSeed, Procs};
use crate::model::{Company, Conditions};
use crate::report::Case;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// It is in no table, because it claims no file: only the config chooses it.
pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "command",
    endings: &[],
    claims: |_| false,
    new: Custom::boxed,
    may_hide_tests: |_| false,
    skips_nested_projects: false,
    can_run_with_other_tests: false,
    litter: &[],
    ci_setup: |_, _| CiSetup::default(),
    check_program: |_| None,
};

struct Custom {
    target: Target,
    command: Argv,
}

/// A condition that takes nothing but a variable, which any command passes on to the test.
struct Variable {
    name: &'static str,
    value: u32,
}

impl Custom {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        ensure!(
            target.company == Company::Alone,
            "runner.command runs one test at a time, so `--with {}` cannot be used. Leave out --with",
            target.company
        );
        let command = target.settings.command.clone().context("runner.command is not set")?;
        Ok(Box::new(Self { target: target.clone(), command }))
    }

    fn argv(&self, report: &Path) -> Vec<String> {
        [self.target.fill(&self.command, report), self.target.settings.args.clone()].concat()
    }

    /// The test's language is all that we know about what the command starts.
    fn test_ends_in(&self, ending: &str) -> bool {
        self.target.file().extension().is_some_and(|own| own == ending)
    }

    fn variable_for(&self, condition: &Condition) -> Option<Variable> {
        match *condition {
            Condition::HashSeed(HashSeed(value)) if self.test_ends_in("py") => {
                Some(Variable { name: "PYTHONHASHSEED", value })
            }
            Condition::Procs(Procs(value)) if self.test_ends_in("go") => Some(Variable { name: "GOMAXPROCS", value }),
            _ => None,
        }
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

    fn build(&mut self, _: &mut Builder) -> Result<()> {
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        if matches!(condition, Condition::Clock(_)) && self.test_ends_in("go") {
            return Err(Unsupported::new(condition, "libfaketime cannot reach a Go program"));
        }
        if self.variable_for(condition).is_some() { Ok(()) } else { usual_support(self, condition) }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let report = paths.reports.join("report.xml");
        let mut job = self.target.job(self.argv(&report), &paths.root);
        for variable in conditions.iter().filter_map(|condition| self.variable_for(condition)) {
            job = job.env(variable.name, variable.value.to_string());
        }
        if self.judged_by_exit_code() {
            Ok(Launch::new(job, ExitCodeReading))
        } else {
            Ok(Launch::new(job, ReportFiles::from_report(paths, &report, ANY_FORMAT)))
        }
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        if self.judged_by_exit_code() { cases.iter().collect() } else { matching::cases_of(&self.target.test, cases) }
    }

    /// The command takes one test, so a run launches it once for each test and needs no steps.
    fn versions(&self) -> Vec<ToolVersion> {
        Vec::new()
    }

    fn suite_command(&self) -> Vec<String> {
        self.command()
    }

    fn suite(&mut self, _: &mut Builder, _: &JobPaths, _: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        Ok(Vec::new())
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        self.supports_all(conditions).ok()?;
        match conditions.iter().find_map(|condition| self.variable_for(condition)) {
            Some(variable) => Some(with_variable(variable.name, variable.value, self.command())),
            None => Some(self.command()),
        }
    }

    fn judged_by_exit_code(&self) -> bool {
        !self.command.mentions(Placeholder::Report)
    }

    fn needs_zone_file(&self) -> bool {
        self.test_ends_in("go")
    }
}
