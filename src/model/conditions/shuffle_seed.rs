use super::kind::{ConditionKind, Flag, number_in};
use serde::{Deserialize, Serialize};

/// The runner shuffles the tests of the process with this seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShuffleSeed(pub u32);

impl ConditionKind for ShuffleSeed {
    const KEY: &str = "shuffle_seed";
    const FLAG: Flag = Flag::with_value("shuffle-seed", "N", "Have the runner shuffle those tests with this seed");

    fn parse(values: &[String]) -> Result<Self, String> {
        number_in(0..=u32::MAX, values).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.to_string()]
    }

    fn describe(&self) -> String {
        format!("shuffled with seed {}", self.0)
    }
}
