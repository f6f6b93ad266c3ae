//! How one execution of a test ended.

use super::string_enum;

string_enum! {
    Outcome {
        Pass = "pass",
        Fail = "fail",
        /// The test was seen to start, and then hung.
        Timeout = "timeout",
        /// The test was seen to start, and then its process died.
        Fatal = "fatal",
        Skip = "skip",
        /// Something around the test broke, such as its build.
        InfraFailure = "infra_failure",
        Unknown = "unknown",
    }
}

impl Outcome {
    pub fn failed(self) -> bool {
        matches!(self, Self::Fail | Self::Timeout | Self::Fatal)
    }

    /// Whether the outcome says anything about the test: it is a pass or a failure.
    pub fn observed(self) -> bool {
        self == Self::Pass || self.failed()
    }
}
