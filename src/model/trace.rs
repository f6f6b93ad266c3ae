//! Which lines of the project an attempt has run, and on which threads.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A trace follows each line for so many hits. A delay can be aimed at any of them.
pub const TRACED_HITS: u32 = 8;

/// In the output of an attempt that has hung under a delay, the stacks of its threads follow this line.
pub const STACKS_HEADING: &str = "Its threads were here when it was stopped:";

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// Relative to the repository's root.
    pub file: String,
    pub line: u32,
}

impl SourceLine {
    /// Whether they are so close that they are likely to be part of one function.
    pub fn is_near(&self, other: &Self) -> bool {
        const NEAR: u32 = 10;
        self.file == other.file && self.line.abs_diff(other.line) <= NEAR
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

super::string_enum! {
    /// What a delay does at a line. A scheduler or a disk may do either at any time.
    #[derive(Default)]
    Hold {
        /// The thread is blocked just before the line.
        #[default]
        Stall = "stall",
        /// The I/O that the line has started ends later, while the event loop goes on.
        Late = "late",
    }
}

/// One time that a thread came to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hit {
    pub place: SourceLine,
    /// As people read it, such as "goroutine 7" or "task Task-2".
    pub thread: String,
    pub hold: Hold,
    /// When it came there, in microseconds from some moment of the attempt's own.
    pub micros: u64,
    /// How long it was held.
    pub paused_ms: u32,
    /// The length of the timer that the line starts, where the runtime shows that.
    pub timer_ms: Option<u32>,
    /// That timer is longer than the whole test has taken.
    pub is_deadline: bool,
}
