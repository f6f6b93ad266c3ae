//! Works out where a test has overridden time or chance with a fake clock, a seed or a patch.
//!
//! An override covers its own block, test, class or `describe`, and no more.

use crate::detect::semantics::{Call, Scope, ScopeKind, matches_any};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Through how many helpers and fixtures an override is followed to the tests that use them.
const MAX_HELPER_DEPTH: u8 = 2;

/// How many uses of one helper are followed.
const MAX_HELPER_USES: usize = 500;

/// How many nodes above a call the clause of its `with` statement can be.
const WITH_CLAUSE_DEPTH: usize = 5;

/// How to recognise the overrides of one thing, such as the clock.
pub struct Signs<'s, 'a> {
    /// Whether a call installs the override.
    pub installs: &'s dyn Fn(&Call<'a>) -> bool,
    /// Calls that put the real thing back.
    pub removed_by: &'s [&'s str],
    /// Calls that only work under the override, and so show that it covers their whole test.
    pub implied_by: &'s [&'s str],
    /// Words in an annotation, and names of fixtures, that install the override.
    pub markers: &'s [&'s str],
    /// The names that replace the real thing when they are patched or assigned to.
    pub patched_names: &'s [&'s str],
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Installs,
    Removes,
}

struct Override<'a> {
    effect: Effect,
    /// The code in which it holds.
    reach: Node<'a>,
    /// The statement from which on it holds, unless it holds for all of its reach.
    start: Option<Node<'a>>,
}

impl<'a> Override<'a> {
    fn applies_to(&self, node: Node<'a>) -> bool {
        if !self.reach.contains(node) {
            return false;
        }
        match self.start {
            // Code that is written above the start, but in another function, may well run after it.
            Some(start) if node.precedes(start) => {
                self.effect == Effect::Installs && start.enclosing_function() != node.enclosing_function()
            }
            _ => true,
        }
    }
}

/// All the overrides of one thing in a file.
pub struct Overrides<'f, 'a> {
    file: &'f SourceFile<'a>,
    overrides: Vec<Override<'a>>,
}

impl<'f, 'a> Overrides<'f, 'a> {
    pub fn find(file: &'f SourceFile<'a>, signs: &Signs<'_, 'a>) -> Self {
        let mut found = Self { file, overrides: Vec::new() };
        for call in file.calls.iter() {
            if call.matches(signs.implied_by) {
                found.add(call.node, Effect::Installs, None, 0);
            } else if call.matches(signs.removed_by) {
                found.add(call.node, Effect::Removes, Some(call.node), 0);
            } else if (signs.installs)(call) || patches(file, call, signs.patched_names) {
                found.add(call.node, Effect::Installs, Some(call.node), 0);
            }
        }
        for node in file.root.subtree() {
            if has_marker(node, signs.markers) {
                found.add(node, Effect::Installs, None, 0);
            } else if replaces_member(node, signs.patched_names) {
                found.add(node, Effect::Installs, Some(node), 0);
            }
        }
        found
    }

    /// Whether the real thing is overridden at a node. The innermost and latest override decides.
    pub fn cover(&self, node: Node<'a>) -> bool {
        let applying = self.overrides.iter().filter(|candidate| candidate.applies_to(node));
        let deciding = applying.max_by_key(|candidate| (candidate.reach.index(), candidate.start.map(Node::index)));
        deciding.is_some_and(|deciding| deciding.effect == Effect::Installs)
    }

    /// Adds the override that is written at `site`. `depth` counts the helpers through which it came there.
    fn add(&mut self, site: Node<'a>, effect: Effect, start: Option<Node<'a>>, depth: u8) {
        let file = self.file;
        if let Some(annotation) = annotation_around(site) {
            self.overrides.push(Override { effect, reach: annotated_definition(annotation), start: None });
            return;
        }
        let scope = file.scopes.innermost(site);
        let surroundings = match scope {
            Some(hook) if hook.kind == ScopeKind::Teardown => return,
            Some(hook) if hook.kind == ScopeKind::Setup => {
                let group = file.scopes.around(hook.node).nth(1).map_or(file.root, |group| group.node);
                self.overrides.push(Override { effect, reach: group, start: None });
                return;
            }
            Some(test) if test.kind == ScopeKind::Test => test.node,
            _ => match helper_around(site, scope) {
                Some(helper) => {
                    self.add_to_users_of(helper, effect, depth);
                    helper
                }
                None => scope.map_or(file.root, |group| group.node),
            },
        };
        self.overrides.push(Override { effect, reach: own_block(file, site).unwrap_or(surroundings), start });
    }

    /// A helper or a fixture passes its override on to the code that names it.
    fn add_to_users_of(&mut self, helper: Node<'a>, effect: Effect, depth: u8) {
        if depth >= MAX_HELPER_DEPTH {
            return;
        }
        let Some(name) = helper.function_name() else { return };
        let uses = self.file.root.find_all(Role::Name).filter(|node| node.text() == name.text() && *node != name);
        for usage in uses.take(MAX_HELPER_USES) {
            self.add(usage, effect, None, depth + 1);
        }
    }
}

pub fn has_word(node: Node, words: &[&str]) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    node.text().split(is_separator).any(|word| words.contains(&word))
}

/// Whether a call is like `patch("time.sleep")` or `spyOn(Math, "random")`.
fn patches(file: &SourceFile, call: &Call, names: &[&str]) -> bool {
    call.matches(file.language.known_names().patchers)
        && call.node.arguments().take(2).any(|argument| has_word(argument, names))
}

/// Whether a node is an annotation with a marker in it, or a list of parameters that asks for one as a fixture.
fn has_marker(node: Node, markers: &[&str]) -> bool {
    match node.role() {
        Role::Annotation => has_word(node, markers) && !node.text().contains("= false"),
        Role::Parameters => node.children().any(|parameter| matches_any(markers, parameter.text())),
        _ => false,
    }
}

/// Whether a node is like `Math.random = …`. A field of the test's own object replaces nothing.
fn replaces_member(node: Node, names: &[&str]) -> bool {
    if !node.is(Role::Assignment) {
        return false;
    }
    let member = node.first_child().filter(|target| target.is(Role::Member)).and_then(Node::last_child);
    member.is_some_and(|member| names.contains(&member.text()))
        && !node.text().starts_with("self.")
        && !node.text().starts_with("this.")
}

fn annotation_around(site: Node) -> Option<Node> {
    site.self_and_ancestors().take_while(|node| !node.is(Role::Function)).find(|node| node.is(Role::Annotation))
}

/// The class or function to which an annotation belongs.
fn annotated_definition(annotation: Node) -> Node {
    let Some(parent) = annotation.parent() else { return annotation };
    if parent.kind() == "modifiers" {
        parent.parent().unwrap_or(parent)
    } else if annotation.kind() == "attribute_item" {
        // Rust's attributes stand before their item, not inside it.
        let mut later = parent.children().filter(|sibling| annotation.precedes(*sibling));
        later.find(|sibling| !sibling.is(Role::Annotation)).unwrap_or(parent)
    } else {
        parent
    }
}

/// The function around a site, unless that is only the body of its group, as in `describe("…", () => { … })`.
fn helper_around<'a>(site: Node<'a>, group: Option<&Scope<'a>>) -> Option<Node<'a>> {
    let function = site.enclosing_function()?;
    let is_body_of_group =
        group.is_some_and(|group| function.ancestors().nth(1) == Some(group.node)) && function.field("name").is_none();
    (!is_body_of_group).then_some(function)
}

/// The block to which an override confines itself, as `with freeze_time(…):` and `travel_to(…) { … }` do.
fn own_block<'a>(file: &SourceFile<'a>, site: Node<'a>) -> Option<Node<'a>> {
    if let Some(clause) = site.ancestors().take(WITH_CLAUSE_DEPTH).find(|ancestor| ancestor.kind() == "with_clause") {
        return clause.parent();
    }
    let takes_function = site.child(Role::Function).is_some()
        || site.arguments().last().is_some_and(|argument| argument.is(Role::Function));
    // The function that a patcher takes is the replacement, not a block to run.
    let is_patcher = file.calls.at(site).is_some_and(|call| call.matches(file.language.known_names().patchers));
    (takes_function && !is_patcher).then_some(site)
}
