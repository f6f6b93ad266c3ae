//! Plays one job of a generated workflow step by step, with folders for its machine and for its run's artifacts.

use super::api::Api;
use crate::support::{Done, Repo};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// How many shards the nightly workflow has.
pub const SHARDS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Job {
    /// The path of the workflow's file.
    pub workflow: &'static str,
    pub name: &'static str,
    /// The ID of the workflow's run. The jobs of one run share their artifacts.
    pub run: usize,
    pub shard: usize,
    /// Whether `test_moody` fails in this job.
    pub moody_fails: bool,
}

/// What a job has left behind.
pub struct PlayedJob {
    /// The job's `$RUNNER_TEMP`. Its checkout is in `work`, its summary in `summary` and its outputs in `output`.
    pub machine: PathBuf,
    pub has_passed: bool,
}

impl PlayedJob {
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.machine.join(path)).unwrap()
    }
}

pub fn read_workflow(repo: &Repo, path: &str) -> Value {
    serde_yaml::from_str(&repo.read(path)).unwrap()
}

impl Job {
    pub fn play(self, repo: &Repo, api: &Api) -> PlayedJob {
        let machine = Machine {
            job: self,
            repo,
            api,
            folder: repo.temp().join(format!("{}-{}-{}", self.name, self.run, self.shard)),
            uploads: repo.temp().join(format!("uploads-{}", self.run)),
        };
        fs::create_dir_all(machine.folder.join("work")).unwrap();
        fs::create_dir_all(&machine.uploads).unwrap();

        let mut has_passed = true;
        for step in read_workflow(repo, self.workflow)["jobs"][self.name]["steps"].as_array().unwrap() {
            let runs_after_failure = step["if"].to_string().contains("!cancelled()");
            if (has_passed || runs_after_failure)
                && let Some(script) = machine.script_for(step)
            {
                let done = machine.run(&script, step);
                let may_fail = step["continue-on-error"] == true;
                assert!(may_fail || matches!(done.code, 0 | 1 | 3), "{script}: {done:?}");
                has_passed &= done.code == 0 || may_fail;
            }
        }
        PlayedJob { machine: machine.folder, has_passed }
    }
}

struct Machine<'a> {
    job: Job,
    repo: &'a Repo,
    api: &'a Api,
    folder: PathBuf,
    /// Where the artifacts of the job's run are, one folder each.
    uploads: PathBuf,
}

impl Machine<'_> {
    /// A shell script that does what a step does, or `None` for a step that only installs or publishes something.
    fn script_for(&self, step: &Value) -> Option<String> {
        let Some(action) = step["uses"].as_str() else {
            return (step["name"] != "Install flakelab").then(|| self.expand(&step["run"]));
        };
        let inputs = &step["with"];
        let uploads = self.uploads.display();
        match action.split('@').next()? {
            "actions/checkout" => {
                let clone = format!("git clone -q {} .", self.repo.root.display());
                // A pull request's job is on no branch.
                Some(if self.is_for_pull_request() { format!("{clone} && git checkout -q --detach") } else { clone })
            }
            "actions/upload-artifact" => {
                let path = self.expand(&inputs["path"]);
                let artifact = format!("{uploads}/{}", self.expand(&inputs["name"]));
                Some(format!(
                    "[ -e {path} ] || exit 0
                    mkdir {artifact}
                    if [ -d {path} ]; then cp -r {path}/. {artifact}; else cp {path} {artifact}; fi"
                ))
            }
            "actions/download-artifact" => {
                let path = self.expand(&inputs["path"]);
                // A pattern gives a folder for each artifact, and a name gives the content of one.
                Some(match inputs.get("pattern") {
                    // If none matches, not even the folder is made.
                    Some(pattern) => format!(
                        "for one in {uploads}/{}; do [ -e $one ] || exit 0; mkdir -p {path}; cp -r $one {path}; done",
                        self.expand(pattern)
                    ),
                    None => format!("mkdir {path}; cp -r {uploads}/{}/. {path}", self.expand(&inputs["name"])),
                })
            }
            _ => None,
        }
    }

    fn is_for_pull_request(&self) -> bool {
        read_workflow(self.repo, self.job.workflow)["on"] == "pull_request"
    }

    /// Replaces the expressions that the workflows use.
    fn expand(&self, text: &Value) -> String {
        let text = text.as_str().unwrap();
        text.replace("${{ runner.temp }}", self.folder.to_str().unwrap())
            .replace("${{ matrix.shard }}", &self.job.shard.to_string())
            .replace("${{ strategy.job-total }}", &SHARDS.to_string())
    }

    fn run(&self, script: &str, step: &Value) -> Done {
        let flakelab_folder = Path::new(env!("CARGO_BIN_EXE_flakelab")).parent().unwrap();
        let gh_folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/github");
        let mut bash = self.repo.program("bash");
        bash.args(["-ec", script]).current_dir(self.folder.join("work"));
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            bash.env(name, self.expand(value));
        }
        bash.env("PATH", format!("{}:{gh_folder}:{}", flakelab_folder.display(), env::var("PATH").unwrap()))
            .env("GITHUB_REPOSITORY", "acme/shop")
            .env("GITHUB_SERVER_URL", self.repo.temp().join("github"))
            .env("GITHUB_REF_NAME", "main")
            .env("GITHUB_HEAD_REF", if self.is_for_pull_request() { "feature" } else { "" })
            .env("GITHUB_SHA", "abc")
            .env("GITHUB_BASE_REF", "main")
            .env("GITHUB_RUN_ID", self.job.run.to_string())
            .env("GITHUB_STEP_SUMMARY", self.folder.join("summary"))
            .env("GITHUB_OUTPUT", self.folder.join("output"))
            .env("RUNNER_TEMP", &self.folder)
            .env("API", &self.api.folder)
            .env("MOOD", if self.job.moody_fails { "late" } else { "" });
        bash.output().unwrap().into()
    }
}
