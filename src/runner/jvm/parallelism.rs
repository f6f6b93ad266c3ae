//! How far a project runs its tests at the same time in one JVM.

use super::test_jvm::TestJvm;
use crate::runner::files::read_text;

const JUPITER_PREFIX: &str = "junit.jupiter.execution.parallel";
const JUPITER_FILE: &str = "junit-platform.properties";
/// The threads of a project that has as many as its machine has cores. A large machine may have so many.
pub const THREADS_BY_CORES: u32 = 64;
const USUAL_TESTNG_THREADS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parallelism {
    /// Tests of different classes may overlap.
    pub of_classes: bool,
    /// Tests of one class may overlap.
    pub of_methods: bool,
    pub threads: u32,
}

impl Parallelism {
    /// Gives `None` if no two tests could overlap.
    fn new(of_classes: bool, of_methods: bool, threads: u32) -> Option<Self> {
        ((of_classes || of_methods) && threads > 1).then_some(Self { of_classes, of_methods, threads })
    }

    /// `mode` is Surefire's setting `parallel`, such as `methods` or `suitesAndClasses`.
    pub fn of_junit_4(mode: &str, threads: u32) -> Option<Self> {
        let mode = mode.to_lowercase();
        let is_everything = matches!(mode.as_str(), "both" | "all");
        Self::new(is_everything || mode.contains("classes"), is_everything || mode.contains("methods"), threads)
    }

    /// Under the mode `tests` nothing overlaps, because a build without suite files has only one such group.
    pub fn of_testng(mode: &str, threads: Option<u32>) -> Option<Self> {
        let mode = mode.to_lowercase();
        let of_methods = matches!(mode.as_str(), "methods" | "true");
        let of_classes = of_methods || matches!(mode.as_str(), "classes" | "instances");
        Self::new(of_classes, of_methods, threads.unwrap_or(USUAL_TESTNG_THREADS))
    }

    /// Only whether Jupiter has threads at all. It decides by itself which tests may overlap.
    pub(super) fn of_jupiter(jvm: &TestJvm) -> Option<Self> {
        let parameter = |name: &str| platform_parameter(jvm, &format!("{JUPITER_PREFIX}.{name}"));
        if !parameter("enabled")?.eq_ignore_ascii_case("true") {
            return None;
        }
        let threads = match parameter("config.strategy").unwrap_or_default().to_lowercase().as_str() {
            "fixed" => parameter("config.fixed.parallelism")?.parse().ok()?,
            // The project's own code chooses the number, and would hardly choose fewer.
            "custom" => 2,
            _ => THREADS_BY_CORES,
        };
        Self::new(true, true, threads)
    }
}

/// A configuration parameter of the JUnit Platform, from the first of its sources that has it.
fn platform_parameter(jvm: &TestJvm, name: &str) -> Option<String> {
    let set_late = || jvm.system_properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
    let option = format!("-D{name}=");
    let set_early = || jvm.jvm_arguments.iter().rev().find_map(|word| word.strip_prefix(&option)).map(str::to_owned);
    let in_file = || {
        let file = jvm.classpath.iter().map(|entry| entry.join(JUPITER_FILE)).find(|file| file.is_file())?;
        property_in(&read_text(&file), name)
    };
    property_in(&jvm.platform_parameters, name).or_else(set_late).or_else(set_early).or_else(in_file)
}

/// The value of a key in the text of a properties file.
fn property_in(text: &str, name: &str) -> Option<String> {
    let is_separator = |character: char| character.is_whitespace() || matches!(character, '=' | ':');
    let mut entries = text.lines().rev().filter_map(|line| line.trim().split_once(is_separator));
    entries.find(|(key, _)| *key == name).map(|(_, value)| value.trim_start_matches(is_separator).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::jvm::Framework;

    #[test]
    fn the_builds_own_parameters_outrank_jupiters_file() {
        let classes = tempfile::tempdir().unwrap();
        let mut jvm = TestJvm::new("java".into(), Framework::Platform, "/".into());
        jvm.classpath.push(classes.path().into());
        let threads = |jvm: &TestJvm| Parallelism::of_jupiter(jvm).map(|parallelism| parallelism.threads);
        assert_eq!(threads(&jvm), None);

        std::fs::write(classes.path().join(JUPITER_FILE), format!("{JUPITER_PREFIX}.enabled = true\n")).unwrap();
        assert_eq!(threads(&jvm), Some(THREADS_BY_CORES));

        jvm.jvm_arguments.push(format!("-D{JUPITER_PREFIX}.config.strategy=fixed"));
        jvm.system_properties.push((format!("{JUPITER_PREFIX}.config.fixed.parallelism"), "3".into()));
        assert_eq!(threads(&jvm), Some(3));

        jvm.platform_parameters = format!("  {JUPITER_PREFIX}.enabled: false");
        assert_eq!(threads(&jvm), None);
    }

    #[test]
    fn a_mode_or_a_single_thread_may_keep_tests_apart() {
        let overlaps = |found: Option<Parallelism>| found.map(|found| (found.of_classes, found.of_methods));
        assert_eq!(overlaps(Parallelism::of_junit_4("methods", 2)), Some((false, true)));
        assert_eq!(overlaps(Parallelism::of_junit_4("suitesAndClasses", 2)), Some((true, false)));
        assert_eq!(overlaps(Parallelism::of_junit_4("all", 1)), None);
        assert_eq!(overlaps(Parallelism::of_junit_4("suites", 2)), None);
        assert_eq!(overlaps(Parallelism::of_testng("methods", None)), Some((true, true)));
        assert_eq!(overlaps(Parallelism::of_testng("tests", None)), None);
    }
}
