//! Findings as SARIF 2.1.0, for code scanning.

use super::{Lang, phrases};
use crate::app::Scan;
use crate::model::{Finding, Hidden};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encode).collect()
}

pub fn scan(lang: Lang, scan: &Scan, show_hidden: bool) -> String {
    let rules: BTreeMap<&str, &Finding> = scan.listed(show_hidden).map(|finding| (&*finding.rule, finding)).collect();
    let rule = |(id, finding): (&&str, &&Finding)| json!({"id": id, "shortDescription": {"text": lang.title(finding)}, "help": {"text": lang.suggestion(finding)}});
    let result = |finding: &Finding| {
        let columns = finding.columns();
        let region = json!({"startLine": finding.line, "startColumn": columns.start, "endColumn": columns.end});
        let level = ["note", "warning", "error"][phrases::level(finding.severity)];
        let mut result = json!({
            "ruleId": finding.rule,
            "ruleIndex": rules.keys().position(|id| *id == finding.rule),
            "level": level,
            // Braces are placeholders in SARIF's messages.
            "message": {"text": lang.message(scan, finding).replace('{', "{{").replace('}', "}}")},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&finding.file), "uriBaseId": "%SRCROOT%"}, "region": region}}],
            "partialFingerprints": {"flakelab/v1": finding.fingerprint},
            "properties": {"severity": finding.severity, "test": finding.test},
        });
        match &finding.hidden {
            Some(Hidden::Suppressed(reason)) => {
                result["suppressions"] = json!([{"kind": "inSource", "justification": reason}])
            }
            Some(Hidden::Baseline) => result["suppressions"] = json!([{"kind": "external"}]),
            None => {}
        }
        result
    };
    let driver = json!({"name": "flakelab", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules.iter().map(rule))});
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": Value::from_iter(scan.listed(show_hidden).map(result))});
    format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}
