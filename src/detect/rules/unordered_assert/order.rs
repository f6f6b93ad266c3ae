//! Traces a value back to a set, a map or a listing that has no promised order.

use super::query;
use crate::detect::rules::doubles::has_fake_file_system;
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// How many expressions are looked at for one value. It bounds both the work and the recursion.
const MAX_STEPS: u8 = 32;

/// Calls that give a part or a copy of a set or a map, which is still compared without regard to order.
const VIEWS: &[&str] =
    &["keys", "keySet", "entrySet", "entries", "Keys", "Values", "union", "intersection", "difference", "clone"];

/// Calls that hand on elements in the order in which they get them.
const SEQUENCES: &[&str] = &[
    "list",
    "tuple",
    "iter",
    "into_iter",
    "iterator",
    "values",
    "into_keys",
    "into_values",
    "stream",
    "map",
    "filter",
    "cloned",
    "copied",
    "unwrap",
    "collect",
    "Collect",
    "Select",
    "Where",
    "toList",
    "ToList",
    "toArray",
    "ToArray",
    "toTypedArray",
    "to_a",
    "asList",
    "ArrayList",
    "LinkedList",
    "iterator_to_array",
    "array_keys",
    "array_map",
    "fetchall",
    "fetchAll",
];

/// Calls that give the first element.
const PICKS: &[&str] = &["next", "pop", "first", "First"];

/// Calls that give all the elements as one text.
const PRINTS: &[&str] = &["join", "Join", "joinToString", "str", "toString"];

/// Words, in lower case, that show elements being put in order.
const ORDERING_WORDS: &[&str] = &["sort", "btree", "treeset"];

/// Collections that are named like hash sets and maps, but keep the order of insertion.
const ORDERED_NAMESAKES: &[&str] = &["*LinkedHash*", "*IndexHash*", "*OrderedHash*"];

/// Calls that put one more element into a collection.
const INSERTIONS: &[&str] = &["add", "Add", "append", "push", "put", "insert", "TryAdd"];

/// The standard classes and modules whose functions keep the order of an argument, as `Arrays.asList` does.
const CONVERTERS: &[&str] = &["Arrays", "List", "ImmutableList", "String", "string", "strings", "slices"];

/// Calls that write their argument as JSON, on whichever object.
const SERIALIZERS: &[&str] = &["toJson", "toJSONString", "writeValueAsString"];

#[derive(Clone, Copy, PartialEq)]
pub enum Unordered {
    /// A set or a map. It equals another with the same content in any order.
    Collection,
    /// Its elements, in whichever order they came.
    Sequence,
    /// One of several elements, chosen by its place.
    Element,
    /// A text made of several elements.
    Text,
}

pub fn of<'a>(file: &SourceFile<'a>, value: Node<'a>) -> Option<Unordered> {
    Tracer { file, compared: value, has_several: false, steps_left: MAX_STEPS }.trace(value)
}

struct Tracer<'f, 'a> {
    file: &'f SourceFile<'a>,
    /// The operand of the assertion.
    compared: Node<'a>,
    /// Whether the source has shown that the collection holds more than one element.
    has_several: bool,
    steps_left: u8,
}

impl<'a> Tracer<'_, 'a> {
    fn trace(&mut self, value: Node<'a>) -> Option<Unordered> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let value = value.unwrapped();
        match value.role() {
            Role::Name => self.variable(value),
            Role::Call | Role::New => self.call(self.file.calls.at(value)?),
            Role::Member if VIEWS.contains(&value.last_child()?.text()) => self.view_of(value.first_child()?),
            Role::Binary => self
                .trace(value.first_child()?)
                .filter(|order| *order == Unordered::Collection && is_set_operation(value)),
            Role::Other => self.literal(value),
            _ => None,
        }
    }

    fn literal(&mut self, value: Node<'a>) -> Option<Unordered> {
        let unordered_kinds = self.file.language.known_names().unordered_literals;
        match value.kind() {
            kind if unordered_kinds.contains(&kind) => {
                self.has_several |= kind == "set" && value.children().count() > 1;
                // Python keeps small whole numbers in the same order in every run.
                let is_steady = kind == "set" && value.children().all(|element| element.is(Role::Number));
                (!is_steady).then_some(Unordered::Collection)
            }
            "composite_literal" if unordered_kinds.contains(&value.first_child()?.kind()) => {
                self.has_several |= value.last_child()?.children().count() > 1;
                Some(Unordered::Collection)
            }
            "list" => {
                let spread = value.first_child().filter(|element| element.kind() == "list_splat")?;
                self.elements(spread.first_child()?)
            }
            "list_comprehension" | "generator_expression" => {
                let source = value.children().nth(1)?.field("right")?;
                self.elements(source)
            }
            "subscript" | "index_expression" if value.last_child()?.is(Role::Number) => {
                let is_sequence = self.trace(value.first_child()?)? == Unordered::Sequence;
                (is_sequence && self.has_several).then_some(Unordered::Element)
            }
            _ => None,
        }
    }

    /// Only a set or a map has views. The `keys` of a query's result are its columns, which are in order.
    fn view_of(&mut self, owner: Node<'a>) -> Option<Unordered> {
        self.trace(owner).filter(|order| *order == Unordered::Collection)
    }

    /// What comes of going through the elements of `source`.
    fn elements(&mut self, source: Node<'a>) -> Option<Unordered> {
        matches!(self.trace(source)?, Unordered::Collection | Unordered::Sequence).then_some(Unordered::Sequence)
    }

    fn call(&mut self, call: &Call<'a>) -> Option<Unordered> {
        let known = self.file.language.known_names();
        let name = call.name();
        let makes_unordered = call.matches(known.unordered_collections) && !call.matches(ORDERED_NAMESAKES);
        if makes_unordered || collects_into_hash(call) {
            self.has_several |= has_several_elements(call);
            return Some(Unordered::Collection);
        }
        let is_listing = call.matches(known.unordered_listings) && !may_list_another_file_system(self.file, call);
        if is_listing || query::is_unordered(self.file, call) {
            return Some(Unordered::Sequence);
        }
        if name == "make" {
            return self.trace(call.node.first_argument()?);
        }
        if VIEWS.contains(&name) {
            return self.view_of(call.receiver()?);
        }
        let result = if SEQUENCES.contains(&name) || call.matches(&["*List.copyOf"]) {
            Unordered::Sequence
        } else if PICKS.contains(&name) {
            Unordered::Element
        } else if PRINTS.contains(&name) || SERIALIZERS.contains(&name) {
            Unordered::Text
        } else {
            return None;
        };
        if call.node.mentions_any(ORDERING_WORDS) || may_be_told_to_sort(call) {
            return None;
        }
        self.elements_given_to(call)?;
        // The separator in the expected text of a `join` shows that there are several elements.
        (result == Unordered::Sequence || self.has_several || name.to_lowercase().starts_with("join")).then_some(result)
    }

    /// The elements come from the receiver, as in `set.toList()`, or else from an argument, as in `list(set)`.
    fn elements_given_to(&mut self, call: &Call<'a>) -> Option<Unordered> {
        let receiver = call.receiver();
        if let Some(order) = receiver.and_then(|receiver| self.elements(receiver)) {
            return Some(order);
        }
        // A project's own `shop.list(set)` may well sort what it is given.
        let is_converter = |owner: Node| owner.is(Role::String) || CONVERTERS.contains(&owner.text());
        if !receiver.is_none_or(is_converter) && !SERIALIZERS.contains(&call.name()) {
            return None;
        }
        let generator = call.node.last_child().filter(|last| last.kind() == "generator_expression");
        call.node.arguments().chain(generator).take(2).find_map(|argument| self.elements(argument))
    }

    fn variable(&mut self, usage: Node<'a>) -> Option<Unordered> {
        let file = self.file;
        let binding = file.names.binding(usage)?;
        let definition = binding.name.ancestors().find(|around| around.is(Role::Assignment))?;
        let function = binding.function.filter(|_| !binding.is_parameter)?;
        if definition.field("type").is_some_and(|declared| declared.mentions_any(ORDERING_WORDS)) {
            return None;
        }
        let is_about_it = |call: &&Call<'a>| {
            let mut operands = call.receiver().into_iter().chain(call.node.first_argument());
            operands.any(|operand| operand.text() == usage.text())
        };
        let compared = self.compared;
        let calls = || {
            let since_definition = file.calls.within(function).skip_while(|call| call.node.precedes(definition));
            since_definition.take_while(move |call| call.node.precedes(compared))
        };

        let order = match binding.value.and_then(|value| self.trace(value)) {
            Some(order) => order,
            None if is_declared_as_hash(definition) => Unordered::Collection,
            None => {
                let mut insertions = calls().filter(|call| INSERTIONS.contains(&call.name())).filter(is_about_it);
                let source = insertions.find_map(|insertion| looped_over(insertion.node, function))?;
                self.elements(source)?
            }
        };
        let is_sort =
            |call: &Call<'a>| call.path.to_lowercase().contains("sort") && call.node.text().contains(usage.text());
        if calls().any(is_sort) {
            return None;
        }
        self.has_several |= calls().filter(|call| INSERTIONS.contains(&call.name())).filter(is_about_it).count() > 1;
        self.has_several |=
            function.find_all(Role::Assignment).filter(|write| sets_entry_of(*write, usage)).count() > 1;
        // Code that is handed the collection may take elements out again.
        let is_handed_over = |call: &Call<'a>| {
            call.node.has_parent_of_kind("expression_statement")
                && !INSERTIONS.contains(&call.name())
                && call.node.first_argument().is_some_and(|first| first.text() == usage.text())
        };
        self.has_several &= !calls().any(is_handed_over);
        Some(order)
    }
}

/// Only the disk is known to list a folder in no order. Go's clients of other file systems have a `Readdirnames` too.
fn may_list_another_file_system<'a>(file: &SourceFile<'a>, listing: &Call<'a>) -> bool {
    let is_on_disk = |folder: Node<'a>| {
        let opener = file.calls.at(file.names.value_of(folder));
        opener.is_some_and(|opener| opener.matches(&["os.Open", "os.OpenFile"]))
    };
    has_fake_file_system(file) || (listing.name() == "Readdirnames" && !listing.receiver().is_some_and(is_on_disk))
}

/// A serializer has options for the order of its keys, which the test sets ahead of the call.
fn may_be_told_to_sort(call: &Call) -> bool {
    let has_option = |function: Node| function.mentions_any(&["sort", "order_map", "canonical"]);
    SERIALIZERS.contains(&call.name()) && call.node.enclosing_function().is_some_and(has_option)
}

fn is_set_operation(operation: Node) -> bool {
    let operands = operation.first_child().zip(operation.last_child());
    operands.is_some_and(|(left, right)| matches!(left.text_up_to(right), "&" | "|" | "-" | "^"))
}

/// Whether an assignment is like `map[key] = value`.
fn sets_entry_of(assignment: Node, map: Node) -> bool {
    assignment.text().strip_prefix(map.text()).is_some_and(|rest| rest.starts_with('['))
}

/// What the loop around an insertion goes through.
fn looped_over<'a>(insertion: Node<'a>, function: Node<'a>) -> Option<Node<'a>> {
    let around = insertion.ancestors_inside(function).find(|ancestor| ancestor.is(Role::For))?;
    let header = around.first_child().filter(|first| first.kind() == "range_clause").unwrap_or(around);
    header.field("right").or_else(|| header.field("value")).or_else(|| header.children().nth(1))
}

/// Rust's `let tags: HashSet<_> = …`.
fn is_declared_as_hash(definition: Node) -> bool {
    definition.kind() == "let_declaration" && is_hash_type(definition.field_text("type"))
}

fn is_hash_type(name: &str) -> bool {
    name.starts_with("HashSet") || name.starts_with("HashMap")
}

/// Rust's `collect::<HashSet<_>>()`, and Java's `collect(Collectors.toSet())`.
fn collects_into_hash(call: &Call) -> bool {
    if call.name() != "collect" {
        return false;
    }
    let target = call.node.text().rsplit("collect").next().unwrap_or_default();
    let is_declared = call.node.parent().is_some_and(is_declared_as_hash);
    is_declared || target.strip_prefix("::<").is_some_and(is_hash_type) || target.ends_with("toSet())")
}

fn has_several_elements(maker: &Call) -> bool {
    let parts_of_an_element = if maker.path.ends_with("Map.of") { 2 } else { 1 };
    let lists_elements = maker.name() == "of" || maker.name().ends_with("Of");
    let is_long_list = |list: Node| {
        matches!(list.kind(), "list" | "array_expression") && list.children().count() > 1
            || list.is(Role::Call) && list.text().contains("List") && list.arguments().count() > 1
    };
    (lists_elements && maker.node.arguments().count() > parts_of_an_element)
        || maker.node.first_argument().is_some_and(is_long_list)
}
