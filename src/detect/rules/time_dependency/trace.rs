//! Follows one reading of the clock outwards through the syntax tree, and through the variables that hold it.

use super::clock;
use super::flow::{Flow, Step};
use super::relation::Relation;
use super::through_call::through_call;
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Through how many variables in a row a reading is followed.
const MAX_VARIABLES: u8 = 3;

/// How many uses of one variable are followed.
const MAX_USES: usize = 50;

/// The assertions that a reading of the clock reaches, and that can fail because time has moved on.
pub fn breakable_assertions<'a>(file: &SourceFile<'a>, reading: &Call<'a>) -> Vec<Node<'a>> {
    let mut trace = Trace { file, breakable: Vec::new(), has_escaped: false };
    trace.follow(reading.node, Flow { is_elapsed: clock::measures_elapsed_time(file, reading), ..Flow::default() });
    if trace.has_escaped {
        // The code under test was given this very time, so it is no wonder that an assertion finds it again.
        trace.breakable.retain(|flow| !flow.is_start_time());
    }
    // A point in time that is on both sides of an assertion agrees with itself, whenever it was read.
    let ways_to = |assertion| trace.breakable.iter().filter(|flow| flow.assertion == assertion).count();
    let is_on_both_sides = |flow: &&Flow<'a>| flow.is_start_time() && ways_to(flow.assertion) > 1;
    trace.breakable.iter().filter(|flow| !is_on_both_sides(flow)).filter_map(|flow| flow.assertion).collect()
}

struct Trace<'f, 'a> {
    file: &'f SourceFile<'a>,
    /// The flows that ended in a comparison which can break.
    breakable: Vec<Flow<'a>>,
    /// Whether the reading was handed, on any of its ways, to code that cannot be followed.
    has_escaped: bool,
}

impl<'a> Trace<'_, 'a> {
    fn follow(&mut self, start: Node<'a>, mut flow: Flow<'a>) {
        let mut node = start;
        while let Some(parent) = node.parent() {
            if parent.is(Role::Assignment) {
                self.follow_variable(node, parent, flow);
                return;
            }
            match step(self.file, node, parent, &mut flow) {
                Step::Continues => node = parent,
                Step::Ends => break,
                Step::Escapes => {
                    self.has_escaped = true;
                    return;
                }
            }
        }
        if flow.can_break() {
            self.breakable.push(flow);
        }
    }

    /// Goes on from each later use of the local variable to which `value` is assigned.
    fn follow_variable(&mut self, value: Node<'a>, assignment: Node<'a>, flow: Flow<'a>) {
        let target = assignment.first_child().filter(|target| *target != value).map(Node::unwrapped);
        if let Some(variable) = target.filter(|target| target.is(Role::Name))
            && let Some(function) = assignment.enclosing_function()
            && flow.variables < MAX_VARIABLES
        {
            let file = self.file;
            let later_names = function.find_all(Role::Name).filter(|name| value.precedes(*name));
            for usage in later_names.filter(|name| refers_to(file, *name, variable)).take(MAX_USES) {
                self.follow(usage, Flow { variables: flow.variables + 1, assertion: None, ..flow });
            }
        } else {
            self.has_escaped = true;
        }
    }
}

fn refers_to<'a>(file: &SourceFile<'a>, name: Node<'a>, variable: Node<'a>) -> bool {
    if name.text() != variable.text() {
        return false;
    }
    let is_field = name.parent().is_some_and(|parent| parent.is(Role::Member) && parent.first_child() != Some(name));
    !is_field && file.names.binding(name).is_some_and(|binding| binding.name == variable)
}

/// Takes the value from a node to its parent.
fn step<'a>(file: &SourceFile<'a>, node: Node<'a>, parent: Node<'a>, flow: &mut Flow<'a>) -> Step {
    match parent.role() {
        Role::Member | Role::Wrapper | Role::Arguments => Step::Continues,
        Role::Binary => through_operator(file, node, flow),
        Role::Call | Role::New => through_call(file, node, parent, flow),
        Role::Unary => {
            // The operators that negate are `!` and `not`.
            flow.is_negated ^= parent.text().starts_with(['!', 'n']);
            Step::Continues
        }
        Role::Assert => {
            // What follows the condition of an `assert` is its message.
            flow.assertion = (parent.first_child() == Some(node)).then_some(parent);
            Step::Ends
        }
        Role::If => {
            // An `if` that fails the test asserts the opposite of its condition.
            let asserts = parent.field("condition") == Some(node) && file.language.fails_test(&file.calls, parent);
            flow.assertion = asserts.then_some(node);
            flow.is_negated = !flow.is_negated;
            Step::Ends
        }
        // A stub that gives the time back hands it to the code under test.
        Role::Jump | Role::Function if flow.assertion.is_none() => Step::Escapes,
        Role::Block | Role::Function | Role::For | Role::While => Step::Ends,
        // Text that is built from a point in time is still that time. With an elapsed time in it, it is a message.
        Role::String => Step::continues_if(!flow.is_elapsed),
        _ if ["statement", "block", "body"].iter().any(|ending| parent.kind().ends_with(ending)) => Step::Ends,
        _ => Step::continues_if(matches!(parent.kind(), "interpolation" | "template_substitution")),
    }
}

fn through_operator<'a>(file: &SourceFile<'a>, operand: Node<'a>, flow: &mut Flow<'a>) -> Step {
    let next_operand = operand.next_sibling();
    let operator_before = operand.previous_sibling().map_or("", |previous| previous.text_up_to(operand));
    let operator_after = next_operand.map_or("", |next| operand.text_up_to(next));

    if operator_after == "-" && next_operand.is_some_and(|next| clock::holds_reading(file, next)) {
        flow.is_elapsed = true;
    } else if operator_before == "-" {
        flow.is_subtracted = !flow.is_subtracted;
        // In `now() - start`, it is the later reading that is followed on.
        return Step::continues_if(!flow.is_start_time());
    }
    flow.is_negated ^= operator_before.starts_with("!=") || operator_after.starts_with("!=");
    flow.relation = flow.relation.or_else(|| relation_between(operator_before, operator_after));
    Step::Continues
}

/// What the operators on both sides of an operand ask of it.
fn relation_between(operator_before: &str, operator_after: &str) -> Option<Relation> {
    let from_before = Relation::of_operator(operator_before).map(Relation::mirrored);
    match Relation::of_operator(operator_after) {
        // In a chain such as `high > elapsed > low`, the upper bound is the one that can break.
        Some(Relation::Above) => from_before.or(Some(Relation::Above)),
        from_after => from_after.or(from_before),
    }
}
