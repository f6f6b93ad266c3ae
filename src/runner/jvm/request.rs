//! Writes what `LaunchRequest.java` reads.

use super::names::JvmTest;
use super::parallelism::Parallelism;
use super::sources::Adapter;
use super::test_jvm::{Framework, TestJvm, join_classpath};
use crate::model::Conditions;
use crate::model::conditions::{Beside, CompareState, HashSeed, RandomSeed, Restore};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;

/// A test method as the launcher is told it.
#[derive(Clone, PartialEq, Eq)]
pub struct Method {
    pub class: String,
    pub name: String,
}

impl Method {
    pub fn of(test: &JvmTest) -> Self {
        Self { class: test.class.clone(), name: test.method_name().into() }
    }
}

/// Keys and values in turn, each ended by a NUL.
#[derive(Default)]
pub struct Request {
    text: String,
}

impl Request {
    pub fn new(jvm: &TestJvm, tests: &[Method]) -> Self {
        let mut request = Self::default();
        request.add("framework", Adapter::of(jvm.framework).class);
        request.add("platform-parameters", &jvm.platform_parameters);
        for test in tests {
            request.add("class", &test.class);
            request.add("method", &test.name);
        }
        // A library that scans the classpath is to find the project's own, without our jar.
        let classpath = ("java.class.path".to_owned(), join_classpath(&jvm.classpath));
        for (name, value) in [&classpath].into_iter().chain(&jvm.system_properties) {
            request.add("property-name", name);
            request.add("property-value", value);
        }
        for group in &jvm.included_groups {
            request.add("included-group", group);
        }
        for group in &jvm.excluded_groups {
            request.add("excluded-group", group);
        }
        for listener in &jvm.listeners {
            request.add("listener", listener);
        }
        // JUnit 4 computes a class's rows as it plans the class, and under a build tool earlier classes have run by then.
        request.add_flag("class-by-class", jvm.framework == Framework::JUnit4);
        request
    }

    pub fn allow_overlap(&mut self, parallelism: Parallelism) {
        self.add("threads", &parallelism.threads.to_string());
        self.add_flag("parallel-classes", parallelism.of_classes);
        self.add_flag("parallel-methods", parallelism.of_methods);
    }

    /// Names the observer that applies each condition. `proof_of_overlap` is the file that the launcher creates once
    /// the judged test has run at the same time as another.
    pub fn apply(&mut self, conditions: &Conditions, proof_of_overlap: &Path) {
        if compares_state(conditions) {
            self.add("observer", "flakelab.StateComparison");
            self.add_flag("class-by-class", true);
        }
        if let Some(RandomSeed(seed)) = conditions.get() {
            self.add("observer", "flakelab.RandomSeed");
            self.add("random-seed", &seed.to_string());
        }
        if let Some(HashSeed(seed)) = conditions.get() {
            self.add("observer", "flakelab.HashSeed");
            self.add("hash-seed", &seed.to_string());
        }
        if conditions.has::<Beside>() {
            self.add("observer", "flakelab.Rendezvous");
            self.add("proof-of-overlap", &proof_of_overlap.to_string_lossy());
            self.add_flag("together", true);
        }
    }

    pub fn follow_delays(&mut self, plan: &Path) {
        self.add("observer", "flakelab.Delays");
        self.add("delay-plan", &plan.to_string_lossy());
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        fs::write(file, &self.text).with_context(|| format!("cannot write {}", file.display()))
    }

    fn add(&mut self, key: &str, value: &str) {
        self.text.extend([key, "\0", value, "\0"]);
    }

    fn add_flag(&mut self, key: &str, is_set: bool) {
        if is_set {
            self.add(key, "");
        }
    }
}

fn compares_state(conditions: &Conditions) -> bool {
    conditions.has::<CompareState>() || conditions.has::<Restore>()
}

/// Whether an observer of these conditions reaches into the JVM, which takes `Agent.java`.
pub fn needs_agent(conditions: &Conditions) -> bool {
    compares_state(conditions)
        || conditions.has::<HashSeed>()
        || conditions.has::<RandomSeed>()
        || conditions.watch_lines()
}
