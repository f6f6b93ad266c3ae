use super::kind::{ConditionKind, Flag, stored_as_true};

/// The process notes each line of the project that it runs, and so where a delay could go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TraceLines;

impl ConditionKind for TraceLines {
    const KEY: &str = "trace";
    const FLAG: Flag = Flag::switch("trace", "List the lines at which --delay can pause it");

    fn parse(_values: &[String]) -> Result<Self, String> {
        Ok(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        Vec::new()
    }

    fn describe(&self) -> String {
        "with its lines traced".into()
    }
}

stored_as_true!(TraceLines);
