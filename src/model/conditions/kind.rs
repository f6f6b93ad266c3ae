//! What every kind of condition provides, and the macro that gathers the kinds into one enum.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::RangeInclusive;

/// An option of `flakelab provoke`.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// The long name, without its dashes.
    pub name: &'static str,
    /// What `--help` calls the value. A switch has none.
    pub value_name: Option<&'static str>,
    pub help: &'static str,
    /// Whether it may be given several times.
    pub repeats: bool,
    pub conflicts_with: Option<&'static str>,
}

impl Flag {
    pub const fn switch(name: &'static str, help: &'static str) -> Self {
        Self { name, value_name: None, help, repeats: false, conflicts_with: None }
    }

    pub const fn with_value(name: &'static str, value_name: &'static str, help: &'static str) -> Self {
        Self { value_name: Some(value_name), ..Self::switch(name, help) }
    }
}

/// One thing that can be varied. Its serde form is what the history stores.
pub trait ConditionKind: Clone + Serialize + DeserializeOwned {
    /// Its name in stored conditions. A released key never changes.
    const KEY: &'static str;
    const FLAG: Flag;
    /// Whether other attempts running beside it would change what it measures.
    const NEEDS_THE_MACHINE: bool = false;

    /// Reads the values that were given to the flag. Only a flag that repeats gets more than one.
    fn parse(values: &[String]) -> Result<Self, String>;

    /// The values that `parse` would turn back into this condition.
    fn flag_values(&self) -> Vec<String>;

    /// Words that complete "the test fails …".
    fn describe(&self) -> String;
}

/// The value of a flag that takes one.
pub(super) fn only_value(values: &[String]) -> &str {
    values.first().map_or("", String::as_str)
}

pub(super) fn number_in(range: RangeInclusive<u32>, values: &[String]) -> Result<u32, String> {
    match only_value(values).parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(format!("give a number from {} to {}", range.start(), range.end())),
    }
}

/// Declares each kind's module, and the `Axis` and `Condition` enums with one variant for each kind.
macro_rules! condition_table {
    ($($module:ident::$kind:ident),+ $(,)?) => {
        $(mod $module; pub use $module::$kind;)+

        /// A kind of condition, without its value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Axis {
            $($kind),+
        }

        /// A condition of any kind.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[serde(untagged)]
        pub enum Condition {
            $($kind($kind)),+
        }

        /// Ties a kind's type to its variant of [`Condition`].
        pub trait OnAxis: Into<Condition> {
            const AXIS: Axis;

            fn from_condition(condition: &Condition) -> Option<&Self>;
        }

        impl Axis {
            pub const ALL: &[Self] = &[$(Self::$kind),+];

            pub fn key(self) -> &'static str {
                match self { $(Self::$kind => $kind::KEY),+ }
            }

            pub fn flag(self) -> Flag {
                match self { $(Self::$kind => $kind::FLAG),+ }
            }

            pub fn needs_the_machine(self) -> bool {
                match self { $(Self::$kind => $kind::NEEDS_THE_MACHINE),+ }
            }

            pub fn parse(self, values: &[String]) -> Result<Condition, String> {
                match self { $(Self::$kind => <$kind as ConditionKind>::parse(values).map(Condition::$kind)),+ }
            }

            fn read_stored(self, value: serde_json::Value) -> serde_json::Result<Condition> {
                match self { $(Self::$kind => serde_json::from_value(value).map(Condition::$kind)),+ }
            }
        }

        impl Condition {
            pub fn axis(&self) -> Axis {
                match self { $(Self::$kind(_) => Axis::$kind),+ }
            }

            pub fn flag_values(&self) -> Vec<String> {
                match self { $(Self::$kind(value) => value.flag_values()),+ }
            }

            pub fn describe(&self) -> String {
                match self { $(Self::$kind(value) => value.describe()),+ }
            }
        }

        $(
            impl From<$kind> for Condition {
                fn from(value: $kind) -> Self {
                    Self::$kind(value)
                }
            }

            impl OnAxis for $kind {
                const AXIS: Axis = Axis::$kind;

                fn from_condition(condition: &Condition) -> Option<&Self> {
                    if let Condition::$kind(value) = condition { Some(value) } else { None }
                }
            }
        )+
    };
}

pub(super) use condition_table;

/// Gives a switch its stored form. A switch that is off is not stored at all.
macro_rules! stored_as_true {
    ($kind:ident) => {
        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bool(true)
            }
        }

        impl<'de> serde::Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <bool as serde::Deserialize>::deserialize(deserializer).map(|_| Self)
            }
        }
    };
}

pub(super) use stored_as_true;
