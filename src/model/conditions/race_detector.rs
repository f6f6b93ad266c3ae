use super::kind::{ConditionKind, Flag, stored_as_true};

/// The test is built with its language's race detector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RaceDetector;

impl ConditionKind for RaceDetector {
    const KEY: &str = "race";
    const FLAG: Flag = Flag::switch("race", "Build it with Go's race detector");

    fn parse(_values: &[String]) -> Result<Self, String> {
        Ok(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        Vec::new()
    }

    fn describe(&self) -> String {
        "under the race detector".into()
    }
}

stored_as_true!(RaceDetector);
