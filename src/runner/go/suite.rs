//! A whole Go module, through `go test -json`.

use super::events::EventsReading;
use super::namesakes::{self, Turns};
use super::{flags, source};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::builder::Builder;
use crate::runner::files::{read_text, repository_path};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::words::{escape_pattern, words};
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// How many tests one process is given by name. Linux takes 128 KiB in one argument.
pub const MOST_NAMES: usize = 1000;

/// Makes `go list` print the path of every file that is built for the tests.
const LIST_FILES: &str = concat!(
    "{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}",
    "{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}",
    "{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}",
);

/// A test as Go knows it, which is without its file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PackageTest {
    /// The package's folder, relative to the repository's root.
    folder: String,
    name: String,
}

impl PackageTest {
    fn new(folder: &str, name: &str) -> Self {
        Self { folder: folder.into(), name: name.into() }
    }

    fn of(test: &TestId) -> Self {
        Self::new(folder_of(test.path()), test.name())
    }
}

/// The files that declare each test function, in the order in which Go runs them. As a rule there is one.
type Functions = HashMap<PackageTest, Vec<String>>;

/// Gives the tests that Go reports their files back.
struct TestFiles {
    module_folder: PathBuf,
    module_name: String,
    functions: Functions,
    /// A testify suite's method may stand in another file than the function that runs it.
    subtests: HashMap<PackageTest, String>,
    turns: RefCell<Turns>,
}

impl TestFiles {
    fn folder_of(&self, case: &Case) -> String {
        let in_module = case.suite.strip_prefix(&self.module_name).unwrap_or(&case.suite).trim_start_matches('/');
        self.module_folder.join(in_module).to_string_lossy().trim_end_matches('/').to_owned()
    }

    /// The top-level test that a case belongs to. One that the source does not show is known by its package.
    fn function_of(&self, case: &Case, folder: &str) -> TestId {
        let name = source::top_level(case.name());
        let files = self.functions.get(&PackageTest::new(folder, name)).into_iter().flatten();
        let files: Vec<&str> = files.map(String::as_str).collect();
        TestId::new(self.turns.borrow_mut().file_of(case, &files).unwrap_or(&case.suite), name)
    }

    /// A subtest that the source does not show is in the file of its nearest parent that it does.
    fn id_of(&self, case: &Case, folder: &str, function: &TestId) -> TestId {
        let name = case.name();
        let ends = name.match_indices('/').map(|(slash, _)| slash).chain([name.len()]);
        let file = ends.rev().find_map(|end| self.subtests.get(&PackageTest::new(folder, &name[..end])));
        TestId::new(file.map_or(function.path(), String::as_str), name)
    }
}

pub fn steps(
    target: &Target,
    module: &Path,
    builder: &mut Builder,
    paths: &JobPaths,
    request: &SuiteRequest,
) -> Result<Vec<SuiteStep>> {
    let mut files: BTreeSet<&str> = request.known.iter().map(TestId::path).collect();
    let mut functions = test_functions(&target.root, &files);
    let mut packages = BTreeSet::new();
    // Go is asked which files it builds. Naming a package whose files are all left out by their tags is an error,
    // and a test may be declared once for each platform.
    if !request.is_everything() || functions.values().any(|files| files.len() > 1) {
        let built = built_files(target, module, builder)?;
        files.retain(|file| built.contains(*file));
        functions = test_functions(&target.root, &files);
        packages = built.iter().map(|file| folder_of(file).to_owned()).collect();
    }
    let mut batches = batches(&functions, request);
    batches.extend(packages_without_tests(packages, &functions, request));

    let subtests = request.known.iter().filter(|test| test.name().contains('/') && files.contains(test.path()));
    let manifest = read_text(&target.root.join(module).join("go.mod"));
    let test_files = Rc::new(TestFiles {
        module_folder: module.into(),
        module_name: source::module_name(&manifest).unwrap_or_default().to_owned(),
        functions,
        subtests: subtests.map(|test| (PackageTest::of(test), test.path().to_owned())).collect(),
        turns: RefCell::default(),
    });

    let mut steps = Vec::new();
    for (number, batch) in batches.into_iter().enumerate() {
        let one_at_a_time = request.is_resuming().then(|| "-parallel=1".to_owned());
        let job = go_test(target, &paths.root.join(module), one_at_a_time.into_iter().chain(batch.selection(module)));
        let reading = EventsReading::create(paths.reports.join(format!("go-{number}.json")))?;
        let test_files = Rc::clone(&test_files);
        let identify = move |case: &Case| {
            let folder = test_files.folder_of(case);
            let function = test_files.function_of(case, &folder);
            batch.includes(&function).then(|| test_files.id_of(case, &folder, &function))
        };
        steps.push(SuiteStep { job, reading: Box::new(reading), identify: Box::new(identify) });
    }
    Ok(steps)
}

/// `go test` in a module's folder, with the project's settings. Its flags overrule `GOFLAGS` and `go env -w`.
pub fn go_test(target: &Target, folder: &Path, selection: impl IntoIterator<Item = String>) -> Job {
    target
        .job(["go", "test", "-json", "-count=1", "-failfast=false"], folder)
        .args(flags::configured_tags(&target.settings))
        .args(selection)
        .args(flags::without_fail_fast(&target.settings))
}

/// The flag that selects exactly these top-level tests.
pub fn run_flag<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: BTreeSet<String> = names.into_iter().map(escape_pattern).collect();
    format!("-run=^({})$", Vec::from_iter(names).join("|"))
}

/// The argument for the package in a folder of the repository, if that is inside the module.
pub fn package_argument(folder: &str, module: &Path) -> Option<String> {
    Some(format!("./{}", Path::new(folder).strip_prefix(module).ok()?.display()))
}

/// The tests of one `go test` process.
enum Batch {
    Everything,
    /// The folders of packages without tests, which `go test ./...` would still build and vet.
    BuildOnly(BTreeSet<String>),
    Only(BTreeSet<TestId>),
}

impl Batch {
    fn selection(&self, module: &Path) -> Vec<String> {
        let (run, folders): (String, BTreeSet<&str>) = match self {
            Self::Everything => return words(&["./..."]),
            Self::BuildOnly(folders) => (run_flag([]), folders.iter().map(String::as_str).collect()),
            Self::Only(tests) => {
                (run_flag(tests.iter().map(TestId::name)), tests.iter().map(|test| folder_of(test.path())).collect())
            }
        };
        let mut selection = vec![run];
        selection.extend(folders.into_iter().filter_map(|folder| package_argument(folder, module)));
        selection
    }

    /// One pattern serves all the packages, so it may also run a namesake that was not asked for.
    fn includes(&self, function: &TestId) -> bool {
        match self {
            Self::Everything => true,
            Self::BuildOnly(_) => false,
            Self::Only(tests) => tests.contains(function),
        }
    }
}

fn batches(functions: &Functions, request: &SuiteRequest) -> Vec<Batch> {
    if request.is_everything() {
        return vec![Batch::Everything];
    }
    let all = functions.iter().flat_map(|(function, files)| files.iter().map(|file| TestId::new(file, &function.name)));
    let mut chosen: Vec<TestId> = all.filter(|test| request.admits(test)).collect();
    // The tests of one package are kept together, so that few packages start twice.
    chosen.sort_by(|one, other| (folder_of(one.path()), one.name()).cmp(&(folder_of(other.path()), other.name())));
    chosen.chunks(MOST_NAMES).map(|tests| Batch::Only(tests.iter().cloned().collect())).collect()
}

/// A whole run has to build these too. The first shard does it for all.
fn packages_without_tests(
    mut packages: BTreeSet<String>,
    functions: &Functions,
    request: &SuiteRequest,
) -> Option<Batch> {
    let excluded_files = request.excluded_files.as_ref()?;
    let with_tests = functions.keys().map(|test| test.folder.as_str());
    for folder in with_tests.chain(excluded_files.iter().map(|file| folder_of(file))) {
        packages.remove(folder);
    }
    let is_first = request.shard.is_none_or(|shard| shard.index == 1) && !request.is_resuming();
    (is_first && !request.is_everything() && !packages.is_empty()).then_some(Batch::BuildOnly(packages))
}

pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _name)| folder)
}

fn built_files(target: &Target, module: &Path, builder: &mut Builder) -> Result<BTreeSet<String>> {
    let job = target
        .job(["go", "list", "-e", "-f", LIST_FILES], &target.root.join(module))
        .args(flags::all_tags(&target.settings))
        .args(["./..."]);
    Ok(builder.output_of(&job)?.lines().map(|file| repository_path(&target.root, file)).collect())
}

fn test_functions(root: &Path, files: &BTreeSet<&str>) -> Functions {
    let mut functions = Functions::new();
    for &file in files {
        let text = read_text(&root.join(file));
        let is_external = namesakes::is_external(&text);
        for name in BTreeSet::from_iter(source::test_functions(&text)) {
            let declaring = functions.entry(PackageTest::new(folder_of(file), name)).or_default();
            let position = if is_external { declaring.len() } else { 0 };
            declaring.insert(position, file.to_owned());
        }
    }
    functions
}
