use super::kind::{ConditionKind, Flag, stored_as_true};

/// No other attempt runs at the same time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Idle;

impl ConditionKind for Idle {
    const KEY: &str = "idle";
    const FLAG: Flag = Flag::switch("idle", "Make one attempt at a time");
    const NEEDS_THE_MACHINE: bool = true;

    fn parse(_values: &[String]) -> Result<Self, String> {
        Ok(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        Vec::new()
    }

    fn describe(&self) -> String {
        "on idle cores".into()
    }
}

stored_as_true!(Idle);
