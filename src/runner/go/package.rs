//! The package that holds a test: selecting tests in it, and compiling it to a binary.

use super::flags::{self, Flags};
use super::overlay::Overlay;
use super::source;
use crate::model::{Company, TestId};
use crate::runner::builder::Builder;
use crate::runner::files::repository_path;
use crate::runner::target::Target;
use crate::runner::words::escape_pattern;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Go sets a package's variables in the order of its files' names, and ours must come first.
const SEED_FILE_NAME: &str = "0flakelab_test.go";

pub struct TestPackage {
    pub target: Target,
    /// The folder of `go.mod`, relative to the repository's root.
    pub module: PathBuf,
}

impl TestPackage {
    /// The package's folder, relative to the repository's root.
    pub fn folder(&self) -> &Path {
        self.target.folders().next().unwrap_or(Path::new(""))
    }

    /// The package as an argument to `go` in the module's folder.
    pub fn argument(&self) -> String {
        format!("./{}", repository_path(&self.module, self.folder())).trim_end_matches('/').to_owned()
    }

    /// The value for `-run`, or `None` if the whole package is to run.
    pub fn run_pattern(&self, other_tests: &[TestId]) -> Option<String> {
        match self.target.company {
            Company::Alone => {
                let tests = other_tests.iter().chain([&self.target.test]);
                Some(tests.map(exact_pattern).collect::<Vec<_>>().join("|"))
            }
            Company::File => {
                let own_name = reported_name(&self.target.test);
                let names = self.target.file_tests.iter().chain([&own_name]);
                let functions: BTreeSet<String> = names.map(|name| escape_pattern(source::top_level(name))).collect();
                Some(format!("^({})$", Vec::from_iter(functions).join("|")))
            }
            Company::Suite | Company::Shuffled => None,
        }
    }

    pub fn compile(&self, builder: &mut Builder, binary: &Path, extra_flags: Vec<String>) -> Result<()> {
        let Target { root, settings, .. } = &self.target;
        let job = self
            .target
            .job(["go", "test", "-c", "-o", &binary.to_string_lossy()], &root.join(&self.module))
            .args(extra_flags)
            .args(flags::configured_tags(settings))
            .args(Flags::configured(settings).for_build)
            .args([self.argument()]);
        builder.run(&job)
    }

    /// Adds a file of ours to the package, which seeds `math/rand`.
    pub fn seeding_overlay(&self) -> Overlay {
        let test_source = self.target.source();
        let package_name = source::package_name(&test_source).unwrap_or_default();
        let seed_source = include_str!("../helpers/go/seed.go.txt").replace("PACKAGE", package_name);
        let mut overlay = Overlay::default();
        overlay.add(self.target.root.join(self.folder()).join(SEED_FILE_NAME), seed_source);
        overlay
    }

    /// Makes sure that the binary has the test itself, so that no namesake in another file answers for it.
    pub fn check_binary(&self, binary: &Path) -> Result<()> {
        ensure!(binary.exists(), "Go built no tests in {}. If they need build tags, set runner.tags", self.argument());

        let file = self.target.test.path();
        let function = source::top_level(self.target.test.name());
        let is_defined = self.target.file_tests.iter().any(|name| source::top_level(name) == function);
        ensure!(is_defined, "{file} has no test named {function}");

        // A binary holds the path of every file that it was built from, each with a zero byte after it.
        let path_end = format!("/{}\0", file.rsplit('/').next().unwrap_or(file));
        let is_built = memchr::memmem::find(&std::fs::read(binary)?, path_end.as_bytes()).is_some();
        ensure!(is_built, "Go left {file} out of the build. If it needs build tags, set runner.tags");
        Ok(())
    }
}

/// A test's name as Go reports it.
pub fn reported_name(test: &TestId) -> String {
    test.name().replace(char::is_whitespace, "_")
}

/// Go matches each level of a name by itself, so each needs its own anchors.
pub fn exact_pattern(test: &TestId) -> String {
    let levels: Vec<String> =
        reported_name(test).split('/').map(|level| format!("^{}$", escape_pattern(level))).collect();
    levels.join("/")
}
