//! The module path of each source file in a crate, which is the first part of its tests' names.

use crate::model::TestId;
use crate::runner::files::{read_text, repository_path};
use regex::Regex;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// `mod name;` or `mod name {`, with any `#[path]` before it.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let attributes = r#"(?:#\[path *= *"(?<path>[^"]+)"\][ \t\r\n]*(?:#\[[^\n]*\][ \t\r\n]*)*)?"#;
    let declaration = r"(?:pub(?:\([^)]*\))? +)?mod +(?<name>[^ ;{\n]+) *(?<end>[;{])";
    Regex::new(&format!(r"(?m)(?:^|[\];{{}}])[ \t]*{attributes}{declaration}")).expect("a valid pattern")
});

/// The files of one crate.
pub struct CrateModules {
    /// The deepest come first, so that the first whose prefix fits a test's name is the one that holds it.
    modules: Vec<Module>,
}

/// A module that has a file of its own.
struct Module {
    file: PathBuf,
    scope: Scope,
}

/// A module as a place in which others are declared.
#[derive(Clone)]
struct Scope {
    /// Where the files of its submodules are.
    folder: PathBuf,
    /// How the names of its items begin, such as `cart::tax::`. The crate's root has an empty prefix.
    prefix: String,
}

impl Scope {
    fn child(&self, name: &str) -> Self {
        Self { folder: self.folder.join(name.trim_start_matches("r#")), prefix: format!("{}{name}::", self.prefix) }
    }
}

impl Module {
    /// A crate's root, or a module with a `#[path]`. The files of its submodules lie beside its own.
    fn with_siblings(file: PathBuf, prefix: String) -> Self {
        Self { scope: Scope { folder: file.with_file_name(""), prefix }, file }
    }

    /// Every file that one of its declarations could mean, whether or not it exists.
    fn possible_children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        // Without parsing we cannot tell which inline module a declaration is in, but only one of them has the file.
        let mut scopes = vec![self.scope.clone()];
        let source = read_text(&self.file);
        let mut start = 0;
        while let Some(declaration) = DECLARATION.captures_at(&source, start) {
            // The `;` or `{` that ends one declaration may be what stands before the next.
            start = declaration.get_match().end() - 1;
            let name = &declaration["name"];
            let child_scopes: Vec<Scope> = scopes.iter().map(|scope| scope.child(name)).collect();
            if &declaration["end"] == "{" {
                scopes.extend(child_scopes.into_iter().filter(|scope| scope.folder.is_dir()));
            } else if let Some(path) = declaration.name("path") {
                let file = self.file.with_file_name(path.as_str());
                children.push(Self::with_siblings(file, self.scope.child(name).prefix));
            } else {
                for scope in child_scopes {
                    children.push(Self { file: scope.folder.join("mod.rs"), scope: scope.clone() });
                    children.push(Self { file: scope.folder.with_extension("rs"), scope });
                }
            }
        }
        children
    }
}

impl CrateModules {
    /// Follows the `mod` declarations from a crate's root file.
    pub fn read(crate_root: &Path) -> Self {
        let mut modules = Vec::new();
        let mut seen = HashSet::new();
        let mut candidates = vec![Module::with_siblings(crate_root.to_owned(), String::new())];
        while let Some(candidate) = candidates.pop() {
            if let Ok(file) = candidate.file.canonicalize()
                && seen.insert(file.clone())
            {
                let module = Module { file, ..candidate };
                candidates.extend(module.possible_children());
                modules.push(module);
            }
        }
        modules.sort_by_key(|module| Reverse(module.scope.prefix.len()));
        Self { modules }
    }

    /// `a::b::` for a file that the crate reaches as that module, or `None` if it does not reach the file.
    pub fn prefix_of(&self, file: &Path) -> Option<&str> {
        let file = file.canonicalize().ok()?;
        let module = self.modules.iter().find(|module| module.file == file)?;
        Some(&module.scope.prefix)
    }

    /// The ID of the test that the harness knows by `name`, in the repository at `root`.
    pub fn test_id(&self, root: &Path, name: &str) -> Option<TestId> {
        self.modules.iter().find_map(|module| {
            let name_in_file = name.strip_prefix(&module.scope.prefix)?;
            Some(TestId::new(&repository_path(root, &module.file), name_in_file))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const LIB: &str = r#"
mod absent; pub mod a;
#[cfg(test)]
#[path = "odd_name.rs"]
mod checks;
mod outer {
    mod r#type;
}
// mod gone;
"#;

    #[test]
    fn follows_declarations_not_file_names() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let write = |path: &str, text: &str| {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        };
        write("lib.rs", LIB);
        write("a/mod.rs", "#[cfg(test)] mod b;");
        for empty in ["a/b.rs", "odd_name.rs", "outer/type.rs", "gone.rs"] {
            write(empty, "");
        }

        let modules = CrateModules::read(&root.join("lib.rs"));
        let prefix_of = |path: &str| modules.prefix_of(&root.join(path));
        assert_eq!(prefix_of("lib.rs"), Some(""));
        assert_eq!(prefix_of("a/mod.rs"), Some("a::"));
        assert_eq!(prefix_of("a/b.rs"), Some("a::b::"));
        assert_eq!(prefix_of("odd_name.rs"), Some("checks::"));
        assert_eq!(prefix_of("outer/type.rs"), Some("outer::r#type::"));
        assert_eq!(prefix_of("gone.rs"), None);
        assert_eq!(modules.test_id(&root, "a::b::tests::adds"), Some(TestId::new("a/b.rs", "tests::adds")));
    }
}
