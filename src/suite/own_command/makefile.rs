//! Reads a Makefile far enough to see which steps come before and after the one that failed.
//!
//! It runs nothing, since even `make -n` runs some recipes. So it expands no variable in a recipe, follows no
//! `include`, and takes the first branch of each conditional.

use super::output::Recipe;
use super::script;
use crate::model::text;
use std::collections::{HashMap, HashSet};
use std::path::Path;

const USUAL_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

#[derive(Default)]
pub struct Makefile {
    rules: HashMap<String, Rule>,
    variables: HashMap<String, String>,
    default_goal: Option<String>,
}

#[derive(Default)]
struct Rule {
    prerequisites: Vec<String>,
    commands: Vec<String>,
    /// The line of its first command. Make counts commands from there, and calls the sum a line.
    first_line: usize,
}

/// One command of a target's recipe.
struct Step<'a> {
    target: &'a str,
    index: usize,
    command: &'a str,
}

impl Makefile {
    /// The file of a recipe that failed. `caller` is the command that started that Make, in `folder`.
    pub fn of(recipe: &Recipe, caller: &str, folder: &Path) -> Option<Self> {
        let words: Vec<&str> = caller.split_whitespace().collect();
        let chosen = words.windows(2).find(|pair| pair[0] == "-C").map(|pair| folder.join(pair[1]));
        // Inside a container Make names a folder that does not exist here.
        let entered = recipe.folder.as_ref().map(|entered| folder.join(entered)).filter(|entered| entered.is_dir());
        let folder = entered.or(chosen).unwrap_or_else(|| folder.into());
        let mut names = recipe.file.as_deref().into_iter().chain(USUAL_NAMES);
        names.find_map(|name| script::read(&folder.join(name))).map(|text| Self::parse(&text))
    }

    pub fn parse(text: &str) -> Self {
        let mut makefile = Self::default();
        let mut targets: Vec<String> = Vec::new();
        for (number, line) in active_lines(text) {
            if let Some(command) = line.strip_prefix('\t') {
                makefile.add_command(&targets, command, number);
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (head, inline_command) = line.split_once(';').map_or((line, None), |(head, rest)| (head, Some(rest)));
            if let Some((name, value)) = head.split_once('=') {
                makefile.assign(name, value);
            } else if let Some((names, prerequisites)) = head.split_once(':') {
                targets = makefile.words_of(names);
                makefile.add_rule(&targets, prerequisites.trim_start_matches(':'));
                inline_command.into_iter().for_each(|command| makefile.add_command(&targets, command, number));
            }
        }
        makefile
    }

    fn assign(&mut self, name: &str, value: &str) {
        let adds = name.ends_with('+');
        let name = name.trim_end_matches([':', '?', '+', ' ']);
        let known = self.variables.get(name).filter(|_| adds).cloned().unwrap_or_default();
        self.variables.insert(name.into(), format!("{known} {value}"));
    }

    /// The words of a list of targets, with plain variables expanded once.
    fn words_of(&self, list: &str) -> Vec<String> {
        let value_of = |word: &str| self.variables.get(word.strip_prefix('$')?.trim_matches(['(', ')', '{', '}']));
        let words =
            list.split_whitespace().flat_map(|word| value_of(word).map_or(word, String::as_str).split_whitespace());
        words.map(String::from).collect()
    }

    fn add_rule(&mut self, targets: &[String], prerequisites: &str) {
        let prerequisites = self.words_of(prerequisites);
        for target in targets {
            self.rules.entry(target.clone()).or_default().prerequisites.extend(prerequisites.clone());
            if !target.starts_with('.') && !target.contains('%') {
                self.default_goal.get_or_insert_with(|| target.clone());
            }
        }
    }

    fn add_command(&mut self, targets: &[String], command: &str, line: usize) {
        for target in targets {
            let rule = self.rules.entry(target.clone()).or_default();
            if rule.commands.is_empty() {
                rule.first_line = line;
            }
            rule.commands.push(command.trim().trim_start_matches(['@', '+']).replace("$$", "$"));
        }
    }

    /// The command that failed, if the file shows it.
    pub fn failed_command(&self, recipe: &Recipe) -> Option<&str> {
        Some(&self.rules.get(&recipe.target)?.commands[self.failed_index(recipe)?])
    }

    fn failed_index(&self, recipe: &Recipe) -> Option<usize> {
        let Rule { commands, first_line, .. } = self.rules.get(&recipe.target)?;
        let by_line =
            recipe.line.and_then(|line| line.checked_sub(*first_line)).filter(|&index| index < commands.len());
        let of_tests = || commands.iter().position(|command| script::runs_tests(command) && !command.starts_with('-'));
        by_line.or_else(of_tests).or(commands.len().checked_sub(1))
    }

    /// Why the failed tests may not be all that would fail this Make. `caller` is the command that started it.
    pub fn doubt(&self, recipe: &Recipe, caller: &str) -> Option<String> {
        let index = self.failed_index(recipe)?;
        let mut steps = self.steps_of(&self.goals_in(caller));
        if steps.iter().all(|step| step.target != recipe.target) {
            steps = self.steps_of(&[&recipe.target]);
        }
        let failed = steps.iter().position(|step| step.target == recipe.target && step.index == index)?;

        let command = steps[failed].command;
        let passed_a_failure = |step: &Step| step.command.starts_with('-') || step.command.contains("||");
        let tests_came_before =
            steps[..failed].iter().any(|step| script::runs_tests(step.command) && passed_a_failure(step));
        if tests_came_before && !script::runs_tests(command) && !command.starts_with("exit ") {
            return Some(format!("the step that failed is `{}`, which comes after the tests", text::headline(command)));
        }

        let keeps_going = caller.split_whitespace().any(|word| word == "-k" || word == "--keep-going");
        let was_held_up = |step: &&Step| !keeps_going || self.needs(step.target, &recipe.target);
        let checks = |step: &&Step| !step.command.starts_with('-') && script::checks_something(step.command);
        let unreached = steps[failed + 1..].iter().filter(was_held_up).find(checks)?;
        Some(format!("Make stopped before `{}`", text::headline(unreached.command)))
    }

    fn goals_in<'a>(&'a self, caller: &'a str) -> Vec<&'a str> {
        let is_make = |word: &&str| matches!(script::programs_in(word).concat().as_str(), "make" | "gmake");
        let mut words = caller.split_whitespace().skip_while(|word| !is_make(word));
        if words.next().is_none() {
            return Vec::new();
        }
        let goals: Vec<&str> = words.filter(|word| self.rules.contains_key(*word)).collect();
        let default_goal = self.variables.get(".DEFAULT_GOAL").or(self.default_goal.as_ref());
        if goals.is_empty() { default_goal.iter().map(|goal| goal.trim()).collect() } else { goals }
    }

    /// The commands that making these goals runs, in order.
    fn steps_of(&self, goals: &[&str]) -> Vec<Step<'_>> {
        let mut steps = Vec::new();
        let mut seen = HashSet::new();
        // Each target is on the stack twice: to push its prerequisites, and then to add its own commands.
        let mut stack: Vec<(&str, bool)> = goals.iter().rev().map(|goal| (*goal, false)).collect();
        while let Some((name, is_ready)) = stack.pop() {
            let Some((target, rule)) = self.rules.get_key_value(name) else { continue };
            if is_ready {
                steps.extend(rule.commands.iter().enumerate().map(|(index, command)| Step { target, index, command }));
            } else if seen.insert(target) {
                stack.push((target, true));
                stack.extend(rule.prerequisites.iter().rev().map(|prerequisite| (prerequisite.as_str(), false)));
            }
        }
        steps
    }

    fn needs(&self, target: &str, other: &str) -> bool {
        self.steps_of(&[target]).iter().any(|step| step.target == other)
    }
}

/// The lines with their numbers, joined where they are continued. Definitions of macros and the later branches of
/// conditionals are left out.
fn active_lines(text: &str) -> Vec<(usize, String)> {
    let mut joined: Vec<(usize, String)> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        match joined.last_mut() {
            Some((_, start)) if start.ends_with('\\') => {
                *start = format!("{} {}", start.trim_end_matches('\\'), line.trim())
            }
            _ => joined.push((number, line.into())),
        }
    }
    let mut are_blocks_active = Vec::new();
    joined.retain(|(_, line)| {
        match line.trim_start_matches(' ').split([' ', '(']).next().unwrap_or_default() {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => are_blocks_active.push(true),
            "define" => are_blocks_active.push(false),
            "else" => are_blocks_active.last_mut().into_iter().for_each(|is_active| *is_active = false),
            "endif" | "endef" => _ = are_blocks_active.pop(),
            _ => return !are_blocks_active.contains(&false),
        }
        false
    });
    joined
}
