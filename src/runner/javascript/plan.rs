//! What a whole run starts: the steps of `npm test`, and then a command for any test files that those do not reach.

use super::options::Argument;
use super::package::{MANIFEST, Package};
use super::script::{self, Action, Context, Invocation, Step, Word};
use super::tools::{MOCHA, NODE, TOOLS, Tool};
use super::{choice, detection};
use crate::model::TestId;
use crate::runner::files::file_argument;
use crate::runner::target::Target;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Tells a step of a script the repository in which flakelab has started it.
pub const RUNNING_IN: &str = "FLAKELAB_SCRIPT_OF";

pub struct Planned {
    pub step: Step,
    /// The files that the step is for, if it is no part of a test script. It is kept from the other known files.
    pub own_files: Option<Vec<String>>,
}

pub struct Plan {
    pub steps: Vec<Planned>,
}

impl Plan {
    /// `target` stands for the project, and `tests` are all that its source shows.
    pub fn new(target: &Target, tests: &[TestId]) -> Self {
        let mut plan = Self { steps: Vec::new() };
        let top = choice::top_folder(target);
        plan.add_script(&target.root, &top);
        let mut packages = BTreeSet::from([top]);
        let mut unreached = Vec::new();
        for file in tests.iter().map(TestId::path).collect::<BTreeSet<_>>() {
            let target = target.for_file(file);
            let Some(tool) = tool_of(&target) else { continue };
            if !plan.reaches(file, tool)
                && let Some(package) = target.nearest_folder_with(&[MANIFEST])
                && packages.insert(package.clone())
            {
                plan.add_script(&target.root, &package);
            }
            if !plan.reaches(file, tool) {
                unreached.push((target, tool));
            }
        }
        plan.add_commands_for(&unreached);
        plan
    }

    fn add_script(&mut self, root: &Path, folder: &Path) {
        if !Package::is_in(&root.join(folder)) {
            return;
        }
        let mut steps = script::steps(root, folder, "test");
        // A script may itself start `flakelab run`, even by way of another program. That must not go round for ever.
        let is_nested = std::env::var_os(RUNNING_IN).is_some_and(|outer| outer == root);
        steps.retain(|step| !matches!(&step.action, Action::Other(text) if is_nested || text.starts_with("flakelab ")));
        self.steps.extend(steps.into_iter().map(|step| Planned { step, own_files: None }));
    }

    /// Whether a step starts the file's framework in a folder around it. That step's config decides if it runs.
    fn reaches(&self, file: &str, tool: &Tool) -> bool {
        self.steps.iter().any(|Planned { step, .. }| {
            step.invocation().is_some_and(|invocation| invocation.tool == tool)
                && Path::new(file).starts_with(&step.context.folder)
        })
    }

    fn add_commands_for(&mut self, files: &[(Target, &'static Tool)]) {
        let mut commands: Vec<(Context, Invocation, Vec<String>)> = Vec::new();
        // The files of one folder are run alike, so the scripts are followed once for them all.
        let mut latest: Option<(PathBuf, &Tool, usize)> = None;
        for (target, tool) in files {
            let folder = target.file().parent().map(Path::to_owned).unwrap_or_default();
            let position = match &latest {
                Some((same_folder, same_tool, position)) if *same_folder == folder && same_tool == tool => *position,
                _ => {
                    let (context, invocation) = choice::invocation_for(target, tool);
                    let is_same = |(other_context, other, _): &(Context, Invocation, _)| {
                        other_context.folder == context.folder
                            && other_context.scripts == context.scripts
                            && other.tool == *tool
                    };
                    commands.iter().position(is_same).unwrap_or_else(|| {
                        commands.push((context, invocation, Vec::new()));
                        commands.len() - 1
                    })
                }
            };
            commands[position].2.push(target.test.path().to_owned());
            latest = Some((folder, tool, position));
        }
        let Some((target, _)) = files.first() else { return };
        for (context, mut invocation, files) in commands {
            if must_be_told_files(&target.root, &context, &invocation) {
                let argument =
                    |file: &String| Argument { words: vec![Word::literal(&file_argument(file, &context.folder))] };
                invocation.arguments.extend(files.iter().map(argument));
            }
            self.steps
                .push(Planned { step: Step { context, action: Action::Tests(invocation) }, own_files: Some(files) });
        }
    }

    /// Whether the step at `position` may start tests in a way that was not followed. That is so if it is part
    /// of a test script in which no command for tests was found.
    pub fn may_run_tests(&self, position: usize) -> bool {
        let scripts = &self.steps[position].step.context.scripts;
        let Some((package, name)) = scripts.first() else { return false };
        let is_of_same_script = |other: &&Planned| {
            other.own_files.is_none() && other.step.context.scripts.first() == Some(&(package.clone(), name.clone()))
        };
        name == "test" && !self.steps.iter().filter(is_of_same_script).any(|other| other.step.invocation().is_some())
    }
}

fn tool_of(target: &Target) -> Option<&'static Tool> {
    match &target.settings.name {
        Some(configured) => TOOLS.into_iter().find(|tool| tool.program == configured),
        None => detection::tool_of(target),
    }
}

/// Left to themselves, Node and Mocha look only in a few usual places.
fn must_be_told_files(root: &Path, context: &Context, invocation: &Invocation) -> bool {
    let is_set_up = Package::read(&root.join(&context.folder)).sets_up(invocation.tool);
    (*invocation.tool == NODE || *invocation.tool == MOCHA) && !is_set_up
}
