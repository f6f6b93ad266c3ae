//! Repeats, load, copies and threads.

use super::inquest::{Inquest, Lead};
use super::{Found, Pace};
use crate::model::Tally;
use crate::model::diagnosis::{Cause, Trigger, Twice};

const BUSY_LOOPS: u32 = 12;

fn try_one(inquest: &mut Inquest, cause: Cause, trigger: Trigger, count: usize, pace: Pace) -> Found {
    inquest.begin(cause, trigger.to_string());
    let count = if inquest.lab.abilities().is_light { 5 * count } else { count };
    let lead = inquest.screen(&[trigger], count, pace)?;
    inquest.confirm(cause, lead, pace)
}

pub fn twice_in_a_process(inquest: &mut Inquest) -> Found {
    if !inquest.lab.abilities().twice {
        return inquest.cannot(Cause::NotRepeatable, "this runner cannot run a test twice in one process");
    }
    try_one(
        inquest,
        Cause::NotRepeatable,
        Trigger { twice: Some(Twice::Process), ..Trigger::default() },
        2,
        Pace::Quick,
    )
}

pub fn twice_in_a_sandbox(inquest: &mut Inquest) -> Found {
    try_one(
        inquest,
        Cause::NotRepeatable,
        Trigger { twice: Some(Twice::Sandbox), ..Trigger::default() },
        2,
        Pace::Fresh,
    )
}

pub fn copies(inquest: &mut Inquest) -> Found {
    try_one(inquest, Cause::Concurrency, Trigger { copies: Some(3), ..Trigger::default() }, 5, Pace::Fresh)
}

/// Two settings of one dial, either of which may be the one that fails.
fn either(inquest: &mut Inquest, cause: Cause, mut settings: [Trigger; 2]) -> Found {
    inquest.begin(cause, format!("{}, or {}", settings[0], settings[1]));
    let (mut tallies, until) = ([Tally::default(); 2], inquest.lab.spent() + 0.2);
    let most = match (inquest.lab.abilities().is_light, inquest.diagnosis.natural.fails > 0) {
        (true, true) => 150,
        (true, false) | (false, true) => 30,
        (false, false) => 4,
    };
    let gap = |[one, other]: [Tally; 2]| {
        f64::from(one.fails.abs_diff(other.fails)) / f64::from(one.fails + other.fails).sqrt().max(1.0)
    };
    for _ in 0..most {
        if gap(tallies) >= 2.0 || inquest.lab.spent() >= until.min(1.0) {
            break;
        }
        inquest
            .run(&settings, Pace::Fresh)
            .iter()
            .zip(&mut tallies)
            .for_each(|(seen, tally)| tally.count(seen.outcome, 1));
    }
    if tallies[0].fails < tallies[1].fails {
        tallies.reverse();
        settings.reverse();
    }
    let ([trigger, control], rate) = (settings, f64::from(tallies[0].fails) / f64::from(tallies[0].observed().max(1)));
    let is_lead =
        gap(tallies) >= 1.5 || (tallies[0].fails > 0 && tallies[1].fails + inquest.diagnosis.natural.fails == 0);
    is_lead.then(|| inquest.confirm(cause, Lead { trigger, control, rate }, Pace::Fresh))?
}

/// Load can hide a race as well as show one.
pub fn load(inquest: &mut Inquest) -> Found {
    either(
        inquest,
        Cause::CpuLoad,
        [Trigger { load: Some(BUSY_LOOPS), ..Trigger::default() }, Trigger { idle: true, ..Trigger::default() }],
    )
}

pub fn race(inquest: &mut Inquest) -> Found {
    if !inquest.lab.abilities().race {
        return inquest.cannot(Cause::DataRace, "only Go has a race detector that needs no change to the project");
    }
    let detected = try_one(inquest, Cause::DataRace, Trigger { race: true, ..Trigger::default() }, 4, Pace::Fresh);
    detected.or_else(|| {
        either(inquest, Cause::DataRace, [8, 1].map(|procs| Trigger { procs: Some(procs), ..Trigger::default() }))
    })
}
