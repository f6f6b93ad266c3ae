//! The conditions of one attempt.

use super::{After, Axis, Beside, Condition, Delays, Loading, OnAxis, TraceLines};
use crate::model::TestId;
use serde::de::Error as _;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;

/// At most one condition of each kind. The empty set is the test alone, as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conditions(BTreeMap<Axis, Condition>);

impl Conditions {
    pub fn none() -> Self {
        Self::default()
    }

    pub fn of(condition: impl Into<Condition>) -> Self {
        Self::none().with(condition)
    }

    /// Adds a condition, in place of any other of its kind.
    pub fn with(mut self, condition: impl Into<Condition>) -> Self {
        let condition = condition.into();
        // Running after no tests is running alone, and must compare equal to that.
        if matches!(&condition, Condition::After(After(tests)) if tests.is_empty()) {
            return self.without::<After>();
        }
        self.0.insert(condition.axis(), condition);
        self
    }

    pub fn with_optional(self, condition: Option<impl Into<Condition>>) -> Self {
        match condition {
            Some(condition) => self.with(condition),
            None => self,
        }
    }

    pub fn without<Kind: OnAxis>(mut self) -> Self {
        self.0.remove(&Kind::AXIS);
        self
    }

    pub fn get<Kind: OnAxis>(&self) -> Option<&Kind> {
        self.0.get(&Kind::AXIS).and_then(Kind::from_condition)
    }

    pub fn has<Kind: OnAxis>(&self) -> bool {
        self.0.contains_key(&Kind::AXIS)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.0.values()
    }

    /// The tests that are to run first, in the same process.
    pub fn tests_before(&self) -> &[TestId] {
        self.get::<After>().map_or(&[], |after| &after.0)
    }

    /// The tests that are to run at the same time, in the same process.
    pub fn tests_beside(&self) -> &[TestId] {
        self.get::<Beside>().map_or(&[], |beside| &beside.0)
    }

    /// The other tests that are to run in the same process, whether before it or beside it.
    pub fn other_tests(&self) -> &[TestId] {
        if self.has::<Beside>() { self.tests_beside() } else { self.tests_before() }
    }

    /// Whether any other test is run or loaded.
    pub fn involve_other_tests(&self) -> bool {
        !self.other_tests().is_empty() || self.has::<Loading>()
    }

    /// Whether the process must follow the lines that it runs.
    pub fn watch_lines(&self) -> bool {
        self.has::<Delays>() || self.has::<TraceLines>()
    }

    /// Whether other attempts running at the same time would change what these conditions measure.
    pub fn need_the_machine(&self) -> bool {
        self.0.keys().any(|axis| axis.needs_the_machine())
    }

    /// The options that make `flakelab provoke` apply these conditions.
    pub fn options(&self) -> Vec<String> {
        let mut options = Vec::new();
        for condition in self.iter() {
            let flag = condition.axis().flag();
            if flag.value_name.is_none() {
                options.push(format!("--{}", flag.name));
            }
            options.extend(condition.flag_values().iter().map(|value| format!("--{}={value}", flag.name)));
        }
        options
    }
}

impl FromIterator<Condition> for Conditions {
    fn from_iter<Items: IntoIterator<Item = Condition>>(conditions: Items) -> Self {
        conditions.into_iter().fold(Self::none(), Self::with)
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.pad("alone");
        }
        let phrases: Vec<String> = self.iter().map(Condition::describe).collect();
        f.pad(&phrases.join(", "))
    }
}

impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(axis, condition)| (axis.key(), condition)))
    }
}

/// Conditions that are written with every kind listed, as the export promises for an investigation.
/// A kind that is not set is `false` if it is a switch, `[]` if it repeats, and otherwise `null`.
struct InFull<'a>(&'a Conditions);

impl Serialize for InFull<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(Axis::ALL.len()))?;
        for axis in Axis::ALL {
            match self.0.0.get(axis) {
                Some(condition) => map.serialize_entry(axis.key(), condition)?,
                None if axis.flag().value_name.is_none() => map.serialize_entry(axis.key(), &false)?,
                None if axis.flag().repeats => map.serialize_entry(axis.key(), &Value::Array(Vec::new()))?,
                None => map.serialize_entry(axis.key(), &Value::Null)?,
            }
        }
        map.end()
    }
}

impl Conditions {
    /// For `serialize_with`. See [`InFull`].
    pub fn serialize_in_full<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        InFull(self).serialize(serializer)
    }

    /// For `serialize_with`, on a field that may have no conditions at all. See [`InFull`].
    pub fn serialize_optional_in_full<S: Serializer>(field: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        field.as_ref().map(InFull).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conditions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut conditions = Self::none();
        for (key, value) in BTreeMap::<String, Value>::deserialize(deserializer)? {
            // The full form lists every kind, with `null`, `false` or `[]` for those that were not set.
            if matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty) {
                continue;
            }
            // Leaving an unknown condition out would pass a provoked attempt off as a plain one.
            let Some(axis) = Axis::ALL.iter().find(|axis| axis.key() == key) else {
                return Err(D::Error::custom(format!("the condition `{key}` is unknown. Upgrade flakelab")));
            };
            conditions = conditions.with(axis.read_stored(value).map_err(D::Error::custom)?);
        }
        Ok(conditions)
    }
}

#[cfg(test)]
mod tests {
    use super::super::*;
    use crate::model::TestId;
    use crate::model::time::Moment;

    fn one_of_each() -> Conditions {
        Conditions::of(After(vec![TestId::new("a.py", "test_a"), TestId::new("b.py", "test_b")]))
            .with(ShuffleSeed(1))
            .with(Twice::Sandbox)
            .with(HashSeed(2))
            .with(RandomSeed(3))
            .with(Zone("Asia/Kolkata".into()))
            .with(LocalTime(86_340))
            .with(Clock(Moment(1_800_000_000_250)))
            .with(Load(12))
            .with(Copies(3))
            .with(Procs(8))
            .with(Idle)
            .with(RaceDetector)
            .with(Beside(vec![TestId::new("c.py", "test_c")]))
            .with(Loading(vec!["d.py".into()]))
            .with(CompareState)
            .with(Restore(vec!["variable:TZ".parse().unwrap()]))
            .with(Delays(vec!["e.py:3=12".parse().unwrap(), "f.py:4=1,hit=2".parse().unwrap()]))
            .with(TraceLines)
    }

    #[test]
    fn every_kind_reads_back_from_its_flag_and_from_its_stored_form() {
        let conditions = one_of_each();
        assert_eq!(conditions.iter().count(), Axis::ALL.len(), "add the new kind to this test");
        for condition in conditions.iter() {
            assert_eq!(condition.axis().parse(&condition.flag_values()).as_ref(), Ok(condition));
        }
        let stored = serde_json::to_string(&conditions).unwrap();
        assert_eq!(serde_json::from_str::<Conditions>(&stored).unwrap(), conditions);
    }

    #[test]
    fn reads_what_version_1_stored() {
        let stored = r#"{"after":[],"shuffle_seed":null,"twice":"process","idle":false,"race":true,"load":4}"#;
        let conditions: Conditions = serde_json::from_str(stored).unwrap();
        assert_eq!(conditions, Conditions::of(Twice::Process).with(RaceDetector).with(Load(4)));
        assert_eq!(conditions.options(), ["--twice=process", "--load=4", "--race"]);
    }

    #[test]
    fn an_unknown_condition_is_refused() {
        assert!(serde_json::from_str::<Conditions>(r#"{"gravity":2}"#).is_err());
    }
}
