//! Finds a reported test by its package, in Go and in Rust.

use crate::app::App;
use crate::model::TestId;
use crate::report::Case;
use crate::runner::{PackageBinaries, module_name};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// For the name of each test and literal subtest, the files that have it.
pub(super) struct GoPackages(HashMap<String, Vec<GoFile>>);

#[derive(Clone)]
struct GoFile {
    path: String,
    import_path: String,
    /// Its folder within its module.
    folder: String,
}

impl GoPackages {
    pub fn new(app: &App, tests: &[TestId]) -> Self {
        let mut by_name: HashMap<String, Vec<GoFile>> = HashMap::new();
        for in_file in tests.chunk_by(|one, other| one.path() == other.path()) {
            let Some(file) = GoFile::read(app, in_file[0].path()) else { continue };
            for test in in_file {
                by_name.entry(test.name().to_owned()).or_default().push(file.clone());
            }
        }
        Self(by_name)
    }

    /// A subtest that the source does not show is in the file of its nearest parent that it does.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let name = case.name();
        let ends = name.match_indices('/').map(|(slash, _)| slash).chain([name.len()]);
        let mut known = ends.rev().filter_map(|end| self.0.get(&name[..end]));
        let file = known.find_map(|files| {
            let only_fit = |fits: &dyn Fn(&GoFile) -> bool| {
                let fitting: Vec<&GoFile> = files.iter().filter(|file| fits(file)).collect();
                fitting.first().copied().filter(|first| fitting.iter().all(|file| file.path == first.path))
            };
            only_fit(&|file| file.import_path == case.suite)
                .or_else(|| only_fit(&|file| file.is_short_for(&case.suite)))
        })?;
        Some(TestId::new(&file.path, name))
    }
}

impl GoFile {
    fn read(app: &App, path: &str) -> Option<Self> {
        let file = Path::new(path.ends_with(".go").then_some(path)?);
        let go_mod_in = |folder: &Path| app.text_of(folder.join("go.mod").to_str()?);
        let (module_root, go_mod) = file.ancestors().skip(1).find_map(|folder| Some((folder, go_mod_in(folder)?)))?;
        let module = module_name(&go_mod)?;
        let folder = file.parent()?.strip_prefix(module_root).ok()?.to_str()?;
        let import_path = if folder.is_empty() { module.into() } else { format!("{module}/{folder}") };
        Some(Self { path: path.into(), import_path, folder: folder.into() })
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
        let name_in = |manifest: &str| {
            let table: toml::Table = app.text_of(manifest)?.parse().ok()?;
            Some(table.get("package")?.get("name")?.as_str()?.to_owned())
        };
        let mut by_name: HashMap<String, Vec<RustPackage>> = HashMap::new();
        for manifest in files.iter().filter(|file| Path::new(file).ends_with("Cargo.toml")) {
            let Some(name) = name_in(manifest) else { continue };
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
