//! Finds the time limit among the arguments of a wait, or on a test as a whole.

use crate::detect::rules::duration::{Length, unit_named};
use crate::detect::semantics::{Argument, Call, Scope};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

const LIMIT_LABELS: &[&str] = &["timeout", "timeMillis", "millisecondsTimeout"];

/// The parts of the limit in an object that holds only limits, such as aiohttp's `ClientTimeout`.
const PART_LABELS: &[&str] = &["total", "read", "sock_read"];

/// The waits, in lower case, for which a bare number is the limit. For `get` or `toHaveCount` it is something else.
const TAKE_BARE_LIMIT: &[&str] = &[
    "wait",
    "join",
    "result",
    "wait_for",
    "timeout",
    "asyncio_timeout",
    "fail_after",
    "wait_for_termination",
    "waitone",
    "waitall",
    "spinuntil",
    "settimeout",
    "setsotimeout",
    "withtimeout",
    "withtimeoutornull",
];

const SECOND: f64 = 1.0;
const MILLISECOND: f64 = 0.001;

/// The limit on a whole test.
pub struct TestLimit<'a> {
    pub node: Node<'a>,
    pub seconds: f64,
}

/// The limit of a wait, in seconds.
pub fn of_call<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<f64> {
    let arguments: Vec<Argument> = call.arguments().collect();
    let usual_unit = if file.language.counts_in_seconds() { SECOND } else { MILLISECOND };
    let part = arguments.iter().find(|argument| argument.is_labelled(PART_LABELS) && call.name().ends_with("Timeout"));
    if let Some(length) = labelled_limit(file, &arguments).or_else(|| Length::read(file, part?.value)) {
        return Some(length.amount * length.unit.unwrap_or(usual_unit));
    }
    if let Some(seconds) = limit_before_unit(file, &arguments) {
        return Some(seconds);
    }
    let positional = arguments.iter().filter(|argument| argument.label.is_none());
    let mut values = positional.map(|argument| argument.value);
    // The limit is followed by an interval, which must not be taken for a limit that cannot be read.
    let length = match call.name() {
        "Eventually" | "Eventuallyf" | "EventuallyWithT" => {
            let takes_test = call.node.first_argument().is_some_and(|first| first.text() == "t");
            Length::read(file, values.nth(if takes_test { 2 } else { 1 })?)?
        }
        _ => values.find_map(|value| Length::read(file, value))?,
    };
    let takes_bare_limit = TAKE_BARE_LIMIT.iter().any(|name| name.eq_ignore_ascii_case(call.name()));
    // Texts are joined too, with more arguments than a thread is.
    let takes_bare_limit = takes_bare_limit && (call.name() != "join" || arguments.len() == 1);
    let unit = length.unit.or((takes_bare_limit && arguments.iter().all(is_no_unit)).then_some(usual_unit))?;
    Some(length.amount * unit)
}

fn is_no_unit(argument: &Argument) -> bool {
    !argument.value.is(Role::Name) || !argument.value.mentions_any(&["unit"])
}

/// The `timeout=0.05` or `{ timeout: 50 }` among some arguments.
fn labelled_limit<'a>(file: &SourceFile<'a>, arguments: &[Argument<'a>]) -> Option<Length> {
    let objects =
        arguments.iter().filter(|argument| matches!(argument.value.kind(), "object" | "array_creation_expression"));
    let mut options = arguments.iter().copied().chain(objects.flat_map(|object| Argument::in_list(object.value)));
    Length::read(file, options.find(|option| option.is_labelled(LIMIT_LABELS))?.value)
}

/// The JVM's `(50, TimeUnit.MILLISECONDS)`.
fn limit_before_unit<'a>(file: &SourceFile<'a>, arguments: &[Argument<'a>]) -> Option<f64> {
    let [.., amount, unit] = arguments else { return None };
    let name = unit.value.text().rsplit('.').next()?;
    let is_constant = matches!(unit.value.role(), Role::Name | Role::Member) && !name.contains(char::is_lowercase);
    let unit = unit_named(name).filter(|_| is_constant)?;
    let length = Length::read(file, amount.value)?;
    Some(length.amount * length.unit.unwrap_or(unit))
}

/// The limit in `it("…", body, 50)`, `@Test(timeout = 50)`, `[Timeout(50)]` or `@pytest.mark.timeout(0.05)`.
pub fn of_whole_test<'a>(file: &SourceFile<'a>, test: &Scope<'a>) -> Option<TestLimit<'a>> {
    if test.node.is(Role::Call) {
        return file.language.is_javascript().then(|| limit_after_title(file, test.node)).flatten();
    }
    let holder = test.node.first_child().filter(|first| first.kind() == "modifiers").unwrap_or(test.node);
    holder.annotations().find_map(|annotation| limit_in_annotation(file, annotation))
}

fn limit_after_title<'a>(file: &SourceFile<'a>, test: Node<'a>) -> Option<TestLimit<'a>> {
    let options = test.arguments().filter(|argument| argument.kind() == "object").flat_map(Argument::in_list);
    let labelled = options.filter(|option| option.is_labelled(LIMIT_LABELS)).map(|option| option.value);
    let node = labelled.chain(test.arguments().nth(2)).next()?;
    Some(TestLimit { node, seconds: Length::read(file, node)?.amount * MILLISECOND })
}

fn limit_in_annotation<'a>(file: &SourceFile<'a>, annotation: Node<'a>) -> Option<TestLimit<'a>> {
    if !annotation.text().contains("imeout") && !annotation.text().contains("timeOut") {
        return None;
    }
    let is_list = |node: &Node| node.is(Role::Arguments) || node.kind().ends_with("argument_list");
    let arguments: Vec<Argument> = Argument::in_list(annotation.subtree().find(is_list)?).collect();
    let name = annotation.text().split('(').next()?;
    let seconds = if name.to_lowercase().ends_with("timeout") {
        // JUnit 5 and pytest count in seconds, and .NET's attributes in milliseconds.
        let usual_unit = if name.starts_with('[') { MILLISECOND } else { SECOND };
        let bare = || Some(Length::read(file, arguments.first()?.value)?.amount * usual_unit);
        limit_before_unit(file, &arguments).or_else(bare)?
    } else if ["Test", "Fact", "Theory"].iter().any(|ending| name.ends_with(ending)) {
        labelled_limit(file, &arguments)?.amount * MILLISECOND
    } else {
        return None;
    };
    Some(TestLimit { node: annotation, seconds })
}
