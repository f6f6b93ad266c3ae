//! What each rule finds and why. The Markdown is docs/rules.md.

use super::{Lang, Look, Tone, markdown, phrases};
use crate::app::RuleCard;
use crate::model::text;
use serde_json::{Value, json};

fn words(lang: Lang, rule: &RuleCard, part: &str) -> String {
    match &rule.message {
        Some(message) if part == "title" => text::one_line(message),
        _ => lang.text(&format!("{}.{part}", rule.id)).into(),
    }
}

fn state(lang: Lang, rule: &RuleCard) -> String {
    if rule.is_on { rule.severity.to_string() } else { lang.text("rules.off").into() }
}

pub fn list(look: Look, rules: &[RuleCard]) -> String {
    let row = |rule: &RuleCard| {
        let tone = if rule.is_on { phrases::severity_tone(rule.severity) } else { Tone::Quiet };
        format!(
            "{:<21} {} {}\n",
            rule.id,
            look.paint(tone, &text::pad(&state(look.lang, rule), 8)),
            words(look.lang, rule, "title")
        )
    };
    rules.iter().map(row).collect::<String>() + "\n" + look.lang.text("rules.hint") + "\n"
}

pub fn explanation(look: Look, rule: &RuleCard) -> String {
    let lang = look.lang;
    let mut parts =
        vec![look.paint(Tone::Strong, &format!("{} ({}): {}", rule.id, state(lang, rule), words(lang, rule, "title")))];
    if let Some(example) = rule.example {
        parts.extend(["finds", "spares", "suggestion"].map(|part| text::wrap(&words(lang, rule, part), 80).join("\n")));
        for (key, tone, code) in [("rules.bad", Tone::Bad, example.bad), ("rules.better", Tone::Good, example.better)] {
            parts.push(format!(
                "{}\n    {}",
                look.paint(tone, lang.text(key)),
                text::clean(code).replace('\n', "\n    ")
            ));
        }
    }
    parts.join("\n\n") + "\n"
}

pub fn page(lang: Lang, rules: &[RuleCard]) -> String {
    let section = |rule: &RuleCard| {
        let mut parts = vec![
            format!("## {}", rule.id),
            format!("{} ({}).", markdown::escape(&words(lang, rule, "title")), state(lang, rule)),
        ];
        if let Some(example) = rule.example {
            parts.extend(
                ["finds", "spares", "suggestion"].map(|part| text::wrap(&words(lang, rule, part), 120).join("\n")),
            );
            let syntax = example.file.rsplit('.').next().unwrap_or_default();
            parts.extend(
                [("rules.bad", example.bad), ("rules.better", example.better)]
                    .map(|(key, code)| format!("{}\n\n```{syntax}\n{code}\n```", lang.text(key))),
            );
        }
        parts.join("\n\n")
    };
    format!("# {}\n\n{}\n", lang.text("rules.heading"), rules.iter().map(section).collect::<Vec<_>>().join("\n\n"))
}

pub fn json(lang: Lang, rules: &[RuleCard]) -> Value {
    let rule = |rule: &RuleCard| {
        let [title, finds, spares, suggestion] =
            ["title", "finds", "spares", "suggestion"].map(|part| words(lang, rule, part));
        let (bad, better) = rule.example.map(|example| (example.bad, example.better)).unzip();
        json!({"id": rule.id, "severity": rule.severity, "enabled": rule.is_on, "title": title, "finds": finds, "spares": spares, "suggestion": suggestion, "bad": bad, "better": better})
    };
    json!({"rules": Value::from_iter(rules.iter().map(rule))})
}
