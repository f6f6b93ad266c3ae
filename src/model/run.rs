//! A suite's results at one commit and time.

use super::{Millis, Shard, Totals, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// The judgement on a run.
    #[derive(Default)]
    Gate {
        Green = "green",
        Red = "red",
        /// Nothing is red, but something is unaccounted for.
        #[default]
        Unknown = "unknown",
    }
}

string_enum! {
    /// Where a run was judged.
    #[derive(Default)]
    Provenance {
        #[default]
        Here = "here",
        /// In a CI job. It came by `sync`.
        Ci = "ci",
        /// On someone else's machine, perhaps with edits that were never committed. It came by `sync`.
        Teammate = "teammate",
    }
}

impl Provenance {
    pub fn is_here(&self) -> bool {
        *self == Self::Here
    }
}

/// How much of the suite a run set out to cover, and what it cannot account for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    pub selection: Option<String>,
    pub shard: Option<Shard>,
    /// The selection or the shard held no test, which is not the same as none having run.
    pub nothing_to_do: bool,
    /// One sentence for each thing that is unaccounted for.
    pub gaps: Vec<String>,
}

impl Extent {
    pub fn is_partial(&self) -> bool {
        self.selection.is_some() || self.shard.is_some_and(|shard| shard.count > 1)
    }
}

/// Ends the events of one job's run, and proves that none is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunEnd {
    /// How many attempts the run made.
    pub events: u32,
    pub extent: Extent,
    pub started_at: Millis,
    pub target_url: Option<String>,
    /// The events were written for this run alone, and not as a part of a whole history. A gate judges every such run.
    #[serde(rename = "alone", skip_serializing_if = "std::ops::Not::not")]
    pub is_exported_alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub lines_covered: u64,
    pub lines_total: u64,
    /// For Go, the statements that are covered and all statements. The percentage is then of these.
    #[serde(default)]
    pub statements: Option<(u64, u64)>,
    pub percent: f64,
    /// The mean of earlier runs that the percentage is held against. A run that is not complete has none.
    pub trailing: Option<f64>,
    pub dropped: bool,
}

/// A run without its tests. It never changes once it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    pub project: String,
    /// The project's name, if one was given. Only runs with the same one are each other's baselines.
    pub series: Option<String>,
    pub commit: Option<String>,
    /// The working tree differed from that commit. It is only known of runs that were made here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_edits: bool,
    pub branch: Option<String>,
    pub started_at: Millis,
    pub elapsed_ms: u64,
    pub target_url: Option<String>,
    #[serde(flatten)]
    pub extent: Extent,
    /// The IDs of the jobs' own runs, if `gate` joined it from those.
    pub parts: Vec<String>,
    /// The ID of the run against which its tests were classed.
    pub baseline: Option<String>,
    pub gate: Gate,
    pub totals: Totals,
    pub coverage: Option<Coverage>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Provenance::is_here")]
    pub provenance: Provenance,
}

impl Run {
    /// Whether it is of the whole suite, with nothing unaccounted for.
    pub fn is_complete(&self) -> bool {
        !self.extent.is_partial() && self.extent.gaps.is_empty()
    }

    /// Whether later runs may rely on it without being asked to. A teammate's may be of any work in progress.
    pub fn may_be_relied_on(&self) -> bool {
        self.provenance != Provenance::Teammate
    }

    pub fn short_id(&self) -> String {
        format!("{:.8}", self.id)
    }
}
