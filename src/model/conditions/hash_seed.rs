use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// The seed that decides the order of sets and maps in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HashSeed(pub u32);

impl ConditionKind for HashSeed {
    const KEY: &str = "hash_seed";
    const FLAG: Flag = Flag::with_value("hash-seed", "N", "The seed that orders sets and maps");

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(0..=u32::MAX, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("with hash seed {}", self.0)
    }
}
