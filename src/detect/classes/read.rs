//! Reads the classes of one Java, Kotlin, Python or PHP file.

use super::class::{Class, Method};
use crate::detect::semantics::{Scope, Scopes};
use crate::detect::syntax::{Node, Role};
use crate::model::TestId;

const CLASS_KINDS: [&str; 4] = ["class_declaration", "class_definition", "interface_declaration", "trait_declaration"];

/// The children of a class that list its bases, in the four grammars.
const BASE_LISTS: [&str; 6] =
    ["superclass", "super_interfaces", "extends_interfaces", "delegation_specifiers", "argument_list", "base_clause"];

const PACKAGE_KINDS: [&str; 3] = ["package_declaration", "package_header", "namespace_definition"];

pub fn classes_in<'a>(path: &str, root: Node<'a>, scopes: &Scopes<'a>) -> Vec<Class> {
    let (module, ending) = path.rsplit_once('.').unwrap_or_default();
    let package = match ending {
        "py" => module.trim_end_matches("/__init__").replace('/', "."),
        "java" | "kt" | "php" => declared_package(root),
        _ => return Vec::new(),
    };
    let file = File { path, root, package, is_python: ending == "py" };
    root.subtree().filter(|node| is_class(*node)).map(|node| file.class(node, scopes)).collect()
}

struct File<'a> {
    path: &'a str,
    root: Node<'a>,
    package: String,
    is_python: bool,
}

impl<'a> File<'a> {
    fn class(&self, node: Node<'a>, scopes: &Scopes<'a>) -> Class {
        let around = node.self_and_ancestors().filter(|outer| is_class(*outer));
        let mut names: Vec<&str> = around.map(|class| class.field_text("name")).collect();
        names.reverse();

        let is_own = |test: &&Scope<'a>| {
            node.contains(test.node) && test.node.ancestors().find(|outer| is_class(*outer)) == Some(node)
        };
        let mut methods: Vec<Method> = scopes.tests().filter(is_own).map(method).collect();
        if !self.is_python {
            mark_overloads(&mut methods);
        }
        Class {
            id: TestId::new(self.path, &names.join("::")),
            package: self.package.clone(),
            line: node.field("name").unwrap_or(node).line(),
            title: display_name(node),
            is_abstract: if self.is_python { is_mixin(node) } else { is_declared_abstract(node) },
            bases: bases(node).map(|base| self.as_imported(&base)).collect(),
            methods,
        }
    }

    /// A name with the package from which the file imports it, if it does.
    fn as_imported(&self, name: &str) -> String {
        let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        let mut imports = self.root.children().filter(|node| is_import(*node)).flat_map(imported_names);
        let imported = imports.find(|(local, _)| local == first);
        imported.map_or_else(|| name.to_owned(), |(_, qualified)| qualified + rest)
    }
}

fn is_class(node: Node) -> bool {
    CLASS_KINDS.contains(&node.kind()) && node.enclosing_function().is_none()
}

fn is_import(node: Node) -> bool {
    matches!(node.kind(), "import_declaration" | "import" | "import_from_statement" | "namespace_use_declaration")
}

/// The local name and the full name of each thing that a statement imports.
fn imported_names(statement: Node) -> Vec<(String, String)> {
    let is_from_module = statement.kind() == "import_from_statement";
    let mut items: Vec<String> = statement.children().map(|child| dotted(child.text())).collect();
    let module = if is_from_module && !items.is_empty() { items.remove(0) + "." } else { String::new() };
    let named = |item: &String| {
        let (name, alias) = item.split_once(" as ").unwrap_or((item, item.rsplit('.').next().unwrap_or(item)));
        (alias.to_owned(), format!("{module}{name}"))
    };
    items.iter().map(named).collect()
}

/// PHP writes backslashes where the others write dots.
fn dotted(name: &str) -> String {
    name.trim().trim_start_matches('\\').replace('\\', ".")
}

fn declared_package(root: Node) -> String {
    let declaration = root.children().find(|node| PACKAGE_KINDS.contains(&node.kind()));
    let name =
        declaration.and_then(|declaration| declaration.text().split([';', '{']).next()?.split_whitespace().nth(1));
    name.map(|name| dotted(name).replace('`', "")).unwrap_or_default()
}

/// The bases as they are written, without type arguments or a constructor's.
fn bases(class: Node<'_>) -> impl Iterator<Item = String> {
    let lists = class.children().filter(|child| BASE_LISTS.contains(&child.kind()));
    let traits =
        class.field("body").into_iter().flat_map(Node::children).filter(|member| member.kind() == "use_declaration");
    let items = lists.chain(traits).flat_map(|list| child_of_kind(list, "type_list").unwrap_or(list).children());
    items.filter_map(|item| item.text().split(['<', '(', '[', ' ']).next()).map(dotted)
}

fn is_declared_abstract(class: Node) -> bool {
    let name_start = class.field("name").unwrap_or(class).bytes().start - class.bytes().start;
    let annotations = child_of_kind(class, "modifiers").into_iter().flat_map(Node::annotations);
    let header =
        annotations.fold(class.text()[..name_start].to_owned(), |header, note| header.replace(note.text(), ""));
    header.split_whitespace().any(|word| matches!(word, "abstract" | "interface" | "trait" | "sealed"))
}

/// pytest collects a class by its name. It also collects unittest's, which only their bases show.
fn is_mixin(class: Node) -> bool {
    !class.field_text("name").starts_with("Test")
}

fn method(test: &Scope) -> Method {
    let parameters = test.node.child(Role::Parameters).into_iter().flat_map(Node::children);
    Method {
        name: test.name.clone(),
        title: display_name(test.node),
        types: parameters.filter_map(parameter_type).collect::<Vec<_>>().join(", "),
        is_overloaded: false,
        start: test.node.bytes().start,
    }
}

/// The simple name of a Java parameter's type, without type arguments.
fn parameter_type(parameter: Node) -> Option<String> {
    let is_variadic = parameter.kind() == "spread_parameter";
    let written = match parameter.kind() {
        "formal_parameter" => parameter.field("type")?.text(),
        _ if is_variadic => parameter.children().find(|child| child.kind() != "modifiers")?.text(),
        _ => return None,
    };
    let name = written.split(['<', '[']).next()?.rsplit('.').next()?.trim();
    let dimensions = written.rsplit('>').next()?.matches('[').count() + usize::from(is_variadic);
    Some(format!("{name}{}", "[]".repeat(dimensions)))
}

fn mark_overloads(methods: &mut [Method]) {
    let mut names: Vec<String> = methods.iter().map(|method| method.name.clone()).collect();
    names.sort();
    for method in methods {
        let first = names.partition_point(|name| *name < method.name);
        method.is_overloaded = names.get(first + 1) == Some(&method.name);
    }
}

/// The text of `@DisplayName`, which may be several literals joined with `+`.
fn display_name(definition: Node) -> Option<String> {
    let is_display_name = |note: &Node| note.text().split('(').next().is_some_and(|name| name.ends_with("DisplayName"));
    let annotation = child_of_kind(definition, "modifiers")?.annotations().find(is_display_name)?;
    let unescaped =
        |literal: Node| serde_json::from_str(literal.text()).unwrap_or_else(|_| literal.unquoted().to_owned());
    let title: String = annotation.find_all(Role::String).map(unescaped).collect();
    (!title.trim().is_empty()).then(|| title.trim().to_owned())
}

fn child_of_kind<'a>(node: Node<'a>, kind: &str) -> Option<Node<'a>> {
    node.children().find(|child| child.kind() == kind)
}
