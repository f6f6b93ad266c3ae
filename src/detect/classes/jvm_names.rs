//! From the name of a test in a JVM report to its ID. `run`, `rerun` and `import` all go this way, and so agree.
//!
//! Surefire, Failsafe and Gradle write a class or a method under its own name or its display name, depending on
//! their version and settings.

use super::class::{Class, Method};
use super::family::Classes;
use crate::model::TestId;
use regex::Regex;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// How JUnit 5 numbers a row: `[2]`, which its arguments may follow, or `repetition 2 of 5`.
static ROW_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^ ?(?:(?<brackets>(?:\[[0-9]+\])+)(?: |$)|repetition (?<count>[0-9]+) of )").expect("a valid pattern")
});

/// A method's name, the types of its parameters, and the row. Older versions of Surefire use braces.
static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(?<name>[^ (\[{]+)(?:[({](?<types>[^(){}]*)[)}])?(?<row>.*)$").expect("a valid pattern")
});

/// A TestNG row with an argument that prints as `shop.Cart@5e91993f`, and the number of its call.
static ROW_WITH_HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^\[.*[\w;]@[0-9a-f]{5,8}[,\]].*\((?<call>[0-9]+)\)$").expect("a valid pattern"));

/// A test as a report names it.
#[derive(Clone, Copy)]
pub struct JvmName<'a> {
    pub class: &'a str,
    /// The name of the suite around it. It is mostly the outermost class.
    pub suite: &'a str,
    pub method: &'a str,
    /// The folder of its module, from the repository's root. Empty if that is not known.
    pub module: &'a str,
}

#[derive(Default)]
pub struct JvmNames {
    classes: Classes,
    /// The positions of the classes under their full names.
    by_name: HashMap<String, Vec<usize>>,
    /// The same under their display names and simple names, which many may share.
    by_label: HashMap<String, Vec<usize>>,
    /// For each class, what JUnit may call its tests, and their names in IDs.
    tests: Vec<Vec<Spelling>>,
}

struct Spelling {
    reported: String,
    in_id: String,
}

impl JvmNames {
    pub fn new(classes: Classes) -> Self {
        let mut names = Self::default();
        let by_id: HashMap<&str, &Class> = classes.all().iter().map(|class| (class.id.as_str(), class)).collect();
        for (position, class) in classes.all().iter().enumerate() {
            names.tests.push(Vec::new());
            if !class.id.path().ends_with(".java") && !class.id.path().ends_with(".kt") {
                continue;
            }
            for name in BTreeSet::from([class.binary_name(), class.dotted_name()]) {
                names.by_name.entry(name).or_default().push(position);
            }
            for label in labels(class, &by_id) {
                names.by_label.entry(label).or_default().push(position);
            }
            names.tests[position] = classes.methods(position).iter().flat_map(|(_, test)| spellings(test)).collect();
        }
        Self { classes, ..names }
    }

    /// Takes the types off the name of an overload. A Kotlin name may have parentheses of its own, among its words.
    pub fn without_types(method: &str) -> &str {
        let parts = method.strip_suffix(')').and_then(|rest| rest.split_once('('));
        parts.filter(|(name, types)| !name.contains(' ') && !types.contains(')')).map_or(method, |(name, _)| name)
    }

    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// Gives `None` for a class that the source does not have, and wherever there is doubt.
    pub fn find(&self, reported: JvmName) -> Option<TestId> {
        let class = without_report_suffix(reported.class);
        let in_module = |index: &HashMap<String, Vec<usize>>| -> Vec<usize> {
            let named = index.get(reported.class).or_else(|| index.get(class)).into_iter().flatten().copied();
            named.filter(|&position| self.class(position).id.path().starts_with(reported.module)).collect()
        };
        let method = reported.method.trim();
        let test = match in_module(&self.by_name)[..] {
            _ if method.is_empty() => return None,
            [] => self.find_by_label(in_module(&self.by_label), reported.suite, method)?,
            [position] => self.find_in_file(position, method),
            _ => return None,
        };
        Some(self.as_run_by_suite(&test, reported.suite).unwrap_or(test))
    }

    /// Whether a reported name may be that of several tests of its class, so that a second listing is no retry.
    /// That is so for a display name that methods share, and for the title of a row or of a dynamic test.
    pub fn may_be_shared(&self, reported: JvmName) -> bool {
        let Some(&[position]) = self.by_name.get(reported.class).map(Vec::as_slice) else { return false };
        let name = reported.method.trim();
        !name.ends_with("()") && self.find_in(position, name).is_none()
    }

    /// If a test is in a nested class that its outer class inherits, gives that outer class and the nested one.
    pub fn heir_and_nested_class(&self, test: &TestId) -> Option<(&Class, &Class)> {
        let classes = self.classes.all();
        let position = classes.iter().rposition(|class| class.id.covers(test))?;
        let heir = self.class(position);
        let nested_names: Vec<&str> = test.suites().skip(heir.id.suites().count() + 1).collect();
        let nested_in = |base: &Class| {
            let id = base.test(&nested_names.join("::"));
            classes.iter().find(|class| class.id == id)
        };
        Some((heir, self.classes.ancestors(position).find_map(nested_in)?))
    }

    /// A nested class runs once in each heir of the class around it. Only the suite says which heir that was.
    fn as_run_by_suite(&self, test: &TestId, suite: &str) -> Option<TestId> {
        let &[heir] = self.by_name.get(without_report_suffix(suite))?.as_slice() else { return None };
        let name_in = |base: &Class| test.as_str().strip_prefix(base.id.as_str())?.strip_prefix("::");
        let name = self.classes.ancestors(heir).find_map(name_in)?;
        let is_in_nested_class = name != test.leaf();
        // An heir may itself be nested in its base.
        let is_own_test = self.class(heir).id.covers(test);
        (is_in_nested_class && !is_own_test).then(|| self.class(heir).test(name))
    }

    fn class(&self, position: usize) -> &Class {
        &self.classes.all()[position]
    }

    fn find_by_label(&self, labelled: Vec<usize>, suite: &str, method: &str) -> Option<TestId> {
        let of_suite = self.by_name.get(without_report_suffix(suite)).map_or(&[][..], Vec::as_slice);
        let is_in_file_of_suite =
            |test: &TestId| of_suite.iter().any(|&position| self.class(position).id.path() == test.path());
        let mut fits: Vec<TestId> = labelled.iter().filter_map(|&position| self.find_in(position, method)).collect();
        if fits.is_empty() {
            // The source does not show the test, so only the suite can confirm its class.
            let guesses = labelled.iter().map(|&position| self.class(position).test(&unknown_test(method)));
            fits.extend(guesses.filter(is_in_file_of_suite));
        } else if fits.len() > 1 {
            fits.retain(is_in_file_of_suite);
        }
        only(fits)
    }

    /// A class may have tests that its source does not show, such as those that it inherits from a library.
    fn find_in_file(&self, position: usize, method: &str) -> TestId {
        let class = self.class(position);
        // Some versions of Surefire report a nested class's tests as the outer class's.
        let in_nested_class = || {
            let nested = (position + 1..self.tests.len()).take_while(|&other| class.id.covers(&self.class(other).id));
            only(nested.filter_map(|other| self.find_in(other, method)).collect())
        };
        let found = self.find_in(position, method).or_else(|| self.find_bare_row(position, method));
        found.or_else(in_nested_class).unwrap_or_else(|| class.test(&unknown_test(method)))
    }

    /// Gradle names a row without its method, as in `[2] gold`. That is clear if only one method takes arguments.
    fn find_bare_row(&self, position: usize, reported: &str) -> Option<TestId> {
        let row = ROW_NUMBER.captures(reported)?.name("brackets")?.as_str();
        let methods = self.classes.methods(position).into_iter().map(|(_, method)| method);
        let method = only(methods.filter(|method| !method.types.is_empty()).collect())?;
        Some(self.class(position).test(&format!("{}{row}", method.name_in_id())))
    }

    /// The longest spelling wins, as one display name may begin with another.
    fn find_in(&self, position: usize, method: &str) -> Option<TestId> {
        let fits = self.tests[position].iter().filter_map(|spelling| {
            let row = row_after(method.strip_prefix(&spelling.reported)?, &spelling.in_id)?;
            Some((spelling.reported.len(), format!("{}{row}", spelling.in_id)))
        });
        let fits: BTreeSet<(usize, String)> = fits.collect();
        let longest = fits.last()?.0;
        let name = only(fits.into_iter().filter(|(length, _)| *length == longest).collect())?.1;
        Some(self.class(position).test(&name))
    }
}

fn only<T>(mut found: Vec<T>) -> Option<T> {
    if found.len() == 1 { found.pop() } else { None }
}

/// Surefire's `reportNameSuffix` follows the class in parentheses.
fn without_report_suffix(class: &str) -> &str {
    class.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map_or(class, |(name, _suffix)| name)
}

/// The class's display name: alone, and after those of the classes around it.
fn labels(class: &Class, by_id: &HashMap<&str, &Class>) -> BTreeSet<String> {
    let shown = |class: &Class| class.title.clone().unwrap_or_else(|| class.id.leaf().to_owned());
    let outer_ids = class.id.as_str().match_indices("::").map(|(end, _)| &class.id.as_str()[..end]);
    let lineage: Vec<String> = outer_ids.filter_map(|id| by_id.get(id).copied()).chain([class]).map(shown).collect();
    let labels = [shown(class), lineage.join(" "), class.id.name().replace("::", "$")];
    labels.into_iter().flat_map(|label| [label.replace('_', " "), label]).collect()
}

fn spellings(method: &Method) -> Vec<Spelling> {
    let mut names = BTreeSet::from([method.name.clone(), method.name.replace('_', " ")]);
    if method.is_overloaded && !method.types.is_empty() {
        let with_types = |name: &String| [format!("{name}({})", method.types), format!("{name}{{{}}}", method.types)];
        names = names.iter().flat_map(with_types).collect();
    }
    names.extend(method.title.clone());
    names.into_iter().map(|reported| Spelling { reported, in_id: method.name_in_id() }).collect()
}

/// The row, as an ID has it, in what follows a test's name. `None` if that is the rest of a longer name.
fn row_after(mut rest: &str, name_in_id: &str) -> Option<String> {
    // JUnit's generator that replaces underscores puts a space before the types.
    rest = rest.strip_prefix(' ').filter(|types| types.starts_with('(') && types.ends_with(')')).unwrap_or(rest);
    if rest.starts_with(['(', '{']) && JvmNames::without_types(name_in_id) == name_in_id {
        rest = rest.split_once([')', '}'])?.1;
    }
    if let Some(number) = ROW_NUMBER.captures(rest) {
        return Some(
            number.name("brackets").map_or_else(|| format!("[{}]", &number["count"]), |row| row.as_str().into()),
        );
    }
    // The hash differs from run to run.
    if let Some(row) = ROW_WITH_HASH.captures(rest) {
        return Some(format!("[{}]", &row["call"]));
    }
    match rest.chars().next() {
        None => Some(String::new()),
        // TestNG's rows end with a count of the calls so far, which depends on their order.
        Some('[') => Some(rest.rfind(']').map_or(rest, |end| &rest[..=end]).to_owned()),
        // The reader of the report has numbered a namesake.
        Some(' ') if rest.strip_prefix(" #").is_some_and(|number| number.parse::<u32>().is_ok()) => Some(rest.into()),
        Some(' ') => Some(format!("[{}]", rest.trim())),
        Some(_) => None,
    }
}

/// The name in an ID of a test that the source does not show.
fn unknown_test(reported: &str) -> String {
    let as_method = || {
        let parts = SIGNATURE.captures(reported)?;
        let is_title = parts.name("types").is_none() && parts["row"].starts_with(' ');
        let row = row_after(&parts["row"], "").filter(|_| !is_title)?;
        Some(format!("{}{row}", &parts["name"]))
    };
    as_method().unwrap_or_else(|| reported.to_owned())
}
