use super::kind::{ConditionKind, Flag};
use crate::model::text;
use serde::{Deserialize, Serialize};

/// The test's process loads these test files, as a run of the suite would, and runs none of their tests.
/// Their paths are relative to the repository's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Loading(pub Vec<String>);

impl ConditionKind for Loading {
    const KEY: &str = "loading";
    const FLAG: Flag = Flag {
        repeats: true,
        ..Flag::with_value("loading", "FILE", "Load this test file too, and run none of its tests; may be repeated")
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        Ok(Self(values.to_vec()))
    }

    fn flag_values(&self) -> Vec<String> {
        self.0.clone()
    }

    fn describe(&self) -> String {
        match &self.0[..] {
            [file] => format!("with {file} loaded"),
            files => format!("with {} loaded", text::count(files.len(), "file")),
        }
    }
}
