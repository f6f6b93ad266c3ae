//! Where a report comes from, by the variables of the CI in which we are running.

use crate::model::Origin;

pub fn from_ci(variable: impl Fn(&str) -> Option<String>) -> Origin {
    let get = |name: &str| variable(name).filter(|value| !value.is_empty());
    let both = |first: &str, mark: &str, second: &str| {
        Some(get(first)? + &get(second).map(|it| format!("{mark}{it}")).unwrap_or_default())
    };
    if get("GITHUB_ACTIONS").or(get("GITHUB_SHA")).is_some() {
        Origin {
            commit: get("GITHUB_SHA"),
            branch: get("GITHUB_HEAD_REF").or(get("GITHUB_REF_NAME")),
            workflow: get("GITHUB_WORKFLOW"),
            job: get("GITHUB_JOB"),
            shard: None,
            platform: both("RUNNER_OS", "-", "RUNNER_ARCH"),
            run: both("GITHUB_RUN_ID", ".", "GITHUB_RUN_ATTEMPT"),
            target: None,
        }
    } else if get("GITLAB_CI").or(get("CI_COMMIT_SHA")).is_some() {
        Origin {
            commit: get("CI_COMMIT_SHA"),
            branch: get("CI_COMMIT_REF_NAME").or(get("CI_COMMIT_BRANCH")),
            workflow: get("CI_PIPELINE_NAME").or(get("CI_PIPELINE_SOURCE")),
            job: get("CI_JOB_NAME"),
            shard: both("CI_NODE_INDEX", "/", "CI_NODE_TOTAL"),
            platform: get("CI_RUNNER_EXECUTABLE_ARCH"),
            run: get("CI_JOB_ID"),
            target: None,
        }
    } else {
        // Buildkite counts parallel jobs from 0, and may not have resolved the commit.
        let index = get("BUILDKITE_PARALLEL_JOB").and_then(|index| index.parse::<u32>().ok());
        Origin {
            commit: get("BUILDKITE_COMMIT").filter(|commit| commit != "HEAD"),
            branch: get("BUILDKITE_BRANCH"),
            workflow: get("BUILDKITE_PIPELINE_SLUG"),
            job: get("BUILDKITE_STEP_KEY").or(get("BUILDKITE_LABEL")),
            shard: index
                .zip(get("BUILDKITE_PARALLEL_JOB_COUNT"))
                .map(|(index, count)| format!("{}/{count}", u64::from(index) + 1)),
            platform: get("BUILDKITE_AGENT_META_DATA_OS"),
            run: get("BUILDKITE_JOB_ID"),
            target: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(variables: &str) -> Origin {
        from_ci(|name| variables.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(Into::into))
    }

    #[test]
    fn each_ci_has_its_own_words() {
        assert_eq!(origin("CI=true"), Origin::default());
        let github = origin("GITHUB_SHA=a1 GITHUB_HEAD_REF= GITHUB_REF_NAME=main RUNNER_OS=Linux RUNNER_ARCH=X64");
        assert_eq!(
            [github.commit.unwrap(), github.branch.unwrap(), github.platform.unwrap()],
            ["a1", "main", "Linux-X64"]
        );
        assert_eq!(origin("GITLAB_CI=true CI_NODE_INDEX=2 CI_NODE_TOTAL=3").shard.unwrap(), "2/3");
        let buildkite = origin("BUILDKITE_COMMIT=HEAD BUILDKITE_PARALLEL_JOB=0 BUILDKITE_PARALLEL_JOB_COUNT=3");
        assert_eq!((buildkite.commit, buildkite.shard.unwrap()), (None, "1/3".into()));
    }
}
