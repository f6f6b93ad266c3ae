//! Reads the journal in which our init script notes what each test task does.
//!
//! It has what Gradle's XML lacks: the tests that never ended, and the method behind a display name.

use crate::model::Outcome;
use crate::report::{Case, failure};
use crate::runner::files::read_text;
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What a case is called.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// Such as `holds(int)[2]`, which tells it from all others.
    ByMethod,
    /// Such as `[2] gold`, as in the XML.
    ByTitle,
}

#[derive(Deserialize)]
struct Record {
    task: String,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Begin {
        project: PathBuf,
        xml: PathBuf,
        retries: bool,
    },
    Start {
        test: Names,
    },
    End {
        test: Names,
        #[serde(flatten)]
        ending: Ending,
    },
    /// One of the task's JVMs has ended otherwise than with a pass.
    TroubledJvm {
        ended: i64,
    },
    Done {
        ended: i64,
    },
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Names {
    class: String,
    method: String,
    title: String,
}

#[derive(Deserialize)]
struct Ending {
    outcome: Outcome,
    /// In milliseconds since 1970, as is `ended`.
    began: i64,
    ended: i64,
    trace: String,
}

/// One execution of a test.
pub struct Execution {
    names: Names,
    ending: Option<Ending>,
}

/// One run of a test task.
#[derive(Default)]
pub struct TaskRun {
    /// Such as `:cart:test`.
    pub path: String,
    pub project: PathBuf,
    /// The folder of its XML reports.
    pub xml: PathBuf,
    /// Whether a plugin runs its failed tests again.
    retries: bool,
    /// In the order of their starts.
    pub executions: Vec<Execution>,
    troubled_jvms_ended: Vec<i64>,
    ended: Option<i64>,
}

pub fn path(reports: &Path) -> PathBuf {
    reports.join("journal")
}

pub fn read(reports: &Path) -> Vec<TaskRun> {
    let mut runs: Vec<TaskRun> = Vec::new();
    // A process that is killed may leave half of a record behind.
    for record in read_text(&path(reports)).lines().flat_map(serde_json::from_str::<Record>) {
        if let Event::Begin { project, xml, retries } = record.event {
            runs.push(TaskRun { path: record.task, project, xml, retries, ..TaskRun::default() });
        } else if let Some(run) = runs.iter_mut().rfind(|run| run.path == record.task) {
            run.add(record.event);
        }
    }
    runs
}

impl TaskRun {
    fn add(&mut self, event: Event) {
        match event {
            Event::Begin { .. } => {}
            Event::Start { test } => self.executions.push(Execution { names: test, ending: None }),
            Event::End { test, ending } => {
                let is_running = |execution: &&mut Execution| execution.ending.is_none() && execution.names == test;
                if let Some(execution) = self.executions.iter_mut().rfind(is_running) {
                    execution.ending = Some(ending);
                }
            }
            Event::TroubledJvm { ended } => self.troubled_jvms_ended.push(ended),
            Event::Done { ended } => self.ended = Some(ended),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// Whether a JVM ended before its tests did. If its exit code was 0, Gradle does not mind.
    ///
    /// At the end of a task, Gradle marks whatever is still open as skipped, and gives it the task's own time.
    pub fn lost_a_jvm(&self) -> bool {
        self.ended.is_some_and(|ended| self.troubled_jvms_ended.contains(&ended))
    }

    /// Whether a test seemed to be running when its JVM was lost.
    pub fn was_cut_off(&self, execution: &Execution) -> bool {
        let is_forced_skip = |ending: &Ending| ending.outcome == Outcome::Skip && Some(ending.ended) == self.ended;
        self.lost_a_jvm() && execution.ending.as_ref().is_some_and(is_forced_skip)
    }

    /// A JVM that dies takes its last events with it. So the test that was cut off may have passed, and is left out.
    pub fn cases(&self, naming: Naming) -> Vec<Case> {
        let mut cases: Vec<Case> = Vec::new();
        let mut latest_case_of: HashMap<&Names, usize> = HashMap::new();
        let mut namesakes: HashMap<(&str, &str), u32> = HashMap::new();
        for execution in self.executions.iter().filter(|execution| !self.was_cut_off(execution)) {
            let earlier = latest_case_of.insert(&execution.names, cases.len()).filter(|_| self.retries);
            if let Some(earlier) = earlier.map(|position| &cases[position]) {
                cases.push(Case { attempt: earlier.attempt + 1, ..execution.to_case(earlier.name()) });
                continue;
            }
            let name = match naming {
                Naming::ByMethod => &execution.names.method,
                Naming::ByTitle => &execution.names.title,
            };
            let number = namesakes.entry((&execution.names.class, name)).or_default();
            *number += 1;
            cases.push(execution.to_case(&if *number > 1 { format!("{name} #{number}") } else { name.clone() }));
        }
        cases
    }

    pub fn has_retried(&self) -> bool {
        let mut seen = HashSet::new();
        self.retries && !self.executions.iter().all(|execution| seen.insert(&execution.names))
    }

    pub fn has_display_names(&self) -> bool {
        self.executions.iter().any(|execution| execution.names.title != execution.names.method)
    }
}

impl Execution {
    fn to_case(&self, name: &str) -> Case {
        let case = |outcome| Case::new(&self.names.class, vec![name.to_owned()], outcome);
        let Some(ending) = &self.ending else { return Case { open: true, ..case(Outcome::Fatal) } };
        Case {
            duration_ms: ending.ended.saturating_sub(ending.began) as f64,
            message: failure::summarise(&ending.trace).message,
            detail: ending.trace.clone(),
            ..case(ending.outcome)
        }
    }
}
