//! How Surefire's option `-Dtest` spells tests.

use crate::model::TestId;
use crate::runner::files::stem;
use crate::runner::jvm::names::{self, JvmTest};

/// Characters that Surefire would take for syntax.
const SYNTAX: [char; 5] = [',', '+', '!', '*', '#'];

/// A method, with the wildcard `?` in place of syntax. Overloads and rows are picked from the report.
pub fn method(method: &str) -> String {
    names::method_name(method).replace(SYNTAX, "?")
}

/// The methods that must be named for a test to run.
pub fn needed_methods(test: &JvmTest) -> String {
    let own = method(&test.method);
    // JUnit 4 takes each row of a parameterised class for a method, named as `rounds[0]` is.
    let rows = test.may_have_junit4_rows.then(|| format!("{own}[*]"));
    let prerequisites = test.prerequisites.iter().map(|name| method(name));
    let methods: Vec<String> = [own].into_iter().chain(rows).chain(prerequisites).collect();
    methods.join("+")
}

/// The entry for another test of the module.
pub fn other_test(test: &TestId) -> String {
    match test.name().rsplit_once("::") {
        Some((classes, name)) => format!("{}#{}", names::nested_class(classes), method(name)),
        None => {
            let class = stem(test.path().as_ref());
            format!("{class}#{}", test.name()).trim_end_matches('#').to_owned()
        }
    }
}
