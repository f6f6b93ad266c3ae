//! A hunt in words: as text for a terminal and the workbench, and as Markdown.

use super::diagnosis::causes;
use super::style::{Look, Tone, Toned};
use super::{escape, phrases};
use crate::app::HuntProposal;
use crate::model::diagnosis::Cause;
use crate::model::hunt::{Failed, Flake, Group, Hunt, Quarry};
use crate::model::{TestId, text};

/// A list of broken tests or of leads shows so many. JSON has them all.
const MOST_LISTED: usize = 20;
/// The chance with which a test that fails as often as the answer says would have failed in some sweep.
const CONFIDENCE: f64 = 0.95;

/// A part of the answer.
pub struct Section {
    pub heading: Toned,
    /// What is usually done about its tests.
    pub advice: Option<&'static str>,
    pub items: Vec<Item>,
}

#[derive(Default)]
pub struct Item {
    /// The test that it is about, if it is about one.
    pub test: Option<TestId>,
    pub title: String,
    pub details: Vec<String>,
    pub command: Option<String>,
}

/// What is about to run.
pub fn announcement(proposal: &HuntProposal) -> String {
    let projects: Vec<String> = proposal.projects.iter().map(ToString::to_string).collect();
    text::one_line(&format!("Running {}. {}", projects.join(" and "), extent(proposal)))
}

/// How many tests a hunt is after, and for how long.
pub fn extent(proposal: &HuntProposal) -> String {
    let tests = proposal.tests.len();
    let budget = phrases::duration(proposal.request.budget().as_secs_f64() * 1000.0);
    let quarry = match &proposal.request.quarry {
        // A test with parameters turns out to be several, so the hunt's answer may give a larger number.
        Quarry::Suite => format!("the {} that the source defines", text::count(tests, "test")),
        Quarry::Changes => {
            format!("{}, with any parameters, among all the others", text::count(tests, "changed test"))
        }
        Quarry::Test(test) => format!("{} among all the others", text::one_line(test.leaf())),
    };
    format!("It hunts {quarry}, for at most {budget}.")
}

/// How far a running hunt has got.
pub fn so_far(hunt: &Hunt) -> String {
    let (flakes, sweeps) = (text::count(hunt.flakes.len(), "flaky test"), text::count(hunt.sweeps, "sweep"));
    format!("So far: {flakes} in {sweeps}, with {} unfinished.", text::count(hunt.tests_left, "test"))
}

pub fn progress(hunt: &Hunt) -> String {
    text::one_line(&format!("{} flaky  {}", hunt.flakes.len(), hunt.activity))
}

pub fn headline(hunt: &Hunt) -> Toned {
    let is_of_changes = hunt.quarry == Quarry::Changes;
    let kind = if is_of_changes { "changed test" } else { "test" };
    let effort = format!("{} in {}", text::count(hunt.sweeps, "sweep"), phrases::duration(hunt.elapsed_ms as f64));
    let flakes = text::count(hunt.flakes.len(), "flaky test");
    let hunted = text::count(hunt.tests_hunted, kind);
    if let (Quarry::Test(test), true) = (&hunt.quarry, hunt.is_finished()) {
        let name = text::one_line(test.leaf());
        return if hunt.flakes.is_empty() {
            Toned::new(Tone::Good, format!("{name} did not flake, and made no other test fail ({effort})."))
        } else {
            Toned::new(Tone::Bad, format!("{name} accounts for {flakes} ({effort})."))
        };
    }
    match (hunt.flakes.is_empty(), hunt.is_finished()) {
        (false, true) if is_of_changes => Toned::new(Tone::Bad, format!("The changes bring {flakes} ({effort}).")),
        (false, true) => Toned::new(Tone::Bad, format!("Found {flakes} among {} ({effort}).", hunt.tests_hunted)),
        (false, false) => Toned::new(Tone::Bad, format!("Found {flakes}, and the hunt is not finished ({effort}).")),
        (true, false) => {
            Toned::new(Tone::Warning, format!("No flaky test so far, but the hunt is not finished ({effort})."))
        }
        (true, true) if hunt.tests_hunted == 0 => Toned::new(Tone::Good, "The diff adds or changes no test."),
        (true, true) => Toned::new(Tone::Good, format!("Found no flaky test among {hunted} ({effort}).")),
    }
}

/// The flakes in their ranks, and then all else that has failed.
pub fn findings(hunt: &Hunt) -> Vec<Section> {
    let mut sections: Vec<Section> = hunt.groups().iter().map(group).collect();
    sections.push(Section {
        heading: Toned::new(Tone::Warning, "Broken, not flaky: these failed every time"),
        advice: None,
        items: failed_tests(&hunt.broken),
    });
    sections.push(Section {
        heading: Toned::new(Tone::Warning, "Not proved: these failed in a sweep, and no cause has been shown"),
        advice: Some("`flakelab diagnose TEST` looks further."),
        items: failed_tests(&hunt.leads),
    });
    sections.push(Section {
        heading: Toned::new(Tone::Accent, "Only advice: a pause fails these, as nothing else has"),
        advice: Some(causes::usual_fix(Cause::Fragile, &[])),
        items: hunt.advice.iter().map(flake).collect(),
    });
    sections.retain(|section| !section.items.is_empty());
    sections
}

/// What the answer does not cover.
pub fn caveats(hunt: &Hunt) -> Vec<Section> {
    let list = |tone, heading: &str, lines: Vec<String>| Section {
        heading: Toned::new(tone, heading),
        advice: None,
        items: lines.iter().map(|line| Item { title: text::one_line(line), ..Item::default() }).collect(),
    };
    let rare_failures = hunt.fewest_runs.filter(|_| hunt.is_finished()).map(|runs| {
        let rate = 1.0 - (1.0 - CONFIDENCE).powf(1.0 / f64::from(runs));
        let percent = (100.0 * rate).ceil();
        format!(
            "more than {} of some tests: one that fails by chance less than {percent}% of the time may be missed",
            text::count(runs, "run")
        )
    });
    let mut sections = vec![
        list(Tone::Warning, "Not finished", hunt.gaps.clone()),
        list(Tone::Quiet, "Not tried", rare_failures.into_iter().chain(hunt.not_tried.clone()).collect()),
        list(Tone::Quiet, "Notes", hunt.notes.clone()),
    ];
    sections.retain(|section| !section.items.is_empty());
    sections
}

/// The cause, and whose doing it is.
fn cause_with_culprits(cause: Cause, culprits: &[TestId]) -> String {
    let names = causes::names(culprits);
    text::one_line(&match cause {
        _ if culprits.is_empty() => cause.to_string(),
        Cause::NeedsSetup => format!("{cause} from {names}"),
        Cause::Concurrency => format!("{cause} with {names}"),
        _ => format!("{cause} by {names}"),
    })
}

fn group(group: &Group) -> Section {
    let tests = text::count(group.flakes.len(), "test");
    Section {
        heading: Toned::new(Tone::Bad, format!("{} ({tests})", cause_with_culprits(group.cause, group.culprits))),
        advice: Some(causes::usual_fix(group.cause, group.culprits)),
        items: group.flakes.iter().copied().map(flake).collect(),
    }
}

fn flake(flake: &Flake) -> Item {
    Item {
        test: Some(flake.test.clone()),
        title: text::one_line(flake.test.as_str()),
        details: vec![causes::evidence(&flake.proof), text::headline(&flake.proof.message)],
        command: Some(phrases::command(&flake.reproducer)),
    }
}

fn failed_tests(tests: &[Failed]) -> Vec<Item> {
    let item = |failed: &Failed| Item {
        test: Some(failed.test.clone()),
        title: text::one_line(failed.test.as_str()),
        details: vec![text::one_line(&format!(
            "failed in {} sweeps: {}",
            phrases::ratio(failed.tally),
            failed.message
        ))],
        command: None,
    };
    let mut items: Vec<Item> = tests.iter().take(MOST_LISTED).map(item).collect();
    if tests.len() > MOST_LISTED {
        items.push(Item {
            title: format!("and {} more, which --format json lists", tests.len() - MOST_LISTED),
            ..Item::default()
        });
    }
    items
}

pub fn text(look: Look, hunt: &Hunt) -> String {
    let mut lines = Vec::new();
    for section in findings(hunt).into_iter().chain(caveats(hunt)) {
        lines.push(look.show(&section.heading));
        for item in section.items {
            lines.push(format!("  {}", item.title));
            lines.extend(item.details.iter().map(|detail| format!("      {}", look.paint(Tone::Quiet, detail))));
            lines.extend(item.command.map(|command| format!("      {}", look.paint(Tone::Accent, &command))));
        }
        lines.extend(section.advice.map(|advice| format!("  {advice}")));
        lines.push(String::new());
    }
    lines.push(look.show(&headline(hunt)));
    lines.join("\n") + "\n"
}

pub fn markdown(hunt: &Hunt) -> String {
    let mut paragraphs = vec!["## flakelab hunt".to_owned(), escape::markdown(&headline(hunt).text)];
    for section in findings(hunt).into_iter().chain(caveats(hunt)) {
        paragraphs.push(format!("### {}", escape::markdown(&section.heading.text)));
        paragraphs.extend(section.advice.map(String::from));
        paragraphs.push(section.items.iter().map(markdown_item).collect::<Vec<_>>().join("\n"));
    }
    paragraphs.join("\n\n") + "\n"
}

fn markdown_item(item: &Item) -> String {
    let details = item.details.iter().map(|detail| escape::markdown(detail));
    let inner = details.chain(item.command.as_deref().map(escape::code_span)).map(|line| format!("\n  - {line}"));
    format!("- {}{}", escape::markdown(&item.title), inner.collect::<String>())
}
