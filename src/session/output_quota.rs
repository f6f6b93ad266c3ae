//! Limits how many logs of one session are stored. Every attempt keeps its message and its signature.

use crate::model::{Attempt, Outcome};
use std::collections::HashMap;

const LOGS_PER_KIND: u32 = 3;
/// One pass is kept, to compare the failures with.
const LOGS_OF_PASSES: u32 = 1;
/// Further kinds share one allowance, as a message with a random value in it makes a new kind every time.
const MOST_KINDS: usize = 50;

#[derive(PartialEq, Eq, Hash)]
struct Kind {
    outcome: Outcome,
    signature: Option<String>,
}

#[derive(Default)]
pub struct OutputQuota {
    logs_seen: HashMap<Kind, u32>,
}

impl OutputQuota {
    /// Empties the attempt's output if enough of its kind have been kept.
    pub fn trim(&mut self, attempt: &mut Attempt) {
        let signature = attempt.signature().filter(|_| self.logs_seen.len() < MOST_KINDS).map(String::from);
        let seen = self.logs_seen.entry(Kind { outcome: attempt.outcome, signature }).or_default();
        *seen += 1;
        let allowed = if attempt.outcome == Outcome::Pass { LOGS_OF_PASSES } else { LOGS_PER_KIND };
        if *seen > allowed {
            attempt.output = String::new();
        }
    }
}
