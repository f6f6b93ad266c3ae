//! The names that a file brings in from elsewhere.

use std::collections::HashMap;

#[derive(Default)]
pub struct Imports {
    /// The dotted path for which each local name stands.
    paths: HashMap<String, String>,
    /// The modules whose every name was imported.
    wildcards: Vec<String>,
}

impl Imports {
    pub fn add(&mut self, local_name: &str, path: impl Into<String>) {
        self.paths.insert(local_name.to_owned(), path.into());
    }

    pub fn add_wildcard(&mut self, module: impl Into<String>) {
        self.wildcards.push(module.into());
    }

    pub(super) fn path_of(&self, local_name: &str) -> Option<&str> {
        self.paths.get(local_name).map(String::as_str)
    }

    /// The paths for which a name would stand if it came from a wildcard import.
    pub(super) fn wildcard_paths(&self, name: &str) -> impl Iterator<Item = String> {
        self.wildcards.iter().map(move |module| format!("{module}.{name}"))
    }
}
