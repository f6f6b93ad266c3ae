//! Which code a seed, a patch or a fake clock covers: its own block, test, class or `describe`, and no more.

use super::lang::ScopeKind;
use super::tree::{Node, Role};
use super::unit::{Call, Unit, matches};

struct Control<'a> {
    /// The code that it covers.
    reach: Node<'a>,
    /// Within the same function, it covers only what comes after this.
    from: Option<Node<'a>>,
    /// False for a call that puts the real thing back.
    on: bool,
}

pub struct Controls<'a>(Vec<Control<'a>>);

/// How to recognise the controls of one source of chance.
pub struct Wanted<'w> {
    pub calls: &'w dyn Fn(&Call) -> bool,
    pub undone_by: &'w [&'w str],
    /// Calls that only work under the control, wherever in the test they stand.
    pub implied_by: &'w [&'w str],
    /// Words in an annotation, or the name of a fixture parameter.
    pub marks: &'w [&'w str],
    /// The names that, patched or assigned to, replace the real thing.
    pub patched: &'w [&'w str],
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| words.contains(&word))
}

impl<'a> Controls<'a> {
    pub fn find(unit: &Unit<'a>, wanted: &Wanted) -> Self {
        let mut controls = Self(Vec::new());
        for call in &unit.calls {
            let patches = || {
                call.is(unit.language.words.patchers)
                    && call.node.arguments().take(2).any(|it| has_word(it.text(), wanted.patched))
            };
            if call.is(wanted.implied_by) {
                controls.add(unit, call.node, None, true, 0);
            } else if call.is(wanted.undone_by) || (wanted.calls)(call) || patches() {
                controls.add(unit, call.node, Some(call.node), !call.is(wanted.undone_by), 0);
            }
        }
        for node in unit.root.subtree() {
            let is_control = match node.role() {
                Role::Annotation => has_word(node.text(), wanted.marks) && !node.text().contains("= false"),
                Role::Parameters => node.children().any(|it| matches(wanted.marks, it.text())),
                Role::Assign => {
                    node.first().filter(|it| it.is(Role::Member)).and_then(|it| it.children().last()).is_some_and(
                        |it| {
                            wanted.patched.contains(&it.text())
                                && !node.text().starts_with("self.")
                                && !node.text().starts_with("this.")
                        },
                    )
                }
                _ => false,
            };
            if is_control {
                controls.add(unit, node, Some(node).filter(|it| it.is(Role::Assign)), true, 0);
            }
        }
        controls
    }

    fn add(&mut self, unit: &Unit<'a>, node: Node<'a>, from: Option<Node<'a>>, on: bool, hops: u8) {
        let annotation = [node]
            .into_iter()
            .chain(node.ancestors())
            .take_while(|it| !it.is(Role::Function))
            .find(|it| it.is(Role::Annotation));
        if let Some(annotation) = annotation {
            return self.0.push(Control { reach: annotated(annotation), from: None, on });
        }
        let scope = unit.scopes_around(node).next();
        let with = node.ancestors().take(5).find(|it| it.kind() == "with_clause").and_then(Node::parent);
        let takes_block =
            node.child(Role::Function).is_some() || node.arguments().last().is_some_and(|it| it.is(Role::Function));
        let is_patch = unit.call(node).is_some_and(|call| call.is(unit.language.words.patchers));
        let block = with.or(Some(node).filter(|_| takes_block && !is_patch));
        let reach = match (scope.map(|scope| scope.kind), scope, node.function()) {
            (Some(ScopeKind::Teardown), ..) => return,
            (Some(ScopeKind::Setup), Some(hook), _) => {
                let owner = unit.scopes_around(hook.node).nth(1).map_or(unit.root, |owner| owner.node);
                return self.0.push(Control { reach: owner, from: None, on });
            }
            (Some(ScopeKind::Test), Some(test), _) => block.unwrap_or(test.node),
            (_, _, Some(helper))
                if scope.is_none_or(|scope| {
                    helper.parent().and_then(Node::parent) != Some(scope.node) || helper.field("name").is_some()
                }) =>
            {
                // A helper or fixture passes it on to the code that names it.
                let name = helper.field("name").or_else(|| helper.parent().filter(|it| it.is(Role::Assign))?.first());
                let is_use =
                    |it: &Node| it.is(Role::Name) && name.is_some_and(|name| it.text() == name.text() && *it != name);
                for user in unit.root.subtree().filter(|_| hops < 2).filter(is_use).take(500) {
                    self.add(unit, user, None, on, hops + 1);
                }
                block.unwrap_or(helper)
            }
            _ => block.unwrap_or(scope.map_or(unit.root, |group| group.node)),
        };
        self.0.push(Control { reach, from, on });
    }

    /// The innermost and latest control decides.
    pub fn cover(&self, node: Node<'a>) -> bool {
        let in_force = self.0.iter().filter(|control| {
            let is_later = |from: Node| from.index > node.index && (!control.on || from.function() == node.function());
            control.reach.contains(node) && !control.from.is_some_and(is_later)
        });
        in_force
            .max_by_key(|control| (control.reach.index, control.from.map(|from| from.index)))
            .is_some_and(|control| control.on)
    }
}

/// The definition to which an annotation belongs.
fn annotated(annotation: Node) -> Node {
    let Some(parent) = annotation.parent() else { return annotation };
    match parent.kind() {
        "modifiers" => parent.parent().unwrap_or(parent),
        // Rust's stand before their item, not inside it.
        _ if annotation.kind() == "attribute_item" => {
            parent.children().find(|it| it.index > annotation.index && !it.is(Role::Annotation)).unwrap_or(parent)
        }
        _ => parent,
    }
}
