//! Traces a test once in a diagnosis, for all the searches that need its lines.

use super::trace::{Trace, is_same_file};
use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::TraceLines;
use crate::model::diagnosis::Cause;
use crate::model::trace::{Hit, SourceLine};
use crate::session::Observation;
use std::rc::Rc;

/// A second trace shows the lines that only some attempts run.
const TRACES: usize = 2;

pub enum Tracing {
    Untried,
    Traced(Rc<Trace>),
    /// It holds the reason.
    Impossible(String),
}

/// The lines near `old_places` come first, if this is the call that makes the trace.
pub fn trace_of(diagnoser: &mut Diagnoser, old_places: &[SourceLine]) -> Option<Rc<Trace>> {
    if matches!(diagnoser.tracing, Tracing::Untried) {
        let trace = make_trace(diagnoser, old_places);
        if !diagnoser.is_out_of_time() {
            diagnoser.tracing = trace.map_or_else(Tracing::Impossible, |trace| Tracing::Traced(Rc::new(trace)));
        }
    }
    match &diagnoser.tracing {
        Tracing::Traced(trace) => return Some(Rc::clone(trace)),
        Tracing::Impossible(why) => diagnoser.note_not_tried(Cause::Timing, &why.clone()),
        Tracing::Untried => {}
    }
    None
}

/// The error says why the test cannot be traced.
fn make_trace(diagnoser: &mut Diagnoser, old_places: &[SourceLine]) -> Result<Trace, String> {
    diagnoser.executor.supports(&TraceLines.into()).map_err(|unsupported| unsupported.reason)?;
    let traced = Conditions::of(TraceLines);
    diagnoser.begin_row(Cause::Timing, traced.to_string());
    let mut observations = diagnoser.run(&vec![traced.clone(); TRACES], Pace::Quick);
    if observations.iter().all(|seen| !seen.outcome().observed()) {
        diagnoser.drop_row();
        return Err(diagnoser.latest_error.clone());
    }
    if observations.iter().all(Observation::failed) && !diagnoser.has_failed_so_unprovoked(&traced) {
        // A test may count its allocations, or have a very tight deadline. The control of a proof shows if it matters.
        diagnoser
            .remark("It fails while its lines are traced, which slows it down. That is not held against it.".into());
        diagnoser.dismiss_failures(Cause::Timing, &traced);
    }
    // A pass runs the test to its end, so its hits count first.
    observations.sort_by_key(|seen| !seen.passed());
    let attempts: Vec<Vec<Hit>> = observations.into_iter().map(|seen| seen.hits).collect();

    let suspects = [old_places, &places_of_failures(diagnoser, &attempts)].concat();
    Ok(Trace::new(attempts, diagnoser.diagnosis.test.path(), &suspects, &|file| diagnoser.executor.source(file)))
}

/// The lines in traced files that the test's unprovoked failures name.
fn places_of_failures(diagnoser: &Diagnoser, attempts: &[Vec<Hit>]) -> Vec<SourceLine> {
    let natural = diagnoser.natural_failures.iter().filter_map(|seen| seen.attempt.failure.as_ref());
    let frames = natural.flat_map(|failure| &failure.frames).chain(&diagnoser.hints.failure_frames);
    let places = frames.filter_map(|frame| {
        let hit = attempts.iter().flatten().find(|hit| is_same_file(&hit.place.file, &frame.file))?;
        Some(SourceLine { file: hit.place.file.clone(), line: frame.line })
    });
    places.collect()
}
