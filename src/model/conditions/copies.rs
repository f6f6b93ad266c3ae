use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// So many copies of the test run at once in one sandbox. Only the last to start is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Copies(pub u32);

impl ConditionKind for Copies {
    const KEY: &str = "copies";
    const FLAG: Flag = Flag::with_value("copies", "N", "Run so many copies at once in one sandbox");
    const NEEDS_THE_MACHINE: bool = true;

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(2..=32, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("as one of {} copies at once", self.0)
    }
}
