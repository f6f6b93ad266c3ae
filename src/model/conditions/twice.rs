use super::kind::{ConditionKind, Flag, only_value};
use crate::model::string_enum;

string_enum! {
    /// The test runs twice, and only the second execution is judged.
    Twice {
        /// Both executions share one process, and so its memory.
        Process = "process",
        /// Two processes in turn share one sandbox, and so its files.
        Sandbox = "sandbox",
    }
}

impl ConditionKind for Twice {
    const KEY: &str = "twice";
    const FLAG: Flag =
        Flag::with_value("twice", "WHERE", "Run it twice in one `process` or one `sandbox`, and judge the second");

    fn parse(values: &[String]) -> Result<Self, String> {
        only_value(values).parse()
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.to_string()]
    }

    fn describe(&self) -> String {
        format!("a second time in one {self}")
    }
}
