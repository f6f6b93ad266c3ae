//! What a job of CI shows on its page: the run, where the project stands, and the stories of the tests that it names.

use super::markdown::{details, heading};
use super::questions::{self, Answer};
use super::{Look, escape, history};
use crate::app::{Overview, RunReport, TestHistory};
use crate::model::list::add_once;
use crate::model::{TestId, text};

/// A summary on GitHub holds at most 1 MiB, so a story is cut to what its first screen says.
const MOST_LINES_OF_A_STORY: usize = 40;
const LONGEST_LINE_OF_A_STORY: usize = 300;

/// The answers come before the run's tests, which can fill many screens.
pub fn markdown(report: &RunReport, overview: &Overview) -> String {
    let questions = [questions::default_branch, questions::chores, questions::costliest, questions::progress];
    let answers = questions.map(|answer| answer(overview));
    let items = Vec::from_iter(answers.iter().map(|answer| item(overview, answer))).join("\n");
    let pointer = "`flakelab history TEST` tells any test's story, and its next step.".to_owned();

    let mut mentioned = Vec::new();
    for mention in answers.iter().flat_map(|answer| &answer.tests) {
        add_once(&mut mentioned, mention.test);
    }
    let histories = mentioned.into_iter().filter_map(|test| history_of(overview, test));
    let stories = histories.map(|test| story(overview, test)).collect();
    [heading(report), vec![items, pointer], details(report), stories].concat().join("\n\n") + "\n\n"
}

fn history_of<'a>(overview: &'a Overview, test: &TestId) -> Option<&'a TestHistory> {
    overview.flakes.iter().map(|flake| &flake.test).find(|history| history.id == *test)
}

fn item(overview: &Overview, answer: &Answer) -> String {
    let mut parts = Vec::from_iter(answer.gist.iter().map(|gist| escape::markdown(&gist.text)));
    for mention in &answer.tests {
        let test = mention.test;
        let mut name = escape::code_span(if test.is_only_a_path() { test.as_str() } else { test.leaf() });
        if history_of(overview, mention.test).is_some() {
            name = format!("[{name}](#{})", anchor(mention.test));
        }
        let state = escape::markdown(&format!("{}{}", mention.state.text, mention.addressee()));
        parts.push(format!("{name} {state}"));
    }
    parts.extend(answer.remarks.iter().map(|remark| escape::markdown(remark)));
    format!("- **{}** {}", escape::markdown(&answer.question), parts.join(" · "))
}

/// GitHub puts this prefix before every ID that lacks it.
fn anchor(test: &TestId) -> String {
    format!("user-content-{}", history::anchor(test))
}

fn story(overview: &Overview, test: &TestHistory) -> String {
    let whole = history::story_with_command(Look::default(), test, &[], &overview.quarantine.tests, overview.at);
    let lines = whole.lines().take(MOST_LINES_OF_A_STORY);
    let lines = Vec::from_iter(lines.map(|line| text::fit(&text::clean(line), LONGEST_LINE_OF_A_STORY)));
    format!("<a id=\"{}\"></a>\n\n{}", anchor(&test.id), escape::code_block(&lines.join("\n")))
}
