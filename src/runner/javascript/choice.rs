//! Chooses, among the commands of a project's scripts, the one that runs a given test file.

use super::package::{MANIFEST, Package};
use super::script::{self, Action, Context, Invocation, Step};
use super::tools::{MOCHA, NODE, Tool};
use crate::runner::target::Target;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The words in the name of a config file that say nothing about which tests it is for.
const COMMON_NAME_PARTS: [&str; 13] =
    ["jest", "vitest", "vite", "mocharc", "playwright", "config", "conf", "js", "cjs", "mjs", "ts", "mts", "json"];

/// The folder of the package whose `npm test` is the project's own command for the target's file.
///
/// That is the outermost one. But a package with a lock file of its own is a project apart, unless the outer
/// script goes into it.
pub fn top_folder(target: &Target) -> PathBuf {
    let mut top = None;
    let mut standalone = None;
    for folder in target.folders().filter(|folder| Package::is_in(&target.root.join(folder))) {
        let package = Package::read(&target.root.join(folder));
        let reaches = |inner: &Path| {
            let steps = script::steps(&target.root, folder, "test");
            steps.iter().any(|step| step.invocation().is_some() && step.context.folder.starts_with(inner))
        };
        if package.script("test").is_some() && standalone.is_none_or(reaches) {
            top = Some(folder);
        }
        if package.has_lock_file() {
            standalone.get_or_insert(folder);
        }
    }
    top.map(Path::to_owned).or_else(|| target.nearest_folder_with(&[MANIFEST])).unwrap_or_default()
}

/// A command that starts a framework, and what it runs in.
pub type Candidate = (Context, Invocation);

/// The likeliest command to run the target's file with `tool`.
pub fn invocation_for(target: &Target, tool: &'static Tool) -> Candidate {
    candidates(target, tool).swap_remove(0)
}

/// The commands that may run the target's file with `tool`, the likeliest first. There is always one.
pub fn candidates(target: &Target, tool: &'static Tool) -> Vec<Candidate> {
    let root = &target.root;
    let set_up = target.folders().find(|folder| Package::read(&root.join(folder)).sets_up(tool)).map(Path::to_owned);
    let folder = set_up.or_else(|| target.nearest_folder_with(&[MANIFEST])).unwrap_or_default();
    let mut of_npm_test = invocations(root, &top_folder(target), "test");
    let can_run_file =
        |(context, invocation): &Candidate| invocation.tool == tool && target.file().starts_with(&context.folder);
    of_npm_test.retain(can_run_file);
    let package = Package::read(&root.join(&folder));
    let of_other_scripts =
        package.test_scripts().flat_map(|name| invocations(root, &folder, name)).filter(can_run_file);

    let mut ranked: Vec<(i32, Candidate)> = Vec::new();
    for (position, (context, invocation)) in of_npm_test.iter().cloned().chain(of_other_scripts).enumerate() {
        if context.folder == folder || config_folder(&context, &invocation).as_ref() == Some(&folder) {
            ranked.push((fit(target, &context, &invocation, position < of_npm_test.len()), (context, invocation)));
        }
    }
    if ranked.is_empty() {
        // The folder has a config of its own, to which only the variables of an outer script can be applied.
        let outer = of_npm_test.into_iter().next().map(|(context, _)| context).unwrap_or_default();
        return vec![(Context { folder, ..outer }, Invocation::bare(tool))];
    }
    ranked.sort_by_key(|(fit, _)| Reverse(*fit));
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

fn invocations(root: &Path, folder: &Path, script: &str) -> Vec<Candidate> {
    let as_candidate = |step: Step| match step.action {
        Action::Tests(invocation) => Some((step.context, invocation)),
        _ => None,
    };
    script::steps(root, folder, script).into_iter().filter_map(as_candidate).collect()
}

/// Names a step after its config file, or else its script. `taken` gathers the names, so that no two are the same.
pub fn variant_name(context: &Context, invocation: &Invocation, taken: &mut Vec<String>) -> String {
    let script = context.scripts.last().map_or(invocation.tool.name, |(_, name)| name);
    let mut name = invocation.config_file().unwrap_or(script).to_owned();
    if taken.contains(&name) {
        name = format!("{name} #{}", taken.len() + 1);
    }
    taken.push(name.clone());
    name
}

fn config_folder(context: &Context, invocation: &Invocation) -> Option<PathBuf> {
    script::inside_repository(context.folder.join(invocation.config_file()?).parent()?)
}

/// How likely a command is to run the file, from the paths in it. Configs are programs, so they cannot be read.
fn fit(target: &Target, context: &Context, invocation: &Invocation, is_of_npm_test: bool) -> i32 {
    let file = target.file_argument(&context.folder);
    let mut fit = 0;
    if invocation.positionals().next().is_some() {
        let is_named = invocation.positionals().any(|pattern| names_file(invocation.tool, pattern, &file));
        fit += if is_named { 2 * i32::from(is_of_npm_test) } else { -2 };
    }
    if let Some(config) = invocation.config_file() {
        let has_word = |text: &str, word: &str| words_of(text).any(|other| other == word);
        let is_beside = config_folder(context, invocation)
            .is_some_and(|own| own != context.folder && target.file().starts_with(own));
        let is_marked = words_of(config).any(|word| !COMMON_NAME_PARTS.contains(&word) && has_word(&file, word));
        fit += if is_beside || is_marked { 1 } else { -i32::from(!is_of_npm_test) };
    }
    fit
}

fn words_of(path: &str) -> impl Iterator<Item = &str> {
    path.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Mocha and Node take paths and globs, and the others a part of the path.
pub fn names_file(tool: &Tool, pattern: &str, file: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    let takes_paths = *tool == MOCHA || *tool == NODE;
    // Of a pattern with alternatives or variables, only the plain beginning is compared.
    if let Some((beginning, _)) = pattern.split_once(['{', '(', '[', '$', '?']) {
        return file.starts_with(beginning.split('*').next().unwrap_or(beginning));
    }
    Path::new(file).starts_with(pattern)
        || script::matches(pattern, file, '/')
        || (!takes_paths && file.contains(pattern))
}
