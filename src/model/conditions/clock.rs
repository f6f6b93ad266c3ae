use super::kind::{ConditionKind, Flag, only_value};
use crate::model::Millis;
use crate::model::time::Moment;
use serde::{Deserialize, Serialize};

/// The date and time at which the attempt starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Clock(pub Moment);

impl Clock {
    /// The control for a faked date. It is ten minutes ahead, so that a test which cannot bear the faking fails under it
    /// too: one that compares the time with a file's or a server's, or hands the kernel a deadline by the wall clock.
    pub fn control(now: Millis) -> Self {
        const TEN_MINUTES: Millis = 600_000;
        Self(Moment(now / 1000 * 1000 + TEN_MINUTES))
    }

    fn iso_8601(self) -> String {
        String::from(self.0).replace(".000", "")
    }
}

impl ConditionKind for Clock {
    const KEY: &str = "clock";
    const FLAG: Flag = Flag::with_value("clock", "TIME", "The date and time at which it starts");

    fn parse(values: &[String]) -> Result<Self, String> {
        Moment::try_from(only_value(values).to_owned()).map(Self)
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.iso_8601()]
    }

    fn describe(&self) -> String {
        format!("at {}", self.iso_8601())
    }
}
