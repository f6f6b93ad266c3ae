//! Describes the detector's rules, as the config has set them.

use crate::config::ScanSettings;
use crate::detect::{Detector, Example, Proof, RULES};
use crate::model::Severity;
use anyhow::{Result, bail};

/// What `flakelab rules` shows of one rule.
pub struct RuleCard {
    pub id: String,
    pub severity: Severity,
    pub is_on: bool,
    /// The example of a built-in rule.
    pub example: Option<&'static Example>,
    pub proof: Option<Proof>,
    /// The message of a team's own rule.
    pub message: Option<String>,
}

impl RuleCard {
    /// A rule that is off is shown with its `usual` severity.
    fn new(detector: &Detector, id: &str, usual: Severity) -> Self {
        let configured = detector.severity(id);
        Self {
            id: id.to_owned(),
            severity: configured.unwrap_or(usual),
            is_on: configured.is_some(),
            example: None,
            proof: None,
            message: None,
        }
    }
}

/// All the rules, or only the one with the `wanted` ID.
pub fn rules(settings: &ScanSettings, wanted: Option<&str>) -> Result<Vec<RuleCard>> {
    let detector = Detector::new(settings)?;
    let mut cards = Vec::new();
    for rule in RULES.iter().filter(|rule| !settings.has_custom_rule(rule.id)) {
        let card = RuleCard::new(&detector, rule.id, rule.severity);
        cards.push(RuleCard { example: Some(&rule.example), proof: rule.proof, ..card });
    }
    for rule in &settings.custom_rules {
        let message = Some(rule.message.clone());
        cards.push(RuleCard { message, ..RuleCard::new(&detector, &rule.id, rule.severity) });
    }

    let Some(wanted) = wanted else { return Ok(cards) };
    let Some(position) = cards.iter().position(|card| card.id == wanted) else {
        let ids: Vec<&str> = cards.iter().map(|card| card.id.as_str()).collect();
        bail!("there is no rule `{wanted}`. The rules are {}", ids.join(", "));
    };
    Ok(vec![cards.swap_remove(position)])
}
