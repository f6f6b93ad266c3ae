//! What a Python file uses.

use super::graph::{Edge, Node};
use super::index::{Index, dotted_names, pattern, quoted_words};
use super::paths;
use crate::runner::may_hide_tests;
use regex::Regex;
use std::sync::LazyLock;

/// An import statement. Its names may go on over several lines, in parentheses or after backslashes.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:from +(?<from>[^ \n]+) +)?import +(?<names>\((?:#[^\n]*|[^)])*\)|(?:\\\r?\n|[^\n#;])+)")
});

/// A call that imports anything but a plain string.
static COMPUTED_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:import|import_module|__import__)\([ \n]*(?:[^"' \n)]|["'][^"'\n]*["'] *[+%.])"#));

pub fn edges(index: &Index, file: &str) -> Vec<Edge> {
    let node = Node::file(file);
    let text = index.text(file);
    let mut edges = Vec::new();
    for name in module_names(&text) {
        // Importing `a.b.c` loads `a` and `a.b` too, and `c` may be no module at all.
        for module in paths::beginnings(&module_path(&name, file)) {
            let files = index.modules_ending_in(module).iter().filter(|used| used.ends_with(".py"));
            edges.extend(files.map(|used| node.uses(Node::file(used))));
        }
    }
    edges.extend(loaded_without_import(index, file, &text).map(|used| node.uses(Node::File(used))));
    if COMPUTED_IMPORT.is_match(&text) {
        edges.push(node.uses(Node::AnyPython));
    }
    edges
}

/// Every dotted name in the text that may be a module or a member of one. A relative name keeps its leading dots.
fn module_names(text: &str) -> Vec<String> {
    // A dotted string may be a plugin, a patch's target or a module to load.
    let mut names: Vec<String> = quoted_words(text).filter(|word| !word.starts_with('.')).map(String::from).collect();
    for import in IMPORT.captures_iter(text) {
        let prefix = match import.name("from").map(|from| from.as_str()) {
            None => String::new(),
            Some(dots) if dots.ends_with('.') => dots.to_owned(),
            Some(package) => format!("{package}."),
        };
        names.extend(dotted_names(&import["names"]).map(|name| format!("{prefix}{name}")));
        // `from package import *` has no names.
        names.push(prefix);
    }
    names
}

/// Turns a dotted name into a path. A relative name is resolved from the file that has it.
fn module_path(name: &str, file: &str) -> String {
    let absolute_part = name.trim_start_matches('.');
    let path = absolute_part.replace('.', "/");
    match name.len() - absolute_part.len() {
        0 => paths::join("", &path),
        dots => paths::join(paths::folder(file), &format!("{}{path}", "../".repeat(dots - 1))),
    }
}

/// Python loads the `__init__.py` of each package around a file, and pytest each `conftest.py` above a test.
fn loaded_without_import(index: &Index, file: &str, text: &str) -> impl Iterator<Item = String> {
    let is_test = may_hide_tests(index.root, file) || text.contains("def test");
    let names: &[&str] = if is_test { &["conftest.py", "__init__.py"] } else { &["__init__.py"] };
    let candidates =
        paths::folders_above(file).flat_map(move |folder| names.iter().map(|name| paths::join(folder, name)));
    candidates.filter(|candidate| index.has(candidate))
}
