use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// The seed of the language's global random generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RandomSeed(pub u32);

impl ConditionKind for RandomSeed {
    const KEY: &str = "random_seed";
    const FLAG: Flag = Flag::with_value("random-seed", "N", "The seed of the runtime's global random generator");

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(0..=u32::MAX, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("with random seed {}", self.0)
    }
}
