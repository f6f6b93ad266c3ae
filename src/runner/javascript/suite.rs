//! Turns the plan of a whole run into processes, and into the commands that the user is shown beforehand.
//!
//! Each step is the script's own text and goes to `sh`, as it does under npm. What flakelab adds is quoted.

use super::options::Argument;
use super::plan::{self, Plan, Planned};
use super::script::{self, Action, Context, Invocation, Word};
use super::suite_files::FileFilter;
use super::suite_reading::{FilesRun, OtherStep, TestStep};
use super::tools::{JEST, MOCHA, NODE, Tool, VITEST};
use super::{choice, coverage, environment, jest, mocha, node, package, playwright, project, vitest};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::files::repository_path;
use crate::runner::interface::Launch;
use crate::runner::suite::{ShownStep, SuiteOutline, SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// What a framework is asked for in one step.
pub struct StepRequest<'a> {
    /// The script's command. The framework may change it.
    pub invocation: &'a mut Invocation,
    /// The command's arguments as the script has them, with those that flakelab replaces.
    pub script_arguments: &'a [Argument],
    pub filter: &'a FileFilter,
    pub paths: &'a JobPaths,
    pub helpers: &'a Path,
}

impl StepRequest<'_> {
    /// Gives the command an option, in place of any of the script's own that `names` lists.
    pub fn replace(&mut self, names: &str, option: &str) {
        self.invocation.arguments.retain(|argument| !argument.is_one_of(names));
        self.invocation.arguments.push(Argument::switch(option));
    }
}

/// A framework's launch for a step. The job holds only the options and the variables to add to the script's.
fn additions(tool: &Tool) -> fn(&mut StepRequest) -> Launch {
    match tool {
        _ if *tool == JEST => jest::in_suite,
        _ if *tool == VITEST => vitest::in_suite,
        _ if *tool == MOCHA => mocha::in_suite,
        _ if *tool == NODE => node::in_suite,
        _ => playwright::in_suite,
    }
}

pub fn outline(target: &Target, tests: &[TestId]) -> Option<SuiteOutline> {
    let plan = Plan::new(target, tests);
    let steps = plan.steps.iter().map(|planned| &planned.step);
    let (context, first) = steps.clone().find_map(|step| Some((&step.context, step.invocation()?)))?;
    let mut first = kept_part(target, first);
    let installed = project::find_program(&target.root, &context.folder, &first.program[0].text);
    let top = choice::top_folder(target);
    let from_top = context.folder.strip_prefix(top).ok().filter(|_| installed.contains('/')).unwrap_or(Path::new(""));
    first.program[0] = Word::literal(&from_top.join(installed).to_string_lossy());
    first.wrappers.clear();
    let shown = |step: &script::Step| {
        let command = match &step.action {
            Action::Tests(invocation) => script::join(&words_of(&kept_part(target, invocation), &[])),
            Action::CoverageCheck(text) | Action::Other(text) => text.clone(),
        };
        ShownStep { folder: step.context.folder.clone(), command: with_settings(&step.context, &command) }
    };
    Some(SuiteOutline {
        runner: first.tool.name,
        command: words_of(&first, &[]).into_iter().map(|word| word.text).collect(),
        checks_coverage: steps.clone().any(|step| coverage::may_be_checked_by(&target.root, step)),
        notes: steps.clone().flat_map(notes_on).collect(),
        steps: steps.map(shown).collect(),
    })
}

/// What `npm test` does in this step and a run does not, although it might fail the command.
fn notes_on(step: &script::Step) -> Vec<String> {
    let Some(invocation) = step.invocation() else { return Vec::new() };
    let on_pipe = |pipe| format!("`{pipe}` after {} did not run, so it could not fail the run.", invocation.tool.name);
    step.context.pipes.iter().map(on_pipe).chain(jest::note_on_reporters(invocation)).collect()
}

pub fn steps(target: &Target, helpers: &Path, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
    let plan = Plan::new(target, &request.known);
    let mut maker = StepMaker {
        target,
        helpers,
        paths,
        request,
        filter: FileFilter::new(&paths.root, request),
        files_run: FilesRun::default(),
        variants: Vec::new(),
    };
    let mut steps = Vec::new();
    for (position, planned) in plan.steps.iter().enumerate() {
        match &planned.step.action {
            Action::Tests(invocation) => steps.push(maker.test_step(planned, invocation)?),
            Action::CoverageCheck(_) if maker.filter.is_part => {}
            Action::CoverageCheck(command) | Action::Other(command) => {
                steps.push(maker.other_step(&planned.step.context, command, plan.may_run_tests(position)));
            }
        }
    }
    Ok(steps)
}

struct StepMaker<'a> {
    target: &'a Target,
    helpers: &'a Path,
    paths: &'a JobPaths,
    request: &'a SuiteRequest,
    filter: FileFilter,
    files_run: FilesRun,
    /// The name of each test step so far.
    variants: Vec<String>,
}

impl StepMaker<'_> {
    fn other_step(&self, context: &Context, command: &str, may_run_tests: bool) -> SuiteStep {
        let text = if context.may_fail { format!("({command}) || true") } else { command.into() };
        let reading = OtherStep { command: command.into(), may_run_tests, bytes_printed: 0 };
        SuiteStep { job: self.shell_job(context, &text), reading: Box::new(reading), identify: Box::new(|_| None) }
    }

    fn test_step(&mut self, planned: &Planned, invocation: &Invocation) -> Result<SuiteStep> {
        let context = &planned.step.context;
        let mut filter = self.filter.clone();
        if let Some(own_files) = &planned.own_files {
            let own_files: BTreeSet<&str> = own_files.iter().map(String::as_str).collect();
            let known = self.request.known.iter().map(TestId::path);
            filter.leave_out(known.filter(|file| !own_files.contains(file)).map(String::from));
        }
        let paths =
            JobPaths { reports: self.paths.reports.join(self.variants.len().to_string()), ..self.paths.clone() };
        let filter_file = paths.reports.join("files.json");
        fs::create_dir(&paths.reports)?;
        fs::write(&filter_file, serde_json::to_vec(&filter)?)?;

        let script_arguments = &invocation.arguments;
        let mut invocation = kept_part(self.target, invocation);
        let command = script::join(&words_of(&invocation, &[]));
        if filter.is_part {
            coverage::turn_off_check(&mut invocation.wrappers);
        }
        let launch = additions(invocation.tool)(&mut StepRequest {
            invocation: &mut invocation,
            script_arguments,
            filter: &filter,
            paths: &paths,
            helpers: self.helpers,
        });
        let export = export_of_options(script_arguments, &self.target.settings.args);
        let words = script::join(&words_of(&invocation, &launch.job.argv));
        let mut job = self.shell_job(context, &format!("{export}; exec {words}"));
        job.env.extend(launch.job.env);

        let variant = choice::variant_name(context, &invocation, &mut self.variants);
        let reading = TestStep { command, variant, files_run: self.files_run.clone() }.reading(launch.reading);
        let root = self.paths.root.clone();
        let identify = move |case: &Case| {
            let file = repository_path(&root, case.file.as_deref().unwrap_or_default());
            filter.admits(&file).then(|| TestId::new(&file, &case.names.join("::")))
        };
        Ok(SuiteStep { job: job.env("FLAKELAB_SUITE", filter_file), reading, identify: Box::new(identify) })
    }

    fn shell_job(&self, context: &Context, command: &str) -> Job {
        let package = context.scripts.first().map_or(&context.folder, |(folder, _)| folder);
        let shell = package::npm_setting(&self.target.root.join(package), "script-shell");
        let argv = vec![shell.unwrap_or_else(|| "sh".into()), "-c".into(), with_settings(context, command)];
        environment::job(self.target, &self.paths.root, context, argv).env(plan::RUNNING_IN, &self.target.root)
    }
}

/// A command that tells `helpers/own_reporters.cjs` the script's options and the configured ones, a word to a line.
/// It takes the shell to fill in their variables.
fn export_of_options(arguments: &[Argument], configured: &[String]) -> String {
    let options = arguments.iter().filter(|argument| !argument.is_positional());
    let words =
        options.flat_map(|option| option.words.clone()).chain(configured.iter().map(|word| Word::literal(word)));
    let lines: Vec<String> = words.map(|word| word.source).collect();
    format!("FLAKELAB_SCRIPT_OPTIONS={}; export FLAKELAB_SCRIPT_OPTIONS", lines.join("'\n'"))
}

fn with_settings(context: &Context, command: &str) -> String {
    let settings = context.settings.iter().map(|setting| format!("{}; ", script::join(setting)));
    settings.chain([command.to_owned()]).collect()
}

/// The script's command without the options that flakelab replaces, and with the configured arguments.
fn kept_part(target: &Target, invocation: &Invocation) -> Invocation {
    let mut kept = invocation.clone();
    kept.arguments.retain(|argument| !argument.is_one_of(invocation.tool.options.replaced));
    // Node takes whatever follows a file for another file.
    let position = if *kept.tool == NODE { 0 } else { kept.arguments.len() };
    kept.arguments.splice(position..position, target.settings.args.iter().map(|word| Argument::switch(word)));
    kept
}

/// Our options come last, where none can take a word of the script's for its value. Node wants them first.
fn words_of(invocation: &Invocation, added: &[String]) -> Vec<Word> {
    let own: Vec<Word> = invocation.arguments.iter().flat_map(|argument| argument.words.clone()).collect();
    let added: Vec<Word> = added.iter().map(|word| Word::literal(word)).collect();
    let arguments = if *invocation.tool == NODE { [added, own] } else { [own, added] };
    [invocation.wrappers.clone(), invocation.program.clone(), arguments.concat()].concat()
}
