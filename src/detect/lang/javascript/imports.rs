//! Reads `import` statements and `require` calls.
//!
//! Only the modules that are listed here are resolved. What comes from any other goes by its local name, since a
//! helper called `sleep` says the same from wherever it comes.

use crate::detect::semantics::Imports;
use crate::detect::syntax::{Node, Role};

/// Test frameworks. Their exports are known by their bare names, as their globals are.
const FRAMEWORKS: &[&str] = &["vitest", "@jest/globals", "test", "@playwright/test", "mocha", "bun:test"];

/// Libraries whose exports are known with the library's name in front, as `lodash.random` is.
const LIBRARIES: &[&str] = &["timers/promises", "perf_hooks", "lodash", "assert", "assert/strict", "sinon"];

/// An export that is imported by its name, as in `{ exported as local }`.
struct NamedImport<'a> {
    exported: &'a str,
    local: &'a str,
}

pub fn read(node: Node, imports: &mut Imports) {
    let Some(module) = imported_module(node) else { return };
    let Some(targets) = node.first_child() else { return };
    if FRAMEWORKS.contains(&module) {
        for import in targets.subtree().filter_map(named_import) {
            imports.add(import.local, import.exported);
        }
    } else if LIBRARIES.contains(&module) {
        for target in targets.subtree() {
            if let Some(import) = named_import(target) {
                imports.add(import.local, format!("{module}.{}", import.exported));
            } else if names_whole_module(target) {
                imports.add(target.text(), module);
            }
        }
    }
}

/// The module that `import … from "module"` or `const … = require("module")` names.
fn imported_module(node: Node<'_>) -> Option<&str> {
    let specifier = match node.kind() {
        "import_statement" => node.field("source")?,
        "variable_declarator" => node.field("value").filter(|value| is_require(*value))?.first_argument()?,
        _ => return None,
    };
    Some(specifier.unquoted().trim_start_matches("node:"))
}

fn is_require(node: Node) -> bool {
    node.is(Role::Call) && node.first_child().is_some_and(|callee| callee.text() == "require")
}

fn named_import(target: Node) -> Option<NamedImport> {
    match target.kind() {
        "import_specifier" => {
            let local = target.field("alias").or_else(|| target.field("name"))?;
            Some(NamedImport { exported: target.field_text("name"), local: local.text() })
        }
        "pair_pattern" => {
            Some(NamedImport { exported: target.field_text("key"), local: target.field("value")?.text() })
        }
        "shorthand_property_identifier_pattern" => Some(NamedImport { exported: target.text(), local: target.text() }),
        _ => None,
    }
}

/// Whether it is the name in `import name from`, `import * as name from` or `const name = require(…)`.
fn names_whole_module(target: Node) -> bool {
    target.kind() == "identifier"
        && !target.has_parent_of_kind("import_specifier")
        && !target.has_parent_of_kind("pair_pattern")
}
