//! Finds the commands of a tox environment. tox stops at the first of them that fails.

use super::script;
use std::path::Path;

/// The commands, one on each line.
pub fn commands_of(environment: &str, folder: &Path) -> Option<String> {
    let read = |name: &str| script::read(&folder.join(name));
    let commands = if let Some(ini) = read("tox.ini") {
        in_ini(&ini, environment)?
    } else if let Some(text) = read("tox.toml") {
        in_toml(&text.parse().ok()?, environment)?
    } else {
        let project: toml::Table = read("pyproject.toml")?.parse().ok()?;
        in_toml(project.get("tool")?.get("tox")?.as_table()?, environment)?
    };
    // A dash in front of a command means that its failure is ignored.
    let checked: Vec<String> = commands.into_iter().filter(|command| !command.starts_with('-')).collect();
    Some(checked.join("\n"))
}

pub fn in_ini(text: &str, environment: &str) -> Option<Vec<String>> {
    let text = text.replace("\\\n", " ");
    let of_section = |section: &str| {
        let lines = text.lines().skip_while(|line| line.trim() != section).skip(1);
        let is_key = |line: &&str| line.split_once('=').is_some_and(|(key, _)| key.trim_end() == "commands");
        let mut lines = lines.take_while(|line| !line.starts_with('[')).skip_while(|line| !is_key(line));
        let first = lines.next()?.split_once('=')?.1;
        let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
        Some([first].into_iter().chain(rest).filter_map(|line| for_environment(line.trim(), environment)).collect())
    };
    of_section(&format!("[testenv:{environment}]")).or_else(|| of_section("[testenv]"))
}

/// A line such as `lint,py312-!fast: ruff` holds only for the environments that have those factors.
fn for_environment(line: &str, environment: &str) -> Option<String> {
    let Some((condition, command)) = line.split_once(": ").filter(|(condition, _)| !condition.contains(' ')) else {
        return Some(line.into());
    };
    let has = |factor: &str| environment.split('-').any(|own| own == factor);
    let holds = |factor: &str| factor.strip_prefix('!').map_or_else(|| has(factor), |factor| !has(factor));
    condition.split(',').any(|factors| factors.split('-').all(holds)).then(|| command.into())
}

fn in_toml(settings: &toml::Table, environment: &str) -> Option<Vec<String>> {
    let own = settings.get("env").and_then(|environments| environments.get(environment)?.get("commands"));
    let commands = own.or_else(|| settings.get("env_run_base")?.get("commands"))?.as_array()?;
    let words_of = |command: &toml::Value| -> Option<String> {
        Some(command.as_array()?.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(" "))
    };
    Some(commands.iter().filter_map(words_of).collect())
}
