//! `run` runs what `npm test` runs.

mod ids;

use super::{Mood, all_ids, assert_shards_agree, run, tests};
use crate::runners::link_node_modules;
use crate::support::Repo;
use serde_json::{Value, json};

pub(super) fn package(manifest: Value) -> Repo {
    let repo = Repo::new();
    repo.write("package.json", manifest.to_string());
    repo.write(".gitignore", "node_modules\nout\ncoverage\ntest-results\n*.log\n");
    repo
}

fn test_named(title: &str) -> String {
    format!("it('{title}', () => {{}});\n")
}

#[test]
fn a_dry_run_shows_every_step_and_runs_none() {
    let repo = package(json!({"scripts": {
        "pretest": "touch ran.log",
        "test": "npm run unit && TZ=UTC vitest --config e2e.js --bail 1",
        "unit": "jest --ci --reporters summary",
    }}));
    repo.write("a.test.js", test_named("adds")).commit();
    let answer = repo.json(&["run", "--dry-run"]);
    let steps = answer["projects"][0]["steps"].as_array().unwrap();
    let commands: Vec<&Value> = steps.iter().map(|step| &step["command"]).collect();
    assert_eq!(commands, ["touch ran.log", "jest --ci", "export TZ=UTC; vitest run --config e2e.js"]);
    assert!(repo.run(&["run", "--dry-run"]).stdout.starts_with("`touch ran.log` in the repository's root\n"));
    assert!(!repo.root.join("ran.log").exists());
}

#[test]
fn a_failed_build_ends_the_run_and_is_named() {
    let repo = package(json!({"scripts": {"pretest": "sh build.sh", "test": "touch ran.log && jest"}}));
    repo.write("build.sh", "echo 'error: no such type'; exit 2").write("a.test.js", test_named("adds")).commit();
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "unknown");
    assert!(answer["gaps"].to_string().contains("`sh build.sh` failed with exit code 2"), "{answer}");
    assert!(!repo.root.join("ran.log").exists());
}

#[test]
#[ignore = "needs Node, Jest and Mocha"]
fn every_step_runs_in_whole_runs_shards_and_selections() {
    let repo = package(json!({
        "workspaces": ["packages/*"],
        "scripts": {
            "pretest": "echo built > build.log",
            "test": "jest && REGION=north jest -c e2e/jest.json && npm test --workspaces",
            "posttest": "test \"$MOOD\" != wrong",
        },
        "jest": {"roots": ["src"]},
    }));
    link_node_modules(&repo);
    repo.write("src/a.test.js", "it('is built', () => { require('fs').readFileSync('build.log'); });");
    repo.write("e2e/jest.json", r#"{"testRegex": "e2e-spec.js$"}"#);
    repo.write("e2e/app.e2e-spec.js", "it('boots', () => expect(process.env.REGION).toBe('north'));");
    repo.write("packages/cart/package.json", r#"{"scripts": {"test": "mocha --check-leaks checks/*.js"}}"#);
    // Only Mocha's own search finds this file.
    repo.write("packages/cart/checks/leak.js", "it('leaks', () => { if (process.env.MOOD == 'late') total = 1; });");
    repo.commit();

    let all = ["e2e/app.e2e-spec.js::boots", "packages/cart/checks/leak.js::leaks", "src/a.test.js::is built"];
    run(&repo, Mood::Passing, &[]);
    let good = assert_shards_agree(&repo, Mood::Passing);
    assert_eq!((&good["gate"], all_ids(&good)), (&json!("green"), all.to_vec()), "{good}");
    assert_eq!(run(&repo, Mood::Late, &[])["gate"], "red");
    assert_eq!(run(&repo, Mood::Wrong, &[])["gate"], "unknown");

    repo.write("e2e/app.e2e-spec.js", repo.read("e2e/app.e2e-spec.js") + "\n");
    assert_eq!(all_ids(&run(&repo, Mood::Passing, &["--select", "changed"])), all[..2]);
    assert_eq!(repo.json(&["rerun", all[0], "--runs", "1"])["verdict"], "transient");
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn a_file_under_two_configs_or_projects_is_two_variants() {
    let jest_projects = json!({"projects": [{"displayName": "dom"}, {"displayName": "node"}]});
    for (script, expected) in [
        ("jest -c both.json", [json!("dom"), json!("node")]),
        ("vitest --globals -c both.mjs", [json!("dom"), json!("node")]),
        ("jest && jest -c one.json", [json!("one.json"), Value::Null]),
    ] {
        let repo = package(json!({"scripts": {"test": script}}));
        link_node_modules(&repo);
        repo.write("both.json", jest_projects.to_string()).write("one.json", "{}");
        let project = |name: &str| json!({"test": {"name": name, "globals": true}});
        repo.write(
            "both.mjs",
            format!("export default {}", json!({"test": {"projects": [project("dom"), project("node")]}})),
        );
        let answer = run(repo.write("a.test.js", test_named("adds")).commit(), Mood::Passing, &[]);
        let mut variants: Vec<Value> = tests(&answer).map(|test| test["variant"].clone()).collect();
        variants.sort_by_key(Value::to_string);
        assert_eq!((all_ids(&answer), variants), (vec!["a.test.js::adds"; 2], expected.to_vec()), "{script}");
    }
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn a_rerun_finds_the_config_that_has_its_file() {
    let jest = r#"module.exports = {testMatch: ["**/NAME.test.js"]};"#;
    let vitest = r#"module.exports = {test: {globals: true, include: ["NAME.test.js"]}};"#;
    for (program, config) in [("jest", jest), ("vitest", vitest)] {
        let repo = package(json!({"scripts": {"test": format!("{program} -c one.cjs && {program} -c two.cjs")}}));
        link_node_modules(&repo);
        repo.write("one.cjs", config.replace("NAME", "a")).write("two.cjs", config.replace("NAME", "b"));
        let answer = repo.write("b.test.js", test_named("adds")).commit().json(&["rerun", "adds", "--runs", "1"]);
        assert_eq!(answer["verdict"], "transient", "{answer}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_script_that_starts_flakelab_comes_to_an_end() {
    let repo = package(json!({"scripts": {"test": format!("{} run", env!("CARGO_BIN_EXE_flakelab"))}}));
    repo.write("a.test.js", "require('node:test')('adds', () => {});");
    assert_eq!(run(repo.commit(), Mood::Passing, &[])["gate"], "green");
}
