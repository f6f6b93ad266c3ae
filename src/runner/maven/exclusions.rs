//! Narrows a Maven build to a shard or a selection.
//!
//! `-Dtest` would replace the POM's includes and excludes. A file of excludes is added to them instead, so a class
//! runs only if the whole build would run it, and in the same executions.

use super::pom::{FAILSAFE, POM, Poms, SUREFIRE};
use crate::detect::Class;
use crate::runner::jvm::suite::Part;
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Exclusions<'a> {
    pub root: &'a Path,
    pub part: Part<'a>,
}

impl Exclusions<'_> {
    /// Writes a file for each plugin into `folder`, and gives the options that name them.
    pub fn options(&self, folder: &Path) -> Result<Vec<String>> {
        let mut options = Vec::new();
        for (plugin, prefix) in [(SUREFIRE, "surefire"), (FAILSAFE, "failsafe")] {
            let file = folder.join(format!("{prefix}-excludes.txt"));
            let patterns = [self.other_classes(), self.nested_classes(plugin)].concat();
            fs::write(&file, patterns.join("\n")).with_context(|| format!("cannot write {}", file.display()))?;
            options.push(format!("-D{prefix}.excludesFile={}", file.display()));
        }
        Ok(options)
    }

    /// These are regular expressions because a plain pattern also matches in every other package.
    fn other_classes(&self) -> Vec<String> {
        let wanted: BTreeSet<String> = self.part.wanted.iter().map(|class| path_pattern(class)).collect();
        if !self.part.runs_the_rest {
            // Surefire refuses the `!` of a look-ahead. Here a wanted name is consumed for good, so that `.+` fails.
            return vec![format!(r"%regex[(({})[$.].*)?+.+]", Vec::from_iter(wanted).join("|"))];
        }
        // Two modules may each have a class of one name. It then runs in both.
        let unwanted = self.part.unwanted.iter().map(|class| path_pattern(class)).filter(|path| !wanted.contains(path));
        unwanted.map(|path| format!("%regex[{path}[$.].*]")).collect()
    }

    /// A plugin leaves out nested classes only while it has no other excludes, so ours must bring that rule back.
    fn nested_classes(&self, plugin: &str) -> Vec<String> {
        let mut has_own_excludes = HashMap::new();
        let mut patterns = Vec::new();
        for class in &self.part.wanted {
            let mut folders = Path::new(class.id.path()).ancestors().map(|folder| self.root.join(folder));
            let Some(module) = folders.find(|folder| folder.join(POM).is_file()) else { continue };
            let reads_pom = |module: &PathBuf| Poms::of(module).settings(plugin, "exclude").next().is_some();
            if !*has_own_excludes.entry(module).or_insert_with_key(reads_pom) {
                patterns.push(format!("%regex[{}[$].*]", path_pattern(class)));
            }
        }
        patterns
    }
}

fn path_pattern(class: &Class) -> String {
    class.binary_name().replace('.', "/").replace('$', "[$]")
}
