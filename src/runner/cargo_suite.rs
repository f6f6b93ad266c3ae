//! A whole Cargo package: each test binary as Cargo would start it, then the doctests.

use super::cargo::{Stream, harness_job, split_args};
use super::cargo_probe::{self, Launch};
use super::custom::ExitCode;
use super::suite::{Step, Wanted, relative};
use super::{Builder, Target, cargo_modules};
use crate::model::TestId;
use crate::report::Case;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    target: Crate,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    src_path: PathBuf,
    doctest: bool,
}

pub fn has_doctests(file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    let is_fence = |line: &str| {
        ["///", "//!", "*"]
            .iter()
            .any(|mark| line.strip_prefix(mark).is_some_and(|it| it.trim_start().starts_with("```")))
    };
    text.contains("doc = include_str!") || (text.contains("```") && text.lines().map(str::trim_start).any(is_fence))
}

fn has_harness(manifest: &str, name: &str) -> bool {
    let manifest = manifest.replace([' ', '\t'], "").replace('\'', "\"");
    let is_its = |table: &&str| table.contains(&format!("name=\"{name}\""));
    !manifest.split("\n[").filter(is_its).any(|table| table.contains("\nharness=false"))
}

pub fn steps(
    target: &Target,
    package: &Path,
    builder: &mut Builder,
    place: &JobPaths,
    wanted: &Wanted,
) -> Result<Vec<Step>> {
    let (folder, (cargo_args, harness_args)) = (target.root.join(package), split_args(target));
    let record = place.reports.join("launches");
    let job = target.job(["cargo", "test", "--tests", "--message-format=json-render-diagnostics"], &folder);
    let built = builder.read(&job.args(cargo_probe::options(&record)?).args(cargo_args.clone()))?;
    let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
    let mut artifacts: Vec<Artifact> = built.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    artifacts.retain(|it| it.manifest_path.parent() == Some(&folder));

    let mut steps = Vec::new();
    for launch in Launch::read(&record)? {
        let Some(Artifact { target: krate, .. }) =
            artifacts.iter().find(|it| it.executable.as_ref() == Some(&launch.program))
        else {
            continue;
        };
        let file = |path: &Path| relative(&target.root, path.to_str());
        if !has_harness(&manifest, &krate.name) {
            let test = TestId::new(&file(&krate.src_path), "main");
            let step = |test: TestId| Step {
                job: launch.job(&target.root, place),
                reading: Box::new(ExitCode),
                identify: Box::new(move |_| Some(test.clone())),
            };
            steps.extend(Some(test).filter(|test| wanted.admits(test)).map(step));
            continue;
        }
        let id = cargo_modules::identifier(&target.root, &krate.src_path);
        let mut job = harness_job(&launch, target, place).args(wanted.done.iter().map(|_| "--test-threads=1"));
        if !wanted.is_all() {
            let listing = builder.read(&launch.job(&target.root, place).args(["--list", "--format=terse"]))?;
            let listed = listing.lines().filter_map(|line| line.strip_suffix(": test"));
            let names: Vec<&str> = listed.filter(|name| id(name).is_some_and(|test| wanted.admits(&test))).collect();
            if names.is_empty() {
                continue;
            }
            job = job.args(["--exact"]).args(names);
        }
        steps.push(Step { job, reading: Box::new(Stream::whole()), identify: Box::new(move |case| id(case.name())) });
    }

    let documented = wanted.files().into_iter().any(|file| has_doctests(&target.root.join(file)));
    if documented && artifacts.iter().any(|it| it.target.doctest) {
        // The variable would make Cargo itself rebuild some crates.
        let script = "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec \"$FLAKELAB_RUSTDOC\" \"$@\"\n";
        let rustdoc = builder.helper("rustdoc", script)?;
        fs::set_permissions(&rustdoc, fs::Permissions::from_mode(0o700)).context("cannot make a helper executable")?;
        let job = (target.job(["cargo", "test", "--doc"], &folder).args(cargo_args))
            .args(["--", "-Zunstable-options", "--format=json"])
            .args(harness_args)
            .env("FLAKELAB_RUSTDOC", std::env::var_os("RUSTDOC").unwrap_or_else(|| "rustdoc".into()))
            .env("RUSTDOC", rustdoc);
        let (root, wanted) = (target.root.clone(), wanted.clone());
        // `src/lib.rs - cart::total (line 12)`, with the path from the workspace's root. Lines move.
        let identify = move |case: &Case| {
            let (path, item) = case.name().split_once(" - ")?;
            let file = folder
                .ancestors()
                .filter_map(|above| above.join(path).canonicalize().ok())
                .find(|it| it.starts_with(&folder));
            let file = file.map_or_else(|| path.into(), |file| relative(&root, file.to_str()));
            let test = TestId::new(&file, &format!("{}(doc)", item.split("(line ").next()?));
            wanted.admits(&test.file()).then_some(test)
        };
        steps.push(Step { job, reading: Box::new(Stream::whole()), identify: Box::new(identify) });
    }
    Ok(steps)
}
