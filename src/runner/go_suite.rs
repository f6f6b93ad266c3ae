//! A whole Go module, through one `go test -json`.

use super::reading::{ANY_FORMAT, read_files};
use super::suite::{Step, Wanted, relative};
use super::{Builder, Reading, Target, escape_pattern};
use crate::model::{Outcome, Tally, TestId};
use crate::report::{Case, LineSplitter, Report};
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use anyhow::Result;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Linux takes 128 KiB in one argument.
const MOST_NAMES: usize = 1000;

static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^func +((?:Test|Example|Fuzz)[^ (]*) *\(").expect("a valid pattern"));

/// A package's folder, and a name as Go reports it.
type Key = (String, String);

fn key(test: &TestId) -> Key {
    (test.path().rsplit_once('/').unwrap_or_default().0.into(), test.name().into())
}

pub fn module_name(manifest: &str) -> Option<&str> {
    manifest
        .lines()
        .find_map(|line| Some(line.trim().strip_prefix("module")?.split_whitespace().next()?.trim_matches('"')))
}

pub fn steps(
    target: &Target,
    module: &Path,
    base: Job,
    builder: &mut Builder,
    place: &JobPaths,
    wanted: &Wanted,
) -> Result<Vec<Step>> {
    // Naming a package whose files are all left out by their tags is an error, so Go is asked which it builds.
    let template =
        r#"{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}"#;
    let words = [&base.argv[..], &target.settings.args].concat();
    let is_flag = |word: &str| word.trim_start_matches('-') == "tags" && word.starts_with('-');
    let tags = words
        .iter()
        .enumerate()
        .filter(|&(at, word)| is_flag(word.split('=').next().unwrap_or(word)) || (at > 0 && is_flag(&words[at - 1])))
        .map(|(_, word)| word);
    let list = target.job(["go", "list", "-e", "-f", template], &base.folder).args(tags).args(["./..."]);
    let listed = (!wanted.is_all()).then(|| builder.read(&list)).transpose()?;
    let built: Option<BTreeSet<String>> =
        listed.map(|it| it.lines().map(|file| relative(&target.root, Some(file))).collect());
    let is_built = |file: &&str| built.as_ref().is_none_or(|built| built.contains(*file));
    let mut functions: BTreeMap<Key, TestId> = BTreeMap::new();
    for file in BTreeSet::from_iter(wanted.known.iter().map(TestId::path).filter(is_built)) {
        let text = String::from_utf8_lossy(&fs::read(target.root.join(file)).unwrap_or_default()).into_owned();
        let tests = FUNCTION.captures_iter(&text).map(|found| TestId::new(file, &found[1]));
        functions.extend(tests.filter(|test| test.name() != "TestMain").map(|test| (key(&test), test)));
    }
    // A suite's method may stand in another file than the function that runs it.
    let mut ids: HashMap<Key, TestId> = functions.clone().into_iter().collect();
    ids.extend(wanted.known.iter().filter(|test| test.name().contains('/')).map(|test| (key(test), test.clone())));
    let chosen: Vec<Key> = functions.into_iter().filter(|(_, test)| wanted.admits(test)).map(|(key, _)| key).collect();
    let groups = if wanted.is_all() { vec![None] } else { chosen.chunks(MOST_NAMES).map(Some).collect() };
    let manifest = fs::read_to_string(target.root.join(module).join("go.mod"))?;

    let step = |(index, group): (usize, Option<&[Key]>)| {
        let mut job = base.clone().args(wanted.done.iter().map(|_| "-parallel=1"));
        job = match group {
            None => job.args(["./..."]),
            Some(group) => {
                let names = Vec::from_iter(BTreeSet::from_iter(group.iter().map(|(_, name)| escape_pattern(name))));
                let folders = group.iter().filter_map(|(folder, _)| Path::new(folder).strip_prefix(module).ok());
                let packages = BTreeSet::from_iter(folders.map(|folder| format!("./{}", folder.display())));
                job.args([format!("-run=^({})$", names.join("|"))]).args(packages)
            }
        };
        let (ids, group) = (ids.clone(), group.map(|group| BTreeSet::from_iter(group.iter().cloned())));
        let (module, prefix) = (module.to_owned(), module_name(&manifest).unwrap_or_default().to_owned());
        let identify = move |case: &Case| {
            let inside = case.suite.strip_prefix(&prefix).unwrap_or(&case.suite).trim_start_matches('/');
            let (folder, name) = (module.join(inside).to_string_lossy().trim_end_matches('/').to_owned(), case.name());
            let top = (folder.clone(), name.split('/').next().unwrap_or(name).to_owned());
            let mut ends = [name.len()].into_iter().chain(name.rmatch_indices('/').map(|(at, _)| at));
            let file =
                ends.find_map(|end| ids.get(&(folder.clone(), name[..end].into()))).map_or(&*case.suite, TestId::path);
            group.as_ref().is_none_or(|group| group.contains(&top)).then(|| TestId::new(file, name))
        };
        let path = place.reports.join(format!("go-{index}.json"));
        let (lines, started, tally) = Default::default();
        let reading = Box::new(Events { file: File::create(&path)?, path, lines, started, tally });
        Ok(Step { job: job.args(target.settings.args.clone()), reading, identify: Box::new(identify) })
    };
    groups.into_iter().enumerate().map(step).collect()
}

/// Keeps the stream on disk, and reads of it only what the live counters need.
struct Events {
    file: File,
    path: PathBuf,
    lines: LineSplitter,
    started: u64,
    tally: Tally,
}

impl Observer for Events {
    fn output(&mut self, bytes: &[u8]) {
        // A full disk cuts the stream off, which the reader reports.
        let _ = self.file.write_all(bytes);
        self.lines.push(bytes, |line| {
            let line = str::from_utf8(line).unwrap_or_default();
            match line.split_once("\"Action\":\"").filter(|_| line.contains("\"Test\":")).and_then(|it| it.1.get(..4)) {
                Some("run\"" | "cont") => self.started += 1,
                Some("pass") => self.tally.count(Outcome::Pass, 1),
                Some("fail") => self.tally.count(Outcome::Fail, 1),
                _ => {}
            }
        });
    }

    fn progress(&mut self) -> u64 {
        self.started
    }
}

impl Reading for Events {
    fn so_far(&mut self) -> Tally {
        self.tally
    }

    fn report(self: Box<Self>, _: &JobResult) -> Report {
        let mut report = Report::default();
        read_files(&self.path, ANY_FORMAT, &mut report);
        report
    }
}
