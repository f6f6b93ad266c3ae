//! The known ways in which a sandbox is unlike a plain run.

use serde::{Deserialize, Serialize};
use std::fmt;

/// One reason why a sound test might fail in a sandbox. It prints as one sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Difference {
    TreeAtAnotherPath,
    TempAtAnotherPath,
    TempOnAnotherMount,
    TempIsPrivate,
    FoldersCannotBeRenamed,
    OnlyOneUser,
    SameProcessIds,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TreeAtAnotherPath => "Attempts see the working tree at another path.",
            Self::TempAtAnotherPath => "Attempts have a TMPDIR of their own, whose path is longer than the usual one.",
            Self::TempOnAnotherMount => "Attempts cannot rename or link between the temp folder and the working tree.",
            Self::TempIsPrivate => "Other programs cannot see what attempts write to the temp folder.",
            Self::FoldersCannotBeRenamed => "Attempts cannot rename a folder that was there before they began.",
            Self::OnlyOneUser => "Attempts cannot use sudo, and see other users' files as belonging to nobody.",
            Self::SameProcessIds => "Attempts that run side by side have the same process IDs.",
        })
    }
}
