//! What the runner needs to know from Go's source files and from `go.mod`.

use regex::Regex;
use std::sync::LazyLock;

static TEST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^func +((?:Test|Example|Fuzz)[^ (]*) *\(").expect("a valid pattern"));

/// The module's import path, from the text of its `go.mod`.
pub fn module_name(manifest: &str) -> Option<&str> {
    let declaration = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    Some(declaration.split_whitespace().next()?.trim_matches('"'))
}

pub fn package_name(source: &str) -> Option<&str> {
    let clause = source.lines().find_map(|line| line.strip_prefix("package "))?;
    clause.split([' ', ';']).next()
}

/// The functions that `go test` runs: tests, examples and fuzz targets.
pub fn test_functions(source: &str) -> impl Iterator<Item = &str> {
    let names = TEST_FUNCTION.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()));
    names.filter(|name| *name != "TestMain")
}

pub fn has_test_main(source: &str) -> bool {
    TEST_FUNCTION.captures_iter(source).any(|found| &found[1] == "TestMain")
}

/// The function that a test or a subtest belongs to.
pub fn top_level(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}
