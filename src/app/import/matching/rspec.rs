//! Finds a reported RSpec example by its file and its full description.

use crate::model::TestId;
use crate::report::Case;
use crate::runner::ExampleNames;
use std::collections::HashMap;

pub(super) struct Specs {
    /// The spec files under their names alone.
    files: HashMap<String, Vec<String>>,
    examples: ExampleNames,
}

impl Specs {
    pub fn new(files: &[String], tests: &[TestId]) -> Self {
        let mut specs = Self { files: HashMap::new(), examples: ExampleNames::new(tests) };
        for path in files.iter().filter(|path| path.ends_with("_spec.rb")) {
            specs.files.entry(file_name(path).to_owned()).or_default().push(path.clone());
        }
        specs
    }

    pub fn find(&self, case: &Case) -> Option<TestId> {
        let file = self.file_of(case)?;
        // RSpec's own JSON gives the groups and the example's title apart.
        let groups = case.names.iter().rev().skip(1).rev().filter(|name| !is_worker(name));
        let description = groups.map(String::as_str).chain([case.name()]).collect::<Vec<_>>().join(" ");
        let spelled_out = |description| self.examples.spelled_out(file, description);
        let known = spelled_out(&description).or_else(|| spelled_out(case.name()));
        Some(known.cloned().unwrap_or_else(|| self.examples.id_of(file, &description)))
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
