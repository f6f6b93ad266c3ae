//! What a Rust file uses, and which crates use which.

use super::graph::{Edge, Node};
use super::index::{Index, quoted_words};
use super::paths;
use std::collections::{BTreeMap, BTreeSet};
use toml::{Table, Value};

const MANIFEST: &str = "Cargo.toml";
/// Before the 2024 edition, Cargo also takes the spellings with an underscore.
const DEPENDENCY_TABLES: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

/// A crate is compiled as one, so all its files use each other. Only its integration tests stand apart.
pub fn edges(index: &Index, file: &str) -> Vec<Edge> {
    let Some(package) = index.package_of(file, MANIFEST) else { return Vec::new() };
    let node = Node::file(file);
    let own_crate = Node::Crate(package.into());
    let text = index.text(file);

    // `include!` and `#[path]` can reach a file anywhere.
    let named =
        quoted_words(&text).filter(|word| word.ends_with(".rs")).map(|path| paths::join(paths::folder(file), path));
    let mut edges: Vec<Edge> = named.filter(|path| index.has(path)).map(|path| node.uses(Node::File(path))).collect();
    edges.push(node.uses(own_crate.clone()));

    let Some(in_tests) = file.strip_prefix(&format!("{}/", paths::join(package, "tests"))) else {
        edges.push(own_crate.uses(node));
        return edges;
    };
    let helpers = Node::CrateTestHelpers(package.into());
    let is_own_program = !in_tests.contains('/') && text.contains("test]");
    if !is_own_program {
        edges.push(helpers.uses(node.clone()));
    }
    edges.push(node.uses(helpers));
    edges
}

/// A crate uses each package of the repository that has the name of one of its dependencies.
pub fn edges_between_crates(index: &Index) -> Vec<Edge> {
    // Cargo refuses a manifest that does not parse, so nothing is lost by taking it as empty.
    let parse = |file| (paths::folder(file), index.text(file).parse::<Table>().unwrap_or_default());
    let manifests: BTreeMap<&str, Table> = index.files_named(MANIFEST).map(parse).collect();
    let mut folders_by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (folder, manifest) in &manifests {
        if let Some(name) = manifest.get("package").and_then(|package| package.get("name")?.as_str()) {
            folders_by_name.entry(name).or_default().push(folder);
        }
    }

    let mut edges = Vec::new();
    for (&folder, manifest) in &manifests {
        let user = Node::Crate(folder.into());
        let path = paths::join(folder, MANIFEST);
        let workspaces: Vec<&Table> = paths::folders_above(&path).filter_map(|above| manifests.get(above)).collect();
        for name in dependency_names(manifest, &workspaces) {
            let used = folders_by_name.get(name).into_iter().flatten();
            edges.extend(used.map(|&folder| user.uses(Node::Crate(folder.into()))));
        }
    }
    edges
}

/// The names of the packages that a manifest depends on. `workspaces` are the manifests that it may inherit from.
fn dependency_names<'a>(manifest: &'a Table, workspaces: &[&'a Table]) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for (key, dependency) in dependency_tables(manifest).flatten() {
        names.insert(package_name(key, dependency));
        let inherited =
            workspaces.iter().filter_map(|workspace| workspace.get("workspace")?.get("dependencies")?.get(key));
        names.extend(inherited.map(|dependency| package_name(key, dependency)));
    }
    // A patch can put a local package in the place of a dependency's own dependency.
    let patches = workspaces.iter().flat_map(|workspace| tables_under(workspace, "patch"));
    names.extend(patches.flatten().map(|(key, dependency)| package_name(key, dependency)));
    names
}

/// The tables of dependencies for all platforms, and those under `[target.…]`.
fn dependency_tables(manifest: &Table) -> impl Iterator<Item = &Table> {
    let platforms = [manifest].into_iter().chain(tables_under(manifest, "target"));
    platforms.flat_map(|platform| DEPENDENCY_TABLES.iter().filter_map(|name| platform.get(*name)?.as_table()))
}

fn tables_under<'a>(manifest: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    manifest.get(key).and_then(Value::as_table).into_iter().flat_map(Table::values).filter_map(Value::as_table)
}

/// A dependency's key is its package's name, unless it renames the package.
fn package_name<'a>(key: &'a str, dependency: &'a Value) -> &'a str {
    dependency.get("package").and_then(Value::as_str).unwrap_or(key)
}
