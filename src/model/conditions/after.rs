use super::kind::{ConditionKind, Flag};
use crate::model::{TestId, text};
use serde::{Deserialize, Serialize};

/// These tests run first, in this order and in the same process.
///
/// If the judged test is itself among them, it runs in its place there and not at the end. A test that is named twice
/// runs twice, where the runner can repeat tests.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct After(pub Vec<TestId>);

impl ConditionKind for After {
    const KEY: &str = "after";
    const FLAG: Flag = Flag {
        repeats: true,
        ..Flag::with_value("after", "TEST", "Run this test first, in the same process; may be given several times")
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        Ok(Self(values.iter().cloned().map(TestId::from).collect()))
    }

    fn flag_values(&self) -> Vec<String> {
        self.0.iter().map(TestId::to_string).collect()
    }

    fn describe(&self) -> String {
        match &self.0[..] {
            [file] if file.leaf().is_empty() => format!("after {}", file.path()),
            [test] => format!("after {}", test.leaf()),
            tests => format!("after {}", text::count(tests.len(), "test")),
        }
    }
}
