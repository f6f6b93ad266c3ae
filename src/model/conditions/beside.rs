use super::kind::{ConditionKind, Flag};
use crate::model::{TestId, text};
use serde::{Deserialize, Serialize};

/// These tests run in the same process and at the same time, as the runner's own parallelism lets them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Beside(pub Vec<TestId>);

impl ConditionKind for Beside {
    const KEY: &str = "beside";
    const FLAG: Flag = Flag {
        repeats: true,
        conflicts_with: Some("after"),
        ..Flag::with_value("beside", "TEST", "Run this test at the same time, in the same process; may be repeated")
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        Ok(Self(values.iter().cloned().map(TestId::from).collect()))
    }

    fn flag_values(&self) -> Vec<String> {
        self.0.iter().map(TestId::to_string).collect()
    }

    fn describe(&self) -> String {
        match &self.0[..] {
            [test] => format!("beside {}", test.leaf()),
            tests => format!("beside {}", text::count(tests.len(), "test")),
        }
    }
}
