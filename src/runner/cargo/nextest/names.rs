//! From the names in a cargo-nextest report to the IDs that a run gives. It reads the manifest, and runs nothing.

use crate::model::TestId;
use crate::runner::cargo::modules::CrateModules;
use crate::runner::cargo::targets::RUN_ORDER;
use crate::runner::cargo::workspace::MANIFEST;
use crate::runner::files::{read_text, stem};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The test binaries of one package, in the order in which Cargo runs them.
pub struct PackageBinaries {
    root: PathBuf,
    /// Each under the ID that nextest gives it: `shop`, `shop::pay` or `shop::bin/till`.
    binaries: Vec<(String, CrateModules)>,
}

impl PackageBinaries {
    /// `folder` is the package's folder, relative to `root`.
    pub fn read(root: &Path, folder: &Path, package: &str) -> Self {
        let folder = root.join(folder);
        let manifest: Table = read_text(&folder.join(MANIFEST)).parse().unwrap_or_default();
        let mut binaries = Vec::new();
        for kind in RUN_ORDER {
            for (name, crate_root) in crate_roots(&folder, &manifest, kind, package) {
                let id = match kind {
                    "lib" => package.to_owned(),
                    "test" => format!("{package}::{name}"),
                    _ => format!("{package}::{kind}/{name}"),
                };
                binaries.push((id, CrateModules::read(&crate_root)));
            }
        }
        Self { root: root.to_owned(), binaries }
    }

    /// A file that is built into several binaries makes a test of each. All but the first get a number.
    pub fn test_id(&self, binary: &str, name: &str) -> Option<TestId> {
        let position = self.binaries.iter().position(|(id, _)| id == binary)?;
        let test = self.binaries[position].1.test_id(&self.root, name)?;
        let file = self.root.join(test.path());
        let earlier = self.binaries[..position].iter().filter(|(_, modules)| modules.prefix_of(&file).is_some());
        Some(match earlier.count() {
            0 => test,
            count => format!("{test} #{}", count + 1).into(),
        })
    }
}

/// The targets of one kind by their names: those in the usual places, and those that the manifest declares.
fn crate_roots(folder: &Path, manifest: &Table, kind: &str, package: &str) -> BTreeMap<String, PathBuf> {
    let (lone_file, others) = match kind {
        "lib" => (Some("src/lib.rs"), None),
        "bin" => (Some("src/main.rs"), Some("src/bin")),
        "test" => (None, Some("tests")),
        "bench" => (None, Some("benches")),
        _ => (None, Some("examples")),
    };
    let mut roots = BTreeMap::from_iter(lone_file.map(|file| (package.to_owned(), folder.join(file))));
    let entries = others.and_then(|others| fs::read_dir(folder.join(others)).ok()).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()) {
        let file = if path.is_dir() { path.join("main.rs") } else { path.clone() };
        if file.is_file() && file.extension().is_some_and(|ending| ending == "rs") {
            roots.insert(stem(&path).to_owned(), file);
        }
    }
    let switch = if kind == "bench" { "autobenches".to_owned() } else { format!("auto{kind}s") };
    let is_automatic = manifest.get("package").and_then(|table| table.get(switch)?.as_bool()).unwrap_or(true);
    let usual = if is_automatic { roots.clone() } else { std::mem::take(&mut roots) };

    let declared = match manifest.get(kind) {
        Some(Value::Array(tables)) => tables.iter().collect(),
        library => Vec::from_iter(library),
    };
    for table in declared {
        let field = |name| table.get(name).and_then(Value::as_str);
        let name = field("name").filter(|_| kind != "lib").unwrap_or(package);
        if let Some(file) = field("path").map(|path| folder.join(path)).or_else(|| usual.get(name).cloned()) {
            roots.retain(|_, other| *other != file);
            roots.insert(name.to_owned(), file);
        }
    }
    roots
}
