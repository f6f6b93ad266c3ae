//! What flakelab asks of a build. Our init script carries it out, since Gradle's command line has no such options.

use crate::runner::builder::{Builder, Helper};
use crate::sandbox::Job;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const INIT_SCRIPT: Helper =
    Helper { file_name: "flakelab.init.gradle", source: include_str!("../helpers/flakelab.init.gradle") };

/// The init script looks at every project and listens to the tests, which these ways of saving time forbid.
const CONFIGURE_EVERYTHING: [&str; 3] =
    ["--no-configuration-cache", "--no-configure-on-demand", "-Dorg.gradle.unsafe.isolated-projects=false"];

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Request<'a> {
    /// Builds what a test needs, and describes its task without running it.
    Describe {
        test: Test<'a>,
        wants_jvm: bool,
    },
    /// Runs tests of that task, and no other test task.
    Attempt {
        test: Test<'a>,
        /// The values of `--tests`. With none, the whole task runs.
        patterns: Vec<String>,
        system_properties: BTreeMap<&'static str, String>,
        in_one_jvm: bool,
    },
    Suite {
        part: Option<Classes>,
    },
}

/// The test by which the init script finds the task.
#[derive(Serialize)]
pub struct Test<'a> {
    pub file: PathBuf,
    pub class_name: &'a str,
    pub method: &'a str,
}

/// The outermost classes to run, or to leave out.
#[derive(Serialize)]
pub struct Classes {
    pub classes: Vec<String>,
    pub leaves_them_out: bool,
}

/// Gives the path of the init script.
pub fn install_script(builder: &Builder) -> Result<PathBuf> {
    Ok(builder.install(&[INIT_SCRIPT])?.join(INIT_SCRIPT.file_name))
}

impl Request<'_> {
    /// Adds the request to a Gradle command. It is kept in the folder `kept_in`, and answered in `reports`.
    pub fn add_to(&self, job: Job, script: &Path, kept_in: &Path, reports: &Path) -> Result<Job> {
        let file = kept_in.join("gradle-request.json");
        let json = serde_json::to_string(self)?;
        let written = fs::create_dir_all(kept_in).and_then(|()| fs::write(&file, json));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        let job = job.args(["--init-script", &script.to_string_lossy(), "--console=plain"]).args(CONFIGURE_EVERYTHING);
        Ok(job.env("FLAKELAB_GRADLE_REQUEST", file).env("FLAKELAB_GRADLE_REPORTS", reports))
    }
}
