//! What a file's name says of whether it is a test report.

/// Documents, pictures, source code, programs and the parts of a Playwright trace. A report never has one of these endings.
const UNRELATED_ENDINGS: &[&str] = &[
    "md", "markdown", "rst", "adoc", "pdf", "html", "htm", "xhtml", "xsl", "xslt", "xsd", "css", "map", "png", "jpg",
    "jpeg", "gif", "svg", "webp", "ico", "mp4", "webm", "mov", "ttf", "woff", "woff2", "docx", "xlsx", "js", "mjs",
    "cjs", "ts", "py", "rb", "go", "rs", "java", "kt", "cs", "php", "sh", "t", "jar", "war", "aar", "apk", "whl",
    "nupkg", "trace", "network", "stacks", "class", "dll", "pdb", "so",
];

/// Output that is kept for people. Some runners' streams are saved under these endings too.
const LOG_ENDINGS: &[&str] = &["log", "txt", "out", "err", "stdout", "stderr", "dump", "dumpstream", "har", "sarif"];

const REPORT_ENDINGS: &[&str] = &["trx", "tap", "junit", "xunit", "nunit", "subunit", "xcresult"];
const DATA_ENDINGS: &[&str] = &["xml", "json", "jsonl", "ndjson"];
const ARCHIVE_ENDINGS: &[&str] = &["zip", "tar", "tgz", "txz", "tbz", "tbz2", "tzst", "7z", "rar"];
const COMPRESSION_ENDINGS: &[&str] = &["gz", "xz", "bz2", "zst", "lz4", "lzma", "br"];

/// Endings that suit a report only if the rest of the name says that it is one.
const TABLE_ENDINGS: &[&str] = &["", "csv", "tsv", "yaml", "yml"];

const RESULT_WORDS: &[&str] = &["result", "results", "report", "reports", "junit", "testresult", "testresults"];
const TEST_WORDS: &[&str] = &[
    "test",
    "tests",
    "spec",
    "specs",
    "unit",
    "integration",
    "e2e",
    "xunit",
    "nunit",
    "testng",
    "cucumber",
    "rspec",
    "ctrf",
    "pytest",
    "jest",
    "vitest",
    "mocha",
    "surefire",
];

/// The words with which other tools name what they leave beside the reports.
const OTHER_WORDS: &[&str] = &[
    "coverage",
    "cobertura",
    "jacoco",
    "lcov",
    "clover",
    "lint",
    "eslint",
    "checkstyle",
    "trace",
    "traces",
    "screenshots",
    "videos",
    "log",
    "logs",
    "tsconfig",
];
const MANIFESTS: &[&str] = &["package.json", "package-lock.json", "pom.xml", "composer.json"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    /// It is never a report, such as `README.md`.
    Unrelated,
    /// It is a report only if it can be read as one, such as `server.log`.
    Log,
    /// It is named as another tool's file, such as `coverage.xml`.
    OtherTool,
    Nothing,
    /// It has the ending of a syntax that reports use, or of an archive, such as `api.xml`.
    Data,
    /// It is named as a report, such as `api.trx` or `test-results.json`.
    Report,
}

impl Hint {
    /// `path` may lead through archives, each of which is followed by a `!`.
    pub fn of(path: &str) -> Self {
        let name = path.rsplit(['/', '\\', '!']).next().unwrap_or(path);
        let (stem, ending) = split_ending(name);
        let ending = ending.as_str();
        // macOS packs each file's attributes as a second file, whose name starts with `._`.
        if UNRELATED_ENDINGS.contains(&ending) || name.starts_with("._") {
            return Self::Unrelated;
        }
        if LOG_ENDINGS.contains(&ending) || name.starts_with('.') {
            return Self::Log;
        }
        // Ant, Surefire and Gradle put the name of a class after `TEST-`, so its words mean nothing.
        if REPORT_ENDINGS.contains(&ending) || (name.starts_with("TEST-") && ending == "xml") {
            return Self::Report;
        }

        let words = words_of(stem);
        let has_one_of = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        if MANIFESTS.contains(&name) || (has_one_of(OTHER_WORDS) && !has_one_of(&["results", "junit"])) {
            return Self::OtherTool;
        }
        let is_data = DATA_ENDINGS.contains(&ending) || ARCHIVE_ENDINGS.contains(&ending);
        let is_report_word =
            |word: &String| RESULT_WORDS.contains(&word.as_str()) || TEST_WORDS.contains(&word.as_str());
        let has_no_other_word = !words.is_empty() && words.iter().all(is_report_word);
        let names_results = has_one_of(RESULT_WORDS) && (has_one_of(TEST_WORDS) || has_no_other_word);
        if is_data && (names_results || has_no_other_word || has_one_of(&["junit"])) {
            Self::Report
        } else if is_data {
            Self::Data
        } else if names_results && TABLE_ENDINGS.contains(&ending) {
            Self::Report
        } else {
            Self::Nothing
        }
    }

    /// Whether a file of this name that is empty or garbled is a loss.
    pub fn expects_results(self) -> bool {
        matches!(self, Self::Data | Self::Report)
    }
}

/// Splits a name before the ending that says what it holds, which is given in lower case. The endings of a compressed
/// file and of a rotated log, as in `server.log.1.gz`, come after that one.
fn split_ending(name: &str) -> (&str, String) {
    let mut stem = name;
    let mut is_compressed = false;
    while let Some((before, ending)) = stem.rsplit_once('.') {
        let ending = ending.to_ascii_lowercase();
        stem = before;
        if COMPRESSION_ENDINGS.contains(&ending.as_str()) {
            is_compressed = true;
        } else if ending.parse::<u32>().is_err() {
            return (stem, ending);
        }
    }
    (stem, if is_compressed { "zip".into() } else { String::new() })
}

/// The words of `api-TestResults_2` are `api`, `test` and `results`.
fn words_of(stem: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut is_after_lower_case = false;
    for character in stem.chars() {
        if character.is_uppercase() && is_after_lower_case {
            spaced.push(' ');
        }
        is_after_lower_case = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|character: char| !character.is_alphanumeric());
    let without_numbers = words.map(|word| word.trim_end_matches(|character: char| character.is_ascii_digit()));
    without_numbers.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
