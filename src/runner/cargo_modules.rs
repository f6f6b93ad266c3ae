//! The module path of a source file within a crate, which is the first part of its tests' names.

use crate::model::TestId;
use regex::Regex;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let attributes = r#"(?:#\[path *= *"(?<path>[^"]+)"\][ \t\r\n]*(?:#\[[^\n]*\][ \t\r\n]*)*)?"#;
    let declaration = r"(?:pub(?:\([^)]*\))? +)?mod +(?<name>[^ ;{\n]+) *(?<end>[;{])";
    Regex::new(&format!(r"(?m)(?:^|[\];{{}}])[ \t]*{attributes}{declaration}")).expect("a valid pattern")
});

/// `a::b::` for a file that the crate at `root` reaches as that module; `None` if it does not reach it.
pub fn prefix(root: &Path, file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    all(root).into_iter().find(|(source, _)| *source == file).map(|(_, prefix)| prefix)
}

/// Every file of a crate, with its prefix.
fn all(root: &Path) -> Vec<(PathBuf, String)> {
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    let mut modules = vec![(root.to_owned(), root.with_file_name(""), String::new())];
    while let Some((source, folder, prefix)) = modules.pop() {
        let Some(source) = source.canonicalize().ok().filter(|source| seen.insert(source.clone())) else { continue };
        found.push((source.clone(), prefix.clone()));
        let text = fs::read_to_string(&source).unwrap_or_default();
        // Without parsing we cannot tell which inline module a declaration is in, but only one has the file.
        let mut homes = vec![(folder, prefix)];
        for found in DECLARATION.captures_iter(&text) {
            let name = &found["name"];
            let inside = |(folder, prefix): &(PathBuf, String)| {
                (folder.join(name.trim_start_matches("r#")), format!("{prefix}{name}::"))
            };
            if &found["end"] == "{" {
                let nested: Vec<_> = homes.iter().map(inside).filter(|(folder, _)| folder.is_dir()).collect();
                homes.extend(nested);
            } else if let Some(path) = found.name("path") {
                let path = source.with_file_name(path.as_str());
                modules.push((path.clone(), path.with_file_name(""), inside(&homes[0]).1));
            } else {
                for (folder, prefix) in homes.iter().map(inside) {
                    modules.push((folder.join("mod.rs"), folder.clone(), prefix.clone()));
                    modules.push((folder.with_extension("rs"), folder, prefix));
                }
            }
        }
    }
    found
}

/// From a harness's name for a test to its ID, for the crate at `krate` in the repository at `root`.
pub fn identifier(root: &Path, krate: &Path) -> impl Fn(&str) -> Option<TestId> + use<> {
    let mut modules: Vec<(String, String)> =
        all(krate).into_iter().map(|(path, prefix)| (prefix, super::suite::relative(root, path.to_str()))).collect();
    modules.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
    move |name| modules.iter().find_map(|(prefix, file)| Some(TestId::new(file, name.strip_prefix(prefix)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_declarations_not_file_names() {
        let folder = tempfile::tempdir().unwrap();
        let lib = "pub mod a;\n#[cfg(test)]\n#[path = \"odd_name.rs\"]\nmod checks;\nmod outer {\n    mod r#type;\n}\n// mod gone;";
        let files = [
            ("lib.rs", lib),
            ("a/mod.rs", "#[cfg(test)] mod b;"),
            ("a/b.rs", ""),
            ("odd_name.rs", ""),
            ("outer/type.rs", ""),
            ("gone.rs", ""),
        ];
        for (path, text) in files {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), text).unwrap();
        }
        let found = files.map(|(path, _)| prefix(&folder.path().join("lib.rs"), &folder.path().join(path)));
        let want = [Some(""), Some("a::"), Some("a::b::"), Some("checks::"), Some("outer::r#type::"), None];
        assert_eq!(found.each_ref().map(Option::as_deref), want);
    }
}
