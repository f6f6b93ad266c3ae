//! Finds the tests that cover a test, or that it covers, without looking at all the others.

use super::TestId;
use std::collections::BTreeMap;
use std::ops::Bound;

/// An ID can only cover a longer one that goes on with one of these.
const BOUNDARIES: [char; 4] = [':', '/', '[', '('];

/// Values by test ID.
#[derive(Debug)]
pub struct TestIndex<T> {
    entries: BTreeMap<String, (TestId, T)>,
}

impl<T> TestIndex<T> {
    pub fn insert(&mut self, test: TestId, value: T) {
        self.entries.insert(test.to_string(), (test, value));
    }

    /// The values of `test` itself, and of the tests, suites, files and folders that it lies inside.
    pub fn covering<'a>(&'a self, test: &'a TestId) -> impl Iterator<Item = &'a T> {
        let text = test.as_str();
        let ends = text.match_indices(BOUNDARIES).map(|(end, _)| end).chain([text.len()]);
        let beginnings = ends.filter_map(|end| self.entries.get(&text[..end]));
        beginnings.filter(|(outer, _)| outer.covers(test)).map(|(_, value)| value)
    }

    /// The values of the tests that lie inside `test`, without its own.
    pub fn inside<'a>(&'a self, test: &'a TestId) -> impl Iterator<Item = &'a T> {
        let later = self.entries.range::<str, _>((Bound::Excluded(test.as_str()), Bound::Unbounded));
        let longer = later.take_while(|(text, _)| text.starts_with(test.as_str()));
        longer.filter(|(_, (inner, _))| test.covers(inner)).map(|(_, (_, value))| value)
    }

    /// Whether `test` is here, and no other ID here covers it.
    pub fn is_outermost(&self, test: &TestId) -> bool {
        self.entries.contains_key(test.as_str()) && self.covering(test).count() == 1
    }

    /// Whether any ID here covers `test`, or is covered by it.
    pub fn overlaps(&self, test: &TestId) -> bool {
        self.covering(test).next().is_some() || self.inside(test).next().is_some()
    }
}

impl<T> FromIterator<(TestId, T)> for TestIndex<T> {
    fn from_iter<Pairs: IntoIterator<Item = (TestId, T)>>(pairs: Pairs) -> Self {
        let mut index = Self { entries: BTreeMap::new() };
        for (test, value) in pairs {
            index.insert(test, value);
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn finds_what_comparing_every_pair_finds() {
        let files = ["t", "t/a.py", "t/a.py::", "a.go::", "a.js::", "A.cs::"];
        let pieces = ["a", "ab", "::", "/", "[1]", "(x)", " "];
        let mut random = fastrand::Rng::with_seed(7);
        let mut random_id = || {
            let name: String = (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            TestId::parse(&format!("{}{name}", files[random.usize(..files.len())]))
        };
        let ids: BTreeSet<TestId> = (0..600).map(|_| random_id()).collect();
        let index: TestIndex<&TestId> = ids.iter().map(|id| (id.clone(), id)).collect();
        for id in &ids {
            let found: BTreeSet<&TestId> = index.covering(id).chain(index.inside(id)).copied().collect();
            let expected: BTreeSet<&TestId> = ids.iter().filter(|other| other.covers(id) || id.covers(other)).collect();
            assert_eq!(found, expected, "{id}");
        }
    }
}
