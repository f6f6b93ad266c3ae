//! The MCP tools' results, and how they are paged.

use super::snapshot::{pin, pin_shape};
use super::{FAILURE, repo_with_a_diagnosable_test, repo_with_a_flake};
use crate::support::{Repo, SLEEPY};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

struct Agent(RunningService<RoleClient, ()>);

impl Agent {
    async fn connect(repo: &Repo) -> Self {
        let server = TokioChildProcess::new(tokio::process::Command::from(repo.command(&["mcp"]))).unwrap();
        Self(().serve(server).await.unwrap())
    }

    async fn call(&self, tool: &'static str, arguments: Value) -> Value {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        self.0.call_tool(request).await.unwrap().structured_content.unwrap()
    }
}

#[tokio::test]
async fn a_tool_answers_as_its_command_does_and_adds_the_paging_fields() {
    let repo = repo_with_a_flake();
    repo.write("test_a.py", SLEEPY).run(&["quarantine", "add", "settles", "--reason", "races the gateway"]);
    let agent = Agent::connect(&repo).await;
    for (tool, command, list) in [
        ("findings", "scan", "findings"),
        ("history", "history", "tests"),
        ("quarantine", "quarantine", "tests"),
        ("runs", "runs", "runs"),
    ] {
        let mut expected = repo.json(&[command]);
        let total = expected[list].as_array().unwrap().len();
        expected["total"] = json!(total);
        expected["next_offset"] = Value::Null;
        expected["cut"] = json!([]);
        assert_eq!(agent.call(tool, json!({})).await.to_string(), expected.to_string());

        let past_the_end = agent.call(tool, json!({"offset": total})).await;
        assert!(total > 0 && past_the_end[list] == json!([]), "{past_the_end}");
    }
    pin("mcp_run", agent.call("runs", json!({"run": "latest"})).await);
    pin("mcp_refusal", agent.call("findings", json!({"scope": "some"})).await);
}

#[tokio::test]
async fn diagnoses() {
    let repo = repo_with_a_diagnosable_test();
    repo.run(&["diagnose", "t.sh::it", "--only=not-repeatable", "--budget=1h"]);
    let agent = Agent::connect(&repo).await;
    pin_shape("mcp_diagnoses", agent.call("diagnoses", json!({})).await);
    assert_eq!(agent.call("diagnoses", json!({"offset": 1})).await["diagnoses"], json!([]));
}

#[tokio::test]
async fn a_large_run_comes_in_pages_with_its_long_output_cut() {
    let repo = Repo::new();
    let long_failure = FAILURE.replace("at pay.py:3", &"a long line of output\n".repeat(250));
    let cases: String =
        (0..120).map(|number| format!("<testcase name='t{number:03}'>{long_failure}</testcase>")).collect();
    repo.write("a.xml", format!("<testsuite>{cases}</testsuite>")).run(&["gate", "a.xml"]);
    let agent = Agent::connect(&repo).await;

    let mut ids = Vec::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let page = agent.call("runs", json!({"run": "latest", "offset": offset})).await;
        assert_eq!(page["total"], 120);
        assert_eq!(page["cut"][0]["path"], "/tests/0/attempts/0/output");
        assert!(page.to_string().len() < 100_000);
        ids.extend(page["tests"].as_array().unwrap().iter().map(|test| test["id"].to_string()));
        offset = page["next_offset"].clone();
    }
    assert!(ids.len() == 120 && ids.is_sorted_by(|earlier, later| earlier < later), "{ids:?}");

    let history = agent.call("history", json!({"limit": 1})).await;
    assert_eq!(history["cut"], json!([{"path": "/signatures/0/tests", "kept": 50, "total": 120}]));
}
