use super::kind::{ConditionKind, Flag, only_value};
use serde::{Deserialize, Serialize};

/// The abbreviation in the zones that we make up for a fixed offset.
const FIXED: &str = "FLK";

/// The time zone, spelled as for the `TZ` variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone(pub String);

impl Zone {
    /// A POSIX zone that is always so many seconds east of UTC.
    pub fn fixed(seconds_east: i64) -> Self {
        // POSIX counts westwards.
        let sign = if seconds_east > 0 { "-" } else { "+" };
        let seconds = seconds_east.abs();
        Self(format!("{FIXED}{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
    }

    /// The seconds east of UTC, if [`Zone::fixed`] made this zone.
    pub fn fixed_offset(&self) -> Option<i32> {
        let (sign, time) = self.0.strip_prefix(FIXED)?.split_at_checked(1)?;
        let mut seconds = 0i32;
        for part in time.split(':') {
            seconds = seconds.checked_mul(60)?.checked_add(part.parse().ok()?)?;
        }
        if sign == "-" { Some(seconds) } else { seconds.checked_neg() }
    }
}

impl ConditionKind for Zone {
    const KEY: &str = "zone";
    const FLAG: Flag = Flag::with_value("zone", "ZONE", "The time zone, as for TZ");

    fn parse(values: &[String]) -> Result<Self, String> {
        Ok(Self(only_value(values).into()))
    }

    fn flag_values(&self) -> Vec<String> {
        vec![self.0.clone()]
    }

    fn describe(&self) -> String {
        format!("in the zone {}", self.0)
    }
}
