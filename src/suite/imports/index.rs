//! The repository's files, arranged for looking up what an import means.

use super::paths;
use crate::model::encoding;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// A larger file is generated, and is taken to import nothing.
const LARGEST_SOURCE: u64 = 8 << 20;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`]([^"'` \n]+)["'`]"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_.-]+"));

pub struct Index<'a> {
    pub root: &'a Path,
    in_order: &'a [String],
    files: HashSet<&'a str>,
    /// Each file under every tail of its module's path, since the roots of imports are not known.
    by_module_tail: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Index<'a> {
    pub fn new(root: &'a Path, files: &'a [String]) -> Self {
        let mut by_module_tail: HashMap<&str, Vec<&str>> = HashMap::new();
        for file in files {
            for tail in paths::tails(paths::module(file)) {
                by_module_tail.entry(tail).or_default().push(file);
            }
        }
        Self { root, in_order: files, files: files.iter().map(String::as_str).collect(), by_module_tail }
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    pub fn files_named(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.in_order.iter().map(String::as_str).filter(move |file| paths::file_name(file) == name)
    }

    /// The files whose module's path ends with `tail`.
    pub fn modules_ending_in(&self, tail: &str) -> &[&'a str] {
        self.by_module_tail.get(tail).map_or(&[], Vec::as_slice)
    }

    /// The nearest folder above a file that has a manifest of this name.
    pub fn package_of<'file>(&self, file: &'file str, manifest: &str) -> Option<&'file str> {
        paths::folders_above(file).find(|folder| self.has(&paths::join(folder, manifest)))
    }

    /// A file's text, which is empty if the file cannot be read.
    pub fn text(&self, file: &str) -> String {
        let path = self.root.join(file);
        let is_source = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < LARGEST_SOURCE);
        if !is_source {
            return String::new();
        }
        encoding::decode(&fs::read(path).unwrap_or_default()).into_owned()
    }
}

/// Compiles a pattern that is written in our own source.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The string literals without spaces in a text. They may be paths or the names of modules.
pub fn quoted_words(text: &str) -> impl Iterator<Item = &str> {
    QUOTED.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The names in a text, with any dots between their parts.
pub fn dotted_names(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|name| name.as_str())
}
