//! Tests that leave something behind which fails their own next execution.

use super::stress::try_trigger;
use crate::diagnose::diagnoser::{Diagnoser, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::Twice;
use crate::model::diagnosis::Cause;

const ATTEMPTS: usize = 2;

pub fn twice_in_a_process(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if let Err(unsupported) = diagnoser.executor.supports(&Twice::Process.into()) {
        diagnoser.note_not_tried(Cause::NotRepeatable, &unsupported.reason);
        return None;
    }
    try_trigger(diagnoser, Cause::NotRepeatable, Conditions::of(Twice::Process), ATTEMPTS, Pace::Quick)
}

pub fn twice_in_a_sandbox(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    try_trigger(diagnoser, Cause::NotRepeatable, Conditions::of(Twice::Sandbox), ATTEMPTS, Pace::Fresh)
}
