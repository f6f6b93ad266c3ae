use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// How many threads may run Go code at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Procs(pub u32);

impl ConditionKind for Procs {
    const KEY: &str = "procs";
    const FLAG: Flag = Flag::with_value("procs", "N", "Go's GOMAXPROCS");
    const NEEDS_THE_MACHINE: bool = true;

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(0..=u32::MAX, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("with GOMAXPROCS={}", self.0)
    }
}
