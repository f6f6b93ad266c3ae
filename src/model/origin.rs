//! Where a result comes from, and what a report calls its test.

use super::{string_enum, text};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock};

/// A report can give thousands of tests one long variant, which each of their names would repeat.
const WIDEST_TAGS: usize = 200;

string_enum! {
    /// Where an attempt ran, or from which cache it was replayed.
    #[derive(Default)]
    Execution {
        #[default]
        Local = "local",
        Remote = "remote",
        LocalWorker = "local_worker",
        RemoteWorker = "remote_worker",
        Simple = "simple",
        Deferred = "deferred",
        ActionCache = "action_cache",
        LocalActionCache = "local_action_cache",
        LocalDepFile = "local_dep_file",
        RemoteDepFileCache = "remote_dep_file_cache",
    }
}

impl Execution {
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Remote | Self::RemoteWorker)
    }

    /// Whether the result came from a cache, so that the test did not run.
    pub fn is_replay(self) -> bool {
        matches!(self, Self::ActionCache | Self::LocalActionCache | Self::LocalDepFile | Self::RemoteDepFileCache)
    }
}

/// The commit and the CI job behind a result. For a report, it is never guessed from the local checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub workflow: Option<String>,
    pub job: Option<String>,
    pub shard: Option<String>,
    pub platform: Option<String>,
    /// The CI's own ID for this run of the job.
    pub run: Option<String>,
    /// The project and the deployment that were tested, where they were named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

impl Origin {
    /// The origin of which nothing is known. All attempts share one, since there can be millions.
    pub fn unknown() -> Arc<Self> {
        static UNKNOWN: LazyLock<Arc<Origin>> = LazyLock::new(Arc::default);
        Arc::clone(&UNKNOWN)
    }
}

/// A test as a report knows it. Two that differ in any part are different tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub target: String,
    pub configuration: String,
    pub suite: String,
    pub case: String,
    pub variant: Option<String>,
}

impl Identity {
    /// `target::suite::case [configuration, variant]`, without the parts that are empty.
    pub fn name(&self) -> String {
        let name = join_filled(&[&self.target, &self.suite, &self.case], "::");
        let tags = join_filled(&[&self.configuration, self.variant.as_deref().unwrap_or_default()], ", ");
        if tags.is_empty() { name } else { format!("{name} [{}]", text::fit(&tags, WIDEST_TAGS)) }
    }
}

fn join_filled(parts: &[&str], separator: &str) -> String {
    let filled: Vec<&str> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
    filled.join(separator)
}
