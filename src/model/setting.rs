//! The surroundings in which flakelab ran an attempt.

use super::string_enum;
use serde::{Deserialize, Serialize};

string_enum! {
    /// The tests that run in the same process as the one being judged. Each exposes it to more than the one before.
    #[derive(Default)]
    Company {
        #[default]
        Alone = "alone",
        File = "file",
        Suite = "suite",
        Shuffled = "shuffled",
    }
}

impl Company {
    /// It completes "the test ran …".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Alone => "alone",
            Self::File => "with its file",
            Self::Suite => "with its suite",
            Self::Shuffled => "with its suite, shuffled",
        }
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
    /// The network that an attempt can reach.
    #[derive(Default)]
    Network {
        #[default]
        Host = "host",
        /// A loopback interface and nothing else.
        Private = "private",
    }
}

string_enum! {
    /// How an attempt's process began.
    #[derive(Default)]
    Process {
        #[default]
        Fresh = "fresh",
        /// Forked from a parent that had already loaded the test.
        Forked = "forked",
        /// A new process, started by flakelab's launcher and not by the runner's own command.
        Launched = "launched",
    }
}

/// How an attempt was run. What was varied to provoke a failure is in [`super::Conditions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    pub company: Company,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shuffle_seed: Option<u32>,
    pub isolation: Isolation,
    pub network: Network,
    pub process: Process,
}
