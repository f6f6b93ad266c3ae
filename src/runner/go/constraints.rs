//! Tells from a Go file's name and its `//go:build` line whether this machine builds it.
//!
//! This is for reading reports, which must not start `go`. A run asks `go list` instead.

use crate::runner::files::stem;
use regex::Regex;
use std::iter::Peekable;
use std::path::Path;
use std::sync::LazyLock;

const SYSTEMS: [&str; 15] = [
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "illumos",
    "ios",
    "js",
    "linux",
    "netbsd",
    "openbsd",
    "plan9",
    "solaris",
    "wasip1",
    "windows",
];
const ARCHITECTURES: [&str; 14] = [
    "386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc64", "ppc64le", "riscv64",
    "s390x", "wasm",
];

/// This limits how deep the brackets of a constraint can go.
const MOST_TOKENS: usize = 500;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[[:word:].]+|&&|\|\||[!()]").expect("a valid pattern"));

/// A system and an architecture, by Go's names for them.
#[derive(Clone, Copy)]
pub struct Platform {
    system: &'static str,
    architecture: &'static str,
}

impl Platform {
    pub fn here() -> Self {
        let system = match std::env::consts::OS {
            "macos" => "darwin",
            other => other,
        };
        let architecture = match std::env::consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            other => other,
        };
        Self { system, architecture }
    }

    /// Whether a recent Go builds the file when it is given no tags.
    pub fn builds(self, path: &str, source: &str) -> bool {
        let mut header = source.lines().take_while(|line| !line.starts_with("package "));
        let constraint = header.find_map(|line| line.strip_prefix("//go:build "));
        self.fits_name(path) && constraint.is_none_or(|constraint| self.satisfies(constraint))
    }

    /// A name may end in a system, an architecture, or both, as `lock_linux_arm64_test.go` does.
    fn fits_name(self, path: &str) -> bool {
        let name = stem(Path::new(path));
        let mut words: Vec<&str> = name.trim_end_matches("_test").split('_').skip(1).collect();
        let architecture = words.pop_if(|word| ARCHITECTURES.contains(word));
        let system = words.pop_if(|word| SYSTEMS.contains(word));
        architecture.into_iter().chain(system).all(|tag| self.has_tag(tag))
    }

    fn satisfies(self, constraint: &str) -> bool {
        let tokens = TOKEN.find_iter(constraint).take(MOST_TOKENS).map(|token| token.as_str());
        Expression { platform: self, tokens: tokens.peekable() }.any_of()
    }

    fn has_tag(self, tag: &str) -> bool {
        [self.system, self.architecture, "unix", "gc", "cgo"].contains(&tag) || tag.starts_with("go1.")
    }
}

/// Evaluates a constraint as it reads it.
struct Expression<'a, Tokens: Iterator<Item = &'a str>> {
    platform: Platform,
    tokens: Peekable<Tokens>,
}

impl<'a, Tokens: Iterator<Item = &'a str>> Expression<'a, Tokens> {
    fn any_of(&mut self) -> bool {
        let mut holds = self.all_of();
        while self.tokens.next_if_eq(&"||").is_some() {
            holds |= self.all_of();
        }
        holds
    }

    fn all_of(&mut self) -> bool {
        let mut holds = self.term();
        while self.tokens.next_if_eq(&"&&").is_some() {
            holds &= self.term();
        }
        holds
    }

    fn term(&mut self) -> bool {
        match self.tokens.next() {
            Some("!") => !self.term(),
            Some("(") => {
                let holds = self.any_of();
                self.tokens.next_if_eq(&")");
                holds
            }
            Some(tag) => self.platform.has_tag(tag),
            None => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINUX: Platform = Platform { system: "linux", architecture: "amd64" };

    #[test]
    fn the_end_of_a_name_chooses_the_platform() {
        for (path, is_built) in [
            ("a/lock_test.go", true),
            ("a/windows_test.go", true),
            ("a/windows_lock_test.go", true),
            ("a/lock_linux_amd64_test.go", true),
            ("a/lock_windows_test.go", false),
            ("a/lock_windows_amd64_test.go", false),
            ("a/lock_arm64_test.go", false),
        ] {
            assert_eq!(LINUX.builds(path, "package a"), is_built, "{path}");
        }
    }

    #[test]
    fn a_constraint_is_evaluated_without_the_projects_own_tags() {
        let endless = "(".repeat(100_000);
        for (constraint, is_built) in [
            ("!windows", true),
            ("unix && go1.21", true),
            ("linux || js && wasm", true),
            ("(linux || js) && wasm", false),
            ("!(darwin || linux)", false),
            ("integration", false),
            (&endless, false),
        ] {
            let source = format!("// A licence\n\n//go:build {constraint}\n\npackage a\n");
            assert_eq!(LINUX.builds("a_test.go", &source), is_built, "{constraint}");
        }
    }
}
