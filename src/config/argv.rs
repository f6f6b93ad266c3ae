//! A configured command: a list of words, which may hold placeholders such as `{{.Test}}`.

use crate::model::string_enum;
use regex::{Captures, Regex};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;
use std::sync::LazyLock;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *\.([A-Za-z0-9_]*) *\}\}").expect("a valid pattern"));

string_enum! {
    /// docs/config.md says what each stands for.
    Placeholder {
        File = "File",
        Dir = "Dir",
        Test = "Test",
        Name = "Name",
        Id = "ID",
        Line = "Line",
        Report = "Report",
    }
}

impl Placeholder {
    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|placeholder| placeholder.as_str() == name)
    }
}

/// A program and its arguments. It is never empty, and all its placeholders are known ones.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Argv(Vec<String>);

impl Argv {
    /// A command that was typed, and whose placeholders are never filled.
    pub fn of_words(words: Vec<String>) -> Self {
        Self(words)
    }

    /// The words as they were written.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn mentions(&self, placeholder: Placeholder) -> bool {
        self.placeholder_names().any(|name| name == placeholder.as_str())
    }

    /// Fills each placeholder once, so a value that looks like a placeholder stays text.
    pub fn fill(&self, value_of: impl Fn(Placeholder) -> String) -> Vec<String> {
        let replacement = |found: &Captures| Placeholder::named(&found[1]).map(&value_of).unwrap_or_default();
        self.0.iter().map(|word| PLACEHOLDER.replace_all(word, replacement).into_owned()).collect()
    }

    fn placeholder_names(&self) -> impl Iterator<Item = &str> {
        let placeholders = self.0.iter().flat_map(|word| PLACEHOLDER.captures_iter(word));
        placeholders.filter_map(|found| Some(found.get(1)?.as_str()))
    }

    fn check(&self) -> Result<(), String> {
        if self.0.first().is_none_or(String::is_empty) {
            return Err("the list must name a program".into());
        }
        if let Some(name) = self.placeholder_names().find(|name| Placeholder::named(name).is_none()) {
            let known: Vec<&str> = Placeholder::ALL.iter().map(|placeholder| placeholder.as_str()).collect();
            return Err(format!("unknown placeholder {{{{.{name}}}}}; the known ones are {}", known.join(", ")));
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Argv {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ArgvVisitor)
    }
}

/// It exists for its message to those who write a shell string in place of a list.
struct ArgvVisitor;

impl<'de> Visitor<'de> for ArgvVisitor {
    type Value = Argv;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(r#"a list such as ["./run-one", "{{.Test}}"], never a shell string"#)
    }

    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<Argv, List::Error> {
        let mut argv = Argv(Vec::new());
        while let Some(word) = list.next_element()? {
            argv.0.push(word);
        }
        argv.check().map_err(de::Error::custom)?;
        Ok(argv)
    }
}
