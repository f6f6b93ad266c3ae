//! How the JVM and its build tools spell the names of classes and tests.

use super::testng;
use crate::detect::{self, Classes, JvmName, JvmNames};
use crate::model::{Outcome, TestId};
use crate::report::Case;
use crate::runner::files::{read_text, repository_path, stem};
use crate::runner::target::Target;
use crate::runner::words::split_off_number;
use rayon::prelude::*;
use regex::Regex;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*package +([^; \r\n]+)").expect("a valid pattern"));

/// A test method as the JVM names it.
#[derive(Clone)]
pub struct JvmTest {
    /// With its package, such as `com.acme.OuterTest$Inner`.
    pub class: String,
    /// With its parameters, if the test's ID has any.
    pub method: String,
    pub may_have_junit4_rows: bool,
    is_testng: bool,
    /// The methods of its class without which it cannot run.
    pub prerequisites: Vec<String>,
}

impl JvmTest {
    pub fn of(target: &Target) -> Self {
        let name = target.test.name();
        let (classes, method) = name.rsplit_once("::").unwrap_or((stem(target.file()), name));
        let source = target.source();
        let class = match PACKAGE.captures(&source) {
            Some(package) => format!("{}.{}", &package[1], nested_class(classes)),
            None => nested_class(classes),
        };
        // The class may have its runner from a base. Under TestNG, Surefire 2.12 finds nothing if rows are selected.
        let may_have_runner = source.contains("RunWith(") || source.contains(" extends ");
        let is_testng = source.contains("org.testng.");
        let may_have_junit4_rows = may_have_runner && !is_testng;
        // Kotlin writes a name with spaces between backticks.
        let method = method.trim_matches('`').to_owned();
        let prerequisites = testng::prerequisites(&source, method_name(&method));
        Self { class, method, may_have_junit4_rows, is_testng, prerequisites }
    }

    /// The method without its parameters, its row and its number.
    pub fn method_name(&self) -> &str {
        method_name(&self.method)
    }

    /// What stands for the test if it has started and its JVM has then hung or died.
    pub fn unfinished_case(&self) -> Case {
        Case { open: true, ..Case::new(&self.class, vec![self.method.clone()], Outcome::Fatal) }
    }

    /// TestNG lets a class give its tests a title, even an empty one, and reports then lack the method's name.
    /// This puts the name back, in the cases of a process that was to run only this test.
    pub fn restore_name(&self, cases: &mut [Case]) {
        let name = self.method_name();
        let has_name = |case: &Case| case.name().split(['[', '(', ' ']).next() == Some(name);
        if !self.is_testng || !self.prerequisites.is_empty() || cases.iter().any(has_name) {
            return;
        }
        // A set-up method that fails is reported too, and the test is then skipped.
        let was_skipped = cases.iter().all(|case| case.outcome != Outcome::Pass)
            && cases.iter().any(|case| case.outcome == Outcome::Skip);
        for case in cases.iter_mut().filter(|case| case.suite == self.class) {
            if !was_skipped || case.outcome == Outcome::Skip {
                let row = case.name().find('[').map_or("", |start| &case.name()[start..]);
                case.names = vec![format!("{name}{row}")];
            }
        }
    }

    /// The cases that are this test or its rows. `id` is its ID, and `module` the folder of its module.
    pub fn pick<'a>(&self, names: &JvmNames, id: &TestId, module: &str, cases: &'a [Case]) -> Vec<&'a Case> {
        let tests = tests_of(names, cases, module);
        let is_test = |(case, test): &(&Case, Option<TestId>)| match test {
            Some(test) => id.covers(test),
            None => self.is_reported_as(&case.suite, case.name()),
        };
        let mut found: Vec<&Case> = cases.iter().zip(tests).filter(is_test).map(|(case, _)| case).collect();
        if found.is_empty() {
            // A name without types stands for all its overloads, unless one of them has no parameters.
            found.extend(cases.iter().filter(|case| self.is_reported_as(&case.suite, case.name())));
        }
        found
    }

    /// Whether a case that the source does not account for is this test or one of its rows.
    pub fn is_reported_as(&self, class: &str, name: &str) -> bool {
        let rest = name.strip_prefix(&self.method);
        class == self.class && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '(', '{']))
    }
}

/// The name of a method, without what follows it in a test's ID.
pub fn method_name(method: &str) -> &str {
    let (method, _number) = split_off_number(method);
    // Empty brackets belong to the type of a parameter.
    let row = method.match_indices('[').map(|(start, _)| start).find(|&start| !method[start..].starts_with("[]"));
    JvmNames::without_types(&method[..row.unwrap_or(method.len())])
}

/// Turns the `Outer::Inner` of a test's ID into `Outer$Inner`.
pub fn nested_class(classes: &str) -> String {
    classes.replace("::", "$")
}

pub fn outermost_class(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

pub fn without_package(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// A suite, a Cucumber runner or the heir of a library's class has tests that its source does not show.
pub fn is_named_as_test_class(file: &Path) -> bool {
    let has_ending = ["Test", "Tests", "TestCase", "IT", "ITCase", "Suite"].iter().any(|end| stem(file).ends_with(end));
    has_ending && file.to_string_lossy().contains("/src/test/")
}

/// The test classes in the sources under a folder.
pub fn read(root: &Path, folder: &Path) -> JvmNames {
    let is_source = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "java" || ending == "kt");
    let mut walk = ignore::WalkBuilder::new(folder);
    // A build copies sources into `target`, and the resources may hold sample projects.
    walk.filter_entry(|entry| !is_copy_or_sample(entry.path()));
    let files: Vec<PathBuf> = walk.build().flatten().map(ignore::DirEntry::into_path).filter(is_source).collect();
    let classes_in = |file: &PathBuf| detect::outline(&repository_path(root, file), &read_text(file)).classes;
    JvmNames::new(Classes::new(files.par_iter().flat_map_iter(classes_in).collect()))
}

fn is_copy_or_sample(folder: &Path) -> bool {
    folder.ends_with("src/test/resources") || (folder.ends_with("target") && folder.with_file_name("pom.xml").is_file())
}

/// The ID of a case that a module reported. `module` is its folder, from the repository's root.
pub fn test_of(names: &JvmNames, case: &Case, module: &str) -> Option<TestId> {
    let suite = case.names.iter().nth_back(1).map_or("", String::as_str);
    let reported = JvmName { class: &case.suite, suite, method: case.name(), module: "" };
    // A module may also run the tests of another.
    names.find(JvmName { module: &format!("{module}/"), ..reported }).or_else(|| names.find(reported))
}

/// The ID of each case, where it is known. Rows with equal arguments are numbered, as they are in a whole run.
/// A name that comes again is the same test, in a retry or in another execution.
pub fn tests_of(names: &JvmNames, cases: &[Case], module: &str) -> Vec<Option<TestId>> {
    let mut numbers: HashMap<TestId, HashMap<&str, usize>> = HashMap::new();
    let mut tests = Vec::new();
    for case in cases {
        tests.push(test_of(names, case, module).map(|test| {
            let namesakes = numbers.entry(test.clone()).or_default();
            let next_number = namesakes.len() + 1;
            let number = *namesakes.entry(case.name()).or_insert(next_number);
            if number > 1 { format!("{test} #{number}").into() } else { test }
        }));
    }
    tests
}

/// The ID of a case of a whole build, whose file is its module. A class that the source lacks stands in for a file.
pub fn test_in_build(names: &JvmNames, case: &Case) -> TestId {
    let module = case.file.as_deref().unwrap_or_default();
    test_of(names, case, module).unwrap_or_else(|| TestId::new(&case.suite, case.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_loses_its_types_and_its_row_but_none_of_its_words() {
        for name in ["holds", "holds #2", "holds[a(b)]", "holds(int[], String)[2]", "holds(int) #2"] {
            assert_eq!(method_name(name), "holds");
        }
        assert_eq!(method_name("adds a coupon (twice)[1]"), "adds a coupon (twice)");
        assert_eq!(method_name("total() is zero (at first)"), "total() is zero (at first)");
    }
}
