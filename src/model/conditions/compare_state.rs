use super::kind::{ConditionKind, Flag, stored_as_true};

/// The process compares its state before and after what runs ahead of the test, and reports the differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CompareState;

impl ConditionKind for CompareState {
    const KEY: &str = "compare_state";
    const FLAG: Flag = Flag::switch("compare-state", "List what the tests that run first leave changed");

    fn parse(_values: &[String]) -> Result<Self, String> {
        Ok(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        Vec::new()
    }

    fn describe(&self) -> String {
        "with the state compared".into()
    }
}

stored_as_true!(CompareState);
