//! Compares an answer with its snapshot, after taking out all that differs between runs and machines.

use regex::Regex;
use serde_json::Value;

/// Fields that hold a time or a digest. Their type is pinned, and their value is not.
const CHANGING_FIELDS: [&str; 9] =
    ["at", "started_at", "ended_at", "last_run_at", "elapsed_ms", "duration_ms", "time_lost_ms", "commit", "inputs"];

/// Fields whose values depend on the machine. Only their presence is pinned.
const MACHINE_FIELDS: [&str; 5] = ["isolation", "network", "jobs", "peak_memory_bytes", "notes"];

const UUID: &str = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const ISO_TIME: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z";

/// The last digits of a bound depend on the system's maths library.
const LONG_FRACTION: &str = r"(\.[0-9]{4})[0-9]+";

/// Pins the answer's fields, their order and their values.
pub fn pin(name: &str, mut answer: Value) {
    mask_varying_fields(&mut answer);
    let text = format!("{answer:#}");
    let text = Regex::new(UUID).unwrap().replace_all(&text, "[uuid]");
    let text = Regex::new(ISO_TIME).unwrap().replace_all(&text, "[time]");
    let text = Regex::new(LONG_FRACTION).unwrap().replace_all(&text, "$1");
    assert_matches_snapshot(name, &text);
}

/// Pins the fields, their order and their types, for an answer whose counts or wording may vary.
pub fn pin_shape(name: &str, answer: Value) {
    assert_matches_snapshot(name, &format!("{:#}", shape(&answer)));
}

fn assert_matches_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(format!("json_{name}"), text));
}

fn mask_varying_fields(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask_varying_fields),
        Value::Object(fields) => {
            for (name, field) in fields {
                if CHANGING_FIELDS.contains(&name.as_str()) {
                    *field = shape(field);
                } else if MACHINE_FIELDS.contains(&name.as_str()) {
                    *field = "[varies]".into();
                } else {
                    mask_varying_fields(field);
                }
            }
        }
        _ => {}
    }
}

/// Replaces each value with the name of its type. A list keeps one item of each shape.
fn shape(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => "[boolean]".into(),
        Value::Number(_) => "[number]".into(),
        Value::String(_) => "[string]".into(),
        Value::Array(items) => {
            let mut shapes: Vec<Value> = items.iter().map(shape).collect();
            shapes.sort_by_cached_key(Value::to_string);
            shapes.dedup();
            shapes.into()
        }
        Value::Object(fields) => {
            let field_shape = |(name, field): (&String, &Value)| {
                // Which notes there are, and which experiments cannot be tried, depends on the machine.
                let varies = MACHINE_FIELDS.contains(&name.as_str()) || name == "not_tried";
                (name.clone(), if varies { "[varies]".into() } else { shape(field) })
            };
            Value::Object(fields.iter().map(field_shape).collect())
        }
    }
}
