//! A POM can fail every module in which no test runs, and no option outranks it. Compiling runs no test, and an
//! attempt runs none in the modules that its own depends on.

use super::pom::{Poms, SUREFIRE};
use crate::model::text;
use crate::runner::builder::BuildFailure;
use anyhow::Result;

/// Builds the further modules after one has failed. Maven's exit code then says nothing.
pub const GO_ON: &str = "--fail-never";
const SETTINGS: [&str; 2] = ["failIfNoTests", "failIfNoSpecifiedTests"];
const COMPLAINTS: [&str; 3] = ["No tests were executed!", "No tests to run!", "No tests matching pattern"];

pub fn fail_the_build(poms: &Poms) -> bool {
    SETTINGS.iter().any(|name| poms.settings(SUREFIRE, name).any(|value| value == "true"))
}

/// Gives back the output of a build, unless a goal has failed for another reason than a lack of tests.
pub fn refuse_other_failures(output: String) -> Result<String> {
    let cleaned = text::clean(&output);
    let mut failures = cleaned.lines().filter(|line| line.starts_with("[ERROR] Failed to execute goal"));
    let other = failures.find(|line| !COMPLAINTS.iter().any(|complaint| line.contains(complaint)));
    let is_failed_build = cleaned.contains("[INFO] BUILD FAILURE");
    match other.filter(|_| is_failed_build).map(|line| format!("the build failed: {}", text::headline(line))) {
        Some(reason) => Err(BuildFailure { reason, output }.into()),
        None => Ok(output),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lack_of_tests_is_excused() {
        let lack = "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal surefire on core: No tests were executed!\n";
        assert!(refuse_other_failures(lack.into()).is_ok());
        let broken = format!("{lack}[ERROR] Failed to execute goal compiler on shop: Compilation failure\n");
        assert!(refuse_other_failures(broken).unwrap_err().to_string().contains("Compilation failure"));
    }
}
