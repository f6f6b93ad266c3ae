//! What a Java or Kotlin file uses.
//!
//! Only edges among tests are found, so that a change to a base class selects its heirs. A change to any other JVM
//! code therefore leads to no test, and everything runs.

use super::graph::{Edge, Node};
use super::index::{Index, dotted_names};
use std::collections::HashSet;

const TEST_SOURCES: &str = "src/test/";

pub fn edges(index: &Index, file: &str) -> Vec<Edge> {
    if !file.contains(TEST_SOURCES) {
        return Vec::new();
    }
    let node = Node::file(file);
    let text = index.text(file);
    let names: HashSet<&str> = dotted_names(&text).flat_map(|name| name.split('.')).collect();
    let mut edges = Vec::new();
    for name in names {
        for ending in ["java", "kt"] {
            let classes = index.modules_ending_in(&format!("{name}.{ending}"));
            let test_classes = classes.iter().filter(|class| class.contains(TEST_SOURCES));
            edges.extend(test_classes.map(|class| node.uses(Node::file(class))));
        }
    }
    edges
}
