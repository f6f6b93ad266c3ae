//! One doctest. Only rustdoc knows how to wrap, build and judge it, so every attempt goes through `cargo test --doc`.

use super::{DoctestReading, MARK, install_rustdoc, test_id, with_json};
use crate::model::conditions::Condition;
use crate::model::{Conditions, TestId};
use crate::report::Case;
use crate::runner::builder::Builder;
use crate::runner::cargo::harness::{self, Arguments};
use crate::runner::cargo::workspace::{MANIFEST, Workspace};
use crate::runner::cargo::{self, toolchain};
use crate::runner::descriptor::Descriptor;
use crate::runner::interface::{Launch, Runner, usual_support};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::unsupported::Unsupported;
use crate::runner::version::ToolVersion;
use crate::runner::words::{split_off_number, words};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "rustdoc",
    // A crate may take its documentation from a Markdown file.
    endings: &["rs", "md"],
    claims: |target| is_doctest(&target.test),
    new: Doctest::boxed,
    may_hide_tests: |_| false,
    can_run_with_other_tests: false,
    litter: &[".cargo/", "rustdoctest"],
    ..cargo::DESCRIPTOR
};

pub fn is_doctest(test: &TestId) -> bool {
    split_off_number(test.name()).0.ends_with(MARK)
}

pub struct Doctest {
    target: Target,
    workspace: Workspace,
    /// rustdoc's name for it, such as `src/lib.rs - total (line 12)`. Only the build can tell.
    name: Option<String>,
    /// The harness's arguments that select it.
    selection: Vec<String>,
    rustdoc: PathBuf,
}

impl Doctest {
    pub fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        let workspace = Workspace::around(&target.root, &target.required_folder_with(MANIFEST)?);
        let selection = vec![target.test.path().to_owned()];
        Ok(Box::new(Self { target: target.clone(), workspace, name: None, selection, rustdoc: PathBuf::new() }))
    }

    fn cargo_test(&self) -> Vec<String> {
        let settings = &self.target.settings;
        let options = [self.workspace.all_members(settings), Arguments::configured(settings).for_cargo];
        [words(&["cargo", "test", "--doc"]), options.concat()].concat()
    }

    fn job(&self, root: &Path) -> Job {
        self.target.job(self.cargo_test(), &root.join(&self.workspace.folder))
    }
}

impl Runner for Doctest {
    fn name(&self) -> &'static str {
        cargo::NAME
    }

    fn folder(&self) -> &Path {
        &self.workspace.folder
    }

    fn command(&self) -> Vec<String> {
        let for_harness = Arguments::configured(&self.target.settings).for_harness;
        [self.cargo_test(), words(&["--"]), self.selection.clone(), for_harness].concat()
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let job = self.job(&self.target.root).args(["--", "--list"]);
        let listing = builder.output_of(&job)?;
        let listed: Vec<&str> = harness::listed_tests(&listing).collect();

        let (name, number) = split_off_number(self.target.test.name());
        let of_item = Some(TestId::new(self.target.test.path(), name));
        let is_of_item = |listed: &&str| test_id(listed, &self.target.root, &job.folder) == of_item;
        let mut namesakes: Vec<&str> = listed.iter().copied().filter(is_of_item).collect();
        // They differ only in their lines, so this is the order of the source, in which a run numbers them.
        namesakes.sort_by_key(|name| (name.len(), *name));
        let own = (number as usize).checked_sub(1).and_then(|position| namesakes.get(position));
        let own = own.with_context(|| {
            format!("rustdoc found no doctest {}. `flakelab run` lists the ones there are", self.target.test)
        })?;

        self.selection = selection(own, &listed);
        self.name = Some((*own).to_owned());
        self.rustdoc = install_rustdoc(builder)?;
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match condition {
            Condition::After(_) | Condition::ShuffleSeed(_) => {
                Err(Unsupported::new(condition, "each doctest has a process of its own"))
            }
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let job = with_json(self.job(&paths.root), &self.target, &self.rustdoc);
        // Without capture, the failure is in the attempt's output.
        let job = job.args(["--nocapture"]).args(&self.selection);
        Ok(Launch::new(job, DoctestReading::default()))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        cases.iter().filter(|case| Some(case.name()) == self.name.as_deref()).collect()
    }

    fn suite(&mut self, _: &mut Builder, _: &JobPaths, _: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        bail!("`runner.use: rustdoc` runs one doctest. Use `cargo` or `nextest`, whose runs take in the doctests")
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![toolchain::RUST.at(toolchain::version(&self.target))]
    }

    fn suite_command(&self) -> Vec<String> {
        self.cargo_test()
    }
}

/// rustdoc splits the harness's arguments at spaces, so a whole name cannot be given. The doctest is selected by its
/// line, and each other one that this matches is skipped by a word that only its own name has.
fn selection(own: &str, listed: &[&str]) -> Vec<String> {
    let line = own.rsplit(' ').next().unwrap_or(own);
    let others = listed.iter().filter(|name| name.contains(line));
    let telling_words: BTreeSet<&str> =
        others.filter_map(|name| name.split(' ').find(|word| !own.contains(word))).collect();
    let skips = telling_words.into_iter().map(|word| format!("--skip={word}"));
    [line.to_owned()].into_iter().chain(skips).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doctests_on_the_same_line_or_one_that_ends_alike_are_skipped() {
        let listed =
            ["a.rs - total (line 12)", "b.rs - total (line 12)", "a.rs - total (line 112)", "a.rs - tax (line 3)"];
        assert_eq!(selection(listed[0], &listed), ["12)", "--skip=112)", "--skip=b.rs"]);
    }
}
