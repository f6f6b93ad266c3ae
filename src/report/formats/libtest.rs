//! The saved output of Rust's built-in test harness with `--format json`.

use crate::report::bystanders::acquit_bystanders;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::libtest::Harness;
use crate::report::recognise::check_stray_line;
use crate::report::sink::{Report, Sink};
use anyhow::Result;

pub const FORMAT: Format =
    Format { name: "libtest", syntax: Syntax::JsonLines { recognises, unusual_key: None, read } };

/// Many a log has the key `event` too.
fn recognises(record: &serde_json::Value) -> bool {
    record["event"].is_string() && (record["type"] == "suite" || record["type"] == "test")
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut harness = Harness::default();
    let mut found = Report::default();
    let mut is_cut_off = false;
    input.lines(|line, has_newline| {
        is_cut_off = !has_newline && !line.ends_with('}');
        if !harness.is_in_suite() {
            check_stray_line(line, FORMAT.name, sink);
        }
        harness.line(format!("{line}\n").as_bytes(), &mut found);
        acquit_bystanders(&mut found.cases, false);
        found.move_to(sink);
        Ok(())
    })?;
    harness.close(&mut found);
    // A file that ends in the middle of a record was cut off, which says nothing about the test that was running.
    acquit_bystanders(&mut found.cases, is_cut_off);
    found.move_to(sink);
    Ok(())
}
