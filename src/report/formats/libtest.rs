//! The saved output of Rust's built-in test harness with `--format json`.

use crate::report::bystanders::acquit_bystanders;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::libtest::Harness;
use crate::report::sink::{Report, Sink};
use anyhow::Result;

pub const FORMAT: Format = Format {
    name: "libtest",
    syntax: Syntax::JsonLines { recognises: |record| record["event"].is_string(), unusual_key: None, read },
};

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut harness = Harness::default();
    let mut found = Report::default();
    let mut is_cut_off = false;
    input.lines(|line, has_newline| {
        is_cut_off = !has_newline && !line.ends_with('}');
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
