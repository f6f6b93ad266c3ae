//! Puts a call before every statement of the project's packages, at which a test binary can be paused.
//!
//! The call goes on the statement's own line, so stack traces read as usual. `helpers/go/delays.go.txt` receives it.

use super::flags::{self, Flags};
use super::overlay::Overlay;
use super::package::TestPackage;
use super::source::module_name;
use crate::runner::builder::Builder;
use crate::runner::files::{read_text, repository_path};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use tree_sitter::{Node, Parser};

const HOOK_PACKAGE: &str = "flakelabdelay";

/// A package as `go list` describes it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ListedPackage {
    dir: PathBuf,
    /// For a package that is built for its tests, these include the tests' files.
    go_files: Vec<PathBuf>,
}

/// Adds the hooked files and the hook's own package to an overlay.
pub fn add_to(overlay: &mut Overlay, package: &TestPackage, builder: &mut Builder) -> Result<()> {
    let root = &package.target.root;
    let module = root.join(&package.module);
    let manifest = read_text(&module.join("go.mod"));
    // Go lets any package of a build import one of the main module.
    let import_path = format!("{}/{HOOK_PACKAGE}", module_name(&manifest).context("go.mod names no module")?);

    let mut hooks = Hooks::new(import_path)?;
    for file in own_files(package, builder)? {
        let source = fs::read_to_string(&file).unwrap_or_default();
        if let Some(hooked) = hooks.put_into(&repository_path(root, &file), &source) {
            overlay.add(file, hooked);
        }
    }
    overlay.add(module.join(HOOK_PACKAGE).join("delays.go"), include_str!("../helpers/go/delays.go.txt").into());
    overlay.add(module.join(HOOK_PACKAGE).join("places.go"), hooks.table());
    Ok(())
}

/// The files of the repository that the test binary is built from.
fn own_files(package: &TestPackage, builder: &mut Builder) -> Result<BTreeSet<PathBuf>> {
    let target = &package.target;
    let job = target
        .job(["go", "list", "-deps", "-test", "-json=Dir,GoFiles"], &target.root.join(&package.module))
        .args(flags::configured_tags(&target.settings))
        .args(Flags::configured(&target.settings).for_build.into_iter().filter(|flag| flag.starts_with("-tags=")))
        .args([package.argument()]);
    let listing = builder.output_of(&job)?;
    // Go may first say that it is downloading something.
    let listing = &listing[listing.find('{').unwrap_or_default()..];
    let mut files = BTreeSet::new();
    for listed in serde_json::Deserializer::from_str(listing).into_iter::<ListedPackage>().map_while(Result::ok) {
        files.extend(listed.go_files.iter().map(|file| listed.dir.join(file)));
    }
    files.retain(|file| file.strip_prefix(&target.root).is_ok_and(is_own));
    Ok(files)
}

/// Vendored code is another's, and so is a module cache that lies in the repository.
fn is_own(file: &Path) -> bool {
    let is_foreign = |part: &str| part == "vendor" || part.contains("@v");
    file.extension().is_some_and(|ending| ending == "go") && !file.to_string_lossy().split('/').any(is_foreign)
}

struct Hooks {
    parser: Parser,
    import_path: String,
    files: Vec<String>,
    /// A hook passes its position in this list of file numbers and lines.
    places: Vec<(usize, usize)>,
}

impl Hooks {
    fn new(import_path: String) -> Result<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_go::LANGUAGE.into())?;
        Ok(Self { parser, import_path, files: Vec::new(), places: Vec::new() })
    }

    /// Gives `None` for a file that is best left alone.
    fn put_into(&mut self, file: &str, source: &str) -> Option<String> {
        let tree = self.parser.parse(source, None)?;
        let top = tree.root_node();
        let clause = top.children(&mut top.walk()).find(|node| node.kind() == "package_clause")?;
        let statements = statements_in(top);
        // A function that may not grow its stack has no room for a call.
        if top.has_error() || statements.is_empty() || source.contains("//go:nosplit") {
            return None;
        }

        let mut hooked = format!("{}; import \"{}\"", &source[..clause.end_byte()], self.import_path);
        let mut copied = clause.end_byte();
        for statement in statements {
            let place = (self.files.len(), statement.start_position().row + 1);
            if self.places.last() != Some(&place) {
                self.places.push(place);
            }
            hooked += &source[copied..statement.start_byte()];
            hooked += &format!("{HOOK_PACKAGE}.At({}); ", self.places.len() - 1);
            copied = statement.start_byte();
        }
        self.files.push(file.into());
        Some(hooked + &source[copied..])
    }

    fn table(&self) -> String {
        let mut table = format!("package {HOOK_PACKAGE}\n\nvar files = [...]string{{\n");
        for file in &self.files {
            // A string in JSON is also one in Go.
            let _ = writeln!(table, "{},", serde_json::Value::from(file.as_str()));
        }
        table += "}\n\nvar places = [...]place{\n";
        for (file, line) in &self.places {
            let _ = writeln!(table, "{{{file}, {line}}},");
        }
        table + "}\n"
    }
}

/// The statements of every block and case, in the order of the source.
fn statements_in(top: Node) -> Vec<Node> {
    let mut statements = Vec::new();
    let mut unvisited = vec![top];
    while let Some(node) = unvisited.pop() {
        let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
        if node.kind() == "statement_list" {
            statements.extend(children.iter().filter(|child| !matches!(child.kind(), "comment" | "empty_statement")));
        }
        unvisited.extend(children);
    }
    statements.sort_by_key(Node::start_byte);
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_goes_before_each_statement_and_moves_no_line() {
        let source = "package pool // jobs
            func run() {
                go func() { work() }()
            again:
                for i := 0; i < 2; i++ {
                    // Once more.
                    continue again
                }
            }\n";
        let expected = "package pool; import \"shop/flakelabdelay\" // jobs
            func run() {
                @0go func() { @0work() }()
            @1again:
                for i := 0; i < 2; i++ {
                    // Once more.
                    @2continue again
                }
            }\n";
        let mut hooks = Hooks::new("shop/flakelabdelay".into()).unwrap();
        let hooked = hooks.put_into("pool.go", source).unwrap();
        assert_eq!(hooked.replace("flakelabdelay.At(", "@").replace("); ", ""), expected);
        assert_eq!(hooks.places, [(0, 3), (0, 4), (0, 7)]);
    }

    #[test]
    fn a_file_without_statements_gets_no_unused_import() {
        let mut hooks = Hooks::new("shop/flakelabdelay".into()).unwrap();
        assert_eq!(hooks.put_into("types.go", "package pool\n\ntype Job struct{}\n\nfunc idle() {}\n"), None);
    }
}
