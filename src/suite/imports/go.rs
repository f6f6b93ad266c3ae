//! What a Go file uses.

use super::graph::{Edge, Node};
use super::index::{Index, quoted_words};
use super::paths;
use crate::runner::module_name;

/// The Go modules of the repository.
pub struct Modules<'a>(Vec<Module<'a>>);

struct Module<'a> {
    import_path: String,
    folder: &'a str,
}

impl<'a> Modules<'a> {
    pub fn read(index: &Index<'a>) -> Self {
        let module_of = |manifest| {
            Some(Module {
                import_path: module_name(&index.text(manifest))?.to_owned(),
                folder: paths::folder(manifest),
            })
        };
        Self(index.files_named("go.mod").filter_map(module_of).collect())
    }

    /// The packages of the repository that an import may mean.
    fn packages_at(&self, import_path: &str) -> impl Iterator<Item = Node> {
        self.0.iter().filter_map(move |module| {
            let in_module = import_path.strip_prefix(&module.import_path)?;
            Some(Node::GoPackage(paths::join(module.folder, in_module)))
        })
    }
}

pub fn edges(index: &Index, modules: &Modules, file: &str) -> Vec<Edge> {
    let node = Node::file(file);
    let text = index.text(file);
    let before_first_function = text.split("\nfunc ").next().unwrap_or_default();
    let imported = quoted_words(before_first_function).flat_map(|import_path| modules.packages_at(import_path));
    let mut edges: Vec<Edge> = imported.map(|package| node.uses(package)).collect();

    let package = Node::GoPackage(paths::folder(file).into());
    if file.ends_with("_test.go") {
        // A package's test files all use each other, but those who import the package do not get them.
        let tests = Node::GoTests(paths::folder(file).into());
        edges.extend([tests.uses(node.clone()), node.uses(tests), node.uses(package)]);
    } else {
        edges.push(package.uses(node));
    }
    edges
}
