//! The files through which a helper is told what to run.

use super::framework::files_to_load;
use crate::model::conditions::{Clock, RandomSeed, ShuffleSeed, Twice};
use crate::model::{Conditions, Millis, TestId};
use crate::runner::delays;
use crate::runner::suite::SuiteRequest;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// The conditions of one attempt, as `flakelab_conditions.py` and `flakelab_request.rb` read them.
#[derive(Serialize)]
struct ConditionsFile<'a> {
    root: &'a Path,
    after: &'a [TestId],
    loading: &'a [String],
    shuffle_seed: Option<u32>,
    twice: bool,
    random_seed: Option<u32>,
    clock: Option<Millis>,
    delay_plan: Option<PathBuf>,
}

/// The tests of a whole run, as `flakelab_selection.py` and `flakelab_whole_run.rb` read them.
#[derive(Serialize)]
struct SelectionFile<'a> {
    root: &'a Path,
    only: Option<&'a BTreeSet<TestId>>,
    excluded_files: &'a [String],
    shard: Option<ShardOfRun>,
    finished: Option<&'a HashSet<TestId>>,
}

#[derive(Serialize)]
struct ShardOfRun {
    index: u32,
    count: u32,
}

pub fn write_conditions(file: &Path, paths: &JobPaths, conditions: &Conditions) -> Result<()> {
    let content = ConditionsFile {
        root: &paths.root,
        after: conditions.tests_before(),
        loading: files_to_load(conditions),
        shuffle_seed: conditions.get().map(|&ShuffleSeed(seed)| seed),
        twice: conditions.get() == Some(&Twice::Process),
        random_seed: conditions.get().map(|&RandomSeed(seed)| seed),
        clock: conditions.get().map(|&Clock(moment)| moment.0),
        delay_plan: delays::plan_path(paths, conditions),
    };
    write_json(file, &content)
}

pub fn write_selection(file: &Path, root: &Path, request: &SuiteRequest) -> Result<()> {
    let content = SelectionFile {
        root,
        // The runner finds tests that the source does not show, so it is told what to leave out wherever that will do.
        only: request.only.as_ref().filter(|_| request.excluded_files.is_none()),
        excluded_files: request.excluded_files.as_deref().unwrap_or_default(),
        shard: request.shard.map(|shard| ShardOfRun { index: shard.index, count: shard.count }),
        finished: request.finished.as_ref(),
    };
    write_json(file, &content)
}

fn write_json(file: &Path, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(content)?;
    std::fs::create_dir_all(file.with_file_name(""))
        .and_then(|()| std::fs::write(file, json))
        .with_context(|| format!("cannot write {}", file.display()))
}
