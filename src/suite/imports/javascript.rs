//! What a JavaScript or TypeScript file uses.

use super::graph::{Edge, Node};
use super::index::{Index, pattern};
use super::paths::{self, SCRIPT_ENDINGS};
use regex::Regex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::LazyLock;

const MANIFEST: &str = "package.json";

/// A string that names a module. After the keywords in `loads` it surely does, and after the others it may.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let keyword = r"(?<loads>from|import|require[A-Za-z]*)|Require[A-Za-z]*|[mM]ock|resolve|URL";
    pattern(&format!(r#"(?:{keyword})[ (\n]*["'`](?<specifier>[^"'`\n]+)["'`]"#))
});

/// A call that imports anything but a plain string, or Vite's import of many files by a pattern.
static COMPUTED_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:require|requireActual|import)\([ \n]*(?:[^"' \n)]|["'][^"'\n]*["'] *[+%.])|meta\.glob"#)
});

/// Node's own modules, which can be imported without `node:` in front.
const BUILT_IN_MODULES: &str = "assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 \
    https module net os path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 \
    vm worker_threads zlib";

/// The folders of the repository's own npm packages, by name.
pub struct Packages<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Packages<'a> {
    pub fn read(index: &Index<'a>) -> Self {
        let mut folders: HashMap<String, Vec<&str>> = HashMap::new();
        for file in index.files_named(MANIFEST) {
            let manifest: Value = serde_json::from_str(&index.text(file)).unwrap_or_default();
            if let Some(name) = manifest["name"].as_str() {
                folders.entry(name.into()).or_default().push(paths::folder(file));
            }
        }
        Self(folders)
    }
}

/// Whether a runner's config may load the file for every test, with no import to show for it.
pub fn is_set_up_file(file: &str) -> bool {
    let name = paths::file_name(file).to_lowercase();
    SCRIPT_ENDINGS.contains(&paths::ending(&name)) && (name.contains("setup") || name.contains(".config."))
}

pub fn edges(index: &Index, packages: &Packages, file: &str) -> Vec<Edge> {
    let node = Node::file(file);
    let mut edges = Vec::new();
    if let Some(package) = index.package_of(file, MANIFEST) {
        edges.push(Node::NpmPackage(package.into()).uses(node.clone()));
    }
    let text = index.text(file);
    let mut has_unknown_import = COMPUTED_IMPORT.is_match(&text);
    for found in SPECIFIER.captures_iter(&text) {
        // A bundler's query, as in `./logo.svg?raw`, is no part of the path.
        let specifier = found["specifier"].split('?').next().unwrap_or_default();
        if specifier.starts_with('.') {
            edges.extend(resolve_relative(index, file, specifier).into_iter().map(|used| node.uses(used)));
            continue;
        }
        let used = resolve_bare(index, packages, specifier);
        if used.is_empty() && found.name("loads").is_some() && !is_external(index, file, specifier) {
            has_unknown_import = true;
        }
        edges.extend(used.into_iter().map(|used| node.uses(used)));
    }
    if has_unknown_import {
        edges.push(node.uses(Node::AnyScript));
    }
    edges
}

fn resolve_relative(index: &Index, file: &str, specifier: &str) -> Vec<Node> {
    let path = paths::join(paths::folder(file), specifier);
    let module = if path.is_empty() { "index" } else { paths::module(&path) };
    let files = index.modules_ending_in(module).iter().filter(|candidate| paths::module(candidate) == module);
    files.map(|used| Node::file(used)).collect()
}

/// A specifier without a leading dot may be a package of this repository, or an alias such as `@/cart` or `~lib/cart`.
fn resolve_bare(index: &Index, packages: &Packages, specifier: &str) -> Vec<Node> {
    let folders = paths::beginnings(specifier).filter_map(|name| packages.0.get(name)).flatten();
    let mut used: Vec<Node> = folders.map(|&folder| Node::NpmPackage(folder.into())).collect();

    let without_sigil = specifier.trim_start_matches(['@', '~', '#']);
    let without_alias = specifier.split_once('/').map(|(_alias, path)| path);
    for path in [without_sigil].into_iter().chain(without_alias) {
        used.extend(index.modules_ending_in(paths::module(path)).iter().map(|file| Node::file(file)));
    }
    used
}

/// Whether a specifier is Node's own, or a package that is installed or asked for, rather than an alias.
fn is_external(index: &Index, file: &str, specifier: &str) -> bool {
    let has_scheme_or_is_prose = specifier.contains([':', ' ']);
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let package = specifier.split('/').take(name_parts).collect::<Vec<_>>().join("/");
    let is_dependency_of = |folder: &str| {
        index.root.join(folder).join("node_modules").join(&package).exists()
            || index.text(&paths::join(folder, MANIFEST)).contains(&format!("\"{package}\""))
    };
    has_scheme_or_is_prose
        || BUILT_IN_MODULES.split(' ').any(|built_in| built_in == package)
        || paths::folders_above(file).any(is_dependency_of)
}
