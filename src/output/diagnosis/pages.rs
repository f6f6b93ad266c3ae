//! A whole diagnosis, as text for a terminal and as a bug report in Markdown.

use super::excerpt::{excerpt, has_stacks};
use super::sentences;
use super::table::{row, showed};
use crate::model::conditions::RaceDetector;
use crate::model::diagnosis::{Diagnosis, Experiment};
use crate::output::escape;
use crate::output::phrases::ratio;
use crate::output::style::{Fact, Look, Tone};

const TABLE_COLUMNS: usize = 100;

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
        && (proof.trigger.has::<RaceDetector>() || has_stacks(&proof.output))
    {
        lines.push(String::new());
        lines.extend(excerpt(&proof.output, &proof.message).iter().map(|line| format!("  {line}")));
    }

    let title = look.paint(sentences::tone(diagnosis), &format!("{}:", sentences::title(diagnosis)));
    lines.push(String::new());
    lines.push(format!("{title} {}", sentences::sentence(diagnosis)));
    let source = sentences::source(diagnosis);
    if !source.is_empty() {
        lines.push(String::new());
        lines.extend(source.iter().map(|line| format!("  {}", look.show(line))));
        lines.push(String::new());
    }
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
    let source: Vec<String> = sentences::source(diagnosis).into_iter().map(|line| line.text).collect();
    if !source.is_empty() {
        paragraphs.push(escape::code_block(&source.join("\n")));
    }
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
    facts.extend(sentences::other_findings(diagnosis));
    facts.extend(sentences::caveats(diagnosis));
    facts.extend(diagnosis.commit.as_ref().map(|commit| Fact::new("Commit", commit)));
    let items: Vec<String> =
        facts.iter().map(|fact| format!("- **{}:** {}", fact.label, escape::markdown(&fact.text))).collect();
    items.join("\n")
}

fn markdown_table(experiments: &[Experiment]) -> String {
    let mut table = String::from("| Attempts | Failed | Which shows |\n| --- | --- | --- |");
    for experiment in experiments {
        let description = escape::markdown(&experiment.what);
        table += &format!("\n| {description} | {} | {} |", ratio(experiment.trigger), showed(experiment));
    }
    table
}
