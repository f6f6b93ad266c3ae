//! Finds the checks of equality in a file, whichever library they are written with.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The functions and matchers that compare sequences element by element.
const EQUALITIES: &[&str] = &[
    "assertEqual",
    "assertEquals",
    "assertListEqual",
    "assertTupleEqual",
    "assertSequenceEqual",
    "assertArrayEquals",
    "assertIterableEquals",
    "assertContentEquals",
    "assertSame",
    "assert_eq",
    "assert_equal",
    "must_equal",
    "eq",
    "eql",
    "equal",
    "equalTo",
    "isEqualTo",
    "deepEqual",
    "deepStrictEqual",
    "toBe",
    "toEqual",
    "toStrictEqual",
    "Equal",
    "EqualTo",
    "EqualValues",
    "AreEqual",
    "DeepEqual",
    "Diff",
    "SequenceEqual",
    "ShouldBe",
];

/// The calls that take the actual value, and have the matcher chained to them or beside it.
const SUBJECT_TAKERS: &[&str] = &["expect", "Expect", "assertThat", "That", "_"];

/// The links of a chain after which the subject is still the same.
const SUBJECT_KEEPERS: &[&str] = &["as", "describedAs", "hasSize", "isNotNull", "isNotEmpty"];

pub struct Comparison<'a> {
    pub node: Node<'a>,
    /// What is compared. The subject of a chain comes first.
    pub operands: Vec<Node<'a>>,
    /// Whether the operands after the first are the expected elements, as in `containsExactly(a, b)`.
    pub lists_elements: bool,
}

pub fn for_each<'a>(file: &SourceFile<'a>, mut visit: impl FnMut(&Comparison<'a>)) {
    for comparison in file.calls.iter().filter_map(|call| of_call(file, call)) {
        visit(&comparison);
    }
    for comparison in file.root.subtree().filter_map(|node| of_operator(file, node)) {
        visit(&comparison);
    }
}

fn of_call<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<Comparison<'a>> {
    let name = call.name();
    let lists_elements = name == "containsExactly";
    if !lists_elements && !EQUALITIES.contains(&name) {
        return None;
    }
    // Google Truth's `containsExactly` takes any order, unlike AssertJ's.
    if lists_elements && file.root.text().contains("common.truth") {
        return None;
    }
    // A matcher may be an argument of the assertion, as in `expect(a).to eq(b)` and `assertThat(a, equalTo(b))`.
    let assertion = file.calls.receiving(call.node).filter(|_| call.node.arguments().count() == 1).unwrap_or(call);
    if assertion.path.contains(".not") || ignores_order(assertion) {
        return None;
    }
    let subject = subject_of(file, assertion);
    if lists_elements && subject.is_none() {
        return None;
    }
    let operands = subject.into_iter().chain(call.node.arguments()).collect();
    Some(Comparison { node: assertion.node, operands, lists_elements })
}

/// Whether a check that is named like the others compares documents, or is told to leave the order out.
fn ignores_order(assertion: &Call) -> bool {
    // An option of Go's `cmp` may sort both sides, under any name.
    let has_options = assertion.matches(&["*cmp.Diff", "*cmp.Equal"]) && assertion.node.arguments().count() > 2;
    has_options
        || assertion.matches(&["*JSONAssert*", "*JsonAssert*"])
        || assertion.node.mentions_any(&["ignoringcollectionorder"])
}

/// The `a` in `expect(a).toEqual(b)` and in `a.Should().Equal(b)`.
fn subject_of<'a>(file: &SourceFile<'a>, assertion: &Call<'a>) -> Option<Node<'a>> {
    let start = assertion.node.bytes().start;
    for link in file.calls.within(assertion.node).take_while(|link| link.node.bytes().start == start) {
        match link.name() {
            "Should" | "ShouldBe" | "SequenceEqual" | "must_equal" => return link.receiver(),
            name if SUBJECT_TAKERS.contains(&name) => return link.node.first_argument(),
            name if link.node == assertion.node || SUBJECT_KEEPERS.contains(&name) => {}
            // A link such as `extracting` puts something else in the subject's place.
            _ => return None,
        }
    }
    None
}

/// `assert a == b`, Go's `if a != b { t.Fatal() }`, and Kotest's `a shouldBe b`.
fn of_operator<'a>(file: &SourceFile<'a>, node: Node<'a>) -> Option<Comparison<'a>> {
    let (operation, operator) = match node.role() {
        Role::Assert => (node.first_child()?.unwrapped(), "=="),
        Role::If if file.language.fails_test(&file.calls, node) => (node.field("condition")?, "!="),
        Role::Other if node.kind() == "infix_expression" => (node, "shouldBe"),
        _ => return None,
    };
    let left = operation.first_child()?;
    let right = operation.last_child()?;
    let node = if node.is(Role::Assert) { node } else { operation };
    (left.text_up_to(right) == operator).then(|| Comparison {
        node,
        operands: vec![left, right],
        lists_elements: false,
    })
}
