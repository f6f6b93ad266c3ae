//! Which classes Surefire runs in one JVM. A test that the build never runs beside another cannot have polluted it.
//!
//! Only Maven knows which profiles are active. So a profile may add classes here, and never takes any away.

use super::patterns::Patterns;
use super::pom::{Poms, SUREFIRE};
use crate::runner::jvm::names;

const USUAL_INCLUDES: [&str; 4] = ["**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java"];
/// With these settings, the POM alone does not say which classes are included.
const OTHER_SOURCES_OF_CLASSES: [&str; 2] = ["includesFile", "suiteXmlFile"];

pub struct Neighbourhood {
    own_class: String,
    includes: Patterns,
    excludes: Patterns,
    forks_for_each_class: bool,
}

impl Neighbourhood {
    /// The class is given with its package.
    pub fn of(poms: &Poms, class: &str) -> Self {
        let certain = poms.without_profiles();
        let mut includes: Vec<&str> = poms.settings(SUREFIRE, "include").collect();
        if certain.settings(SUREFIRE, "include").next().is_none() {
            includes.extend(USUAL_INCLUDES);
        }
        let has_other_source = OTHER_SOURCES_OF_CLASSES.iter().any(|name| poms.settings(SUREFIRE, name).count() > 0);
        if has_other_source || includes.iter().any(|pattern| pattern.contains("${")) {
            includes.push("*");
        }
        let nearest = |name| certain.settings(SUREFIRE, name).next();
        Self {
            own_class: names::outermost_class(class).to_owned(),
            includes: Patterns::new(includes),
            excludes: Patterns::new(certain.settings(SUREFIRE, "exclude")),
            forks_for_each_class: nearest("reuseForks") == Some("false")
                || matches!(nearest("forkMode"), Some("always" | "pertest")),
        }
    }

    pub fn has(&self, class: &str) -> bool {
        let class = names::outermost_class(class);
        // A test that the patterns leave out runs in some other way, as in a suite class, and with unknown company.
        let is_company_unknown = !self.is_selected(&self.own_class);
        is_company_unknown || class == self.own_class || (!self.forks_for_each_class && self.is_selected(class))
    }

    fn is_selected(&self, class: &str) -> bool {
        self.includes.match_class(class) && !self.excludes.match_class(class)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::maven::pom::POM;

    const CLASSES: [&str; 4] = ["shop.TillTest$Empty", "shop.VaultTest", "shop.slow.AuditTest", "shop.PayIT"];

    fn surefire(configuration: &str) -> String {
        format!("<plugin><artifactId>{SUREFIRE}</artifactId><configuration>{configuration}</configuration></plugin>")
    }

    fn neighbours(pom: &str, class: &str) -> Vec<&'static str> {
        let module = tempfile::tempdir().unwrap();
        std::fs::write(module.path().join(POM), pom).unwrap();
        let neighbourhood = Neighbourhood::of(&Poms::of(module.path()), class);
        CLASSES.into_iter().filter(|class| neighbourhood.has(class)).collect()
    }

    #[test]
    fn only_classes_that_share_the_jvm_are_neighbours() {
        let excluding = surefire("<excludes><exclude>shop.slow.**</exclude></excludes>");
        assert_eq!(neighbours("", "shop.TillTest"), CLASSES[..3]);
        assert_eq!(neighbours(&excluding, "shop.TillTest"), CLASSES[..2]);
        assert_eq!(neighbours(&surefire("<reuseForks>false</reuseForks>"), "shop.TillTest"), CLASSES[..1]);
    }

    #[test]
    fn what_is_uncertain_leaves_no_class_out() {
        let excluding = surefire("<excludes><exclude>shop.slow.**</exclude></excludes>");
        assert_eq!(neighbours(&format!("<profiles>{excluding}</profiles>"), "shop.TillTest"), CLASSES[..3]);
        assert_eq!(neighbours(&excluding, "shop.slow.AuditTest"), CLASSES);
        assert_eq!(neighbours(&surefire("<include>${tests}</include>"), "shop.TillTest"), CLASSES);
    }
}
