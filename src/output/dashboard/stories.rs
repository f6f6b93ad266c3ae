//! Each listed test's story. It is hidden until a link leads to it, which needs no script.

use crate::app::{Overview, TestHistory};
use crate::model::TestId;
use crate::output::history::{self, anchor};
use crate::output::{Look, escape};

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
    // The table has its timeline already.
    let text = history::story_with_command(Look::default(), test, &[], &overview.quarantine.tests, overview.at);
    let lines: Vec<String> = text.lines().map(|line| escape::xml(line).to_string()).collect();
    let (anchor, text) = (anchor(&test.id), lines.join("\n"));
    format!("<section class=\"story\" id=\"{anchor}\"><a href=\"#flakes\">All flakes</a><pre>{text}</pre></section>\n")
}
