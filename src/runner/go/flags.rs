//! The flags of `go test`, which it shares out between the build and the test binary.

use crate::config::RunnerSettings;

/// Flags of the test binary that stand alone.
const BINARY_SWITCHES: [&str; 2] = ["short", "fullpath"];
/// Flags of the test binary that take a value.
const BINARY_OPTIONS: [&str; 4] = ["timeout", "parallel", "cpu", "skip"];

#[derive(Debug, Default)]
pub struct Flags {
    pub for_build: Vec<String>,
    /// Spelled as the binary wants them, with `-test.` in front.
    pub for_binary: Vec<String>,
}

impl Flags {
    pub fn split<'a>(args: impl IntoIterator<Item = &'a str>) -> Self {
        let mut flags = Self::default();
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            let name = flag_name(arg).unwrap_or_default();
            if name == "args" {
                flags.for_binary.extend(args.by_ref().map(String::from));
            } else if BINARY_SWITCHES.contains(&name) || BINARY_OPTIONS.contains(&name) {
                flags.for_binary.push(format!("-test.{}", arg.trim_start_matches('-')));
                if BINARY_OPTIONS.contains(&name) && !arg.contains('=') {
                    flags.for_binary.extend(args.next().map(String::from));
                }
            } else {
                flags.for_build.push(arg.into());
            }
        }
        flags
    }

    pub fn configured(settings: &RunnerSettings) -> Self {
        Self::split(settings.args.iter().map(String::as_str))
    }
}

/// Whether the last `-parallel` among a binary's flags lets only one test run at a time.
pub fn forbid_parallel_tests(binary_flags: &[String]) -> bool {
    let Some(last) = binary_flags.iter().rposition(|flag| flag_name(flag) == Some("test.parallel")) else {
        return false;
    };
    let attached = binary_flags[last].split_once('=').map(|(_, value)| value);
    attached.or(binary_flags.get(last + 1).map(String::as_str)) == Some("1")
}

/// The flag for `runner.tags`, if there are any.
pub fn configured_tags(settings: &RunnerSettings) -> Option<String> {
    (!settings.tags.is_empty()).then(|| format!("-tags={}", settings.tags.join(",")))
}

/// All that sets build tags: `runner.tags`, and any `-tags` in `runner.args`.
pub fn all_tags(settings: &RunnerSettings) -> Vec<String> {
    let mut tags = Vec::from_iter(configured_tags(settings));
    let mut args = settings.args.iter();
    while let Some(arg) = args.next() {
        if flag_name(arg) == Some("tags") {
            tags.push(arg.clone());
            if !arg.contains('=') {
                tags.extend(args.next().cloned());
            }
        }
    }
    tags
}

/// `runner.args` for a whole run. A run goes on after a failure, which the quarantine may cover.
pub fn without_fail_fast(settings: &RunnerSettings) -> impl Iterator<Item = &String> {
    settings.args.iter().filter(|arg| !matches!(flag_name(arg), Some("failfast" | "test.failfast")))
}

/// The name in `-name`, `--name` or `-name=value`.
fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::words::words;

    #[test]
    fn flags_go_to_the_build_or_the_binary() {
        let flags = Flags::split(["-race", "-short", "-timeout", "5s", "--cpu=2", "-args", "-db", "x"]);
        assert_eq!(flags.for_build, ["-race"]);
        assert_eq!(flags.for_binary, ["-test.short", "-test.timeout", "5s", "-test.cpu=2", "-db", "x"]);
    }

    #[test]
    fn the_last_limit_on_parallel_tests_counts() {
        let forbid = |args: &[&str]| forbid_parallel_tests(&Flags::split(args.iter().copied()).for_binary);
        assert!(forbid(&["-parallel", "1"]));
        assert!(forbid(&["-parallel=4", "--parallel=1", "-short"]));
        assert!(!forbid(&["-parallel=1", "-parallel", "4"]));
        assert!(!forbid(&["-cpu", "1"]));
    }

    #[test]
    fn tags_are_found_in_either_spelling() {
        let mut settings = RunnerSettings::default();
        settings.tags = words(&["a", "b"]);
        settings.args = words(&["-v", "-tags", "c", "--tags=d", "-short"]);
        assert_eq!(all_tags(&settings), ["-tags=a,b", "-tags", "c", "--tags=d"]);
    }
}
