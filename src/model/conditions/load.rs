use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// The test shares one core with so many busy loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Load(pub u32);

impl ConditionKind for Load {
    const KEY: &str = "load";
    const FLAG: Flag = Flag::with_value("load", "N", "Keep it to one core, shared with so many busy loops");
    const NEEDS_THE_MACHINE: bool = true;

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(1..=64, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("on one core with {} busy loops", self.0)
    }
}
