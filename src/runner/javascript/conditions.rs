//! The conditions that our helpers apply from inside a framework. `helpers/attempt.cjs` reads them.

use super::project::Project;
use super::runner::Framework;
use super::titles::Titles;
use crate::model::conditions::{Beside, CompareState, Loading, RandomSeed, Restore, ShuffleSeed};
use crate::model::{Conditions, TestId};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::delays;
use crate::sandbox::JobPaths;
use serde::Serialize;
use std::collections::HashSet;
use std::path::PathBuf;

/// What the frameworks' helpers have in common for that. A plain attempt loads none of it.
pub const HELPERS: &[Helper] = &[
    Helper { file_name: "callers.cjs", source: include_str!("../helpers/callers.cjs") },
    Helper { file_name: "random.cjs", source: include_str!("../helpers/random.cjs") },
    Helper { file_name: "delays.cjs", source: include_str!("../helpers/delays.cjs") },
    Helper { file_name: "delays_plan.cjs", source: include_str!("../helpers/delays_plan.cjs") },
    Helper { file_name: "lineup.cjs", source: include_str!("../helpers/lineup.cjs") },
    Helper { file_name: "leaks.cjs", source: include_str!("../helpers/leaks.cjs") },
    Helper { file_name: "leaks_background.cjs", source: include_str!("../helpers/leaks_background.cjs") },
    Helper { file_name: "leaks_objects.cjs", source: include_str!("../helpers/leaks_objects.cjs") },
    Helper { file_name: "leaks_process.cjs", source: include_str!("../helpers/leaks_process.cjs") },
    Helper { file_name: "leaks_scopes.cjs", source: include_str!("../helpers/leaks_scopes.cjs") },
    Helper { file_name: "leaks_values.cjs", source: include_str!("../helpers/leaks_values.cjs") },
];

#[derive(Clone, Serialize)]
pub struct HelperConditions {
    root: PathBuf,
    test: WantedTest,
    other_tests: Vec<WantedTest>,
    /// `None` leaves the order to the framework, or to a shuffle.
    others_run: Option<Placement>,
    /// The test files that the process needs, with the judged test's last.
    files: Vec<PathBuf>,
    /// Those of them whose tests are not to run.
    loading: Vec<PathBuf>,
    random_seed: Option<u32>,
    watches_state: bool,
    delay_plan: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Placement {
    Before,
    Beside,
}

#[derive(Clone, Serialize)]
struct WantedTest {
    file: PathBuf,
    name: String,
    /// Matches the titles, joined with `::`, that the test may have once its placeholders are filled.
    pattern: String,
}

impl HelperConditions {
    /// Gives `None` for an attempt that the framework can make by itself.
    pub fn new<Used: Framework>(project: &Project, paths: &JobPaths, conditions: &Conditions) -> Option<Self> {
        let others_run = placement::<Used>(conditions);
        let mut files = other_files(project, conditions);
        if !files.is_empty() && !Used::shares_process_between_files(project) {
            files.clear();
        }
        let random_seed = conditions.get().map(|&RandomSeed(seed)| seed);
        let watches_state = conditions.has::<CompareState>() || conditions.has::<Restore>();
        let delay_plan = delays::plan_path(paths, conditions);
        if others_run.is_none() && files.is_empty() && random_seed.is_none() && !watches_state && delay_plan.is_none() {
            return None;
        }
        let own = &project.target.test;
        files.push(own.path());

        let titles = Titles::new(&project.target, "::");
        let wanted = |test: &TestId| WantedTest {
            file: paths.root.join(test.path()),
            name: test.name().into(),
            pattern: format!("^{}$", titles.filter_for_test(test)),
        };
        Some(Self {
            root: paths.root.clone(),
            test: wanted(own),
            other_tests: conditions.other_tests().iter().map(wanted).collect(),
            others_run,
            files: files.iter().map(|file| paths.root.join(file)).collect(),
            loading: only_loaded(project, conditions).map(|file| paths.root.join(file)).collect(),
            random_seed,
            watches_state,
            delay_plan,
        })
    }
}

fn placement<Used: Framework>(conditions: &Conditions) -> Option<Placement> {
    let can_order = Used::ORDER_FREEDOM == OrderFreedom::Exact && !conditions.has::<ShuffleSeed>();
    if conditions.other_tests().is_empty() {
        None
    } else if conditions.has::<Beside>() {
        Some(Placement::Beside)
    } else {
        can_order.then_some(Placement::Before)
    }
}

fn only_loaded<'a>(project: &'a Project, conditions: &'a Conditions) -> impl Iterator<Item = &'a str> {
    let files = conditions.get::<Loading>().into_iter().flat_map(|loading| &loading.0);
    files.map(String::as_str).filter(|file| *file != project.target.test.path())
}

/// The test files that an attempt needs besides the test's own, each once and relative to the root.
pub fn other_files<'a>(project: &'a Project, conditions: &'a Conditions) -> Vec<&'a str> {
    let mut seen = HashSet::from([project.target.test.path()]);
    let of_tests = conditions.other_tests().iter().map(TestId::path);
    only_loaded(project, conditions).chain(of_tests).filter(|file| seen.insert(file)).collect()
}
