//! Each listed test's story. It is hidden until a link leads to it, which needs no script.

use crate::app::{NextStep, Overview, TestHistory};
use crate::model::TestId;
use crate::output::history::{self, Story, next_step};
use crate::output::{Look, escape};

/// It depends only on the test, so a link to a story outlasts the page.
fn anchor(test: &TestId) -> String {
    format!("test-{:.12}", blake3::hash(test.as_str().as_bytes()).to_hex())
}

/// The `untrusted` name as a link to the test's story, if the page has that.
pub fn link(overview: &Overview, test: &TestId, untrusted: &str) -> String {
    let name = escape::xml(untrusted);
    let has_story = overview.flakes.iter().any(|flake| flake.test.id == *test);
    if has_story { format!(r##"<a href="#{}">{name}</a>"##, anchor(test)) } else { name.to_string() }
}

pub fn stories(overview: &Overview) -> String {
    overview.flakes.iter().map(|flake| story(overview, &flake.test)).collect()
}

fn story(overview: &Overview, test: &TestHistory) -> String {
    let entry = overview.quarantine.tests.iter().find(|row| row.entry.id.covers(&test.id));
    let next_step = next_step::with_command(NextStep::of(Some(test), entry), &test.id);
    // The table has its timeline already.
    let text = history::story(Look::default(), &Story { test, attempts: &[], entry, next_step }, overview.at);
    let lines: Vec<String> = text.lines().map(|line| escape::xml(line).to_string()).collect();
    let (anchor, text) = (anchor(&test.id), lines.join("\n"));
    format!("<section class=\"story\" id=\"{anchor}\"><a href=\"#flakes\">All flakes</a><pre>{text}</pre></section>\n")
}
