//! Chooses among tests by what a person has typed or pasted.

use crate::model::printed_name::{self, PackageOf};
use crate::model::{TestId, text};
use crate::runner::title_pattern::{TitlePattern, is_script};
use anyhow::{Result, bail};
use std::collections::BTreeSet;

/// How many tests are listed when a name fits several.
const MAX_LISTED: usize = 15;

/// How well what was typed fits a test's ID, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    WholeId,
    /// It is the end of the ID, from the start of a name on.
    WholeName,
    Part,
    PartInAnotherCase,
}

impl Fit {
    fn of(typed: &str, test: &TestId) -> Option<Self> {
        let id = test.as_str();
        if id == typed {
            Some(Self::WholeId)
        } else if id.strip_suffix(typed).is_some_and(|rest| rest.ends_with("::") || rest.ends_with('/')) {
            Some(Self::WholeName)
        } else if id.contains(typed) {
            Some(Self::Part)
        } else if id.to_lowercase().contains(&typed.to_lowercase()) {
            Some(Self::PartInAnotherCase)
        } else {
            None
        }
    }
}

/// The test that fits best what was typed. It is an error if several fit equally well.
pub fn choose(typed: &str, tests: &[TestId], package_of: PackageOf) -> Result<Option<TestId>> {
    let fits: Vec<Option<Fit>> = tests.iter().map(|test| Fit::of(typed, test)).collect();
    let best_fit = fits.iter().flatten().min().copied();
    if best_fit.is_none_or(|fit| fit > Fit::WholeName) {
        let as_printed = printed_fits(typed, tests, package_of);
        if !as_printed.is_empty() {
            return only_one(typed, as_printed.iter().collect());
        }
    }
    let Some(best_fit) = best_fit else { return Ok(None) };
    let best: BTreeSet<&TestId> =
        tests.iter().zip(fits).filter_map(|(test, fit)| (fit == Some(best_fit)).then_some(test)).collect();
    only_one(typed, best)
}

/// The tests that a line of a log may mean. A title is tried as it is first, since it may look like a decoration.
pub fn printed_fits(line: &str, tests: &[TestId], package_of: PackageOf) -> Vec<TestId> {
    let name = printed_name::without_decoration(line);
    let fits_of = |name: &str| Some(printed_name::best_fits(name, tests, package_of)).filter(|fits| !fits.is_empty());
    let fits_of_template = || printed_name::best_fits(&name, &with_titles_filled_in(&name, tests), package_of);
    fits_of(line).or_else(|| fits_of(&name)).unwrap_or_else(fits_of_template)
}

/// The JavaScript tests whose titles have placeholders that the titles in `name` can fill, under those titles.
fn with_titles_filled_in(name: &str, tests: &[TestId]) -> Vec<TestId> {
    let joint = if name.contains(" › ") { " › " } else { " > " };
    let printed: Vec<&str> = name.split(joint).collect();
    let fill_in = |test: &TestId| {
        let mut titles: Vec<&str> = test.suites().chain([test.leaf()]).collect();
        for (title, printed) in titles.iter_mut().rev().zip(printed.iter().rev()) {
            let pattern = TitlePattern::new(title);
            // A title that is only a placeholder would fit any slip of the pen.
            let fits_anything = pattern.precision() == 0 && !name.contains(joint);
            if fits_anything || !pattern.fits(printed) {
                return None;
            }
            *title = printed;
        }
        Some(TestId::new(test.path(), &titles.join("::")))
    };
    tests.iter().filter(|test| is_script(test.path())).filter_map(fill_in).collect()
}

pub fn only_one(typed: &str, best: BTreeSet<&TestId>) -> Result<Option<TestId>> {
    if best.len() <= 1 {
        return Ok(best.into_iter().next().cloned());
    }
    let mut listed: Vec<String> = best.iter().take(MAX_LISTED).map(|test| text::one_line(test.as_str())).collect();
    if best.len() > MAX_LISTED {
        listed.push(format!("and {} more", best.len() - MAX_LISTED));
    }
    bail!("`{typed}` fits {} tests. Name one of them:\n  {}", best.len(), listed.join("\n  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(typed: &str, ids: &[&str]) -> Result<Option<String>> {
        let tests: Vec<TestId> = ids.iter().map(|id| TestId::from(id.to_string())).collect();
        Ok(choose(typed, &tests, &|_| None)?.map(|test| test.to_string()))
    }

    #[test]
    fn a_whole_name_wins_over_a_part_and_a_part_over_another_case() {
        let ids = ["a.py::test_pay", "a.py::test_pay_late", "a.py::test_LATE"];
        assert_eq!(chosen("test_pay", &ids).unwrap().as_deref(), Some("a.py::test_pay"));
        assert_eq!(chosen("late", &ids).unwrap().as_deref(), Some("a.py::test_pay_late"));
        assert_eq!(chosen("PAY_LATE", &ids).unwrap().as_deref(), Some("a.py::test_pay_late"));
        assert_eq!(chosen("refund", &ids).unwrap(), None);
    }

    #[test]
    fn a_printed_title_fills_in_a_template() {
        let ids = ["a.js::cart::adds %i items", "a.js::cart::${name}", "a.js::till::adds %i items"];
        assert_eq!(chosen("till › adds 2 items", &ids).unwrap().as_deref(), Some("a.js::till::adds 2 items"));
        assert_eq!(chosen("● cart › empty", &ids).unwrap().as_deref(), Some("a.js::cart::empty"));
        assert_eq!(chosen("nonsense", &ids).unwrap(), None);
    }

    #[test]
    fn tests_that_fit_equally_well_are_listed_once_each() {
        let error = chosen("adds", &["b.js::adds", "a.js::adds", "a.js::adds"]).unwrap_err();
        assert_eq!(error.to_string(), "`adds` fits 2 tests. Name one of them:\n  a.js::adds\n  b.js::adds");
    }
}
