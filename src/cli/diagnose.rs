//! The commands about causes: `diagnose`, `provoke`, `verify` and `blame`.

use super::args::Format;
use super::args::diagnose::{BlameArgs, DiagnoseArgs, ExperimentArgs, ProvokeArgs, VerifyArgs};
use super::console::{self, Console, OpeningNotes};
use super::status::Status;
use crate::app::{App, BUDGET, BlameRequest, Proposal, Steering, clipboard};
use crate::json;
use crate::model::blame::BlameResult;
use crate::model::diagnosis::{Diagnosis, Replay, ReplayResult};
use crate::model::text;
use crate::output::{self, phrases};
use anyhow::{Result, ensure};

const PROGRESS_COLUMNS: usize = 79;

pub fn diagnose(app: &App, console: &Console, args: &DiagnoseArgs) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let proposal = propose(app, &args.experiment)?;
    let request = args.request();
    let mut tests_announced = 0;
    let mut announce = |other_tests: usize| {
        if other_tests > tests_announced {
            tests_announced = other_tests;
            let other_tests = text::count(other_tests, "other test");
            console::progress("");
            console::notice(&format!("It may also run {other_tests}, to look for a culprit. --alone runs none."));
        }
    };
    announce(app.other_tests(&proposal, &request)?);

    let mut opening_notes = OpeningNotes::default();
    let mut causes_told = 0;
    let steering = Steering::new(args.budget.unwrap_or(BUDGET));
    let diagnosis = app.diagnose(&proposal, &request, &steering, &cancel, &mut |so_far| {
        opening_notes.show_once(&so_far.notes);
        // The runner may list tests that the source does not show.
        announce(so_far.other_tests.unwrap_or_default());
        // The search goes on for other causes, and someone in a hurry need not wait for that.
        for proven in so_far.causes.iter().skip(causes_told) {
            console::progress("");
            console::notice(&format!("Found {}: it fails {}.", proven.cause, proven.proof.trigger));
        }
        causes_told = so_far.causes.len();
        console::progress(&output::diagnosis::row(so_far.experiments.last(), PROGRESS_COLUMNS).text);
    });
    console::progress("");
    let mut diagnosis = diagnosis?;
    let to_copy = args.copy.then(|| output::diagnosis::markdown(&diagnosis));
    opening_notes.avoid_repeats(console, &mut diagnosis.notes);

    let as_text = || match console.format {
        Format::Markdown => output::diagnosis::markdown(&diagnosis),
        _ => output::diagnosis::text(console.look, &diagnosis),
    };
    console.answer(as_text, || json::diagnosis::Diagnosis::from(&diagnosis))?;
    if let Some(markdown) = to_copy {
        console::notice(clipboard::copy(&markdown));
    }
    Ok(status_of(&diagnosis))
}

fn status_of(diagnosis: &Diagnosis) -> Status {
    if diagnosis.has_failure() {
        Status::Red
    } else if diagnosis.is_inconclusive() {
        Status::Unknown
    } else {
        Status::Fine
    }
}

pub fn provoke(app: &App, console: &Console, args: &ProvokeArgs) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let proposal = propose(app, &args.experiment)?;
    show_replay(console, &mut OpeningNotes::default(), |show_progress| {
        app.provoke(&proposal, args.conditions.0.clone(), args.runs, &cancel, show_progress)
    })
}

pub fn verify(app: &App, console: &Console, args: &VerifyArgs) -> Result<Status> {
    let is_json = console.format == Format::Json;
    ensure!(!(args.watch && is_json), "--watch gives many answers, and JSON is one. Leave one of them out");
    let cancel = console::cancel_on_signal()?;
    let first_proposal = propose(app, &args.experiment)?;
    let mut opening_notes = OpeningNotes::default();
    let mut status = Status::Unknown;
    let mut verify_once = || {
        // A save may have moved the test. If it has left the file unreadable, the attempt will say so.
        let proposal =
            app.propose(first_proposal.test(), &first_proposal.plan).unwrap_or_else(|_| first_proposal.clone());
        status = show_replay(console, &mut opening_notes, |show_progress| {
            app.verify(&proposal, args.budget.unwrap_or(BUDGET), &cancel, show_progress)
        })?;
        Ok(())
    };
    if args.watch {
        app.on_every_save(&cancel, verify_once)?;
    } else {
        verify_once()?;
    }
    Ok(status)
}

pub fn blame(app: &App, console: &Console, args: &BlameArgs) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let proposal = propose(app, &args.experiment)?;
    let request = BlameRequest { base: args.base.clone(), budget: args.budget };
    let blame =
        app.blame(&proposal, &request, &cancel, &mut |so_far| console::progress(&output::blame::progress(so_far)));
    console::progress("");
    let blame = blame?;
    console.answer(|| output::blame::text(console.look, &blame), || json::blame::Blame::from(&blame))?;
    Ok(match blame.result {
        BlameResult::Introduced => Status::Red,
        BlameResult::AlreadyThere | BlameResult::NotReproduced => Status::Fine,
        BlameResult::NotEnoughEvidence => Status::Unknown,
    })
}

/// Finds the test, and says which command is about to run.
fn propose(app: &App, args: &ExperimentArgs) -> Result<Proposal> {
    let proposal = app.propose(&app.find_test(&args.test)?, &args.attempts.plan())?;
    console::notice(&format!("Running {}", phrases::command_in_folder(&proposal.command, &proposal.folder)));
    Ok(proposal)
}

/// Shows the progress of a provocation or a verification, and then its answer.
fn show_replay(
    console: &Console,
    opening_notes: &mut OpeningNotes,
    run: impl FnOnce(&mut dyn FnMut(&Replay)) -> Result<Replay>,
) -> Result<Status> {
    let replay = run(&mut |so_far| {
        opening_notes.show_once(&so_far.notes);
        console::progress(&text::one_line(&format!("{}/{} {}", so_far.tally.passes, so_far.needed, so_far.trigger)));
    });
    console::progress("");
    let mut replay = replay?;
    opening_notes.avoid_repeats(console, &mut replay.notes);
    console.answer(|| output::diagnosis::replay(console.look, &replay), || json::diagnosis::Replay::from(&replay))?;
    Ok(match replay.result {
        ReplayResult::Fixed => Status::Fine,
        ReplayResult::StillFailing => Status::Red,
        ReplayResult::NotEnoughEvidence => Status::Unknown,
    })
}
