//! Which classes are Failsafe's. Those run after packaging, and with whatever the POM starts for them.

use super::patterns::Patterns;
use super::pom::{FAILSAFE, Poms};

const USUAL_INCLUDES: [&str; 3] = ["**/IT*.java", "**/*IT.java", "**/*ITCase.java"];

/// The last phase to run for a class, or `None` if the POMs do not give the class to Failsafe.
pub fn phase_for(poms: &Poms, class: &str) -> Option<&'static str> {
    let mut includes: Vec<&str> = poms.settings(FAILSAFE, "include").collect();
    if includes.is_empty() {
        includes.extend(USUAL_INCLUDES);
    }
    let is_included = Patterns::new(includes).match_class(class);
    let is_excluded = Patterns::new(poms.settings(FAILSAFE, "exclude")).match_class(class);
    if !poms.mention(FAILSAFE) || !is_included || is_excluded {
        return None;
    }
    // `verify` adds checks that one test could not pass, so it is run only if tests may be bound to it.
    let is_bound_to_verify = poms.settings(FAILSAFE, "phase").any(|phase| phase == "verify");
    Some(if is_bound_to_verify { "verify" } else { "post-integration-test" })
}
