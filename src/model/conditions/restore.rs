use super::kind::{ConditionKind, Flag};
use crate::model::{StateName, text};
use serde::{Deserialize, Serialize};

/// Just before the test, this state is put back as it was before the tests that ran first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Restore(pub Vec<StateName>);

impl ConditionKind for Restore {
    const KEY: &str = "restore";
    const FLAG: Flag = Flag {
        repeats: true,
        ..Flag::with_value("restore", "KIND:NAME", "Undo this change by the tests that run first; may be repeated")
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        values.iter().map(|value| value.parse()).collect::<Result<_, _>>().map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        self.0.iter().map(StateName::to_string).collect()
    }

    fn describe(&self) -> String {
        match &self.0[..] {
            [state] => format!("with {} restored", state.name),
            states => format!("with {} undone", text::count(states.len(), "change")),
        }
    }
}
