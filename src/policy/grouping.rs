//! The groups under which tests' histories are listed.

use super::history::TestHistory;
use crate::model::{TestId, string_enum};
use std::collections::HashMap;

string_enum! {
    #[derive(Default)]
    Grouping {
        #[default]
        None = "none",
        File = "file",
        Owner = "owner",
        /// The test's commonest failure.
        Failure = "failure",
    }
}

/// The heading that each test stands under.
pub type Headings = HashMap<TestId, String>;

/// Brings the tests of each group together. A group stands where its first test stood, and keeps its order.
/// `kind_of` gives the same text for two failures' messages if they say the same.
pub fn group(tests: &mut [TestHistory], grouping: Grouping, kind_of: impl Fn(&str) -> String) -> Headings {
    let mut groups: HashMap<String, (usize, String)> = HashMap::new();
    let mut places = HashMap::new();
    for (index, test) in tests.iter().enumerate() {
        let Some(heading) = heading_of(test, grouping) else { return Headings::new() };
        let key = if grouping == Grouping::Failure { kind_of(heading) } else { heading.to_owned() };
        places.insert(test.id.clone(), groups.entry(key).or_insert_with(|| (index, heading.to_owned())).clone());
    }
    tests.sort_by_cached_key(|test| places.get(&test.id).map(|(first, _)| *first));
    places.into_iter().map(|(test, (_, heading))| (test, heading)).collect()
}

fn heading_of(test: &TestHistory, grouping: Grouping) -> Option<&str> {
    match grouping {
        Grouping::None => None,
        Grouping::File if test.id.is_only_a_path() => Some("No known file"),
        Grouping::File => Some(test.id.path()),
        Grouping::Owner => Some(test.owner.as_deref().unwrap_or("No owner")),
        Grouping::Failure => Some(test.failures.first().map_or("No failure", |failure| &failure.message)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FailureGroup;
    use crate::policy::history::Facts;

    fn grouped(grouping: Grouping) -> Vec<String> {
        let test = |(id, owner, message): (&str, Option<&str>, &str)| {
            let campaign_failures = vec![FailureGroup { signature: id.into(), count: 1, message: message.into() }];
            let facts = Facts { owner: owner.map(Into::into), campaign_failures, ..Facts::default() };
            TestHistory::of(TestId::parse(id), facts)
        };
        let mut tests =
            [("z.py::a", None, "busy"), ("y.py::b", Some("@pay"), "BUSY"), ("z.py::c", Some("@pay"), "lost")].map(test);
        let headings = group(&mut tests, grouping, str::to_lowercase);
        tests.iter().map(|test| format!("{} {}", test.id.name(), headings.get(&test.id).map_or("", |it| it))).collect()
    }

    #[test]
    fn a_group_stands_where_its_worst_test_stood() {
        assert_eq!(grouped(Grouping::None), ["a ", "b ", "c "]);
        assert_eq!(grouped(Grouping::File), ["a z.py", "c z.py", "b y.py"]);
        assert_eq!(grouped(Grouping::Owner), ["a No owner", "b @pay", "c @pay"]);
        assert_eq!(grouped(Grouping::Failure), ["a busy", "b busy", "c lost"]);
    }
}
