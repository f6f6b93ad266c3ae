//! The table of built-in runners, and the questions that are answered from it.

use super::descriptor::Descriptor;
use super::interface::Runner;
use super::target::Target;
use super::{cargo, custom, go, gradle, javascript, maven, python, rspec};
use crate::config::{self, Config};
use anyhow::{Context, Result, anyhow};
use std::path::Path;

/// The first runner that claims a file gets it.
const RUNNERS: &[&Descriptor] = &[
    &python::django::DESCRIPTOR,
    &python::unittest::DESCRIPTOR,
    &python::pytest::DESCRIPTOR,
    &rspec::DESCRIPTOR,
    &go::DESCRIPTOR,
    &cargo::doctests::DESCRIPTOR,
    &cargo::nextest::DESCRIPTOR,
    &cargo::DESCRIPTOR,
    &javascript::jest::DESCRIPTOR,
    &javascript::vitest::DESCRIPTOR,
    &javascript::mocha::DESCRIPTOR,
    &javascript::node::DESCRIPTOR,
    &javascript::playwright::DESCRIPTOR,
    &gradle::DESCRIPTOR,
    &maven::DESCRIPTOR,
];

/// Makes the runner for a test. It reads files and runs nothing.
pub fn choose(target: &Target) -> Result<Box<dyn Runner>> {
    (descriptor_for(target)?.new)(target)
}

/// The kind of runner for a test: the configured one, or else the first that claims its file.
pub fn descriptor_for(target: &Target) -> Result<&'static Descriptor> {
    if target.settings.command.is_some() {
        return Ok(&custom::DESCRIPTOR);
    }
    if let Some(name) = &target.settings.name {
        return named(name);
    }
    let file = target.test.path();
    candidates_for(file).find(|runner| (runner.claims)(target)).with_context(|| {
        format!(
            "no built-in runner was found for {file}. Set runner.use or runner.command in {}; \
             docs/runners.md has recipes",
            config::PATH
        )
    })
}

/// Checks that each `use` in the config names a runner.
pub fn check_names(config: &Config) -> Result<()> {
    for section in config.runner_sections() {
        if let Some(name) = &section.settings.name {
            named(name).with_context(|| format!("{}: {}.use", config::PATH, section.key))?;
        }
    }
    Ok(())
}

/// Whether a file may hold tests that its syntax tree does not show: generated ones, examples and doctests.
pub fn may_hide_tests(root: &Path, file: &str) -> bool {
    candidates_for(file).any(|runner| (runner.may_hide_tests)(&root.join(file)))
}

/// Whether a path is something that runners leave behind whatever the test does, and so is not worth reporting.
pub fn is_own_litter(path: &str) -> bool {
    // Tools of every language keep their caches here.
    const SHARED: &str = ".cache/";
    let path = format!("/{path}/");
    let mut litter = RUNNERS.iter().flat_map(|runner| runner.litter).chain([&SHARED]);
    litter.any(|name| path.contains(&format!("/{name}")))
}

fn named(name: &str) -> Result<&'static Descriptor> {
    let found = RUNNERS.iter().copied().find(|runner| runner.config_name == name);
    found.ok_or_else(|| {
        let names: Vec<&str> = RUNNERS.iter().map(|runner| runner.config_name).collect();
        anyhow!("`{name}` is not a built-in runner. Use one of {}, or set runner.command", names.join(", "))
    })
}

fn candidates_for(file: &str) -> impl Iterator<Item = &'static Descriptor> {
    RUNNERS.iter().copied().filter(|runner| runner.has_ending_of(file))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::conditions::{After, Condition, HashSeed, Procs, RaceDetector, RandomSeed, ShuffleSeed, Twice};
    use crate::model::{Conditions, TestId};
    use crate::runner::unsupported::Unsupported;
    use crate::sandbox::JobPaths;
    use std::fs;

    /// Makes a runner for a test in a folder that has every manifest that a runner insists on.
    fn runner_in(root: &Path, descriptor: &Descriptor) -> Box<dyn Runner> {
        for manifest in ["go.mod", "Cargo.toml", "pom.xml", "build.gradle"] {
            fs::write(root.join(manifest), "").unwrap();
        }
        let test = TestId::new(&format!("cart.{}", descriptor.endings[0]), "adds");
        let mut runner = (descriptor.new)(&Target { root: root.into(), test, ..Target::default() }).unwrap();
        runner.prepare_for_conditions();
        runner
    }

    /// All that a launch tells its process: the command, the variables, and the files in the cache folder.
    fn what_it_is_told(runner: &dyn Runner, paths: &JobPaths, conditions: &Conditions) -> Result<String> {
        let mut job = runner.launch(paths, conditions)?.job;
        // A runner that collects its reports gives them a random name.
        if let Some(collect) = &job.collect {
            job.argv.retain(|word| !word.contains(&collect.name_holds));
        }
        let files = fs::read_dir(&paths.cache).into_iter().flatten().flatten();
        let contents: Vec<String> = files.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
        Ok(format!("{:?} {:?} {contents:?}", job.argv, job.env))
    }

    #[test]
    fn every_runner_applies_a_condition_or_refuses_it() {
        let conditions: [Condition; 7] = [
            After(vec![TestId::new("other", "resets")]).into(),
            ShuffleSeed(1).into(),
            Twice::Process.into(),
            HashSeed(2).into(),
            RandomSeed(3).into(),
            Procs(4).into(),
            RaceDetector.into(),
        ];
        for descriptor in RUNNERS {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path();
            let paths = JobPaths { root: root.into(), reports: root.join("reports"), cache: root.join("cache") };
            let runner = runner_in(root, descriptor);
            let plain = what_it_is_told(&*runner, &paths, &Conditions::none()).unwrap();
            for condition in &conditions {
                let under_condition = what_it_is_told(&*runner, &paths, &Conditions::of(condition.clone()));
                match runner.supports(condition) {
                    Ok(()) => assert_ne!(under_condition.unwrap(), plain, "{} drops {condition:?}", runner.name()),
                    Err(refusal) => {
                        assert_eq!(under_condition.unwrap_err().downcast_ref::<Unsupported>(), Some(&refusal))
                    }
                }
            }
        }
    }

    #[test]
    fn a_refusal_says_what_and_why() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = runner_in(folder.path(), &cargo::DESCRIPTOR).supports(&Procs(3).into()).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "the test cannot be run with GOMAXPROCS=3: cargo test does not read GOMAXPROCS"
        );
    }

    #[test]
    fn the_manual_names_every_runner() {
        for runner in RUNNERS {
            let row = format!("| `{}` |", runner.config_name);
            assert!(include_str!("../../docs/runners.md").contains(&row), "docs/runners.md lacks {row}");
        }
    }

    #[test]
    fn litter_is_known_by_the_start_of_a_name() {
        assert!(is_own_litter("$TMPDIR/pytest-of-ada"));
        assert!(is_own_litter("shop/target/surefire-reports/a.xml"));
        assert!(!is_own_litter("shop/targets.txt"));
        assert!(!is_own_litter("my-pytest-of-the-day"));
    }
}
