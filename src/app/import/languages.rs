//! How each language's reports spell the name of a test in the source.

use crate::model::TestId;
use crate::report::Case;

/// A reported case, with its name split into the test's own and the parameters.
pub(super) struct ReportedName<'a> {
    pub case: &'a Case,
    pub name: &'a str,
    parameters: &'a str,
    /// Its outer names and its own, joined with spaces.
    pub titles: String,
}

impl<'a> ReportedName<'a> {
    pub fn new(case: &'a Case, name: &'a str, parameters: &'a str) -> Self {
        let outer_names = &case.names[..case.names.len().saturating_sub(1)];
        let titles: Vec<&str> = outer_names.iter().map(String::as_str).chain([name]).collect();
        Self { case, name, parameters, titles: spaced(&titles.join(" ")) }
    }

    /// Its class, with dots for the marks by which runners nest classes and namespaces.
    fn class(&self) -> String {
        self.case.suite.replace(['$', '+', '\\'], ".")
    }
}

/// A test in the source that has the right name, and may be the reported one.
pub(super) struct Candidate<'a> {
    pub test: &'a TestId,
    /// The package of a Rust test.
    pub package: &'a str,
}

impl Candidate<'_> {
    pub fn fits(&self, reported: &ReportedName) -> bool {
        let (module, ending) = self.test.path().rsplit_once('.').unwrap_or((self.test.path(), ""));
        match ending {
            // Its package finds a Go test, or nothing does.
            "go" => false,
            "py" => self.fits_python(reported, module),
            "java" | "kt" => self.fits_jvm(reported),
            "cs" | "php" => self.fits_by_class(reported),
            "rs" => self.fits_rust(reported, module),
            _ => self.fits_by_titles(reported, ending),
        }
    }

    /// The reported class is the module, from whichever folder pytest took as its root, and then the classes.
    fn fits_python(&self, reported: &ReportedName, module: &str) -> bool {
        let class = reported.class();
        let names_a_module = class.len() > self.classes().len();
        reported.name == self.test.leaf()
            && self.may_be_in_reported_file(reported)
            && ends_with_parts(&self.classes_under(module), &class, '.')
            && names_a_module
    }

    /// The reported class is the package, which the file's folders end with, and then the classes.
    fn fits_jvm(&self, reported: &ReportedName) -> bool {
        let folder = self.test.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let class = reported.class();
        reported.name == self.test.leaf()
            && ends_with_parts(&self.classes_under(folder), &class, '.')
            && ends_with_parts(&class, &self.classes(), '.')
    }

    /// The reported class has a namespace, which need not follow the folders.
    fn fits_by_class(&self, reported: &ReportedName) -> bool {
        let classes = self.classes();
        reported.name == self.test.leaf()
            && self.may_be_in_reported_file(reported)
            && !classes.is_empty()
            && ends_with_parts(&reported.class(), &classes, '.')
    }

    fn fits_rust(&self, reported: &ReportedName, file: &str) -> bool {
        // nextest names the package, and then the binary if that is not the library.
        let suite = &reported.case.suite;
        let (package, binary) = suite.split_once("::").unwrap_or((suite, ""));
        let place = RustPlace::of(file);
        let is_its_binary = package == self.package && (binary == place.binary || binary.starts_with("bin/"));

        let mut path: Vec<&str> = place.module.split('/').collect();
        path.retain(|part| !matches!(*part, "" | "lib" | "main" | "mod"));
        path.push(self.test.name());
        (suite.is_empty() || is_its_binary) && reported.parameters.is_empty() && reported.name == path.join("::")
    }

    /// JavaScript and Ruby, whose reporters each join the titles in their own way.
    fn fits_by_titles(&self, reported: &ReportedName, ending: &str) -> bool {
        let case = reported.case;
        // Some reporters put the file where the class belongs.
        let file_as_class = case.suite.ends_with(&format!(".{ending}")).then_some(case.suite.as_str());
        let file = case.file.as_deref().or(file_as_class);
        if !reported.parameters.is_empty() || file.is_some_and(|file| !is_same_file(self.test.path(), file)) {
            return false;
        }

        let titles = spaced(self.test.name());
        // A report that gives files and nests its titles would have given the outer ones apart.
        let may_join_titles = case.names.len() <= 2 && (file.is_none() || !case.listed_once);
        let is_ruby_method = || {
            let class = reported.class().replace("::", ".");
            ending == "rb" && reported.name == self.test.leaf() && ends_with_parts(&class, &self.classes(), '.')
        };
        titles == reported.titles || (may_join_titles && titles == spaced(reported.name)) || is_ruby_method()
    }

    fn may_be_in_reported_file(&self, reported: &ReportedName) -> bool {
        reported.case.file.as_deref().is_none_or(|file| is_same_file(self.test.path(), file))
    }

    /// The test's classes, joined with dots.
    fn classes(&self) -> String {
        self.test.suites().collect::<Vec<_>>().join(".")
    }

    /// A path and then the test's classes, all joined with dots.
    fn classes_under(&self, path: &str) -> String {
        format!("{}.{}", path.replace('/', "."), self.classes()).trim_matches('.').to_owned()
    }
}

/// Where Cargo's layout puts a source file.
struct RustPlace<'a> {
    /// The integration test that it is part of. This is empty for the library.
    binary: &'a str,
    /// Its path within that crate.
    module: &'a str,
}

impl<'a> RustPlace<'a> {
    /// `file` is the path without its ending.
    fn of(file: &'a str) -> Self {
        if let Some((_, module)) = file.rsplit_once("src/") {
            return Self { binary: "", module };
        }
        let in_tests = file.rsplit_once("tests/").map_or("", |(_, inside)| inside);
        let (binary, module) = in_tests.split_once('/').unwrap_or((in_tests, ""));
        Self { binary, module }
    }
}

/// Titles joined with spaces, whichever separator they came with.
pub(super) fn spaced(name: &str) -> String {
    name.trim().replace("::", " ").replace(" › ", " ").replace(" > ", " ")
}

/// Whether `whole` ends with `end`, and `end` begins at one of its separators.
fn ends_with_parts(whole: &str, end: &str, separator: char) -> bool {
    whole.strip_suffix(end).is_some_and(|before| before.is_empty() || before.ends_with(separator))
}

/// A report's path is from another machine, or from a folder inside the repository.
fn is_same_file(path: &str, reported: &str) -> bool {
    let reported = reported.replace('\\', "/");
    ends_with_parts(&reported, path, '/') || ends_with_parts(path, reported.trim_start_matches("./"), '/')
}
