//! What a reported attempt ran on and where, in forms that can be compared.

use crate::model::Attempt;
use crate::policy::jobs;
use serde::Serialize;

/// The state of the code, as far as a report tells.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Code<'a> {
    /// The report's own digest of its inputs, else its commit.
    Named(&'a str),
    /// Nothing names it, but at least the retries within this report ran on one thing.
    OfReport(i64),
    /// The tree was changing, so no other attempt ran on the same.
    OfAttempt { report: i64, position: u32 },
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Platform<'a> {
    system: Option<&'a str>,
    /// The browser, else the deployment that was tested.
    variant: Option<&'a str>,
    /// Stands for the job's variant, if a job is named.
    job: Option<u32>,
}

impl Platform<'_> {
    /// What one of the two does not name may have been as in the other.
    pub fn may_be(self, other: Self) -> bool {
        fn agree<Part: PartialEq>(one: Option<Part>, other: Option<Part>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        agree(self.system, other.system) && agree(self.variant, other.variant) && agree(self.job, other.job)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Place<'a> {
    pub platform: Platform<'a>,
    pub is_remote: bool,
}

pub(super) fn code(attempt: &Attempt) -> Code<'_> {
    let report = attempt.source.id.0;
    match (&attempt.inputs, &attempt.origin.commit) {
        (Some(inputs), _) if !inputs.held_still() => Code::OfAttempt { report, position: attempt.source.position },
        (Some(inputs), _) => Code::Named(inputs.as_str()),
        (None, Some(commit)) => Code::Named(commit),
        (None, None) => Code::OfReport(report),
    }
}

pub(super) fn place(attempt: &Attempt) -> Place<'_> {
    let origin = &attempt.origin;
    let variant = attempt.variant.as_deref().or(origin.target.as_deref());
    let job = origin.job.is_some().then(|| jobs::variant_number(origin));
    Place {
        platform: Platform { system: origin.platform.as_deref(), variant, job },
        is_remote: attempt.execution.is_remote(),
    }
}

pub(super) fn code_and_place(attempt: &Attempt) -> (Code<'_>, Place<'_>) {
    (code(attempt), place(attempt))
}

/// A short stand-in for one of these values. It is stored, so it cannot come from Rust's own hasher, which may
/// change between versions.
pub(super) fn fingerprint(value: &impl Serialize) -> u64 {
    let json = serde_json::to_vec(value).unwrap_or_default();
    let mut bytes = [0; 8];
    blake3::Hasher::new().update(&json).finalize_xof().fill(&mut bytes);
    u64::from_le_bytes(bytes)
}
