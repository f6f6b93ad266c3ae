//! Gives an example its ID, from the full description by which RSpec reports it. `run` and `import` both use this.

use crate::model::TestId;
use crate::runner::words::{split_off_number, without_joints};
use std::collections::HashMap;

/// The examples that the source spells out, under their files and their titles without joints.
pub struct ExampleNames(HashMap<(String, String), Vec<TestId>>);

impl ExampleNames {
    pub fn new(tests: &[TestId]) -> Self {
        let mut examples: HashMap<_, Vec<TestId>> = HashMap::new();
        for test in tests.iter().filter(|test| test.path().ends_with("_spec.rb") && !test.is_only_a_path()) {
            examples.entry((test.path().to_owned(), without_joints(test.name()))).or_default().push(test.clone());
        }
        Self(examples)
    }

    /// The example of a file whose titles make up this description.
    pub fn spelled_out(&self, file: &str, description: &str) -> Option<&TestId> {
        let alike = self.0.get(&(file.to_owned(), without_joints(description)))?;
        // Titles may differ only in their spaces or quotes, and an ID lacks the quotes at either end of a title.
        let description = as_described(description);
        let fitting = alike.iter().filter(|test| is_subsequence(&as_described(test.name()), &description));
        fitting.max_by_key(|test| test.name().len()).or(alike.first())
    }

    /// An example that the file does not spell out goes by its description: a shared one, or one with a computed title.
    pub fn id_of(&self, file: &str, description: &str) -> TestId {
        if let Some(test) = self.spelled_out(file, description) {
            return test.clone();
        }
        let (name, number) = split_off_number(description);
        match self.spelled_out(file, name) {
            Some(first) if number > 1 => format!("{first} #{number}").into(),
            _ => TestId::new(file, description),
        }
    }
}

/// Titles as RSpec joins them, without the source's escapes. `Examples.exact_key` does the same in Ruby.
fn as_described(titles: &str) -> String {
    titles.replace("::", " ").replace(" #", "#").replace(" .", ".").replace('\\', "")
}

/// Whether `whole` has all the characters of `part`, in their order.
fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().all(|character| rest.any(|other| other == character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_leads_to_the_titles_that_make_it() {
        let in_source = ["Cart::#total::is zero", "Cart::takes ", "Cart::takes ' "];
        let names = ExampleNames::new(&in_source.map(|name| TestId::new("a_spec.rb", name)));
        for (description, name) in [
            ("Cart#total is zero", "Cart::#total::is zero"),
            ("Cart#total is zero #2", "Cart::#total::is zero #2"),
            ("Cart takes ''", "Cart::takes "),
            ("Cart takes ' '", "Cart::takes ' "),
            ("Cart behaves like a list is empty", "Cart behaves like a list is empty"),
        ] {
            assert_eq!(names.id_of("a_spec.rb", description).name(), name);
        }
    }
}
