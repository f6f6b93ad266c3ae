//! Calls GitHub's REST API through the `gh` command, for the repository in which the job runs.

use crate::model::encoding;
use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Write;
use std::process::{Command, Stdio};

/// `gh` exits with 1 for every refusal, and gives the HTTP status only in its message.
const ABSENT_STATUSES: [&str; 2] = ["HTTP 404", "HTTP 410"];

/// A variable that GitHub Actions sets for every job.
pub fn job_variable(name: &str) -> Result<String> {
    match std::env::var(name) {
        Ok(value) if !value.is_empty() => Ok(value),
        _ => bail!("{name} is not set. This command is for a GitHub Actions job"),
    }
}

/// One repository's part of the API. Every path is relative to `repos/OWNER/NAME/`.
pub struct GitHub {
    /// The repository, as `owner/name`.
    repository: String,
}

impl GitHub {
    pub fn of_this_job() -> Result<Self> {
        Ok(Self { repository: job_variable("GITHUB_REPOSITORY")? })
    }

    pub fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    /// The bytes at a path, or `None` if GitHub has no such thing or has deleted it.
    pub fn download(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.request("GET", path, None)
    }

    pub fn get<Answer: DeserializeOwned>(&self, path: &str) -> Result<Answer> {
        parse_answer(path, self.download(path)?)
    }

    pub fn post<Answer: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<Answer> {
        parse_answer(path, self.request("POST", path, Some(serde_json::to_vec(body)?))?)
    }

    pub fn patch<Answer: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<Answer> {
        parse_answer(path, self.request("PATCH", path, Some(serde_json::to_vec(body)?))?)
    }

    fn request(&self, method: &str, path: &str, body: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        let endpoint = format!("repos/{}/{path}", self.repository);
        tracing::debug!("gh api --method {method} {endpoint}");
        let mut command = Command::new("gh");
        command.args(["api", "--method", method, &endpoint]);
        if body.is_some() {
            command.args(["--input", "-"]);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let mut child = command.spawn().context("cannot run `gh`. Install GitHub's command line")?;
        if let Some(mut input) = child.stdin.take()
            && let Some(body) = body
        {
            // If `gh` has stopped reading, its own message says why.
            let _ = input.write_all(&body);
        }
        let output = child.wait_with_output()?;
        if output.status.success() {
            return Ok(Some(output.stdout));
        }
        let message = encoding::decode(&output.stderr);
        if ABSENT_STATUSES.iter().any(|status| message.contains(status)) {
            return Ok(None);
        }
        bail!("GitHub refused {method} {path}: {}. Check GH_TOKEN and the job's permissions", message.trim())
    }
}

fn parse_answer<Answer: DeserializeOwned>(path: &str, answer: Option<Vec<u8>>) -> Result<Answer> {
    let answer = answer.with_context(|| format!("GitHub has no {path}. Check the job's permissions"))?;
    serde_json::from_slice(&answer).with_context(|| format!("GitHub's answer for {path} is not the JSON expected"))
}
