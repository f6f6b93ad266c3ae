//! The dashboard, the MCP server, `doctor`, completions and the manual page.

use crate::support::{Done, Repo, SLEEPY};
use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};

const HOSTILE: &str = "</td><img src=x onerror=alert(1)>\"'<script>";

/// Three runs, in which a test with markup in its name and its message flakes and is quarantined.
fn with_history() -> Repo {
    let (repo, name) = (Repo::new(), quick_xml::escape::escape(HOSTILE));
    for (run, failure) in ["", "<failure message='&lt;b&gt;late&lt;/b&gt;'/>", ""].iter().enumerate() {
        repo.write("a.xml", format!("<testsuite time='{run}'><testcase name='{name}'>{failure}</testcase><testcase name='plain'>{failure}</testcase></testsuite>"));
        repo.write("lcov.info", format!("SF:a\nDA:1,1\nDA:2,{run}\nend_of_record\n")).run(&[
            "gate",
            "a.xml",
            "--commit",
            "abc",
            "--branch",
            HOSTILE,
            "--coverage",
            "lcov.info",
        ]);
    }
    assert_eq!(repo.run(&["quarantine", "add", "onerror", "--reason", HOSTILE]).code, 0);
    assert_eq!(repo.run(&["dashboard", "--out", "site"]).code, 0);
    repo
}

#[test]
fn markup_stays_text_in_every_report() {
    let repo = with_history();
    let red = repo.json(&["runs"])["runs"][1]["id"].as_str().unwrap().to_owned();
    for text in [
        repo.read("site/index.html"),
        repo.run(&["runs", &red, "--format", "markdown"]).stdout,
        repo.run(&["runs", &red, "--format", "junit"]).stdout,
    ] {
        assert!(text.contains("onerror") && !text.contains("<img") && !text.contains("<b>"), "{text}");
    }
}

#[test]
#[ignore = "needs Chromium, Node and Playwright"]
fn the_dashboard_works_in_a_browser() {
    let repo = with_history();
    let chromium = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|it| it.join("chromium"))
        .find(|it| it.exists())
        .expect("chromium on PATH");
    let mut node = repo.program("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/browser/dashboard.cjs"))
        .args([repo.root.join("site/index.html"), chromium]);
    let done: Done =
        node.env("NODE_PATH", std::env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap()).output().unwrap().into();
    let seen: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let grounds = ["rgb(246, 247, 249)", "rgb(20, 23, 28)"];
    assert_eq!(
        seen,
        json!({"trouble": [], "injected": 0, "grounds": grounds, "ascending": [HOSTILE, "plain"], "descending": ["plain", HOSTILE], "filtered": [HOSTILE], "points": 3})
    );
}

#[tokio::test]
async fn an_agent_can_read_everything_and_run_nothing() {
    let repo = with_history();
    let litter = repo.temp().join("ran");
    repo.write("t.sh", "test ! -e left && touch left")
        .write(".flakelab/config.yml", "runner: {command: [bash, t.sh]}")
        .run(&["diagnose", "t.sh::it"]);
    repo.write("t.sh", format!("touch {}", litter.display()))
        .write(".flakelab/config.yml", "scan: {rerun: 3}\nrunner: {command: [bash, t.sh]}");
    repo.write("test_a.py", SLEEPY).run(&["trust"]);
    let stored = || repo.run(&["export"]).stdout + &repo.read(".flakelab/quarantine.yml");
    let before = stored();

    let client =
        ().serve(
            rmcp::transport::TokioChildProcess::new(tokio::process::Command::from(repo.command(&["mcp"]))).unwrap(),
        )
        .await
        .unwrap();
    let tools = client.list_all_tools().await.unwrap();
    assert!(
        tools.len() == 5 && tools.iter().all(|tool| tool.annotations.as_ref().unwrap().read_only_hint == Some(true))
    );
    for (tool, arguments, pointer, want) in [
        ("findings", json!({}), "/findings/0/rule", json!("hard-sleep")),
        ("history", json!({"signal": "strong_flake", "limit": 1}), "/total", json!(2)),
        ("history", json!({"test": "plain"}), "/tests/0/attempts/1/outcome", json!("fail")),
        ("diagnoses", json!({}), "/diagnoses/0/cause", json!("not-repeatable")),
        ("quarantine", json!({}), "/tests/0/reason", json!(HOSTILE)),
        ("runs", json!({"run": "latest"}), "/gate", json!("green")),
        (
            "findings",
            json!({"rerun": 5}),
            "/error",
            json!("findings has no argument `rerun`. It takes scope, base, limit, offset"),
        ),
    ] {
        let answer = client
            .call_tool(CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone()))
            .await
            .unwrap();
        assert_eq!(
            (answer.structured_content.as_ref().unwrap().pointer(pointer), answer.is_error),
            (Some(&want), Some(pointer == "/error")),
            "{answer:?}"
        );
    }
    assert!(client.call_tool(CallToolRequestParams::new("rerun")).await.is_err());
    client.cancel().await.unwrap();
    assert!(!litter.exists() && before == stored());
}

#[test]
fn doctor_says_what_is_broken_and_how_to_mend_it() {
    let repo = Repo::new();
    assert_eq!(repo.run(&["init"]).code + repo.run(&["doctor"]).code, 0);
    repo.write("test_a.py", SLEEPY)
        .write(".flakelab/config.yml", "runner: {command: [./absent]}")
        .write(".git/flakelab/history.db", "not a database, but long enough to be read");
    let done = repo.run(&["doctor"]);
    let lines =
        ["✗ store", "Move it away", "✗ runner", "`./absent` was not found", "isolation", "watches", "libfaketime"];
    assert!(done.code == 1 && lines.iter().all(|it| done.stdout.contains(it)), "{done:?}");
}

#[test]
fn completions_and_the_manual_page_know_the_commands() {
    let repo = Repo::new();
    let script = repo.run(&["completions", "bash"]).stdout
        + "COMP_WORDS=(flakelab dia); COMP_CWORD=1; _flakelab flakelab dia flakelab; echo ${COMPREPLY[@]}";
    assert_eq!(
        Done::from(repo.write("try.sh", script).program("bash").arg("try.sh").output().unwrap()).stdout,
        "diagnose\n"
    );
    assert!(repo.run(&["man"]).stdout.contains(".TH flakelab 1"));
    repo.run(&["man", "--out", "man1"]);
    assert!(repo.read("man1/flakelab-quarantine-release.1").contains("reason"));
}
