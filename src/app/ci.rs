//! History from GitHub's artifacts, and the quarantine as a pull request. Both go through `gh`.

use super::{App, GateOptions, GateRequest};
use crate::config::{file, quarantine};
use crate::model::time::now;
use crate::model::{Millis, Run, time};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const ARTIFACTS: &str = "flakelab-nightly-";
const PROPOSAL: &str = "flakelab/quarantine";
const PAGE: usize = 100;
const MOST_PAGES: usize = 50;

fn variable(name: &str) -> Result<String> {
    std::env::var(name)
        .ok()
        .filter(|it| !it.is_empty())
        .with_context(|| format!("{name} is not set. This command is for a GitHub Actions job"))
}

/// `path` is under the repository. `None` where GitHub says that there is no such thing, or no longer.
fn request(method: &str, path: &str, body: Option<Value>) -> Result<Option<Vec<u8>>> {
    let mut gh = Command::new("gh");
    gh.args(["api", "--method", method, &format!("repos/{}/{path}", variable("GITHUB_REPOSITORY")?)]);
    gh.args(body.iter().flat_map(|_| ["--input", "-"]))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = gh.spawn().context("cannot run `gh`. Install GitHub's command line")?;
    if let Some((mut input, body)) = child.stdin.take().zip(body) {
        // If it has stopped reading, its own complaint says why.
        let _ = input.write_all(body.to_string().as_bytes());
    }
    let output = child.wait_with_output()?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(Some(output.stdout)),
        said if said.contains("HTTP 404") || said.contains("HTTP 410") => Ok(None),
        said => bail!("GitHub refused {method} {path}: {said}. Check GH_TOKEN and the job's permissions"),
    }
}

fn ask(method: &str, path: &str, body: Option<Value>) -> Result<Value> {
    let answer =
        request(method, path, body)?.with_context(|| format!("GitHub has no {path}. Check the job's permissions"))?;
    serde_json::from_slice(&answer).with_context(|| format!("GitHub's answer for {path} is not JSON"))
}

fn send(method: &str, path: &str, body: impl Serialize) -> Result<Value> {
    ask(method, path, Some(serde_json::to_value(body)?))
}

/// The body of a request for a git tree that is `base_tree` with some files replaced.
#[derive(Serialize)]
struct NewTree<'a> {
    base_tree: &'a Value,
    tree: &'a [TreeEntry<'a>],
}

#[derive(Serialize)]
struct TreeEntry<'a> {
    path: &'a str,
    mode: &'a str,
    #[serde(rename = "type")]
    kind: &'a str,
    content: &'a str,
}

#[derive(Serialize)]
struct NewCommit<'a> {
    message: &'a str,
    tree: &'a Value,
    parents: &'a [String],
}

#[derive(Serialize)]
struct NewBranch<'a> {
    #[serde(rename = "ref")]
    full_name: &'a str,
    sha: &'a Value,
}

#[derive(Serialize)]
struct MovedBranch<'a> {
    sha: &'a Value,
    force: bool,
}

#[derive(Serialize)]
struct NewPullRequest<'a> {
    title: &'a str,
    head: &'a str,
    base: &'a str,
    body: &'a str,
}

#[derive(Debug, Default)]
pub struct Rebuilt {
    /// Oldest first.
    pub runs: Vec<Run>,
    pub expired: u32,
    /// Artifacts from forks and other branches.
    pub foreign: u32,
}

impl App {
    /// Gates each earlier nightly again, oldest first, which gives back the history, the runs and the baseline.
    pub fn rebuild(&self, branch: &str, span: Millis) -> Result<Rebuilt> {
        let (folder, current) = (tempfile::tempdir()?, variable("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok()));
        let (mut rebuilt, mut by_run) = (Rebuilt::default(), BTreeMap::<u64, BTreeMap<u64, _>>::new());
        let is_recent =
            |it: &&Value| it["created_at"].as_str().and_then(time::parse).is_some_and(|at| at >= now() - span);
        for page in 1..=MOST_PAGES {
            let listed = ask("GET", &format!("actions/artifacts?per_page={PAGE}&page={page}"), None)?;
            let artifacts = listed["artifacts"].as_array().context("GitHub's list of artifacts has none")?;
            for artifact in artifacts
                .iter()
                .filter(is_recent)
                .filter(|it| it["name"].as_str().is_some_and(|it| it.starts_with(ARTIFACTS)))
            {
                let made_by = &artifact["workflow_run"];
                let (Some(id), Some(run)) =
                    (artifact["id"].as_u64(), made_by["id"].as_u64().filter(|run| Some(*run) != current))
                else {
                    continue;
                };
                // A fork chooses its own branch's name and its artifacts' names, but not its repository's ID.
                if !made_by["repository_id"].is_u64()
                    || made_by["head_repository_id"] != made_by["repository_id"]
                    || made_by["head_branch"] != branch
                {
                    rebuilt.foreign += 1;
                    continue;
                }
                let download = || request("GET", &format!("actions/artifacts/{id}/zip"), None);
                match (artifact["expired"] != true).then(download).transpose()?.flatten() {
                    Some(zip) => {
                        let path = folder.path().join(format!("{id}.zip"));
                        std::fs::write(&path, zip)?;
                        by_run.entry(run).or_default().insert(id, path);
                    }
                    None => rebuilt.expired += 1,
                }
            }
            // The newest come first.
            if artifacts.len() < PAGE || !artifacts.iter().any(|it| is_recent(&it)) {
                break;
            }
        }
        for files in by_run.into_values() {
            let judging = GateOptions { no_auto_quarantine: true, ..GateOptions::default() };
            rebuilt.runs.push(
                self.gate(&GateRequest { files: files.into_values().collect(), judging, ..GateRequest::default() })?
                    .run,
            );
        }
        Ok(rebuilt)
    }
}

/// Opens or updates one pull request, with no checkout. Returns its address, or `None` if nothing differs.
pub fn propose_quarantine(proposal: &Path, branch: &str) -> Result<Option<String>> {
    let text = file::read_text(proposal)?.with_context(|| format!("there is no file {}", proposal.display()))?;
    quarantine::Quarantine::parse(&text)?;
    let (parent, title) = (variable("GITHUB_SHA")?, "Quarantine flaky tests");
    let base = ask("GET", &format!("git/commits/{parent}"), None)?["tree"]["sha"].take();
    let entry = TreeEntry { path: quarantine::PATH, mode: "100644", kind: "blob", content: &text };
    let tree = send("POST", "git/trees", NewTree { base_tree: &base, tree: &[entry] })?["sha"].take();
    if tree == base {
        return Ok(None);
    }
    let commit =
        send("POST", "git/commits", NewCommit { message: title, tree: &tree, parents: &[parent] })?["sha"].take();
    match request("GET", &format!("git/ref/heads/{PROPOSAL}"), None)? {
        Some(_) => send("PATCH", &format!("git/refs/heads/{PROPOSAL}"), MovedBranch { sha: &commit, force: true })?,
        None => send("POST", "git/refs", NewBranch { full_name: &format!("refs/heads/{PROPOSAL}"), sha: &commit })?,
    };
    let owner = variable("GITHUB_REPOSITORY")?.split('/').next().unwrap_or_default().to_owned();
    let mut pull =
        ask("GET", &format!("pulls?state=open&head={owner}:{PROPOSAL}"), None)?.get(0).cloned().unwrap_or_default();
    if pull.is_null() {
        let body = "These tests have passed and failed on the same inputs, run after run. Each entry has its evidence and the only failures that it covers.";
        pull = send("POST", "pulls", NewPullRequest { title, head: PROPOSAL, base: branch, body })?;
    }
    Ok(Some(pull["html_url"].as_str().unwrap_or_default().into()))
}
