//! Finds a reported test by its package, in Go and in Rust.

use crate::app::App;
use crate::app::lookup::{GoPackage, cargo_package_name};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::go_constraints::Platform;
use crate::runner::{PackageBinaries, go_namesakes};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// For the name of each test and literal subtest, the files that have it.
pub(super) struct GoPackages(HashMap<String, Vec<GoFile>>);

#[derive(Clone)]
struct GoFile {
    path: String,
    import_path: String,
    /// Its folder within its module.
    folder: String,
    is_built_here: bool,
    is_external: bool,
}

impl GoPackages {
    pub fn new(app: &App, tests: &[TestId]) -> Self {
        let mut by_name: HashMap<String, Vec<GoFile>> = HashMap::new();
        for in_file in tests.chunk_by(|one, other| one.path() == other.path()) {
            let Some(file) = GoFile::read(app, in_file[0].path()) else { continue };
            for name in BTreeSet::from_iter(in_file.iter().map(TestId::name)) {
                by_name.entry(name.to_owned()).or_default().push(file.clone());
            }
        }
        Self(by_name)
    }

    /// A subtest that the source does not show is in the file of its nearest parent that it does.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let name = case.name();
        let ends = name.match_indices('/').map(|(slash, _)| slash).chain([name.len()]);
        let file = ends.rev().find_map(|end| self.files_with(&name[..end], &case.suite).first().copied())?;
        Some(TestId::new(file, name))
    }

    /// The files that declare a test of a package, in the order in which Go runs them. It is empty in case of doubt.
    pub fn files_with(&self, test: &str, package: &str) -> Vec<&str> {
        let declaring = || self.0.get(test).into_iter().flatten();
        let mut files: Vec<&GoFile> = declaring().filter(|file| file.import_path == package).collect();
        if files.is_empty() {
            files = declaring().filter(|file| file.is_short_for(package)).collect();
        }
        if files.iter().any(|file| Path::new(&file.path).parent() != Path::new(&files[0].path).parent()) {
            return Vec::new();
        }
        // A report names no platform, and a test that is declared once for each gets the ID that it has in a run here.
        if files.len() > 1 {
            files.retain(|file| file.is_built_here);
        }
        files.sort_by_key(|file| file.is_external);
        match files[..] {
            [only] => vec![&only.path],
            [internal, external] if !internal.is_external && external.is_external => {
                vec![&internal.path, &external.path]
            }
            _ => Vec::new(),
        }
    }
}

impl GoFile {
    fn read(app: &App, path: &str) -> Option<Self> {
        let GoPackage { import_path, folder } = app.go_package_of(path)?;
        let source = app.text_of(path)?;
        Some(Self {
            path: path.into(),
            import_path,
            folder,
            is_built_here: Platform::here().builds(path, &source),
            is_external: go_namesakes::is_external(&source),
        })
    }

    /// gotestsum can shorten a package to its last part, or to its folder in the module.
    fn is_short_for(&self, package: &str) -> bool {
        let relative = if self.folder.is_empty() { "." } else { &self.folder };
        package == relative || self.import_path.rsplit('/').next() == Some(package)
    }
}

pub(super) struct RustPackages {
    root: PathBuf,
    by_name: HashMap<String, Vec<RustPackage>>,
}

struct RustPackage {
    folder: PathBuf,
    /// Read when a report first names the package.
    binaries: OnceCell<PackageBinaries>,
}

impl RustPackages {
    pub fn new(app: &App, files: &[String]) -> Self {
        let mut by_name: HashMap<String, Vec<RustPackage>> = HashMap::new();
        for manifest in files.iter().filter(|file| Path::new(file).ends_with("Cargo.toml")) {
            let Some(name) = app.text_of(manifest).as_deref().and_then(cargo_package_name) else { continue };
            let folder = Path::new(manifest).with_file_name("");
            by_name.entry(name).or_default().push(RustPackage { folder, binaries: OnceCell::new() });
        }
        Self { root: app.repo.root.clone(), by_name }
    }

    /// nextest names the package, and then the binary if that is not the library.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let name = case.suite.split("::").next()?;
        let [package] = &self.by_name.get(name)?[..] else { return None };
        let is_in_path = |character: char| character.is_alphanumeric() || "_:#".contains(character);
        if case.name().is_empty() || !case.name().chars().all(is_in_path) {
            return None;
        }
        let binaries = package.binaries.get_or_init(|| PackageBinaries::read(&self.root, &package.folder, name));
        binaries.test_id(&case.suite, case.name())
    }
}
