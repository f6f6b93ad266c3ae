//! Signs of test results in the start of a file whose format is not known.

use regex::Regex;
use std::sync::LazyLock;

/// The roots of the XML that lies beside reports: coverage, build files, settings and the findings of linters.
/// `suite` is TestNG's list of what to run, and Failsafe's summary only repeats the totals of its reports.
const OTHER_ROOTS: &[&str] = &[
    "coverage",
    "CoverageSession",
    "CoverageDSPriv",
    "CoverageReport",
    "project",
    "Project",
    "phpunit",
    "RunSettings",
    "TestSettings",
    "configuration",
    "suite",
    "failsafe-summary",
    "checkstyle",
    "pmd",
    "BugCollection",
    "issues",
];

/// JaCoCo's root is just `report`, and that of Visual Studio's coverage is `results`.
const COVERAGE_MARKS: [&str; 3] = ["//JACOCO//", "<sessioninfo ", "block_coverage="];

/// An element for one test, such as `<test>`, `<test-case>` or `<Scenario>`.
static TEST_ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)<(?:\w+:)?(?:unit)?(?:test|case|spec|scenario|example|check)[-_]?(?:case|result|method)?[\s>/]")
});

/// An element or an attribute that says how a test went.
static XML_OUTCOME: LazyLock<Regex> = LazyLock::new(|| {
    let word = "(?:result|status|outcome|verdict|success|passed|failed|failures?)";
    pattern(&format!(r#"(?i-u)<{word}[\s>/]|\s{word}\s*=|["'>](?:pass|fail)(?:ed)?["'<]"#))
});

/// A key for tests, or for one test.
static JSON_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    let tests = r"tests?(?:[-_]?(?:cases?|results?|suites?|name|id))?";
    pattern(&format!(r#"(?i-u)"(?:{tests}|suites?|specs|scenarios?|examples|cases|results|nodeid|fullName)"\s*:"#))
});

/// A value that says how a test went, or a key that counts or flags that.
static JSON_OUTCOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i-u)"(?:pass|passed|passes|fail|failed|failures?)"|"(?:outcome|gherkinDocument)"\s*:"#)
});

/// A failure in TAP, or the start of JUnit XML, among other text.
static RESULTS_IN_TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^not ok [0-9]|<testsuites?[\s>]"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Whether the root is that of a web page, or of an object store's refusal.
pub fn is_error_page(root: &str) -> bool {
    root.eq_ignore_ascii_case("html") || root == "Error"
}

pub fn is_other_xml(root: &str, head: &str) -> bool {
    let is_coverage = matches!(root, "report" | "results") && COVERAGE_MARKS.iter().any(|mark| head.contains(mark));
    // A list of what to run has no outcomes.
    let is_suite_with_results = root == "suite" && XML_OUTCOME.is_match(head);
    is_coverage || (OTHER_ROOTS.contains(&root) && !is_suite_with_results)
}

pub fn xml_has_results(root: &str, head: &str) -> bool {
    let root = root.to_ascii_lowercase();
    let is_about_tests = root.contains("test") || root.contains("suite");
    let names_results = ["result", "report", "run", "log"].iter().any(|word| root.contains(word));
    (is_about_tests && names_results) || ((is_about_tests || TEST_ELEMENT.is_match(head)) && XML_OUTCOME.is_match(head))
}

pub fn json_has_results(head: &str) -> bool {
    // Cucumber's messages begin with all the features, and their results come much later.
    head.contains("{\"gherkinDocument\":") || (JSON_TESTS.is_match(head) && JSON_OUTCOME.is_match(head))
}

pub fn text_has_results(head: &str) -> bool {
    // A program may have such words among its strings.
    !head.contains('\0') && RESULTS_IN_TEXT.is_match(head)
}
