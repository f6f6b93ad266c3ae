//! The conditions under which a test was provoked.

use crate::model::Conditions;
use crate::model::conditions::Condition;
use serde::Serialize;

/// Lists every kind of condition. One that was not set is null, false or empty.
#[derive(Default, Serialize)]
pub struct Trigger {
    after: Vec<String>,
    shuffle_seed: Option<u32>,
    twice: Option<&'static str>,
    hash_seed: Option<u32>,
    random_seed: Option<u32>,
    zone: Option<String>,
    /// Seconds after midnight.
    local_time: Option<u32>,
    /// A time in ISO 8601.
    clock: Option<String>,
    load: Option<u32>,
    idle: bool,
    copies: Option<u32>,
    race: bool,
    procs: Option<u32>,
    beside: Vec<String>,
    loading: Vec<String>,
    compare_state: bool,
    restore: Vec<String>,
    /// Each as `--delay` takes it.
    delays: Vec<String>,
    trace: bool,
}

impl From<&Conditions> for Trigger {
    fn from(conditions: &Conditions) -> Self {
        let mut trigger = Self::default();
        for condition in conditions.iter() {
            // There is no catch-all arm, so that a new kind of condition cannot be left out of the answers.
            match condition {
                Condition::After(tests) => trigger.after = tests.0.iter().map(ToString::to_string).collect(),
                Condition::ShuffleSeed(seed) => trigger.shuffle_seed = Some(seed.0),
                Condition::Twice(place) => trigger.twice = Some(place.as_str()),
                Condition::HashSeed(seed) => trigger.hash_seed = Some(seed.0),
                Condition::RandomSeed(seed) => trigger.random_seed = Some(seed.0),
                Condition::Zone(zone) => trigger.zone = Some(zone.0.clone()),
                Condition::LocalTime(time) => trigger.local_time = Some(time.0),
                Condition::Clock(clock) => trigger.clock = Some(clock.0.into()),
                Condition::Load(busy_loops) => trigger.load = Some(busy_loops.0),
                Condition::Copies(copies) => trigger.copies = Some(copies.0),
                Condition::Procs(procs) => trigger.procs = Some(procs.0),
                Condition::Idle(_) => trigger.idle = true,
                Condition::RaceDetector(_) => trigger.race = true,
                Condition::Beside(_) => trigger.beside = condition.flag_values(),
                Condition::Loading(_) => trigger.loading = condition.flag_values(),
                Condition::CompareState(_) => trigger.compare_state = true,
                Condition::Restore(_) => trigger.restore = condition.flag_values(),
                Condition::Delays(_) => trigger.delays = condition.flag_values(),
                Condition::TraceLines(_) => trigger.trace = true,
            }
        }
        trigger
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::conditions::Axis;
    use serde_json::json;

    #[test]
    fn every_kind_of_condition_has_its_field() {
        let example = |axis| match axis {
            Axis::After => "a.py::test_a",
            Axis::ShuffleSeed => "1",
            Axis::Twice => "sandbox",
            Axis::HashSeed => "2",
            Axis::RandomSeed => "3",
            Axis::Zone => "Asia/Kolkata",
            Axis::LocalTime => "23:59:00",
            Axis::Clock => "2028-02-29T12:00:00Z",
            Axis::Load => "4",
            Axis::Copies => "5",
            Axis::Procs => "6",
            Axis::Beside => "b.py::test_b",
            Axis::Loading => "c.py",
            Axis::Restore => "variable:TZ",
            Axis::Delays => "d.py:3=12",
            Axis::Idle | Axis::RaceDetector | Axis::CompareState | Axis::TraceLines => "",
        };
        let conditions: Conditions =
            Axis::ALL.iter().map(|&axis| axis.parse(&[example(axis).to_owned()]).unwrap()).collect();
        let expected = json!({
            "after": ["a.py::test_a"],
            "shuffle_seed": 1,
            "twice": "sandbox",
            "hash_seed": 2,
            "random_seed": 3,
            "zone": "Asia/Kolkata",
            "local_time": 86_340,
            "clock": "2028-02-29T12:00:00.000Z",
            "load": 4,
            "idle": true,
            "copies": 5,
            "race": true,
            "procs": 6,
            "beside": ["b.py::test_b"],
            "loading": ["c.py"],
            "compare_state": true,
            "restore": ["variable:TZ"],
            "delays": ["d.py:3=12"],
            "trace": true,
        });
        assert_eq!(serde_json::to_string(&Trigger::from(&conditions)).unwrap(), expected.to_string());
    }
}
