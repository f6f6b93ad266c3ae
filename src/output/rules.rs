//! What each rule finds and why. The Markdown page is docs/rules.md.

use super::style::{Look, Tone};
use super::{escape, marks};
use crate::app::RuleCard;
use crate::detect::Proof;
use crate::model::{Lang, text};

const TERMINAL_COLUMNS: usize = 80;
const MARKDOWN_COLUMNS: usize = 120;

/// A rule's texts in one language. A team's own rule has only a title.
pub struct RuleText {
    pub title: String,
    pub finds: &'static str,
    pub spares: &'static str,
    pub suggestion: &'static str,
    /// Which experiment would prove a finding, if any would.
    pub proof: Option<String>,
}

impl RuleText {
    pub fn new(lang: Lang, rule: &RuleCard) -> Self {
        let from_catalog = |part: &str| lang.text(&format!("{}.{part}", rule.id));
        let title = match &rule.message {
            Some(message) => text::one_line(message),
            None => from_catalog("title").into(),
        };
        Self {
            title,
            finds: from_catalog("finds"),
            spares: from_catalog("spares"),
            suggestion: from_catalog("suggestion"),
            proof: rule.proof.map(|proof| describe_proof(lang, proof)),
        }
    }

    fn paragraphs(&self, columns: usize) -> Vec<String> {
        let paragraphs = [self.finds, self.spares, self.suggestion].into_iter().chain(self.proof.as_deref());
        paragraphs.map(|paragraph| text::wrap(paragraph, columns).join("\n")).collect()
    }
}

fn describe_proof(lang: Lang, proof: Proof) -> String {
    match proof {
        Proof::Causes(causes) => {
            let names: Vec<String> = causes.iter().map(|cause| format!("`{cause}`")).collect();
            lang.fill("rules.proof.causes", &[("causes", &names.join(", "))])
        }
        Proof::AsPolluter => lang.text("rules.proof.as_polluter").into(),
        Proof::PrivateNetwork => lang.text("rules.proof.private_network").into(),
    }
}

fn severity_or_off(lang: Lang, rule: &RuleCard) -> String {
    if rule.is_on { rule.severity.to_string() } else { lang.text("rules.off").into() }
}

/// One line for each rule.
pub fn list(look: Look, rules: &[RuleCard]) -> String {
    let mut list = String::new();
    for rule in rules {
        let tone = if rule.is_on { marks::severity_tone(rule.severity) } else { Tone::Quiet };
        let severity = look.paint(tone, &text::pad(&severity_or_off(look.lang, rule), 8));
        let title = RuleText::new(look.lang, rule).title;
        list += &format!("{:<21} {severity} {title}\n", rule.id);
    }
    format!("{list}\n{}\n", look.lang.text("rules.hint"))
}

/// One rule in full, with its examples.
pub fn explanation(look: Look, rule: &RuleCard) -> String {
    let texts = RuleText::new(look.lang, rule);
    let heading = format!("{} ({}): {}", rule.id, severity_or_off(look.lang, rule), texts.title);
    let mut paragraphs = vec![look.paint(Tone::Strong, &heading)];
    if let Some(example) = rule.example {
        let code_sample = |label: &str, tone: Tone, code: &str| {
            let indented = text::clean(code).replace('\n', "\n    ");
            format!("{}\n    {indented}", look.paint(tone, look.lang.text(label)))
        };
        paragraphs.extend(texts.paragraphs(TERMINAL_COLUMNS));
        paragraphs.push(code_sample("rules.bad", Tone::Bad, example.bad));
        paragraphs.push(code_sample("rules.better", Tone::Good, example.better));
    }
    paragraphs.join("\n\n") + "\n"
}

/// The rules as a Markdown page.
pub fn page(lang: Lang, rules: &[RuleCard]) -> String {
    let sections: Vec<String> = rules.iter().map(|rule| markdown_section(lang, rule)).collect();
    let purpose = text::wrap(lang.text("rules.purpose"), MARKDOWN_COLUMNS).join("\n");
    format!("# {}\n\n{purpose}\n\n{}\n", lang.text("rules.heading"), sections.join("\n\n"))
}

fn markdown_section(lang: Lang, rule: &RuleCard) -> String {
    let texts = RuleText::new(lang, rule);
    let mut paragraphs = vec![
        format!("## {}", rule.id),
        format!("{} ({}).", escape::markdown(&texts.title), severity_or_off(lang, rule)),
    ];
    if let Some(example) = rule.example {
        let syntax = example.file.rsplit('.').next().unwrap_or_default();
        let code_sample = |label: &str, code: &str| format!("{}\n\n```{syntax}\n{code}\n```", lang.text(label));
        paragraphs.extend(texts.paragraphs(MARKDOWN_COLUMNS));
        paragraphs.push(code_sample("rules.bad", example.bad));
        paragraphs.push(code_sample("rules.better", example.better));
    }
    paragraphs.join("\n\n")
}
