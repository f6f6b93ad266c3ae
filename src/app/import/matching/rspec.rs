//! Finds a reported RSpec example by its file and its full description.

use crate::model::TestId;
use crate::report::Case;
use crate::runner::without_joints;
use std::collections::HashMap;

pub(super) struct Specs {
    /// The spec files under their names alone.
    files: HashMap<String, Vec<String>>,
    /// The examples under their files and their descriptions without joints.
    examples: HashMap<(String, String), Vec<TestId>>,
}

impl Specs {
    pub fn new(files: &[String], tests: &[TestId]) -> Self {
        let mut specs = Self { files: HashMap::new(), examples: HashMap::new() };
        for path in files.iter().filter(|path| path.ends_with("_spec.rb")) {
            specs.files.entry(file_name(path).to_owned()).or_default().push(path.clone());
        }
        for test in tests.iter().filter(|test| test.path().ends_with("_spec.rb")) {
            specs.examples.entry((test.path().to_owned(), without_joints(test.name()))).or_default().push(test.clone());
        }
        specs
    }

    /// An example that the file does not spell out goes by its description: a shared one, or one with a computed title.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let file = self.file_of(case)?;
        // RSpec's own JSON gives the groups and the example's title apart.
        let groups = case.names.iter().rev().skip(1).rev().filter(|name| !is_worker(name));
        let description = groups.map(String::as_str).chain([case.name()]).collect::<Vec<_>>().join(" ");
        let examples = |description| self.examples.get(&(file.to_owned(), without_joints(description)));
        if let Some(examples) = examples(&description).or_else(|| examples(case.name())) {
            return examples.first().cloned();
        }
        let second_listing = description.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
        let numbered =
            second_listing.and_then(|(rest, number)| Some(format!("{} #{number}", examples(rest)?.first()?)));
        Some(numbered.map_or_else(|| TestId::new(file, &description), TestId::from))
    }

    /// The JUnit formatter's class is the file's path with dots.
    fn file_of(&self, case: &Case) -> Option<&str> {
        let from_class = || format!("{}.rb", case.suite.replace('.', "/"));
        let reported = case.file.clone().unwrap_or_else(from_class);
        let reported = format!("/{}", reported.trim_start_matches("./"));
        let namesakes = self.files.get(file_name(&reported))?;
        if let Some(path) =
            namesakes.iter().filter(|path| reported.ends_with(&format!("/{path}"))).max_by_key(|path| path.len())
        {
            return Some(path);
        }
        // RSpec ran in a folder inside the repository.
        let mut inside = namesakes.iter().filter(|path| path.ends_with(&reported));
        inside.next().filter(|_| inside.next().is_none()).map(String::as_str)
    }
}

/// Whether a suite's name is the one that the JUnit formatter gives a whole process: `rspec`, `rspec2` and so on.
pub fn is_worker(suite: &str) -> bool {
    suite.strip_prefix("rspec").is_some_and(|number| number.chars().all(|character| character.is_ascii_digit()))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
