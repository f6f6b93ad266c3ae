//! What a pulled record must be like before it is stored. Anyone who can push to the remote may have written it.

use crate::model::conditions::{Delays, Loading};
use crate::model::{Conditions, Millis, Tally, TestId};
use anyhow::{Result, anyhow, ensure};
use std::path::{Component, Path};

/// No real count comes near this, and sums of such counts cannot overflow.
const LARGEST_COUNT: u32 = 1_000_000;

/// Tells whether a file, given its path from the repository's root, may be handed to a runner as a test's file.
pub type MayRun<'a> = &'a dyn Fn(&str) -> bool;

/// Whether a path stays below the root, and no runner could take it for an option or for a file of options.
pub(super) fn is_inside_repository(path: &str) -> bool {
    let is_plain = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
    !path.is_empty() && !path.starts_with(['-', '@']) && Path::new(path).components().all(is_plain)
}

pub(super) fn path(path: &str) -> Result<()> {
    ensure!(is_inside_repository(path), "it names {path}, which is no file of the repository");
    Ok(())
}

/// Conditions must be ones that `flakelab provoke` would take, and may run nothing but tests.
pub(super) fn conditions(conditions: &Conditions, may_run: MayRun) -> Result<()> {
    for condition in conditions.iter() {
        condition
            .axis()
            .parse(&condition.flag_values())
            .map_err(|problem| anyhow!("a condition is wrong: {problem}"))?;
    }
    let tests = conditions.tests_before().iter().chain(conditions.tests_beside()).map(TestId::path);
    let loaded = conditions.get::<Loading>().into_iter().flat_map(|loading| &loading.0).map(String::as_str);
    for file in tests.chain(loaded) {
        path(file)?;
        ensure!(may_run(file), "it would run {file}, which holds no test");
    }
    let mut delays = conditions.get::<Delays>().into_iter().flat_map(|delays| &delays.0);
    delays.try_for_each(|delay| path(&delay.place.file))
}

pub(super) fn counts(counts: impl IntoIterator<Item = u32>) -> Result<()> {
    ensure!(counts.into_iter().all(|count| count <= LARGEST_COUNT), "a count is too large to be true");
    Ok(())
}

pub(super) fn tallies(tallies: impl IntoIterator<Item = Tally>) -> Result<()> {
    counts(tallies.into_iter().flat_map(|tally| [tally.passes, tally.fails, tally.errors]))
}

/// A result that was dated in the future would stay the latest, and hide all that came after it.
pub(super) fn time(at: Millis, now: Millis) -> Millis {
    at.clamp(1, now)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::conditions::{After, Copies};

    #[test]
    fn conditions_may_name_only_tests_of_the_repository() {
        let is_taken = |given: Conditions| conditions(&given, &|file| file != "deploy.py").is_ok();
        let after = |test: &str| Conditions::of(After(vec![TestId::parse(test)]));
        assert!(is_taken(after("tests/test_a.py::test_b[../-x]")));
        for test in ["-pevil", "@options.txt", "/tmp/test_a.py::b", "tests/../../test_a.py::b", "deploy.py::b", "::b"] {
            assert!(!is_taken(after(test)), "{test}");
        }
        assert!(!is_taken(Conditions::of(Loading(vec!["deploy.py".into()]))));
        assert!(!is_taken(Conditions::of(Delays(vec!["../secret.py:1=5".parse().unwrap()]))));
        assert!(!is_taken(Conditions::of(Copies(u32::MAX))));
    }
}
