//! Where a report comes from, by the variables of the CI in which we are running.

use super::App;
use crate::model::{Origin, commit};

impl App {
    /// Puts the commit itself in place of a name that moves, such as `HEAD` or `main`. Results of different code would
    /// otherwise share that name, and a break would look like a flake. A tag or a build number stays as it is.
    pub fn with_commit_resolved(&self, origin: Origin) -> Origin {
        let can_move = |name: &&str| !commit::is_hash(name) && !self.repo.has_revision(&format!("refs/tags/{name}"));
        let resolved = origin.commit.as_deref().filter(can_move).and_then(|name| self.repo.commit_of(name).ok());
        Origin { commit: resolved.or(origin.commit), ..origin }
    }
}

/// `variable` looks up an environment variable. Outside a CI that we know, nothing is known.
pub fn from_ci(variable: impl Fn(&str) -> Option<String>) -> Origin {
    let variables = Variables(&variable);
    if variables.either("GITHUB_ACTIONS", "GITHUB_SHA").is_some() {
        github(&variables)
    } else if variables.either("GITLAB_CI", "CI_COMMIT_SHA").is_some() {
        gitlab(&variables)
    } else {
        buildkite(&variables)
    }
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    /// A variable that is empty counts as not set.
    fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.is_empty())
    }

    fn either(&self, preferred: &str, fallback: &str) -> Option<String> {
        self.get(preferred).or_else(|| self.get(fallback))
    }

    /// The first variable, followed by the separator and the second if that is set too.
    fn joined(&self, first: &str, separator: char, second: &str) -> Option<String> {
        let first = self.get(first)?;
        Some(match self.get(second) {
            Some(second) => format!("{first}{separator}{second}"),
            None => first,
        })
    }
}

fn github(variables: &Variables) -> Origin {
    Origin {
        commit: variables.get("GITHUB_SHA"),
        branch: github_branch(variables),
        workflow: variables.get("GITHUB_WORKFLOW"),
        job: variables.get("GITHUB_JOB"),
        shard: None,
        platform: variables.joined("RUNNER_OS", '-', "RUNNER_ARCH"),
        run: variables.joined("GITHUB_RUN_ID", '.', "GITHUB_RUN_ATTEMPT"),
        target: None,
    }
}

/// A pull request from a fork's `main` must not pass for ours. It goes by its own ref instead, such as `12/merge`.
fn github_branch(variables: &Variables) -> Option<String> {
    let head = variables.get("GITHUB_HEAD_REF").filter(|head| Some(head) != variables.get("GITHUB_BASE_REF").as_ref());
    head.or_else(|| variables.get("GITHUB_REF_NAME"))
}

/// The same goes for a merge request from a fork.
fn gitlab_branch(variables: &Variables) -> Option<String> {
    if variables.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") != variables.get("CI_MERGE_REQUEST_PROJECT_ID") {
        return variables.get("CI_MERGE_REQUEST_REF_PATH");
    }
    variables.either("CI_COMMIT_REF_NAME", "CI_COMMIT_BRANCH")
}

fn gitlab(variables: &Variables) -> Origin {
    Origin {
        commit: variables.get("CI_COMMIT_SHA"),
        branch: gitlab_branch(variables),
        workflow: variables.either("CI_PIPELINE_NAME", "CI_PIPELINE_SOURCE"),
        job: variables.get("CI_JOB_NAME"),
        shard: variables.joined("CI_NODE_INDEX", '/', "CI_NODE_TOTAL"),
        platform: variables.get("CI_RUNNER_EXECUTABLE_ARCH"),
        run: variables.get("CI_JOB_ID"),
        target: None,
    }
}

fn buildkite(variables: &Variables) -> Origin {
    Origin {
        // Buildkite may not have resolved the commit yet.
        commit: variables.get("BUILDKITE_COMMIT").filter(|commit| commit != "HEAD"),
        branch: variables.get("BUILDKITE_BRANCH"),
        workflow: variables.get("BUILDKITE_PIPELINE_SLUG"),
        job: variables.either("BUILDKITE_STEP_KEY", "BUILDKITE_LABEL"),
        shard: buildkite_shard(variables),
        platform: variables.get("BUILDKITE_AGENT_META_DATA_OS"),
        run: variables.get("BUILDKITE_JOB_ID"),
        target: None,
    }
}

/// Buildkite counts its parallel jobs from 0.
fn buildkite_shard(variables: &Variables) -> Option<String> {
    let index: u32 = variables.get("BUILDKITE_PARALLEL_JOB")?.parse().ok()?;
    let count = variables.get("BUILDKITE_PARALLEL_JOB_COUNT")?;
    Some(format!("{}/{count}", u64::from(index) + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(variables: &str) -> Origin {
        from_ci(|name| variables.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(Into::into))
    }

    #[test]
    fn a_branch_of_a_fork_does_not_pass_for_ours() {
        let pull_request = |head| {
            let variables =
                format!("GITHUB_SHA=a1 GITHUB_HEAD_REF={head} GITHUB_BASE_REF=main GITHUB_REF_NAME=12/merge");
            origin(&variables).branch.unwrap()
        };
        assert_eq!([pull_request("main"), pull_request("cart")], ["12/merge", "cart"]);

        let merge_request = |source| {
            let projects = format!("CI_MERGE_REQUEST_SOURCE_PROJECT_ID={source} CI_MERGE_REQUEST_PROJECT_ID=1");
            let variables =
                format!("GITLAB_CI=true CI_COMMIT_REF_NAME=main CI_MERGE_REQUEST_REF_PATH=refs/7 {projects}");
            origin(&variables).branch.unwrap()
        };
        assert_eq!([merge_request(2), merge_request(1)], ["refs/7", "main"]);
    }

    #[test]
    fn each_ci_has_its_own_words() {
        assert_eq!(origin("CI=true"), Origin::default());

        let github = origin("GITHUB_SHA=a1 GITHUB_HEAD_REF= GITHUB_REF_NAME=main RUNNER_OS=Linux RUNNER_ARCH=X64");
        assert_eq!(github.commit.unwrap(), "a1");
        assert_eq!(github.branch.unwrap(), "main");
        assert_eq!(github.platform.unwrap(), "Linux-X64");

        assert_eq!(origin("GITLAB_CI=true CI_NODE_INDEX=2 CI_NODE_TOTAL=3").shard.unwrap(), "2/3");

        let buildkite = origin("BUILDKITE_COMMIT=HEAD BUILDKITE_PARALLEL_JOB=0 BUILDKITE_PARALLEL_JOB_COUNT=3");
        assert_eq!(buildkite.commit, None);
        assert_eq!(buildkite.shard.unwrap(), "1/3");
    }
}
