//! How the JVM and Surefire spell the names of classes and tests.

use crate::model::TestId;
use crate::runner::files::stem;
use crate::runner::target::Target;
use regex::Regex;
use std::sync::LazyLock;

static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*package +([^; \r\n]+)").expect("a valid pattern"));

/// Characters that Surefire would take for syntax in `-Dtest`.
const SELECTOR_SYNTAX: [char; 5] = [',', '+', '!', '*', '#'];

/// A test method as the JVM names it.
pub struct JvmTest {
    /// With its package, such as `com.acme.OuterTest$Inner`.
    pub class: String,
    /// With its parameters, if the test's ID has any.
    pub method: String,
}

impl JvmTest {
    pub fn of(target: &Target) -> Self {
        let name = target.test.name();
        let (classes, method) = name.rsplit_once("::").unwrap_or((stem(target.file()), name));
        let class = match PACKAGE.captures(&target.source()) {
            Some(package) => format!("{}.{}", &package[1], nested_class(classes)),
            None => nested_class(classes),
        };
        // Kotlin writes a name with spaces between backticks.
        Self { class, method: method.trim_matches('`').into() }
    }

    /// The method for `-Dtest`, with the wildcard `?` in place of syntax. Parameters are picked from the report.
    pub fn method_selector(&self) -> String {
        self.method.split(['[', '(']).next().unwrap_or_default().replace(SELECTOR_SYNTAX, "?")
    }

    /// Whether a reported case is this test or one of its parameters.
    pub fn is_reported_as(&self, class: &str, name: &str) -> bool {
        let is_method = |name: &str| {
            name.strip_prefix(&self.method).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '(', '{']))
        };
        // Some versions of Surefire report a nested class's methods as the outer class's.
        let is_class = class == self.class || class == outermost_class(&self.class);
        is_class && (is_method(name) || is_method(&without_types(name)))
    }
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

/// Surefire reports a parameterised test as `name(Type)[1]`, and our ID for it is `name[1]`.
pub fn without_types(name: &str) -> String {
    match (name.split_once('('), name.split_once(')')) {
        (Some((before, _)), Some((_, after))) => format!("{before}{after}"),
        _ => name.into(),
    }
}

/// The entry of `-Dtest` for another test of the module.
pub fn selector_of(test: &TestId) -> String {
    match test.name().rsplit_once("::") {
        Some((classes, method)) => format!("{}#{method}", nested_class(classes)),
        None => {
            let class = stem(test.path().as_ref());
            format!("{class}#{}", test.name()).trim_end_matches('#').to_owned()
        }
    }
}
