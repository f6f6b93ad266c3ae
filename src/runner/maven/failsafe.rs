//! Which classes are Failsafe's. Those run after packaging, and with whatever the POM starts for them.

use super::pom::{FAILSAFE, Poms};
use regex::Regex;

const USUAL_INCLUDES: [&str; 3] = ["**/IT*.java", "**/*IT.java", "**/*ITCase.java"];

/// The last phase to run for a class, or `None` if the POMs do not give the class to Failsafe.
pub fn phase_for(poms: &Poms, class: &str) -> Option<&'static str> {
    let lists = |name| poms.settings(FAILSAFE, name).flat_map(|patterns| patterns.split(','));
    let mut includes: Vec<&str> = lists("include").collect();
    if includes.is_empty() {
        includes.extend(USUAL_INCLUDES);
    }
    let is_included = includes.iter().any(|pattern| matches(pattern, class));
    if !poms.mention(FAILSAFE) || !is_included || lists("exclude").any(|pattern| matches(pattern, class)) {
        return None;
    }
    // `verify` adds checks that one test could not pass, so it is run only if tests may be bound to it.
    Some(if lists("phase").any(|phase| phase == "verify") { "verify" } else { "post-integration-test" })
}

/// Whether one of Surefire's patterns matches a class, which is given with its package.
fn matches(pattern: &str, class: &str) -> bool {
    let pattern = pattern.trim();
    let expression = match pattern.strip_prefix("%regex[").and_then(|rest| rest.strip_suffix(']')) {
        Some(expression) => expression.to_owned(),
        None => {
            let name = [".java", ".class", ".*"].iter().fold(pattern, |name, ending| name.trim_end_matches(ending));
            let escaped = regex::escape(&name.replace('.', "/"));
            let with_folders = escaped.replace(r"\*\*/", "(.*/)?").replace(r"\*\*", ".*");
            format!(r"(.*/)?{}\.class", with_folders.replace(r"\*", "[^/]*").replace(r"\?", "[^/]"))
        }
    };
    let file = format!("{}.class", class.replace('.', "/"));
    Regex::new(&format!("^(?:{expression})$")).is_ok_and(|expression| expression.is_match(&file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_surefire_reads_them() {
        for pattern in ["**/*IT.java", "*IT", "shop/**/Pay*", "**/it/**", "shop.it.*IT", "%regex[.*/Pay.*]", "PayI?.*"]
        {
            assert!(matches(pattern, "shop.it.PayIT"), "{pattern}");
        }
        for pattern in ["**/IT*.java", "shop/*IT.java", "ayIT", "%regex[Pay.*]", "%regex[(]"] {
            assert!(!matches(pattern, "shop.it.PayIT"), "{pattern}");
        }
    }
}
