//! A test's name as a CI log prints it, such as `shop.TillTest#opens` or `cart › adds a coupon`.
//!
//! Every runner prints the same parts in the same order: where the test is, the suites around it, its own name and
//! its parameters. Only the punctuation differs, so a name is matched against an ID from its end.

use super::TestId;
use regex::Regex;
use std::sync::LazyLock;

/// What runners put between the parts of a name.
const JOINTS: [char; 9] = [' ', '.', '#', '$', ':', '›', '>', '\\', '/'];

/// Patterns for what a log has around a name, and what to leave of each. They apply in this order.
const DECORATIONS: &[(&str, &str)] = &[
    // The outcome comes first in most logs: `--- FAIL: `, `[ERROR] `, `● `, `1) `, `FAIL [ 0.1s] (2/9) `.
    (r"^((---|===) )?(\[(ERROR|WARNING|INFO)\]|(FAIL(ED)?|ERROR|FLAKY|PASS(ED)?|RUN):?|[●✕×✗✘❯]|\d+\))\s+", ""),
    (r"^\[\s*[\d.]+s\]\s+(\([\d /]+\)\s+)?", ""),
    // Rust's own harness.
    (r"^test (.+) \.\.\. \w+$|^---- (.+) stdout ----$", "$1$2"),
    // What follows a name: Surefire's time, other times, Gradle's outcome, and pytest's message.
    (r"\s+(-- )?Time elapsed:.*$|\s+\([\d.]+ ?m?s\)$|\s+(FAILED|PASSED|ERROR)(\s+\[ *\d+%\])?$", ""),
    (r"^(\S+\.py::[^\s\[]+(\[.*?\])?) - .*$", "$1"),
    // RSpec's command for a failed example, and a place with a column.
    (r"^rspec (\S+) #.*$", "$1"),
    (r"^(\S+:\d+):\d+$", "$1"),
    // Surefire's summary: `TillTest.opens:12 expected…`. A file's name would end in lower case too, but has no message.
    (r"^([\w.$]*[A-Z]\w*\.\w+):\d+(->\S+)? .*$", "$1"),
    // Playwright names the project, and the line after the file.
    (r"^(\[[^\]]*\] › )?(\S+):\d+:\d+ › (.*?)[ ─]*$", "$2 › $3"),
    // Gradle's row of a parameterised test.
    (r"(\w+)\([^()]*\) > (\[\d+\]).*$", "$1$2"),
    // unittest from Python 3.11, and then its older form, which is also JUnit 4's.
    (r"^test\w* \(([\w.]+\.test\w*)\).*$", "$1"),
    (r"^(\w+)(\[.*\])? ?\(([\w.$]*[A-Z][\w$]*)\)$", "$3.$1$2"),
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| DECORATIONS.iter().map(|(pattern, _)| Regex::new(pattern).expect("a valid pattern")).collect());

/// A line of a log without the outcome, the time and the like.
pub fn without_decoration(line: &str) -> String {
    let mut name = line.trim().to_owned();
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(DECORATIONS) {
        name = pattern.replace(&name, *replacement).into_owned();
    }
    name
}

/// Gives the name by which a test's language knows its package, if that is not in its path.
pub type PackageOf<'a> = &'a dyn Fn(&TestId) -> Option<String>;

/// How well a printed name fits a test. The greater is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    /// How many bytes of the printed name are the test's name, rather than parameters that follow it.
    name_length: usize,
    /// How many words before that agree with the test's suites and place.
    words: usize,
}

/// The tests that a printed name fits best, each with the parameters that the name gives it.
pub fn best_fits(printed: &str, tests: &[TestId], package_of: PackageOf) -> Vec<TestId> {
    let fits: Vec<(Closeness, TestId)> = tests.iter().filter_map(|test| fit(printed, test, package_of)).collect();
    let best = fits.iter().map(|(closeness, _)| *closeness).max();
    fits.into_iter().filter(|(closeness, _)| Some(*closeness) == best).map(|(_, test)| test).collect()
}

fn fit(printed: &str, test: &TestId, package_of: PackageOf) -> Option<(Closeness, TestId)> {
    let leaf = Some(test.leaf()).filter(|leaf| !leaf.is_empty())?;
    printed.rmatch_indices(leaf).find_map(|(start, _)| {
        let name_length = start + leaf.len();
        let with_parameters = with_parameters(test, &printed[name_length..])?;
        let words = agreeing_words(before_part(&printed[..start])?, test, package_of)?;
        Some((Closeness { name_length, words }, with_parameters))
    })
}

/// The test with the parameters that follow its name, if that is what they are.
fn with_parameters(test: &TestId, mut rest: &str) -> Option<TestId> {
    // On the JVM, parentheses hold a method's types, which are no part of an ID.
    if rest.starts_with('(') && [".java", ".kt"].iter().any(|ending| test.path().ends_with(ending)) {
        rest = rest.split_once(')')?.1;
    }
    let case = TestId::parse(&format!("{test}{rest}"));
    (test.covers(&case) && case.bare_name() == test.bare_name()).then_some(case)
}

/// What stands before a part of a name, without the joint. It is `None` if the part began inside a word.
fn before_part(text: &str) -> Option<&str> {
    (text.is_empty() || text.ends_with(JOINTS)).then(|| text.trim_end_matches(JOINTS))
}

/// Counts the words of the suites and the place that stand before a test's own name. It is `None` if they are another
/// test's. A log may leave out the beginning, and may have more of a path than the repository does.
fn agreeing_words(before_name: &str, test: &TestId, package_of: PackageOf) -> Option<usize> {
    let printed = words_of(before_name);
    let suites: Vec<String> = test.suites().flat_map(words_of).collect();
    let agreement = |place: Vec<String>| {
        let has_place = !place.is_empty();
        let own = [place, suites.clone()].concat();
        let agrees = own.ends_with(&printed) || (has_place && printed.ends_with(&own));
        agrees.then(|| own.len().min(printed.len()))
    };
    places_of(test, package_of(test)).into_iter().filter_map(agreement).max()
}

/// The ways in which a log may say where a test is.
fn places_of(test: &TestId, package: Option<String>) -> Vec<Vec<String>> {
    let path = test.path();
    let without_ending = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut places = vec![words_of(path), words_of(without_ending), words_of(folder)];
    let mut in_package = words_of(&package.unwrap_or_default());
    if path.ends_with(".rs") {
        in_package.extend(rust_modules(without_ending));
    }
    places.push(in_package);
    places
}

/// The modules that lead to a Rust file, if it is in the usual place.
fn rust_modules(file: &str) -> Vec<String> {
    let names: Vec<&str> = file.split('/').collect();
    let top = names.iter().rposition(|name| *name == "src").or_else(|| names.iter().position(|name| *name == "tests"));
    let modules = names[top.map_or(0, |top| top + 1)..].iter().filter(|name| !["lib", "main", "mod"].contains(name));
    modules.flat_map(|name| words_of(name)).collect()
}

/// Punctuation and case differ between a path and a package, so neither counts.
fn words_of(text: &str) -> Vec<String> {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TESTS: &[&str] = &[
        "src/test/java/shop/TillTest.java::TillTest::opens",
        "src/test/java/shop/TillTest.java::TillTest::Empty::loads",
        "src/test/java/bank/TillTest.java::TillTest::loads",
        "src/test/java/shop/DoorTest.java::DoorTest::opens",
        "api/tests/test_pay.py::TestPay::test_settles",
        "api/tests/test_pay.py::test_settles",
        "svc/pkg/path/q_test.go::TestDrain",
        "svc/pkg/path/q_test.go::TestDrain/empty",
        "svc/q_test.go::TestDrain",
        "web/cart.test.js::cart::adds a coupon",
        "web/cart.test.js::basket::adds a coupon",
        "web/cart.test.js::api::GET /users",
        "src/cart/mod.rs::tests::adds",
        "src/lib.rs::tests::adds",
        "tests/pay.rs::adds",
        "tests/Unit/CartTest.php::CartTest::testAdds",
    ];

    fn package_of(test: &TestId) -> Option<String> {
        match test.path() {
            "svc/q_test.go" => Some("example.com/queue".into()),
            "svc/pkg/path/q_test.go" => Some("example.com/queue/pkg/path".into()),
            path => path.ends_with(".rs").then(|| "my-shop".into()),
        }
    }

    fn found(line: &str) -> Vec<String> {
        let tests: Vec<TestId> = TESTS.iter().map(|id| TestId::parse(id)).collect();
        best_fits(&without_decoration(line), &tests, &package_of).iter().map(TestId::to_string).collect()
    }

    #[track_caller]
    fn assert_all_mean(expected: &str, lines: &[&str]) {
        for line in lines {
            assert_eq!(found(line), [expected], "{line}");
        }
    }

    #[test]
    fn names_from_maven_and_gradle() {
        let lines = [
            "shop.TillTest.opens",
            "TillTest#opens",
            "opens(shop.TillTest)",
            "TillTest > opens() FAILED",
            "[ERROR] shop.TillTest.opens -- Time elapsed: 0.02 s <<< FAILURE!",
            "[ERROR]   TillTest.opens:12 expected: <1> but was: <2>",
        ];
        assert_all_mean(TESTS[0], &lines);
        assert_all_mean(TESTS[1], &["shop.TillTest$Empty.loads", "TillTest > Empty > loads()"]);
        let rows = ["shop.TillTest.opens(int)[2]", "opens[2](shop.TillTest)", "TillTest > opens(int) > [2] 5 FAILED"];
        assert_all_mean(&format!("{}[2]", TESTS[0]), &rows);
    }

    #[test]
    fn names_from_python() {
        let lines = [
            "tests.test_pay.TestPay.test_settles",
            "TestPay.test_settles",
            "FAIL: test_settles (tests.test_pay.TestPay.test_settles)",
            "ERROR: test_settles (tests.test_pay.TestPay)",
            "FAILED tests/test_pay.py::TestPay::test_settles - assert 1 == 2",
        ];
        assert_all_mean(TESTS[4], &lines);
        assert_all_mean(&format!("{}[a.b - c]", TESTS[5]), &["FAILED tests/test_pay.py::test_settles[a.b - c] - no"]);
    }

    #[test]
    fn names_from_go() {
        let lines = ["pkg/path.TestDrain/full", "example.com/queue/pkg/path.TestDrain/full"];
        assert_all_mean("svc/pkg/path/q_test.go::TestDrain/full", &lines);
        assert_all_mean(
            TESTS[7],
            &["    --- FAIL: TestDrain/empty (0.01s)", "=== FAIL: pkg/path TestDrain/empty (0s)"],
        );
        assert_all_mean(TESTS[8], &["example.com/queue.TestDrain"]);
    }

    #[test]
    fn names_from_javascript() {
        let lines = [
            "cart › adds a coupon",
            "  ● cart › adds a coupon",
            "cart adds a coupon",
            "FAIL  cart.test.js > cart > adds a coupon",
            "1) [chromium] › cart.test.js:12:3 › cart › adds a coupon ─────",
            "/home/runner/work/shop/web/cart.test.js > cart > adds a coupon",
        ];
        assert_all_mean(TESTS[9], &lines);
        assert!(found("api › GET /users/1").is_empty());
    }

    #[test]
    fn names_from_rust_and_php() {
        assert_all_mean(TESTS[12], &["test cart::tests::adds ... FAILED", "FAIL [ 0.004s] my-shop cart::tests::adds"]);
        assert_all_mean(TESTS[13], &["my-shop tests::adds"]);
        assert_all_mean(TESTS[14], &["my-shop::pay adds"]);
        assert_all_mean(TESTS[15], &[r"1) App\Tests\Unit\CartTest::testAdds"]);
    }

    #[test]
    fn a_name_of_several_tests_fits_them_all_and_another_package_fits_none() {
        assert_eq!(found("--- FAIL: TestDrain (0.00s)").len(), 2);
        for line in ["other.TillTest.opens", "shop.TillTest.loads", "shop.TillTest.open", "other/pkg.TestDrain", ""] {
            assert_eq!(found(line), [""; 0], "{line}");
        }
    }

    #[test]
    fn any_text_fits_only_tests_that_exist() {
        let pieces = ["opens", "TillTest", "TestDrain", "adds", "›", "é", "(", ")", "[", "]", "/", ".", " ", "::", "1"];
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..1000 {
            let line: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for test in found(&line) {
                assert!(TESTS.iter().any(|id| TestId::parse(id).covers(&TestId::parse(&test))), "{line}: {test}");
            }
        }
    }
}
