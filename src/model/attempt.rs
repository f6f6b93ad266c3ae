use super::{Millis, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// How one execution of one test ended.
    Outcome {
        Pass = "pass",
        Fail = "fail",
        /// Seen to start, then hung.
        Timeout = "timeout",
        /// Seen to start, then died.
        Fatal = "fatal",
        Skip = "skip",
        InfraFailure = "infra_failure",
        Unknown = "unknown",
    }
}

impl Outcome {
    pub fn failed(self) -> bool {
        matches!(self, Self::Fail | Self::Timeout | Self::Fatal)
    }

    /// Whether the attempt says anything about the test.
    pub fn observed(self) -> bool {
        self == Self::Pass || self.failed()
    }
}

string_enum! {
    /// The tests that run in the same process as the one being judged.
    #[derive(Default)]
    Company {
        #[default]
        Alone = "alone",
        File = "file",
        Suite = "suite",
        Shuffled = "shuffled",
    }
}

string_enum! {
    /// How attempts are kept apart from each other and from the user's files.
    #[derive(Default)]
    Isolation {
        Namespace = "namespace",
        #[default]
        Copy = "copy",
    }
}

string_enum! {
    #[derive(Default)]
    Network {
        #[default]
        Host = "host",
        /// A loopback interface and nothing else.
        Private = "private",
    }
}

string_enum! {
    #[derive(Default)]
    Process {
        #[default]
        Fresh = "fresh",
        /// Forked from a parent that had already loaded the test.
        Forked = "forked",
    }
}

/// What was chosen on purpose for an attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    pub company: Company,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shuffle_seed: Option<u32>,
    pub isolation: Isolation,
    pub network: Network,
    pub process: Process,
}

/// One execution of one test. Never changed once stored.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attempt {
    pub number: u32,
    pub outcome: Outcome,
    pub conditions: Setting,
    pub ended_at: Millis,
    pub duration_ms: f64,
    /// The failure in one line, or why nothing was observed.
    pub message: String,
    pub signature: Option<String>,
    pub peak_memory_bytes: Option<u64>,
    #[serde(skip)]
    pub output: String,
}
