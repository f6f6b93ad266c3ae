use super::kind::{ConditionKind, Flag, only_value};
use jiff::SignedDuration;
use jiff::civil::Time;
use serde::{Deserialize, Serialize};

const DAY: i64 = 86_400;

/// The time of day, in seconds after midnight. It is reached through the zone's offset, so no clock is faked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LocalTime(pub u32);

impl LocalTime {
    /// Takes seconds after any midnight.
    pub fn from_seconds(seconds: i64) -> Self {
        Self(seconds.rem_euclid(DAY) as u32)
    }

    /// The nearest offset, in seconds east of UTC, at which it is this time of day at `unix_seconds`.
    pub fn offset_at(self, unix_seconds: i64) -> i64 {
        (i64::from(self.0) - unix_seconds + DAY / 2).rem_euclid(DAY) - DAY / 2
    }

    fn time(self) -> Time {
        Time::midnight().wrapping_add(SignedDuration::from_secs(self.0.into()))
    }
}

impl ConditionKind for LocalTime {
    const KEY: &str = "local_time";
    const FLAG: Flag = Flag {
        conflicts_with: Some("zone"),
        ..Flag::with_value("local-time", "HH:MM:SS", "The time of day, reached through the zone's offset")
    };

    fn parse(values: &[String]) -> Result<Self, String> {
        let time: Time = only_value(values).parse().map_err(|_| "give a time such as 23:59:00")?;
        Ok(Self::from_seconds(time.duration_since(Time::midnight()).as_secs()))
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.time().to_string()]
    }

    fn describe(&self) -> String {
        format!("at {} local time", self.time())
    }
}
