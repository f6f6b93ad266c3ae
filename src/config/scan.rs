//! The `scan` section of the config, which says what rules apply to what files.

use super::custom_rule::CustomRule;
use super::globs::Globs;
use crate::model::{Severity, Threshold};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;

const DEFAULT_MOCK_THRESHOLD: NonZeroUsize = NonZeroUsize::new(8).expect("8 is not zero");

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanSettings {
    pub enabled: bool,
    /// How often to rerun each test that has a finding. Nothing runs without `flakelab trust`.
    pub rerun: u32,
    pub fail_on: Threshold,
    /// How many mocks one test has to set up for the rule `over-mock` to flag it.
    pub mock_threshold: NonZeroUsize,
    /// Paths that are test code, besides those that each language's conventions give.
    pub test_paths: Globs,
    pub exclude: Globs,
    /// The settings of rules, by their IDs.
    pub rules: BTreeMap<String, RuleSetting>,
    pub custom_rules: Vec<CustomRule>,
}

impl ScanSettings {
    pub fn has_custom_rule(&self, id: &str) -> bool {
        self.custom_rules.iter().any(|rule| rule.id == id)
    }
}

impl Default for ScanSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            rerun: 0,
            fail_on: Threshold::default(),
            mock_threshold: DEFAULT_MOCK_THRESHOLD,
            test_paths: Globs::default(),
            exclude: Globs::default(),
            rules: BTreeMap::new(),
            custom_rules: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum RuleSetting {
    /// The rule is on with its usual severity, or it is off.
    Switch(bool),
    /// The rule is on, with this severity.
    Severity(Severity),
}

impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(RuleSettingVisitor)
    }
}

/// An error that a visitor raises has the position of the value itself, which a later conversion would lose.
struct RuleSettingVisitor;

impl Visitor<'_> for RuleSettingVisitor {
    type Value = RuleSetting;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("on, off or a severity")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<RuleSetting, E> {
        match word {
            "on" | "true" => Ok(RuleSetting::Switch(true)),
            "off" | "false" => Ok(RuleSetting::Switch(false)),
            // The error lists the severities, so the other two words are added to that list.
            _ => word.parse().map(RuleSetting::Severity).map_err(|error| E::custom(format!("{error}, on, off"))),
        }
    }
}
