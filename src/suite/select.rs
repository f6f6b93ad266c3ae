//! The tests that a change or a requirement calls for. Where in doubt, all of them.

use super::imports;
use crate::config::{self, Config, Globs};
use crate::git::{Repo, Scope};
use crate::model::TestId;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Select {
    Changed,
    Covers(String),
}

impl std::str::FromStr for Select {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("covers:") {
            Some(id) if !id.is_empty() => Ok(Self::Covers(id.into())),
            _ if text == "changed" => Ok(Self::Changed),
            _ => Err("give `changed`, or `covers:ID` for a key of `covers` in config".into()),
        }
    }
}

impl fmt::Display for Select {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed => f.write_str("changed"),
            Self::Covers(id) => write!(f, "covers:{id}"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Tests and files, each with why. Without them, everything runs.
    pub chosen: Option<BTreeMap<TestId, String>>,
    /// Why everything runs although a selection was asked for, or what else a reader should know.
    pub note: Option<String>,
}

impl Selection {
    pub fn why(&self, test: &TestId) -> Option<&String> {
        let chosen = self.chosen.as_ref()?;
        chosen.get(&test.file()).or_else(|| Some(chosen.iter().find(|(it, _)| it.covers(test) || test.covers(it))?.1))
    }
}

/// The inner error of each step is why it must be everything.
type Chosen = Result<BTreeMap<TestId, String>, String>;

/// `last_green` is the commit of this branch's latest run that was complete and green.
pub fn select(
    repo: &Repo,
    config: &Config,
    tests: &[TestId],
    select: &Select,
    base: Option<&str>,
    last_green: Option<String>,
) -> Result<Selection> {
    let mut note = None;
    let chosen = match select {
        Select::Covers(_) if config.covers.is_empty() => Err(format!("{} has no `covers` map", config::PATH)),
        Select::Covers(id) => match config.covers.get(id) {
            Some(listed) => expand(listed, tests, &format!("it covers {id}")),
            None => Err(format!("`covers` in {} has no key `{id}`", config::PATH)),
        },
        Select::Changed => {
            let branch = config.run.default_branch.clone().unwrap_or_else(|| repo.default_branch());
            let usual = || [format!("origin/{branch}"), branch.clone()].into_iter().find(|it| repo.has_revision(it));
            match base.map(str::to_owned).or_else(usual) {
                None if repo.head()?.commit.is_some() => {
                    Err(format!("there is no branch {branch} to compare with, and no --base"))
                }
                from => {
                    let mut changed = changes(repo, from.clone())?;
                    // On the default branch itself, as in CI after a push, the branch has no changes of its own.
                    if changed.is_empty() && base.is_none() && repo.head()?.branch.is_none_or(|own| own == branch) {
                        let Some((paths, commit)) =
                            last_green.and_then(|commit| Some((changes(repo, Some(commit.clone())).ok()?, commit)))
                        else {
                            let why = format!(
                                "Everything ran, because this is {branch} itself and there is no green run to compare with. --base names a revision."
                            );
                            return Ok(Selection { chosen: None, note: Some(why) });
                        };
                        (changed, note) = (
                            paths,
                            Some(format!("The changes are those since {commit:.8}, the last commit with a green run.")),
                        );
                    } else if changed.is_empty() {
                        note = Some(format!(
                            "Nothing differs from {}. --base names another revision.",
                            from.as_deref().unwrap_or("HEAD")
                        ));
                    }
                    affected(repo, config, tests, &changed)?
                }
            }
        }
    };
    Ok(Selection {
        note: chosen.as_ref().err().map(|why| format!("Everything ran, because {why}.")).or(note),
        chosen: chosen.ok(),
    })
}

/// A map's tests, files and folders, as tests and files.
fn expand(listed: &[TestId], tests: &[TestId], why: &str) -> Chosen {
    let mut chosen = BTreeMap::new();
    for entry in listed {
        let folder = TestId::from(entry.as_str().trim_start_matches("./").trim_end_matches('/').to_owned());
        let mut found = tests
            .iter()
            .filter(|test| folder.covers(test) || (!test.name().is_empty() && test.covers(&folder)))
            .peekable();
        found.peek().ok_or_else(|| format!("`covers` names {entry}, where there is no test"))?;
        chosen.extend(
            found.map(|test| (if folder.name().is_empty() { test.file() } else { folder.clone() }, why.to_owned())),
        );
    }
    Ok(chosen)
}

fn changes(repo: &Repo, base: Option<String>) -> Result<BTreeSet<String>> {
    let is_input = |path: &String| {
        let generated =
            std::path::Path::new(path).ancestors().skip(1).any(|it| crate::git::is_generated(&repo.root.join(it)));
        path == config::PATH || !(repo.is_ours(path.as_ref()) || generated)
    };
    Ok(repo.changed_paths(&base.map_or(Scope::Uncommitted, Scope::Base))?.into_iter().filter(is_input).collect())
}

fn affected(repo: &Repo, config: &Config, tests: &[TestId], changed: &BTreeSet<String>) -> Result<Chosen> {
    let files = Vec::from_iter(BTreeSet::from_iter(repo.files()?.into_iter().chain(changed.iter().cloned())));
    let users = imports::users(&repo.root, &files);
    let test_files: BTreeSet<&str> = tests.iter().map(TestId::path).collect();
    let mut chosen = BTreeMap::new();
    let place = |path: &String| {
        let mut found = BTreeMap::new();
        let mut is_placed = false;
        for (_, listed) in config
            .covers
            .iter()
            .filter(|(key, _)| Globs::try_from(vec![(*key).clone()]).is_ok_and(|it| it.matches(path)))
        {
            found.extend(expand(listed, tests, &format!("it covers {path}, which changed"))?);
            is_placed = true;
        }
        for (file, through) in reach(&users, path) {
            if imports::is_set_up(file) && !test_files.contains(file) {
                return Err(format!("{path} changed, and any test may load {file}"));
            }
            let why = match through {
                None => "its file changed".into(),
                Some(through) if through == path => format!("it uses {path}, which changed"),
                Some(through) => format!("it uses {path}, which changed, through {through}"),
            };
            found.extend(test_files.contains(file).then(|| (file.to_owned().into(), why)));
        }
        let was_a_test = !repo.root.join(path).exists() && crate::runner::may_hide_tests(&repo.root, path);
        if is_placed || was_a_test || !found.is_empty() {
            for (file, _) in imports::any_like(path)
                .into_iter()
                .flat_map(|any| reach(&users, any))
                .filter(|(file, _)| test_files.contains(file))
            {
                found
                    .entry(file.to_owned().into())
                    .or_insert_with(|| format!("it has an import that cannot be followed, and {path} changed"));
            }
            Ok(found)
        } else {
            Err(format!("{path} changed, and no import or `covers` entry leads from it to a test"))
        }
    };
    for path in changed {
        match place(path) {
            Ok(found) => found.into_iter().for_each(|(test, why)| {
                if test.path() == path || !chosen.contains_key(&test) {
                    chosen.insert(test, why);
                }
            }),
            Err(why) => return Ok(Err(why)),
        }
    }
    Ok(Ok(chosen))
}

/// All that uses `start`, each with the nearest file through which it does.
fn reach<'a>(users: &'a HashMap<String, Vec<String>>, start: &'a str) -> BTreeMap<&'a str, Option<&'a str>> {
    let (mut found, mut next) = (BTreeMap::from([(start, None)]), VecDeque::from([(start, start)]));
    while let Some((node, file)) = next.pop_front() {
        for user in users.get(node).into_iter().flatten() {
            if !found.contains_key(&**user) {
                found.insert(user, Some(file));
                next.push_back((user, if imports::is_group(user) { file } else { user }));
            }
        }
    }
    found
}
