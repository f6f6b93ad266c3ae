//! State that one test changes and leaves for the next.

use super::string_enum;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

string_enum! {
    /// The kinds are in the order in which they are worth reading.
    StateKind {
        /// An environment variable. Its value is never recorded.
        Variable = "variable",
        /// The working folder.
        Folder = "folder",
        /// A function or a method that has been replaced.
        Patch = "patch",
        /// A module's or a class's variable, a static field, or a setting of the runtime.
        Global = "global",
        File = "file",
        /// A thread, or a timer of an event loop, that is still running.
        Thread = "thread",
    }
}

/// One piece of a process's state. It is written as `global:settings.CURRENCY`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateName {
    pub kind: StateKind,
    /// The same in every process. It has no line break.
    pub name: String,
}

impl fmt::Display for StateName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.name)
    }
}

impl FromStr for StateName {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match typed.split_once(':') {
            Some((kind, name)) if !name.is_empty() && !name.contains('\n') => {
                Ok(Self { kind: kind.parse()?, name: name.into() })
            }
            _ => Err("give KIND:NAME, such as variable:TZ or global:settings.CURRENCY".into()),
        }
    }
}

/// A difference between the state before some tests and the state after them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leak {
    #[serde(flatten)]
    pub state: StateName,
    /// The value that was left, as its language would print it, if it can be shown.
    #[serde(default)]
    pub value: Option<String>,
    /// It was there before, and is gone.
    #[serde(default)]
    pub is_removed: bool,
    #[serde(default)]
    pub can_restore: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_own_colons() {
        let state: StateName = "global:Shop::RATES".parse().unwrap();
        assert_eq!(state, StateName { kind: StateKind::Global, name: "Shop::RATES".into() });
        assert_eq!(state.to_string(), "global:Shop::RATES");
    }

    #[test]
    fn a_name_needs_a_known_kind() {
        assert!("TZ".parse::<StateName>().is_err());
        assert!("register:rax".parse::<StateName>().is_err());
    }
}
