//! Which files use which, found by reading their text. It runs nothing, and errs towards too many edges.
//!
//! Each language has a file that gives the edges for one source file.

mod go;
mod graph;
mod index;
mod javascript;
mod jvm;
mod paths;
mod python;
mod rust;
#[cfg(test)]
mod tests;

pub use graph::{Graph, Node, Use};
pub use javascript::is_set_up_file;

use graph::Edge;
use index::Index;
use paths::{SCRIPT_ENDINGS, ending};
use rayon::prelude::*;
use std::path::Path;

/// Reads `files`, which are relative to `root`. Those that have been deleted can still be used by others.
pub fn graph(root: &Path, files: &[String]) -> Graph {
    let index = Index::new(root, files);
    let go_modules = go::Modules::read(&index);
    let npm_packages = javascript::Packages::read(&index);
    let edges_of = |file: &String| match ending(file) {
        "go" => go::edges(&index, &go_modules, file),
        "rs" => rust::edges(&index, file),
        "py" => python::edges(&index, file),
        "java" | "kt" => jvm::edges(&index, file),
        ending if SCRIPT_ENDINGS.contains(&ending) => javascript::edges(&index, &npm_packages, file),
        _ => Vec::new(),
    };
    let mut edges: Vec<Edge> = files.par_iter().flat_map_iter(edges_of).collect();
    edges.extend(rust::edges_between_crates(&index));
    Graph::new(edges)
}

/// The node that stands for a file when an import in its language cannot be followed.
pub fn any_file_like(file: &str) -> Option<Node> {
    match ending(file) {
        "py" => Some(Node::AnyPython),
        ending if SCRIPT_ENDINGS.contains(&ending) => Some(Node::AnyScript),
        _ => None,
    }
}
