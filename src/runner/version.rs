//! The versions of a runner that flakelab works with, and the one that a project has.

use crate::model::text;
use regex::Regex;
use std::fmt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

static DOTTED_NUMBERS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+(\.[0-9]+)*").expect("a valid pattern"));

/// The numbers of a release, such as 5.0.1. A suffix such as `-rc.1` is left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<u32>);

impl Version {
    /// The first version in a text such as `go1.26.8` or `cargo 1.95.0 (f2d3ce0bd 2026-03-21)`.
    pub fn find_in(text: &str) -> Option<Self> {
        let numbers = DOTTED_NUMBERS.find(text)?.as_str().split('.').map(|number| number.parse().ok());
        Some(Self(numbers.collect::<Option<_>>()?))
    }

    /// Asks a program on `PATH`. It starts outside the repository, whose files could make it run other code.
    pub fn of_program(program: &str, arguments: &[&str]) -> Option<Self> {
        let output = Command::new(program).args(arguments).current_dir("/").stdin(Stdio::null()).output().ok()?;
        output.status.success().then(|| Self::find_in(&text::clean(&String::from_utf8_lossy(&output.stdout))))?
    }

    /// Whether it is `release` or a later one. Numbers that are missing count as 0.
    pub fn is_at_least(&self, release: &[u32]) -> bool {
        self.first_numbers(release.len()).as_slice() >= release
    }

    fn first_numbers(&self, count: usize) -> Vec<u32> {
        self.0.iter().copied().chain(std::iter::repeat(0)).take(count).collect()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&dotted(&self.0))
    }
}

/// A program or a library that a runner depends on, and the range of its versions that works.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub oldest: &'static [u32],
    /// Every version that begins with these numbers is in the range, so `[5]` takes in 5.9.1.
    pub newest: &'static [u32],
}

impl Tool {
    pub fn at(self, version: Option<Version>) -> ToolVersion {
        ToolVersion { tool: self, version }
    }

    /// Such as `0.34 to 5.x`.
    pub fn range(&self) -> String {
        format!("{} to {}.x", dotted(self.oldest), dotted(self.newest))
    }
}

/// A tool as one project has it.
#[derive(Clone, Debug)]
pub struct ToolVersion {
    pub tool: Tool,
    /// `None` if it is not installed, or only a build could tell.
    pub version: Option<Version>,
}

impl ToolVersion {
    pub fn is_out_of_range(&self) -> bool {
        self.side_of_range().is_some()
    }

    fn side_of_range(&self) -> Option<&'static str> {
        let version = self.version.as_ref()?;
        if !version.is_at_least(self.tool.oldest) {
            Some("older")
        } else if version.first_numbers(self.tool.newest.len()).as_slice() > self.tool.newest {
            Some("newer")
        } else {
            None
        }
    }
}

impl fmt::Display for ToolVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, range) = (self.tool.name, self.tool.range());
        match (&self.version, self.side_of_range()) {
            (Some(version), Some(side)) => {
                write!(formatter, "{name} {version} is {side} than the versions that flakelab works with ({range})")
            }
            (Some(version), None) => write!(formatter, "{name} {version}; flakelab works with {range}"),
            (None, _) => write!(formatter, "{name} of an unknown version; flakelab works with {range}"),
        }
    }
}

fn dotted(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    const VITEST: Tool = Tool { name: "Vitest", oldest: &[0, 34], newest: &[5] };

    fn vitest(text: &str) -> ToolVersion {
        VITEST.at(Version::find_in(text))
    }

    #[test]
    fn a_version_is_found_in_what_tools_print() {
        for (text, expected) in [
            ("go version go1.26.8 linux/amd64", Some("1.26.8")),
            ("cargo 1.95.0 (f2d3ce0bd 2026-03-21)", Some("1.95.0")),
            ("3.0.0-M5", Some("3.0.0")),
            ("v20", Some("20")),
            ("stable", None),
            ("99999999999.1", None),
        ] {
            assert_eq!(Version::find_in(text).map(|version| version.to_string()).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn both_ends_are_in_the_range_and_numbers_compare_as_numbers() {
        for inside in ["0.34", "0.34.6", "0.100.0", "1", "5", "5.99.1", "unknown"] {
            assert!(!vitest(inside).is_out_of_range(), "{inside}");
        }
        for outside in ["0", "0.4.0", "0.33.9", "6.0.0-beta.1", "10.0"] {
            assert!(vitest(outside).is_out_of_range(), "{outside}");
        }
    }

    #[test]
    fn the_sentence_names_the_version_and_the_range() {
        assert_eq!(
            vitest("6.1.0").to_string(),
            "Vitest 6.1.0 is newer than the versions that flakelab works with (0.34 to 5.x)"
        );
    }
}
