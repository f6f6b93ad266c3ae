//! The rules, as config has set them.

use crate::config::ScanSettings;
use crate::detect::{Detector, Example, RULES};
use crate::model::Severity;
use anyhow::{Result, ensure};

pub struct RuleCard {
    pub id: String,
    pub severity: Severity,
    pub is_on: bool,
    /// A built-in rule has an example, and a team's own has a message.
    pub example: Option<&'static Example>,
    pub message: Option<String>,
}

/// All rules, or the one named.
pub fn rules(settings: &ScanSettings, wanted: Option<&str>) -> Result<Vec<RuleCard>> {
    let detector = Detector::new(settings)?;
    let card = |id: &str, usual, example, message| {
        let severity = detector.severity(id);
        RuleCard { id: id.into(), severity: severity.unwrap_or(usual), is_on: severity.is_some(), example, message }
    };
    let custom =
        settings.custom_rules.iter().map(|rule| card(&rule.id, rule.severity, None, Some(rule.message.clone())));
    let mut cards: Vec<_> =
        RULES.iter().map(|rule| card(rule.id, rule.severity, Some(&rule.example), None)).chain(custom).collect();
    let known = cards.iter().map(|card| &*card.id).collect::<Vec<_>>().join(", ");
    cards.retain(|card| wanted.is_none_or(|id| id == card.id));
    ensure!(!cards.is_empty(), "there is no rule `{}`. The rules are {known}", wanted.unwrap_or_default());
    Ok(cards)
}
