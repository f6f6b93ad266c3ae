//! The task that runs a test, as our init script describes it.

use crate::runner::jvm::{Framework, Parallelism, TestJvm};
use anyhow::{Context, Result, anyhow};
use regex::RegexSet;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "task.json";

#[derive(Default, Deserialize, PartialEq)]
pub struct Task {
    /// The folder of its project.
    pub project: PathBuf,
    /// The files that its includes and excludes leave, such as `shop/CartTest.class`.
    class_files: BTreeSet<String>,
    /// Its filter, as regular expressions for `package.Class.method`.
    included: Vec<String>,
    excluded: Vec<String>,
    /// No two classes share a JVM.
    pub forks_for_each_class: bool,
    jvm: Option<Jvm>,
    /// Why only Gradle can start its JVM.
    obstacle: Option<String>,
}

#[derive(Deserialize, PartialEq)]
struct Jvm {
    framework: TestFramework,
    /// Tags, categories or groups, according to the framework.
    included: Vec<String>,
    excluded: Vec<String>,
    /// TestNG's mode of running tests at the same time, and its threads.
    parallel: Option<String>,
    threads: Option<u32>,
    java: PathBuf,
    classpath: Vec<PathBuf>,
    arguments: Vec<String>,
    /// The variables that the build adds or changes.
    environment: BTreeMap<String, String>,
    working_folder: PathBuf,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum TestFramework {
    Platform,
    JUnit4,
    TestNg,
}

impl Task {
    /// Gives `None` if the build did not get as far as the task.
    pub fn read(reports: &Path) -> Result<Option<Self>> {
        let Ok(json) = fs::read(reports.join(FILE_NAME)) else { return Ok(None) };
        serde_json::from_slice(&json).context("Gradle's description of the test task cannot be read")
    }

    /// Gives a function that says whether the task runs a method of a class, which has its binary name.
    pub fn selection(&self) -> impl Fn(&str, &str) -> bool {
        let [included, excluded] = [&self.included, &self.excluded].map(|list| RegexSet::new(list).unwrap_or_default());
        move |class, method| {
            let name = format!("{class}.{method}");
            let passes_filter = (included.is_empty() || included.is_match(&name)) && !excluded.is_match(&name);
            let outermost_class = class.split('$').next().unwrap_or(class);
            passes_filter && self.class_files.contains(&format!("{}.class", outermost_class.replace('.', "/")))
        }
    }

    /// The error says why the tests cannot be started without Gradle.
    pub fn jvm(&self) -> Result<TestJvm> {
        let jvm = self.jvm.as_ref().ok_or_else(|| anyhow!(self.obstacle.clone().unwrap_or_default()))?;
        let framework = match jvm.framework {
            TestFramework::Platform => Framework::Platform,
            TestFramework::JUnit4 => Framework::JUnit4,
            TestFramework::TestNg => Framework::TestNg,
        };
        Ok(TestJvm {
            classpath: jvm.classpath.clone(),
            jvm_arguments: jvm.arguments.clone(),
            environment: jvm.environment.clone().into_iter().collect(),
            included_groups: jvm.included.clone(),
            excluded_groups: jvm.excluded.clone(),
            parallelism: jvm.parallel.as_ref().and_then(|mode| Parallelism::of_testng(mode, jvm.threads)),
            ..TestJvm::new(jvm.java.clone(), framework, jvm.working_folder.clone())
        })
    }
}
