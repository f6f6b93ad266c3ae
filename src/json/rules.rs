//! The answer of `rules`.

use crate::app::RuleCard;
use crate::model::Lang;
use crate::output::rules::RuleText;
use serde::Serialize;

#[derive(Serialize)]
pub struct Rules {
    rules: Vec<Rule>,
}

impl Rules {
    pub fn new(lang: Lang, rules: &[RuleCard]) -> Self {
        Self { rules: rules.iter().map(|rule| Rule::new(lang, rule)).collect() }
    }
}

#[derive(Serialize)]
struct Rule {
    id: String,
    severity: &'static str,
    enabled: bool,
    title: String,
    finds: &'static str,
    spares: &'static str,
    suggestion: &'static str,
    /// Which experiment would prove a finding, if any would.
    proof: Option<String>,
    /// An example of the risky code. A team's own rule has none.
    bad: Option<&'static str>,
    better: Option<&'static str>,
}

impl Rule {
    fn new(lang: Lang, rule: &RuleCard) -> Self {
        let text = RuleText::new(lang, rule);
        Self {
            id: rule.id.clone(),
            severity: rule.severity.as_str(),
            enabled: rule.is_on,
            title: text.title,
            finds: text.finds,
            spares: text.spares,
            suggestion: text.suggestion,
            proof: text.proof,
            bad: rule.example.map(|example| example.bad),
            better: rule.example.map(|example| example.better),
        }
    }
}
