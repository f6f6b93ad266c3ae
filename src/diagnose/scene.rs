//! The part of a trigger that is the same for every runner: variables, and other processes.

use crate::model::diagnosis::{Trigger, Twice};
use crate::model::time::now;
use crate::runner::{Launch, Meeting, Reading, Runner};
use crate::sandbox::stage::Stage;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use std::path::PathBuf;

const FIXED: &str = "FLK";

/// A POSIX zone so many seconds east of UTC. POSIX counts westwards.
pub fn fixed_zone(offset: i64) -> String {
    let seconds = offset.abs();
    format!(
        "{FIXED}{}{}:{:02}:{:02}",
        if offset > 0 { "-" } else { "+" },
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

/// The nearest offset at which it is `wanted` o'clock while it is `utc` o'clock, all in seconds.
pub fn offset_for(wanted: i64, utc: i64) -> i64 {
    (wanted - utc + 43_200).rem_euclid(86_400) - 43_200
}

/// Go takes no POSIX zone, but reads a file. This is the smallest that RFC 8536 allows.
fn zone_file(zone: &str) -> Option<Vec<u8>> {
    let (sign, time) = zone.strip_prefix(FIXED)?.split_at_checked(1)?;
    let seconds = time.split(':').try_fold(0i32, |sum, part| sum.checked_mul(60)?.checked_add(part.parse().ok()?))?;
    let counts = [0u32, 0, 0, 0, 1, 4].map(u32::to_be_bytes).concat();
    Some(
        [
            b"TZif".as_slice(),
            &[0; 16],
            &counts,
            &(if sign == "-" { seconds } else { -seconds }).to_be_bytes(),
            b"\0\0FLK\0",
        ]
        .concat(),
    )
}

pub fn libfaketime() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let prefixes = std::env::split_paths(&path)
        .filter_map(|bin| Some(bin.parent()?.to_owned()))
        .chain(["/usr".into(), "/usr/local".into()]);
    let folders = ["lib".into(), "lib64".into(), format!("lib/{}-linux-gnu", std::env::consts::ARCH)];
    prefixes
        .flat_map(|prefix| folders.clone().map(|folder| prefix.join(folder).join("faketime/libfaketime.so.1")))
        .find(|it| it.is_file())
}

fn with_variables(mut job: Job, runner: &dyn Runner, paths: &JobPaths, trigger: &Trigger) -> Result<Job> {
    let by_hour = trigger.local_time.map(|time| fixed_zone(offset_for(time.into(), now() / 1000)));
    if let Some(zone) = by_hour.or(trigger.zone.clone()) {
        job = match zone_file(&zone).filter(|_| runner.abilities().is_static) {
            Some(bytes) => {
                std::fs::write(paths.cache.join("zone"), bytes).map(|()| job.env("TZ", paths.cache.join("zone")))?
            }
            None => job.env("TZ", zone),
        };
    }
    if let Some(clock) = trigger.clock {
        let library = libfaketime().context("libfaketime is not installed")?.to_string_lossy().into_owned();
        let preload = std::env::var("LD_PRELOAD").map_or(library.clone(), |others| format!("{library}:{others}"));
        job = (job.env("LD_PRELOAD", preload).env("FAKETIME", format!("{:+.3}", (clock.0 - now()) as f64 / 1000.0)))
            .env("FAKETIME_NO_CACHE", "1")
            .env("NO_FAKE_STAT", "1");
    }
    Ok(job)
}

pub fn prepare(runner: &dyn Runner, paths: &JobPaths, trigger: &Trigger) -> Result<(Job, Box<dyn Reading>)> {
    std::fs::create_dir_all(&paths.cache)?;
    let conditions = trigger.into();
    let Launch { job, reading, start_signal: cue } = runner.launch(paths, &conditions)?;
    // Where the runner's start-up would scatter the copies, its helper has them wait for each other.
    let meeting = trigger.copies.map(|_| tempfile::tempdir_in(&paths.cache)).transpose()?.map(tempfile::TempDir::keep);
    let meet = |job: Job, number: u32| {
        meeting.iter().fold(job, |job, folder| {
            runner.meet_copies(job, Meeting { folder, copies: trigger.copies.unwrap_or(1), number })
        })
    };
    let job = meet(with_variables(job, runner, paths, trigger)?, 0);
    let mut stage = Stage { load: trigger.load.unwrap_or(0), cue, ..Stage::default() };
    let is_second = trigger.twice == Some(Twice::Sandbox);
    for number in 0..trigger.copies.unwrap_or(1).saturating_sub(1) + u32::from(is_second) {
        let own = JobPaths { reports: paths.cache.join(format!("copy-{number}")), ..paths.clone() };
        let _ = std::fs::remove_dir_all(&own.reports);
        let job = with_variables(runner.launch(&own, &conditions)?.job, runner, paths, trigger)?;
        stage.folders.push(own.reports);
        if is_second && number == 0 { &mut stage.before } else { &mut stage.beside }.push(meet(job, number + 1));
    }
    let is_bare = stage.load == 0 && stage.folders.is_empty();
    Ok((if is_bare { job } else { stage.around(job, paths.cache.join("stage.json"))? }, reading))
}

/// The runner's own command, where it can express the trigger.
pub fn runner_command(runner: &dyn Runner, trigger: &Trigger) -> Option<Vec<String>> {
    let Trigger { random_seed, local_time, load, copies, twice, .. } = *trigger;
    let has_own_zone =
        trigger.zone.as_ref().is_some_and(|zone| zone.starts_with(FIXED)) && runner.abilities().is_static;
    if random_seed.or(local_time).or(load).or(copies).is_some() || twice == Some(Twice::Sandbox) || has_own_zone {
        return None;
    }
    let mut argv = Vec::from_iter(trigger.zone.iter().map(|zone| format!("TZ={zone}")));
    argv.splice(..0, (!argv.is_empty()).then(|| "env".into()));
    argv.extend(
        trigger.clock.into_iter().flat_map(|at| ["faketime".into(), format!("{} {} UTC", at.date(), at.clock())]),
    );
    Some([argv, runner.command_under(&trigger.into())?].concat())
}
