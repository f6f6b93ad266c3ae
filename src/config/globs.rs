//! Patterns for paths, written as in `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs {
    /// `None` if there are no patterns.
    matcher: Option<Gitignore>,
}

impl TryFrom<Vec<String>> for Globs {
    type Error = ignore::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        let mut builder = GitignoreBuilder::new("");
        for pattern in &patterns {
            // People write `./docs` for the folder at the root, which `.gitignore` spells as `/docs`.
            let anchored = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            builder.add_line(None, anchored)?;
        }
        Ok(Self { matcher: Some(builder.build()?) })
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.matcher.is_none()
    }

    /// Whether the patterns cover the file at `path`, which is relative to the root, or a folder above that file.
    pub fn matches(&self, path: &str) -> bool {
        let Some(matcher) = &self.matcher else { return false };
        let is_folder = false;
        matcher.matched_path_or_any_parents(path.trim_start_matches('/'), is_folder).is_ignore()
    }
}
