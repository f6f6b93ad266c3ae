//! Reads a length of time from the source, in whichever way its language writes one.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// How deep in products and calls a length is followed.
const MAX_DEPTH: u8 = 4;

/// The words that name a unit, each with its length in seconds. `milli` must be tried before `sec`.
const UNITS: &[(&str, f64)] =
    &[("nano", 1e-9), ("micro", 1e-6), ("milli", 1e-3), ("sec", 1.0), ("minute", 60.0), ("hour", 3600.0)];

#[derive(Clone, Copy)]
pub struct Length {
    pub amount: f64,
    /// The length of its unit in seconds. A bare number has none.
    pub unit: Option<f64>,
}

impl Length {
    /// Reads `0.05`, `50 * time.Millisecond`, `Duration::from_millis(50)`, `50.milliseconds` and their kin.
    pub fn read<'a>(file: &SourceFile<'a>, expression: Node<'a>) -> Option<Self> {
        read(file, expression, MAX_DEPTH)
    }
}

/// The length in seconds of the unit that a name such as `MILLISECONDS` or `from_secs` holds.
pub fn unit_named(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    let name = if name == "ms" { "milli" } else { &name };
    UNITS.iter().find(|(word, _)| name.contains(word)).map(|&(_, seconds)| seconds)
}

fn read<'a>(file: &SourceFile<'a>, expression: Node<'a>, depth: u8) -> Option<Length> {
    let depth = depth.checked_sub(1)?;
    let value = file.names.settled_value_of(expression);
    match value.role() {
        Role::Number => {
            let digits = value.text().trim_end_matches(char::is_alphabetic).replace('_', "");
            Some(Length { amount: digits.parse().ok()?, unit: None })
        }
        Role::Binary => {
            let left = value.first_child()?;
            let right = left.next_sibling().filter(|right| left.text_up_to(*right) == "*")?;
            let (left, right) = (read(file, left, depth)?, read(file, right, depth)?);
            Some(Length { amount: left.amount * right.amount, unit: left.unit.or(right.unit) })
        }
        Role::Member => {
            let owner = value.first_child()?;
            let amount = if owner.text() == "time" { 1.0 } else { read(file, owner, depth)?.amount };
            Some(Length { amount, unit: Some(unit_named(value.last_child()?.text())?) })
        }
        _ => read_call(file, file.calls.at(value)?, depth),
    }
}

fn read_call<'a>(file: &SourceFile<'a>, call: &Call<'a>, depth: u8) -> Option<Length> {
    // `SECONDS.toMillis(30)` is 30 seconds.
    let is_conversion = call.name().starts_with("to") && call.node.first_argument().is_some();
    let unit = unit_named(if is_conversion { call.receiver()?.text() } else { call.name() })?;
    let amount = call.node.first_argument().or_else(|| call.receiver())?;
    let length = read(file, amount, depth)?;
    // `ofSeconds(5).toMillis()` is still five seconds.
    Some(Length { unit: length.unit.or(Some(unit)), ..length })
}
