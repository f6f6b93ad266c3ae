//! Whether a framework's own command runs some tests in a given order, without our helper.

use super::conditions;
use super::project::Project;
use super::runner::Framework;
use crate::model::{Conditions, TestId};

/// Whether each of the tests that are to run first comes before the next, and the last before the judged test.
pub fn is_kept<Used: Framework>(project: &Project, conditions: &Conditions) -> bool {
    let own = &project.target.test;
    // They are loaded in this order.
    let mut files = conditions::other_files(project, conditions);
    files.push(own.path());
    let place = |test: &TestId| {
        let file = files.iter().position(|file| *file == test.path());
        // Only the source of the test's own file is known, and the tests of others are usually given in their order.
        let in_file = if test.path() == own.path() { project.titles.position_of(test.name())? } else { 0 };
        Some((file, in_file))
    };
    let runs_before = |first: &TestId, second: &TestId| match outer_of(first, second) {
        Some(outer) if Used::RUNS_INNER_GROUPS_LAST => outer == first,
        _ => place(first).zip(place(second)).is_some_and(|(first, second)| first <= second),
    };
    let listed = conditions.tests_before();
    let order: Vec<&TestId> = listed.iter().chain((!listed.contains(own)).then_some(own)).collect();
    order.windows(2).all(|pair| runs_before(pair[0], pair[1]))
}

/// The one of two tests whose own group has the other in an inner group. What is outside all groups counts as one
/// group for all files.
fn outer_of<'a>(one: &'a TestId, other: &'a TestId) -> Option<&'a TestId> {
    let is_around = |outer: &TestId, inner: &TestId| {
        let outer_groups: Vec<&str> = outer.suites().collect();
        let inner_groups: Vec<&str> = inner.suites().collect();
        let shares_groups = outer_groups.is_empty() || outer.path() == inner.path();
        shares_groups && inner_groups.len() > outer_groups.len() && inner_groups.starts_with(&outer_groups)
    };
    if is_around(one, other) { Some(one) } else { is_around(other, one).then_some(other) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_outer_only_to_the_groups_within_its_own() {
        let outer =
            |one: &str, other: &str| outer_of(&TestId::parse(one), &TestId::parse(other)).map(TestId::to_string);
        assert_eq!(outer("a.js::cart::tax::adds", "a.js::cart::empties").as_deref(), Some("a.js::cart::empties"));
        assert_eq!(outer("b.js::starts", "a.js::cart::empties").as_deref(), Some("b.js::starts"));
        assert_eq!(outer("a.js::cart::tax::adds", "b.js::cart::empties"), None);
        assert_eq!(outer("a.js::cart::tax::adds", "a.js::shop::opens"), None);
    }
}
