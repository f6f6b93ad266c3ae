//! Findings as a SARIF 2.1.0 log, for code scanning. The structs are named as in that standard.

use crate::app::{Listing, Scan};
use crate::model::{Finding, Hidden, Lang};
use crate::output::findings::Level;
use serde::Serialize;
use std::collections::BTreeMap;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

impl Log {
    pub fn new(lang: Lang, scan: &Scan, listing: Listing) -> Self {
        let finding_by_rule: BTreeMap<&str, &Finding> =
            scan.listed(listing).map(|finding| (finding.rule.as_str(), finding)).collect();
        let rules: Vec<Rule> = finding_by_rule.values().map(|finding| Rule::new(lang, finding)).collect();
        let results = scan.listed(listing).map(|finding| RuleResult::new(lang, scan, finding, &rules)).collect();
        let driver = Driver { name: "flakelab", version: env!("CARGO_PKG_VERSION"), rules };
        let run = Run { tool: Tool { driver }, column_kind: "unicodeCodePoints", results };
        Self { schema: SCHEMA, version: "2.1.0", runs: [run] }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    column_kind: &'static str,
    results: Vec<RuleResult>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: String,
    short_description: Message,
    help: Message,
}

impl Rule {
    fn new(lang: Lang, finding: &Finding) -> Self {
        Self {
            id: finding.rule.clone(),
            short_description: Message { text: lang.title(finding) },
            help: Message { text: lang.suggestion(finding) },
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuleResult {
    rule_id: String,
    rule_index: Option<usize>,
    level: &'static str,
    message: Message,
    locations: [Location; 1],
    partial_fingerprints: Fingerprints,
    properties: Properties,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suppressions: Vec<Suppression>,
}

impl RuleResult {
    fn new(lang: Lang, scan: &Scan, finding: &Finding, rules: &[Rule]) -> Self {
        let level = match Level::of(finding.severity) {
            Level::Note => "note",
            Level::Warning => "warning",
            Level::Error => "error",
        };
        // A single brace marks a placeholder in a SARIF message.
        let text = lang.message(scan, finding).replace('{', "{{").replace('}', "}}");
        Self {
            rule_id: finding.rule.clone(),
            rule_index: rules.iter().position(|rule| rule.id == finding.rule),
            level,
            message: Message { text },
            locations: [Location::from(finding)],
            partial_fingerprints: Fingerprints { version_1: finding.fingerprint.clone() },
            properties: Properties {
                severity: finding.severity.as_str(),
                test: finding.test.as_ref().map(ToString::to_string),
            },
            suppressions: finding.hidden.iter().map(Suppression::from).collect(),
        }
    }
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "flakelab/v1")]
    version_1: String,
}

#[derive(Serialize)]
struct Properties {
    severity: &'static str,
    test: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Suppression {
    InSource { justification: String },
    External,
}

impl From<&Hidden> for Suppression {
    fn from(hidden: &Hidden) -> Self {
        match hidden {
            Hidden::Suppressed(reason) => Self::InSource { justification: reason.clone() },
            Hidden::Baseline => Self::External,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: Region,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: String,
    uri_base_id: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    start_column: usize,
    end_column: usize,
}

impl From<&Finding> for Location {
    fn from(finding: &Finding) -> Self {
        let columns = finding.columns();
        let artifact_location = ArtifactLocation { uri: percent_encoded(&finding.file), uri_base_id: "%SRCROOT%" };
        let region = Region { start_line: finding.line, start_column: columns.start, end_column: columns.end };
        Self { physical_location: PhysicalLocation { artifact_location, region } }
    }
}

fn percent_encoded(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri.push_str(&format!("%{byte:02X}"));
        }
    }
    uri
}
