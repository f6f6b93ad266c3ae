//! The name of a test: its file, the suites around it, its own name and its parameters.

use serde::{Deserialize, Serialize, Serializer};
use std::fmt;
use std::sync::Arc;

const SEPARATOR: &str = "::";
const GO_PREFIXES: [&str; 4] = ["Test", "Example", "Fuzz", "Benchmark"];

/// A test's ID. It prints as `path::suite::name[parameters]`, with the path relative to the repository root.
///
/// The file's language decides what counts as parameters, so punctuation inside a title means nothing. An ID
/// that is only a path stands for every test in that file or folder.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct TestId {
    text: Arc<str>,
    /// The byte offsets in `text` at which the parts meet.
    path_end: usize,
    leaf_start: usize,
    parameters_start: usize,
    naming: Naming,
}

/// How a language names the cases of one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Naming {
    /// `TestCart/empty`, in Go.
    Subtests,
    /// `test_cart[empty]`, in Python, Java, Kotlin and PHP.
    Brackets,
    /// `Cart(size: 0)` or `Cart[0]`, in C#.
    Arguments,
    /// Free text in JavaScript and Ruby, and module paths in Rust. Neither has parameters.
    #[default]
    Titles,
}

impl Naming {
    fn of(path: &str, name: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, ending)| ending) {
            "go" => Self::Subtests,
            "py" | "java" | "kt" | "php" => Self::Brackets,
            "cs" => Self::Arguments,
            "js" | "jsx" | "cjs" | "mjs" | "ts" | "tsx" | "cts" | "mts" | "rb" | "rs" => Self::Titles,
            _ => Self::by_shape(name),
        }
    }

    /// A test that is known only from a report has no file, so only the shape of its name can tell.
    fn by_shape(name: &str) -> Self {
        let Some(mark) = name.find(['/', '[']) else { return Self::Titles };
        let before_mark = &name[..mark];
        let function = before_mark.rsplit(SEPARATOR).next().unwrap_or(before_mark);
        if function.is_empty() || function.contains(' ') {
            Self::Titles
        } else if name[mark..].starts_with('[') {
            Self::Brackets
        } else if GO_PREFIXES.iter().any(|prefix| function.starts_with(prefix)) {
            Self::Subtests
        } else {
            Self::Titles
        }
    }

    fn parameter_marks(self) -> &'static [char] {
        match self {
            Self::Subtests => &['/'],
            Self::Brackets => &['['],
            Self::Arguments => &['(', '['],
            Self::Titles => &[],
        }
    }

    /// Whether more parameters can follow these, rather than the rest of the same one.
    fn is_boundary(self, parameters: &str) -> bool {
        self == Self::Subtests || parameters.ends_with([']', ')'])
    }
}

impl TestId {
    /// `name` is all that follows the path: the suites, the test's own name and its parameters.
    pub fn new(path: &str, name: &str) -> Self {
        Self::parse(&format!("{path}{SEPARATOR}{name}"))
    }

    pub fn parse(text: &str) -> Self {
        let (path, name) = text.split_once(SEPARATOR).unwrap_or((text, ""));
        let naming = Naming::of(path, name);
        let name_start = text.len() - name.len();
        let before_parameters = &name[..name.find(naming.parameter_marks()).unwrap_or(name.len())];
        let suites_length = before_parameters.rfind(SEPARATOR).map_or(0, |start| start + SEPARATOR.len());
        Self {
            text: text.into(),
            path_end: path.len(),
            leaf_start: name_start + suites_length,
            parameters_start: name_start + before_parameters.len(),
            naming,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn path(&self) -> &str {
        &self.text[..self.path_end]
    }

    /// The ID that stands for every test in the same file.
    pub fn file(&self) -> Self {
        Self::parse(self.path())
    }

    /// Everything after the path.
    pub fn name(&self) -> &str {
        self.text.get(self.path_end + SEPARATOR.len()..).unwrap_or_default()
    }

    /// Whether it has no name, and so stands for every test in a file or a folder.
    pub fn is_only_a_path(&self) -> bool {
        self.name().is_empty()
    }

    /// The classes, modules or groups around the test, outermost first.
    pub fn suites(&self) -> impl Iterator<Item = &str> {
        let name = self.name();
        name[..name.len() - self.leaf().len()].split_terminator(SEPARATOR)
    }

    /// The test's own name, with its parameters.
    pub fn leaf(&self) -> &str {
        &self.text[self.leaf_start..]
    }

    /// The test's own name, without its parameters.
    pub fn bare_name(&self) -> &str {
        &self.text[self.leaf_start..self.parameters_start]
    }

    /// The parameters or the subtest as the runner writes them, such as `[a-b]` or `/empty`. Most tests have none.
    pub fn parameters(&self) -> &str {
        &self.text[self.parameters_start..]
    }

    /// The ID that stands for this test with all its parameters and subtests.
    pub fn without_parameters(&self) -> Self {
        Self::parse(&self.text[..self.parameters_start])
    }

    /// Whether `other` is this test or lies inside it: as a parameter, a subtest, or a test of this suite or file.
    pub fn covers(&self, other: &Self) -> bool {
        let Some(rest) = other.text.strip_prefix(&*self.text) else { return false };
        if rest.is_empty() {
            return true;
        }
        let end = self.text.len();
        if end < other.path_end {
            rest.starts_with('/')
        } else if end < other.parameters_start {
            rest.starts_with(SEPARATOR)
        } else if end == other.parameters_start {
            true
        } else {
            // Subtests nest, and so do the invocations of a JUnit test factory: `[1][2]`.
            rest.starts_with(other.naming.parameter_marks()) && other.naming.is_boundary(self.parameters())
        }
    }

    /// Whether either of the two covers the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }
}

impl From<String> for TestId {
    fn from(text: String) -> Self {
        Self::parse(&text)
    }
}

impl Serialize for TestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TestId").field(&self.text).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(outer: &str, inner: &str) -> bool {
        TestId::parse(outer).covers(&TestId::parse(inner))
    }

    #[test]
    fn parameters_may_hold_separators() {
        let id = TestId::new("tests/test_a.py", "TestX::test_y[a b/c::d]");
        assert_eq!(id.path(), "tests/test_a.py");
        assert_eq!(id.name(), "TestX::test_y[a b/c::d]");
        assert_eq!(id.suites().collect::<Vec<_>>(), ["TestX"]);
        assert_eq!(id.leaf(), "test_y[a b/c::d]");
        assert_eq!(id.bare_name(), "test_y");
        assert_eq!(id.parameters(), "[a b/c::d]");
    }

    #[test]
    fn a_test_covers_its_parameters_and_subtests() {
        for (outer, inner) in [
            ("a.py::test_a", "a.py::test_a"),
            ("a.py::test_a", "a.py::test_a[1]"),
            ("a.py::TestA", "a.py::TestA::test_a[1]"),
            ("a_test.go::TestA", "a_test.go::TestA/empty"),
            ("a_test.go::TestA/empty", "a_test.go::TestA/empty/again"),
            ("A.java::A::adds[1]", "A.java::A::adds[1][2]"),
            ("A.cs::A::Adds", "A.cs::A::Adds(size: 1)"),
            ("lib.rs::adds", "lib.rs::adds::case_1"),
            ("a.test.js::cart", "a.test.js::cart::adds"),
            ("a.test.js", "a.test.js::cart"),
            ("tests", "tests/a.py::test_a"),
            ("example.com/shop::TestA", "example.com/shop::TestA/empty"),
            ("shop.CartTest::adds", "shop.CartTest::adds[1]"),
        ] {
            assert!(covers(outer, inner), "{outer} should cover {inner}");
        }
    }

    #[test]
    fn punctuation_in_a_title_means_nothing() {
        for (outer, inner) in [
            ("api.test.js::GET /users", "api.test.js::GET /users/1"),
            ("api.test.ts::reads items", "api.test.ts::reads items[0]"),
            ("api_spec.rb::api::users", "api_spec.rb::api::users/1"),
            ("api::GET /users", "api::GET /users/1"),
            ("a.py::test_a", "a.py::test_a2"),
            ("a.py::test_a[x", "a.py::test_a[x::y]"),
            ("a_test.go::TestA/x", "a_test.go::TestA/x[1]"),
            ("a_test.go::TestA/x", "a_test.go::TestA/x::y"),
            ("tests", "tests2/a.py::test_a"),
        ] {
            assert!(!covers(outer, inner), "{outer} should not cover {inner}");
        }
    }

    #[test]
    fn any_text_is_an_id_that_prints_as_it_was_and_is_made_of_its_parts() {
        let pieces = ["::", ":", "a.py", "a.go", ".cs", "Test", "[", "]", "/", "(", " ", "é"];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let id = TestId::parse(&text);
            assert_eq!(id.to_string(), text);
            assert_eq!(format!("{}{}", id.bare_name(), id.parameters()), id.leaf());
            assert!(id.name().ends_with(id.leaf()) && id.covers(&id), "{text}");
            assert!(id.suites().all(|suite| id.name().contains(suite)));
        }
    }
}
