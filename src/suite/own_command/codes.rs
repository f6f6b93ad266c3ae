//! The exit codes with which test runners say that tests have failed.

use super::Failures;
use super::script::programs_in;

/// Nearly every runner uses this code.
const USUAL: i32 = 1;

/// A runner that uses another code, and the things that show it to be at work.
struct Unusual {
    code: Code,
    programs: &'static [&'static str],
    /// The endings of its tests' files, and the names of its reports' formats.
    kinds: &'static [&'static str],
}

enum Code {
    Fixed(i32),
    NumberOfFailures,
}

const RUNNERS: [Unusual; 9] = [
    Unusual { code: Code::Fixed(3), programs: &BAZEL, kinds: &["bazel"] },
    Unusual { code: Code::Fixed(101), programs: &["cargo"], kinds: &["rs", "libtest"] },
    Unusual { code: Code::Fixed(100), programs: &["nextest", "cargo-nextest"], kinds: &["rs"] },
    Unusual { code: Code::Fixed(8), programs: &["ctest"], kinds: &[] },
    Unusual { code: Code::Fixed(65), programs: &["xcodebuild"], kinds: &[] },
    // PHPUnit gives 2 if a test threw, and so do ExUnit and Microsoft's testing platform for any failure.
    Unusual { code: Code::Fixed(2), programs: &["phpunit", "pest", "paratest"], kinds: &["php"] },
    Unusual { code: Code::Fixed(2), programs: &["mix", "dotnet"], kinds: &["cs", "trx"] },
    Unusual {
        code: Code::NumberOfFailures,
        programs: &["mocha", "cypress"],
        kinds: &["mocha", "js", "ts", "mjs", "cjs"],
    },
    Unusual { code: Code::NumberOfFailures, programs: &["robot"], kinds: &[] },
];

/// Bazel gives the usual code for a build that failed.
const BAZEL: [&str; 2] = ["bazel", "bazelisk"];

/// Whether these failures can be the whole reason for this code. `command` is what is known to have run.
pub fn is_for_failed_tests(code: i32, command: &str, failures: &Failures) -> bool {
    let programs = programs_in(command);
    let runs_one_of = |names: &[&str]| programs.iter().any(|program| names.contains(&program.as_str()));
    if code == USUAL {
        return !programs.first().is_some_and(|program| BAZEL.contains(&program.as_str()));
    }
    RUNNERS.iter().any(|runner| {
        let is_at_work = runs_one_of(runner.programs) || runner.kinds.iter().any(|kind| failures.kinds.contains(*kind));
        let its_code = match runner.code {
            Code::Fixed(code) => code,
            Code::NumberOfFailures => failures.tests.min(255) as i32,
        };
        is_at_work && code == its_code
    })
}
