//! A coverage threshold holds for a whole run, and is not applied to a shard or a selection.

use super::npm_test::package;
use super::{Mood, all_ids, run};
use crate::runners::link_node_modules;
use serde_json::json;

const SHOP: &str = "exports.add = (a, b) => {\n  return a + b;\n};\nexports.half = (a) => {\n  return a / 2;\n};\n";

/// The two test files fall into different shards, and each covers one of the two functions.
fn check(script: &str, imports: &str, config: (&str, &str)) {
    let repo = package(json!({"scripts": {"test": script}}));
    link_node_modules(&repo);
    repo.write(".gitignore", "node_modules\ncoverage\n.nyc_output\n");
    repo.write(config.0, config.1).write("shop.js", SHOP);
    repo.write("a.test.js", format!("{imports}\nit('adds', () => {{ shop.add(1, 1); }});"));
    repo.write("b.test.js", format!("{imports}\nit('halves', () => {{ shop.half(4); }});")).commit();

    let shard = run(&repo, Mood::Passing, &["--shard", "1/2"]);
    assert_eq!((&shard["gate"], all_ids(&shard)), (&json!("green"), vec!["b.test.js::halves"]), "{shard}");
    assert!(shard["notes"].to_string().contains("overage"), "{shard}");

    repo.write("b.test.js", format!("{imports}\nit('halves', () => {{}});"));
    let selection = run(&repo, Mood::Passing, &["--select", "changed"]);
    assert_eq!(selection["gate"], "green", "{selection}");
    let whole = run(&repo, Mood::Passing, &[]);
    assert_eq!(whole["gate"], "unknown", "{whole}");
}

const REQUIRE_SHOP: &str = "const shop = require('./shop.js');";

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    let config = r#"{"collectCoverage": true, "coverageThreshold": {"./shop.js": {"functions": 100}}}"#;
    check("jest", REQUIRE_SHOP, ("jest.config.json", config));
}

#[test]
#[ignore = "needs Node, Vitest and its V8 coverage"]
fn vitest() {
    let config = "export default {test: {coverage: {include: ['shop.js'], thresholds: {functions: 100}}}};";
    check("vitest run --globals --coverage", "import shop from './shop.js';", ("vitest.config.mjs", config));
}

#[test]
#[ignore = "needs Node, Mocha and c8"]
fn c8() {
    check("c8 mocha *.test.js", REQUIRE_SHOP, (".c8rc.json", r#"{"100": true}"#));
}

#[test]
#[ignore = "needs Node, Mocha and nyc"]
fn nyc() {
    check("nyc mocha *.test.js", REQUIRE_SHOP, (".nycrc", r#"{"check-coverage": true, "functions": 100}"#));
}
