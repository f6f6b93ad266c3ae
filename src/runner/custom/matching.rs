//! Finds a test in the report of a runner that we know nothing about.
//!
//! Runners spell identities in many ways. So this asks only that every part of our ID is there, and that no other
//! test fits as well.

use crate::model::TestId;
use crate::report::Case;
use crate::runner::files::stem;
use crate::runner::phpunit;
use crate::runner::words::without_joints;
use std::path::Path;

/// What runners put between a suite and the name of its test.
const QUALIFIERS: [&str; 4] = [".", " > ", " › ", "#"];
/// What runners put between the name of a test and its parameters.
const PARAMETER_MARKS: [&str; 3] = ["[", "(", " with data set "];

/// The cases of `test`, or none if the report leaves a doubt about which they are.
pub fn cases_of<'a>(test: &TestId, cases: &'a [Case]) -> Vec<&'a Case> {
    let mut found: Vec<&Case> = cases.iter().filter(|case| could_be(test, case)).collect();
    if !are_one_test(&found) {
        found.retain(|case| mentions(case, stem(Path::new(test.path()))));
    }
    if are_one_test(&found) { found } else { Vec::new() }
}

fn could_be(test: &TestId, case: &Case) -> bool {
    let with_brackets = phpunit::with_row_in_brackets(case.name());
    if !is_name_with_any_parameters(test, with_brackets.as_deref().unwrap_or(case.name()).trim()) {
        return false;
    }
    let file = Path::new(test.path());
    let suites: Vec<&str> = test.suites().collect();
    // For an inherited test, PHPUnit and pytest may give the base's file. The class then decides.
    let may_be_inherited = !suites.is_empty() && [".php", ".py"].iter().any(|ending| test.path().ends_with(ending));
    let is_other_file = !may_be_inherited
        && case.file.as_ref().is_some_and(|reported| Path::new(reported).file_name() != file.file_name());
    // Python's class names begin with the module, so a report that has more parts than we have suites names it.
    let names_a_module = test.path().ends_with(".py") && case.suite.split_terminator('.').count() > suites.len();
    let is_other_module = names_a_module && !mentions(case, stem(file));
    !is_other_file && !is_other_module && suites.iter().all(|suite| mentions(case, suite))
}

fn is_name_with_any_parameters(test: &TestId, reported: &str) -> bool {
    let mut without_parameters = PARAMETER_MARKS.iter().filter_map(|mark| reported.split_once(mark));
    is_name(test, reported) || without_parameters.any(|(name, _parameters)| is_name(test, name))
}

fn is_name(test: &TestId, reported: &str) -> bool {
    if reported == test.leaf() || reported == test.name() || reported == test.name().replace("::", " ") {
        return true;
    }
    if test.path().ends_with("_spec.rb") && without_joints(reported) == without_joints(test.name()) {
        return true;
    }
    let before_leaf = reported.strip_suffix(test.leaf()).unwrap_or_default();
    if QUALIFIERS.iter().any(|qualifier| before_leaf.ends_with(qualifier)) {
        return true;
    }
    // A module path before our name must be the file's.
    let modules = reported.strip_suffix(test.name()).and_then(|rest| rest.strip_suffix("::"));
    modules.is_some_and(|modules| modules.split("::").all(|module| has_word(test.path(), module)))
}

/// Whether a word stands anywhere in a case's suite, names or file.
fn mentions(case: &Case, word: &str) -> bool {
    let file = case.file.as_deref().unwrap_or_default();
    has_word(&format!("{} {} {file}", case.suite, case.names.join(" ")), word)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    // A group such as RSpec's `#total` follows its class without a space.
    let is_joined_on = !word.starts_with(is_word_character);
    text.match_indices(word).any(|(start, _)| {
        (is_joined_on || !text[..start].ends_with(is_word_character))
            && !text[start + word.len()..].starts_with(is_word_character)
    })
}

/// Whether the cases differ in nothing but their parameters.
fn are_one_test(cases: &[&Case]) -> bool {
    fn base_name(case: &Case) -> Option<&str> {
        case.name().split(" with data set ").next()?.split(['[', '(', '#']).next()
    }
    cases.windows(2).all(|pair| pair[0].suite == pair[1].suite && base_name(pair[0]) == base_name(pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;

    /// Each reported case is written `suite|name`.
    fn found(test: &str, reported: &[&str]) -> Vec<String> {
        let to_case = |written: &&str| {
            let (suite, name) = written.split_once('|').unwrap();
            Case::new(suite, vec![name.into()], Outcome::Pass)
        };
        let cases: Vec<Case> = reported.iter().map(to_case).collect();
        let found = cases_of(&TestId::parse(test), &cases);
        found.iter().map(|case| format!("{}|{}", case.suite, case.name())).collect()
    }

    #[test]
    fn finds_the_test_in_any_spelling() {
        let rust = ["shop|a::tests::reads_twice", "shop|a::tests::reads"];
        assert_eq!(found("src/a.rs::tests::reads", &rust), [rust[1]]);

        let classes = ["t.test_a.AB|test_x", "t.test_a.A|test_x[1]"];
        assert_eq!(found("t/test_a.py::A::test_x", &classes), [classes[1]]);

        let titles = ["|wishlist adds", "|cart adds"];
        assert_eq!(found("a.test.js::cart::adds", &titles), [titles[1]]);

        let examples = ["spec.a_spec|Cart#tax is zero", "spec.a_spec|Cart#total is zero"];
        assert_eq!(found("spec/a_spec.rb::Cart::#total::is zero", &examples), [examples[1]]);

        let rows = ["PriceTest|testRounds with data set #0", r#"PriceTest|testRounds with data set "half (up)""#];
        assert_eq!(found("PriceTest.php::PriceTest::testRounds", &rows), rows);
        assert_eq!(found("PriceTest.php::PriceTest::testRounds[half (up)]", &rows), [rows[1]]);

        let modules = ["t.test_b|test_x", "t.test_a|test_x"];
        assert_eq!(found("t/test_a.py::test_x", &modules), [modules[1]]);
    }

    #[test]
    fn never_guesses_between_namesakes() {
        assert!(found("test_a.py::A::test_x", &["test_other.A|test_x"]).is_empty());
        assert!(found("src/lib.rs::tests::reads", &["shop|cart::tests::reads"]).is_empty());
        assert!(found("a.rb::test_x", &["One|test_x", "Two|test_x"]).is_empty());
    }
}
