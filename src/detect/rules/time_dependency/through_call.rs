//! What a call does with a time: it subtracts, compares, converts or asserts it, or takes it out of sight.

use super::clock;
use super::flow::{Flow, Step};
use super::relation::Relation;
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

const SUBTRACTIONS: &[&str] = &["Sub", "duration_since", "saturating_duration_since", "between", "minus", "Subtract"];

/// Functions that only change the form of a time.
const CONVERSIONS: &[&str] = &[
    "int",
    "float",
    "str",
    "abs",
    "round",
    "floor",
    "ceil",
    "trunc",
    "String",
    "Number",
    "Date",
    "int64",
    "float64",
    "Duration",
    "format",
    "Sprintf",
    "Abs",
    "Round",
    "valueOf",
    "toMillis",
    "toSeconds",
    "ofNanos",
    "ofMillis",
    "Some",
    "Ok",
    "approx",
    "moment",
    "dayjs",
    "strftime",
    "fromtimestamp",
    "date",
    "parseInt",
    "ofEpochMilli",
];

/// Outside assertions, only a name as short as `equals` or `isSame` is taken for a test of equality. A longer one,
/// such as `findMatching`, is the code under test.
const MAX_EQUALITY_NAME_LENGTH: usize = 9;

/// How the longer names of comparisons start, in lower case.
const COMPARISON_STARTS: &[&str] = &["is", "to", "be", "less", "greater", "after", "at", "should", "must"];

/// Where in a call the time is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Before the name, as in `time.Before(deadline)` and `expect(time).toBe(stamp)`.
    Receiver,
    Argument,
}

/// Takes the value from `node` to its parent, which is a call.
pub fn through_call<'a>(file: &SourceFile<'a>, node: Node<'a>, parent: Node<'a>, flow: &mut Flow<'a>) -> Step {
    let Some(call) = file.calls.at(parent) else { return Step::Escapes };
    let place = if node.is(Role::Arguments) { Place::Argument } else { Place::Receiver };

    // A call that is chained to an assertion is part of it.
    let is_assertion = flow.assertion.is_some() || call.matches(file.language.known_names().assertions);
    if is_assertion {
        flow.assertion = Some(call.node);
        flow.is_negated ^= is_negative_assertion(call);
    }
    if SUBTRACTIONS.contains(&call.name()) {
        return through_subtraction(file, call, place, flow);
    }
    let stays_in_sight = is_assertion || place == Place::Receiver;
    if flow.relation.is_some() {
        return Step::continues_if(stays_in_sight);
    }
    if let Some(constraint) = nunit_constraint(file, call) {
        let mut words = constraint.path.split('.').skip(1);
        flow.relation = words.find_map(|word| Relation::of_matcher(word.trim_end_matches("()")));
        return Step::Continues;
    }
    if let Some(matcher) = matcher_argument(call, place) {
        flow.relation = relation_of_matcher_argument(matcher);
        return Step::Continues;
    }
    match Relation::of_matcher(call.name()) {
        Some(relation) if is_assertion || is_named_as_comparison(call.name(), relation) => {
            through_comparison(file, call, place, relation, flow)
        }
        _ => Step::continues_if(stays_in_sight || CONVERSIONS.contains(&call.name())),
    }
}

/// Outside assertions, a name such as `parseRetryAfter` only happens to hold the word for a relation.
fn is_named_as_comparison(name: &str, relation: Relation) -> bool {
    let name = name.to_lowercase();
    let is_short = name.len() <= MAX_EQUALITY_NAME_LENGTH;
    is_short || (relation != Relation::Equal && COMPARISON_STARTS.iter().any(|start| name.starts_with(start)))
}

/// Whether an assertion is like `assertFalse`, `assertNotEqual`, `refute` or `expect(…).not.toBe`.
fn is_negative_assertion(call: &Call) -> bool {
    let name = call.name().to_lowercase();
    name.contains("false")
        || name.contains("not")
        || name.starts_with("refute")
        || call.path.ends_with(&format!(".not.{}", call.name()))
}

/// One reading taken from another is an elapsed time.
fn through_subtraction<'a>(file: &SourceFile<'a>, call: &Call<'a>, place: Place, flow: &mut Flow<'a>) -> Step {
    let holds_reading = |argument| clock::holds_reading(file, argument);
    match place {
        Place::Receiver => {
            flow.is_elapsed |= call.node.arguments().any(holds_reading);
            Step::Continues
        }
        Place::Argument => {
            flow.is_elapsed |= call.name() == "between" && call.node.arguments().all(holds_reading);
            Step::continues_if(flow.is_elapsed)
        }
    }
}

/// The `Is.LessThan(5)` in NUnit's `Assert.That(time, Is.LessThan(5))`.
fn nunit_constraint<'f, 'a>(file: &'f SourceFile<'a>, call: &Call<'a>) -> Option<&'f Call<'a>> {
    if call.name() != "That" {
        return None;
    }
    file.calls.at(call.node.arguments().nth(1)?)
}

/// The `be < 5` in RSpec's `expect(time).to be < 5`. Gomega passes its matchers in the same way.
fn matcher_argument<'a>(call: &Call<'a>, place: Place) -> Option<Node<'a>> {
    let takes_matcher = matches!(call.name(), "to" | "not_to" | "to_not" | "To" | "Should");
    if takes_matcher && place == Place::Receiver { call.node.first_argument() } else { None }
}

fn relation_of_matcher_argument(matcher: Node) -> Option<Relation> {
    let words = || matcher.text().split([' ', '(', '"', ',']);
    words().find_map(Relation::of_operator).or_else(|| Relation::of_matcher(words().next()?))
}

/// Takes the time through a call that asks `relation` of its subject.
fn through_comparison<'a>(
    file: &SourceFile<'a>,
    call: &Call<'a>,
    place: Place,
    relation: Relation,
    flow: &mut Flow<'a>,
) -> Step {
    let operands: Vec<Node> = call.node.arguments().filter(|argument| !is_go_test_handle(*argument)).collect();
    let position = operands.iter().position(|operand| clock::involves_time(file, *operand));

    if is_between_readings(file, call, &operands) || is_mstest_lower_bound(call, position) {
        return Step::Escapes;
    }

    // `expect(a).toBeLessThan(b)` and `a.Before(b)` have their subject in front. `assertLess(a, b)` has it first.
    let is_chained = call.path.contains(").");
    let comes_first = place == Place::Receiver || (operands.len() > 1 && position == Some(0) && !is_chained);
    let is_subject = if takes_bound_first(call) { !comes_first } else { comes_first };
    flow.relation = Some(if is_subject { relation } else { relation.mirrored() });

    // Two operands are compared, and the rest are a message. JUnit 4 puts its message before them.
    let is_compared = match position {
        None | Some(0 | 1) => true,
        Some(2) => operands[0].is(Role::String),
        Some(_) => false,
    };
    Step::continues_if(place == Place::Receiver || is_compared)
}

/// Whether a call is like `WithinRange(t, stamp, before, after)`, which holds however slow the machine is.
fn is_between_readings<'a>(file: &SourceFile<'a>, call: &Call<'a>, operands: &[Node<'a>]) -> bool {
    let name = call.name().to_lowercase();
    let is_reading = |bound: &Node<'a>| {
        bound.is(Role::Name)
            && file.calls.at(file.names.value_of(*bound)).is_some_and(|call| clock::gives_time(file, call))
    };
    (name.contains("range") || name.contains("between"))
        && operands.iter().filter(|bound| is_reading(bound)).count() > 1
}

/// MSTest writes `IsGreaterThan(bound, subject)`.
fn is_mstest_lower_bound(call: &Call, position: Option<usize>) -> bool {
    call.matches(&["Assert.IsGreaterThan*"]) && position == Some(1)
}

/// Whether an argument is the `t` in `assert.Less(t, a, b)`.
fn is_go_test_handle(argument: Node) -> bool {
    matches!(argument.text(), "t" | "b" | "tb") || argument.text().ends_with(".T()")
}

/// PHPUnit writes `assertLessThan(bound, subject)`.
fn takes_bound_first(call: &Call) -> bool {
    call.matches(&["$this.*", "self.assertLessThan*", "self.assertGreaterThan*"])
}
