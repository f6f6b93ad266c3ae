//! The dashboard, the MCP server, `doctor`, completions and the manual page.

use crate::support::{Done, Repo, SLEEPY};
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use std::env;

const CONFIG: &str = ".flakelab/config.yml";

/// Text that would be markup if a report did not escape it.
const MARKUP: &str = "</td><img src=x onerror=alert(1)>\"'<script>";

/// A repository with three runs, in the second of which two tests fail, and with its dashboard in `site`.
///
/// One test is quarantined. Its name, its branch and its reason are `MARKUP`, and its message has markup too.
fn with_history() -> Repo {
    let repo = Repo::new();
    let name = quick_xml::escape::escape(MARKUP);
    let outcomes = ["", "<failure message='&lt;b&gt;late&lt;/b&gt;'/>", ""];
    for (run, outcome) in outcomes.iter().enumerate() {
        let cases = format!("<testcase name='{name}'>{outcome}</testcase><testcase name='plain'>{outcome}</testcase>");
        repo.write("a.xml", format!("<testsuite time='{run}'>{cases}</testsuite>"));
        repo.write("lcov.info", format!("SF:a\nDA:1,1\nDA:2,{run}\nend_of_record\n"));
        repo.run(&["gate", "a.xml", "--commit", "abc", "--branch", MARKUP, "--coverage", "lcov.info"]);
    }
    assert_eq!(repo.run(&["quarantine", "add", "onerror", "--reason", MARKUP]).code, 0);
    assert_eq!(repo.run(&["dashboard", "--out", "site"]).code, 0);
    repo
}

#[test]
fn markup_stays_text_in_every_report() {
    let repo = with_history();
    let runs = repo.json(&["runs"]);
    let red_run = runs["runs"][1]["id"].as_str().unwrap();
    for report in [
        repo.read("site/index.html"),
        repo.run(&["runs", red_run, "--format", "markdown"]).stdout,
        repo.run(&["runs", red_run, "--format", "junit"]).stdout,
    ] {
        assert!(report.contains("onerror"), "{report}");
        assert!(!report.contains("<img") && !report.contains("<b>"), "{report}");
    }
}

#[test]
#[ignore = "needs Chromium, Node and Playwright"]
fn the_dashboard_works_in_a_browser() {
    let repo = with_history();
    let path = env::var_os("PATH").unwrap();
    let chromium = env::split_paths(&path).map(|folder| folder.join("chromium")).find(|program| program.exists());

    let mut node = repo.program("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/browser/dashboard.cjs"));
    node.arg(repo.root.join("site/index.html")).arg(chromium.expect("chromium is on PATH"));
    node.env("NODE_PATH", env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap());
    let done = Done::from(node.output().unwrap());

    let observed: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let expected = json!({
        "trouble": [],
        "injected": 0,
        "grounds": ["rgb(246, 247, 249)", "rgb(20, 23, 28)"],
        "ascending": [MARKUP, "plain"],
        "descending": ["plain", MARKUP],
        "stories": [0, "plain"],
        "fitsPhone": true,
        "filtered": [MARKUP],
        "points": 3,
    });
    assert_eq!(observed, expected);
}

/// A real MCP client, talking to `flakelab mcp`.
struct Agent(RunningService<RoleClient, ()>);

impl Agent {
    async fn connect(repo: &Repo) -> Self {
        let server = TokioChildProcess::new(tokio::process::Command::from(repo.command(&["mcp"]))).unwrap();
        Self(().serve(server).await.unwrap())
    }

    async fn call(&self, tool: &'static str, arguments: Value) -> CallToolResult {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        self.0.call_tool(request).await.unwrap()
    }

    /// The answer of a call that must succeed.
    async fn read(&self, tool: &'static str, arguments: Value) -> Value {
        let result = self.call(tool, arguments).await;
        assert_eq!(result.is_error, Some(false), "{result:?}");
        result.structured_content.unwrap()
    }
}

#[tokio::test]
async fn an_agent_can_read_everything_and_run_nothing() {
    let repo = with_history();
    repo.write("t.sh", "test ! -e left && touch left").write(CONFIG, "runner: {command: [bash, t.sh]}");
    repo.run(&["diagnose", "t.sh::it"]);
    // From here on a scan from the command line would rerun a test, and the test would leave a trace.
    let trace = repo.temp().join("ran");
    repo.write("t.sh", format!("touch {}", trace.display())).write("test_a.py", SLEEPY);
    repo.write(CONFIG, "scan: {rerun: 3}\nrunner: {command: [bash, t.sh]}").run(&["trust"]);
    let stored = || repo.run(&["export"]).stdout + &repo.read(".flakelab/quarantine.yml");
    let stored_before = stored();

    let agent = Agent::connect(&repo).await;
    let tools = agent.0.list_all_tools().await.unwrap();
    assert_eq!(tools.len(), 5);
    for tool in tools {
        assert_eq!(tool.annotations.unwrap().read_only_hint, Some(true), "{}", tool.name);
    }

    assert_eq!(agent.read("findings", json!({})).await["findings"][0]["rule"], "hard-sleep");
    assert_eq!(agent.read("history", json!({"signal": "strong_flake", "limit": 1})).await["total"], 2);
    assert_eq!(agent.read("history", json!({"test": "plain"})).await["tests"][0]["attempts"][1]["outcome"], "fail");
    assert_eq!(agent.read("diagnoses", json!({})).await["diagnoses"][0]["cause"], "not-repeatable");
    assert_eq!(agent.read("quarantine", json!({})).await["tests"][0]["reason"], MARKUP);
    assert_eq!(agent.read("runs", json!({"run": "latest"})).await["gate"], "green");

    let refusal = agent.call("findings", json!({"rerun": 5})).await;
    assert_eq!(refusal.is_error, Some(true));
    assert_eq!(
        refusal.structured_content.unwrap()["error"],
        "findings has no argument `rerun`. It takes scope, base, limit, offset"
    );
    assert!(agent.0.call_tool(CallToolRequestParams::new("rerun")).await.is_err());

    agent.0.cancel().await.unwrap();
    assert!(!trace.exists());
    assert_eq!(stored(), stored_before);
}

#[test]
fn doctor_says_what_is_broken_and_how_to_mend_it() {
    let repo = Repo::new();
    assert_eq!(repo.run(&["init"]).code, 0);
    assert_eq!(repo.run(&["doctor"]).code, 0);

    repo.write("test_a.py", SLEEPY).write(CONFIG, "runner: {command: [./absent]}");
    repo.write(".git/flakelab/history.db", "not a database, but long enough to be read");
    let done = repo.run(&["doctor"]);
    assert_eq!(done.code, 1, "{done:?}");
    for words in
        ["✗ store", "Move it away", "✗ runner", "`./absent` was not found", "isolation", "watches", "libfaketime"]
    {
        assert!(done.stdout.contains(words), "no `{words}` in {done:?}");
    }
}

#[test]
fn bash_completes_a_command() {
    let repo = Repo::new();
    let completions = repo.run(&["completions", "bash"]).stdout;
    let press_tab = "COMP_WORDS=(flakelab dia); COMP_CWORD=1; _flakelab flakelab dia flakelab; echo ${COMPREPLY[@]}";
    repo.write("try.sh", completions + press_tab);
    let done = Done::from(repo.program("bash").arg("try.sh").output().unwrap());
    assert_eq!(done.stdout, "diagnose\n");
}

#[test]
fn every_command_has_a_manual_page() {
    let repo = Repo::new();
    assert!(repo.run(&["man"]).stdout.contains(".TH flakelab 1"));
    repo.run(&["man", "--out", "man1"]);
    assert!(repo.read("man1/flakelab-quarantine-release.1").contains("reason"));
}
