//! A whole diagnosis, as text for a terminal and as a bug report in Markdown.

use super::excerpt::{excerpt, has_goroutine_dump};
use super::sentences;
use crate::model::conditions::RaceDetector;
use crate::model::diagnosis::{Cause, Diagnosis, Experiment, ExperimentResult};
use crate::model::text;
use crate::output::escape;
use crate::output::marks::Mark;
use crate::output::phrases::ratio;
use crate::output::style::{Fact, Look, Tone, Toned};

const TABLE_COLUMNS: usize = 100;

/// The width of all of a row except the experiment's description.
const FIXED_COLUMNS: usize = 33;

/// A row of the table of experiments, so many columns wide. Without an experiment, it is the table's heading.
pub fn row(experiment: Option<&Experiment>, columns: usize) -> Toned {
    let lay_out = |mark: Mark, cause: &str, description: &str, trigger: &str, control: &str| {
        let description = text::pad(&text::one_line(description), columns.saturating_sub(FIXED_COLUMNS));
        mark.with(format!("{cause:<15}{description}{trigger:>8}{control:>8}").trim_end())
    };
    let Some(experiment) = experiment else {
        let blank = Mark { symbol: " ", tone: Tone::Strong };
        return lay_out(blank, "cause", "experiment (failures/attempts)", "trigger", "control");
    };
    let mark = match experiment.result {
        ExperimentResult::Running => Mark { symbol: "…", tone: Tone::Accent },
        ExperimentResult::Nothing => Mark { symbol: "·", tone: Tone::Quiet },
        ExperimentResult::Lead => Mark::UNKNOWN,
        ExperimentResult::Confirmed => Mark::FAILED,
    };
    let cause = if experiment.cause == Cause::Unexplained { "" } else { experiment.cause.as_str() };
    let control = experiment.control.map(ratio).unwrap_or_default();
    lay_out(mark, cause, &experiment.what, &ratio(experiment.trigger), &control)
}

pub fn text(look: Look, diagnosis: &Diagnosis) -> String {
    let mut lines = vec![look.heading(diagnosis.test.as_str()), String::new()];
    if !diagnosis.experiments.is_empty() {
        lines.push(look.show(&row(None, TABLE_COLUMNS)));
    }
    for experiment in &diagnosis.experiments {
        lines.push(look.show(&row(Some(experiment), TABLE_COLUMNS)));
    }

    // The one-line message of a race or a hang says little, so their output is shown too.
    if let Some(proof) = &diagnosis.proof
        && (proof.trigger.has::<RaceDetector>() || has_goroutine_dump(&proof.output))
    {
        lines.push(String::new());
        lines.extend(excerpt(&proof.output, &proof.message).iter().map(|line| format!("  {line}")));
    }

    let title = look.paint(sentences::tone(diagnosis), &format!("{}:", sentences::title(diagnosis)));
    lines.push(String::new());
    lines.push(format!("{title} {}", sentences::sentence(diagnosis)));
    for fact in sentences::facts(diagnosis) {
        let label = look.paint(Tone::Quiet, &format!("{:<11}", fact.label));
        lines.push(format!("  {label}{}", fact.text));
    }
    lines.join("\n") + "\n"
}

pub fn markdown(diagnosis: &Diagnosis) -> String {
    let mut paragraphs = vec![
        format!("# {}: {}", sentences::title(diagnosis), escape::markdown(diagnosis.test.as_str())),
        escape::markdown(&sentences::sentence(diagnosis)),
        markdown_facts(diagnosis),
    ];
    let commands = sentences::commands(diagnosis);
    if !commands.is_empty() {
        paragraphs.push("## To reproduce".into());
        paragraphs.extend(commands.iter().map(|command| escape::code_block(&command.text)));
    }
    if let Some(proof) = &diagnosis.proof {
        paragraphs.push("## Failure".into());
        paragraphs.push(escape::code_block(&excerpt(&proof.output, &proof.message).join("\n")));
    }
    paragraphs.push("## Experiments".into());
    paragraphs.push(markdown_table(&diagnosis.experiments));
    paragraphs.join("\n\n") + "\n"
}

fn markdown_facts(diagnosis: &Diagnosis) -> String {
    let mut facts = sentences::results(diagnosis);
    facts.extend(sentences::caveats(diagnosis));
    facts.extend(diagnosis.commit.as_ref().map(|commit| Fact::new("Commit", commit)));
    let items: Vec<String> =
        facts.iter().map(|fact| format!("- **{}:** {}", fact.label, escape::markdown(&fact.text))).collect();
    items.join("\n")
}

fn markdown_table(experiments: &[Experiment]) -> String {
    let mut table = String::from("| Attempts | Failed | Control failed | Showed |\n| --- | --- | --- | --- |");
    for experiment in experiments {
        let description = escape::markdown(&experiment.what);
        let control = experiment.control.map(ratio).unwrap_or_default();
        table += &format!("\n| {description} | {} | {control} | {} |", ratio(experiment.trigger), experiment.result);
    }
    table
}
