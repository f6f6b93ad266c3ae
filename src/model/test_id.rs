use serde::{Deserialize, Serialize};
use std::fmt;

/// `path::name[::name…]`, with the path relative to the repository root.
///
/// Only the first `::` is structure: parameters and titles may hold more of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestId(String);

impl TestId {
    pub fn new(path: &str, name: &str) -> Self {
        Self(format!("{path}::{name}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn path(&self) -> &str {
        self.0.split_once("::").map_or(&self.0, |(path, _)| path)
    }

    /// Its bare path, which covers every test in the file.
    pub fn file(&self) -> Self {
        Self(self.path().into())
    }

    /// Everything after the path.
    pub fn name(&self) -> &str {
        self.0.split_once("::").map_or("", |(_, name)| name)
    }

    /// The innermost name, with its parameters.
    pub fn leaf(&self) -> &str {
        let name = self.name();
        let before_parameters = &name[..name.find('[').unwrap_or(name.len())];
        before_parameters.rfind("::").map_or(name, |at| &name[at + 2..])
    }

    /// Whether `other` is this test, or one of its parameters or subtests.
    pub fn covers(&self, other: &Self) -> bool {
        other
            .0
            .strip_prefix(&self.0)
            .is_some_and(|rest| rest.is_empty() || ["[", "/", "::"].iter().any(|mark| rest.starts_with(mark)))
    }
}

impl From<String> for TestId {
    fn from(id: String) -> Self {
        Self(id)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_may_hold_separators() {
        let id = TestId::new("tests/test_a.py", "TestX::test_y[a b/c::d]");
        assert_eq!(id.path(), "tests/test_a.py");
        assert_eq!(id.name(), "TestX::test_y[a b/c::d]");
        assert_eq!(id.leaf(), "test_y[a b/c::d]");
    }

    #[test]
    fn a_test_covers_its_cases_but_not_a_longer_name() {
        let covers = |name| TestId::new("a", "t").covers(&TestId::new("a", name));
        assert!(covers("t") && covers("t[1]") && covers("t/sub") && covers("t::case_1"));
        assert!(!covers("t2") && !covers("t_twice"));
    }
}
