//! Turns conditions into a job. The runner applies those that act inside it, and this file applies the others.

use super::clock::{self, libfaketime};
use super::launcher::launcher_of;
use super::state;
use crate::model::conditions::{Condition, Copies, Load, Twice, Zone};
use crate::model::time::now;
use crate::model::{Conditions, Process};
use crate::runner::{Launch, Meeting, Runner, Unsupported, delays};
use crate::sandbox::stage::Stage;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::fs;

/// Whether this machine has what it takes to apply a condition.
pub fn machine_supports(runner: &dyn Runner, condition: &Condition) -> Result<(), Unsupported> {
    if matches!(condition, Condition::Clock(_)) && !runner.sets_clock_itself() && libfaketime().is_none() {
        return Err(Unsupported::new(condition, "libfaketime is not installed"));
    }
    Ok(())
}

/// Prepares an attempt under all of the conditions, or fails.
pub fn launch(runner: &dyn Runner, process: Process, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
    fs::create_dir_all(&paths.cache)?;
    let mut launch = launch_one(runner, process, paths, conditions)?;
    let has_one_test = conditions.other_tests().is_empty();
    let mut stage = Stage { cue: launch.start_signal.clone(), has_one_test, ..Stage::default() };
    if let Some(&Load(busy_loops)) = conditions.get() {
        stage.load = busy_loops;
    }
    if conditions.get() == Some(&Twice::Sandbox) {
        let first_execution = unjudged_job(runner, process, paths, conditions, &mut stage)?;
        stage.before.push(first_execution);
    }
    if let Some(&Copies(copies)) = conditions.get() {
        let folder = tempfile::tempdir_in(&paths.cache)?.keep();
        let meeting = |number| Meeting { folder: &folder, copies, number };
        launch.job = runner.meet_copies(launch.job, meeting(0));
        for number in 1..copies {
            let copy = unjudged_job(runner, process, paths, conditions, &mut stage)?;
            stage.beside.push(runner.meet_copies(copy, meeting(number)));
        }
    }
    if stage.load > 0 || !stage.folders.is_empty() {
        launch.job = stage.around(launch.job, paths.cache.join("stage.json"))?;
    }
    Ok(launch)
}

/// A further execution of the test, whose report goes to a folder of its own and is not read.
fn unjudged_job(
    runner: &dyn Runner,
    process: Process,
    paths: &JobPaths,
    conditions: &Conditions,
    stage: &mut Stage,
) -> Result<Job> {
    let reports = paths.cache.join(format!("unjudged-{}", stage.folders.len()));
    // An earlier attempt may or may not have left one.
    let _ = fs::remove_dir_all(&reports);
    stage.folders.push(reports.clone());
    Ok(launch_one(runner, process, &JobPaths { reports, ..paths.clone() }, conditions)?.job)
}

/// Prepares one execution of the test, with the conditions that concern a single process.
fn launch_one(runner: &dyn Runner, process: Process, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
    let mut launch = match launcher_of(runner) {
        Some(launcher) if process == Process::Launched => launcher.launch(paths, conditions)?,
        _ => runner.launch(paths, conditions)?,
    };
    for condition in conditions.iter() {
        launch.job = match condition {
            Condition::Zone(zone) => in_zone(launch.job, zone, runner, paths)?,
            Condition::LocalTime(time) => {
                in_zone(launch.job, &Zone::fixed(time.offset_at(now() / 1000)), runner, paths)?
            }
            Condition::Clock(_) if runner.sets_clock_itself() => continue,
            Condition::Clock(clock) => clock::fake(launch.job, *clock, paths)?,
            // `launch` adds other processes for these, and the session keeps other attempts away.
            Condition::Load(_) | Condition::Copies(_) | Condition::Twice(Twice::Sandbox) | Condition::Idle(_) => {
                continue;
            }
            // The runner has applied these, or refused them.
            Condition::After(_)
            | Condition::ShuffleSeed(_)
            | Condition::Twice(Twice::Process)
            | Condition::HashSeed(_)
            | Condition::RandomSeed(_)
            | Condition::Procs(_)
            | Condition::RaceDetector(_)
            | Condition::Beside(_)
            | Condition::Loading(_)
            | Condition::CompareState(_)
            | Condition::Restore(_)
            | Condition::Delays(_)
            | Condition::TraceLines(_) => continue,
        };
    }
    if state::is_wanted(conditions) {
        launch.job = state::ask(launch.job, paths, conditions);
    }
    if let Some(plan) = delays::write_plan(paths, conditions)? {
        launch.job = launch.job.env(delays::PLAN_VARIABLE, plan);
    }
    Ok(launch)
}

fn in_zone(job: Job, zone: &Zone, runner: &dyn Runner, paths: &JobPaths) -> Result<Job> {
    match zone.fixed_offset() {
        Some(offset) if runner.needs_zone_file() => {
            let path = paths.cache.join("zone");
            fs::write(&path, zone_file(offset))?;
            Ok(job.env("TZ", path))
        }
        _ => Ok(job.env("TZ", &zone.0)),
    }
}

/// The smallest zone file that RFC 8536 allows, for a zone that is always `seconds_east` of UTC.
fn zone_file(seconds_east: i32) -> Vec<u8> {
    let name = b"FLK\0";
    let mut file = b"TZif".to_vec();
    // Version 1, and fifteen reserved bytes.
    file.extend([0; 16]);
    // There are no indicators, leap seconds or transitions, and there is one type of local time.
    for count in [0, 0, 0, 0, 1, name.len() as u32] {
        file.extend(count.to_be_bytes());
    }
    // That type has this offset, is no summer time, and has the first name.
    file.extend(seconds_east.to_be_bytes());
    file.extend([0, 0]);
    file.extend(name);
    file
}

/// A command that applies the conditions without flakelab, if there is one.
pub fn runner_command(runner: &dyn Runner, conditions: &Conditions) -> Option<Vec<String>> {
    let own_command = runner.command_under(conditions)?;
    let mut command = Vec::new();
    for condition in conditions.iter() {
        match condition {
            Condition::Zone(zone) if zone.fixed_offset().is_some() && runner.needs_zone_file() => return None,
            Condition::Zone(Zone(name)) => command.extend(["env".into(), format!("TZ={name}")]),
            Condition::Clock(_) if runner.sets_clock_itself() => return None,
            Condition::Clock(clock) => command.extend(clock::command_prefix(*clock, &own_command)?),
            Condition::LocalTime(_) | Condition::Load(_) | Condition::Copies(_) | Condition::Twice(Twice::Sandbox) => {
                return None;
            }
            Condition::CompareState(_) | Condition::Restore(_) | Condition::Delays(_) | Condition::TraceLines(_) => {
                return None;
            }
            // A plain command has idle cores, and the runner expresses the others.
            Condition::Idle(_)
            | Condition::After(_)
            | Condition::ShuffleSeed(_)
            | Condition::Twice(Twice::Process)
            | Condition::HashSeed(_)
            | Condition::RandomSeed(_)
            | Condition::Procs(_)
            | Condition::RaceDetector(_)
            | Condition::Beside(_)
            | Condition::Loading(_) => {}
        }
    }
    command.extend(own_command);
    Some(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_file_is_read_with_its_offset() {
        let zone = jiff::tz::TimeZone::tzif("fixed", &zone_file(-19_800)).unwrap();
        assert_eq!(zone.to_offset(jiff::Timestamp::UNIX_EPOCH).seconds(), -19_800);
    }
}
