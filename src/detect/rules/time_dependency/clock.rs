//! Recognises the expressions whose value comes from the real clock.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Words in an argument that only chooses the zone, the clock or the form of the answer.
const OPTION_WORDS: &[&str] = &["utc", "zone", "tz", "true", "clock_monotonic"];

/// Whether a call gives the present time, or the time that has gone by.
pub fn gives_time(file: &SourceFile, call: &Call) -> bool {
    reads_clock(file, call) || measures_elapsed_time(file, call)
}

pub fn measures_elapsed_time(file: &SourceFile, call: &Call) -> bool {
    call.matches(file.language.known_names().elapsed_times)
}

fn reads_clock(file: &SourceFile, call: &Call) -> bool {
    let known = file.language.known_names();
    if !call.matches(known.wall_clocks) && !call.matches(known.monotonic_clocks) {
        return false;
    }
    if call.matches(&["date", "gmdate"]) {
        // These PHP functions take a format, and then the time to show if that is not the present.
        call.node.arguments().count() == 1
    } else if call.matches(&["new *", "Date", "moment", "dayjs"]) {
        // With an argument, these make the date that it gives.
        call.node.first_argument().is_none()
    } else {
        // Any argument other than an option is a clock that the test has injected.
        call.node.arguments().all(|argument| argument.mentions_any(OPTION_WORDS))
    }
}

/// Whether an expression, or the value of a variable, has a reading of the clock in it.
pub fn holds_reading<'a>(file: &SourceFile<'a>, expression: Node<'a>) -> bool {
    file.calls.within(file.names.value_of(expression)).any(|call| reads_clock(file, call))
}

/// Whether the time comes into an expression anywhere, from a call or from a variable.
pub fn involves_time<'a>(file: &SourceFile<'a>, expression: Node<'a>) -> bool {
    file.calls.within(expression).any(|call| gives_time(file, call))
        || expression.find_all(Role::Name).any(|name| is_derived_from_time(file, name))
}

fn is_derived_from_time<'a>(file: &SourceFile<'a>, variable: Node<'a>) -> bool {
    let value = file.names.value_of(variable);
    file.calls.within(value).any(|call| gives_time(file, call))
        || value.find_all(Role::Name).any(|name| holds_reading(file, name))
}
