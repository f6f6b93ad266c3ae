//! The options that a script gives a framework. All of them are kept, except those listed here.

use super::script::Word;
use super::tools::Tool;

/// Lists of options, separated by spaces. A name that ends in `*` stands for all that begin so.
#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    /// Those that name the config file.
    pub config: &'static str,
    /// Those that flakelab replaces or cannot work with: reporters, watching and stopping at the first failure.
    pub replaced: &'static str,
    /// Those that only make sense for a whole suite, and are left out when one test is rerun.
    pub for_suites: &'static str,
    /// Those whose value is the next word, even if that looks like a path.
    pub with_value: &'static str,
    /// Those that take every word up to the next option.
    pub with_values: &'static str,
    /// Those that never take the next word.
    pub switches: &'static str,
}

pub const JEST: Options = Options {
    config: "--config -c",
    replaced: "--watch --watchAll --watch-all --bail -b --reporters --json --outputFile --output-file --watchman \
        --no-watchman",
    for_suites: "--coverage* --no-coverage --collectCoverage* --collect-coverage* -t --testNamePattern \
        --test-name-pattern --testPath* --test-path* --shard -o --onlyChanged -f --onlyFailures --changed* --lastCommit \
        --findRelatedTests --runTestsByPath --filter -i --runInBand --run-in-band -w --maxWorkers --max-workers -u \
        --updateSnapshot --randomize --seed --cacheDirectory --testResultsProcessor",
    with_value: "--config -c --rootDir --env --testEnvironment --preset --globalSetup --globalTeardown --resolver \
        --runner --testRunner --testSequencer --testResultsProcessor --filter --outputFile --coverageDirectory \
        --cacheDirectory --collectCoverageFrom --shard -t --testNamePattern --transform --moduleNameMapper --globals",
    with_values: "--reporters --projects --selectProjects --ignoreProjects --roots --setupFiles* --testMatch \
        --testRegex --testPath* --coverageReporters --coveragePathIgnorePatterns --module* --transformIgnorePatterns \
        --snapshotSerializers",
    switches: "--ci --coverage --verbose --silent --runInBand -i --forceExit --detectOpenHandles --passWithNoTests \
        --watch --watchAll --json --no-* --colors -u --runTestsByPath",
};

pub const VITEST: Options = Options {
    config: "--config -c",
    replaced: "--watch -w --no-watch --run --ui --open --bail --reporter --outputFile* --inspect*",
    for_suites: "--coverage* --no-coverage -t --testNamePattern --shard --changed -u --update --retry \
        --sequence.shuffle* --sequence.seed",
    with_value: "--config -c --root -r --dir --exclude --workspace --project --environment --reporter --outputFile* \
        --shard -t --testNamePattern --mode --coverage.include --coverage.exclude --coverage.reportsDirectory \
        --typecheck.tsconfig",
    with_values: "",
    switches: "--run --watch -w --coverage --coverage.enabled --globals --silent --typecheck --passWithNoTests --dom \
        --no-* -u --update --ui",
};

pub const MOCHA: Options = Options {
    config: "--config",
    replaced: "--watch -w --bail -b --reporter -R --reporter-option --reporter-options -O --inspect*",
    for_suites: "--grep -g --fgrep -f --invert -i --spec --parallel -p --jobs -j --retries",
    with_value: "--config --package --opts --require -r --file --ignore --exclude --spec --reporter -R \
        --reporter-option --reporter-options -O --ui -u --loader --experimental-loader --import --node-option -n \
        --env-file --grep -g --fgrep -f --extension --watch-files --watch-ignore --project --global --globals",
    with_values: "",
    switches: "--recursive --exit --check-leaks --bail -b --watch -w --parallel --forbid-* --colors --no-* --invert",
};

pub const NODE: Options = Options {
    config: "",
    replaced: "--watch --inspect*",
    for_suites: "--test --test-reporter* --test-name-pattern --test-skip-pattern --test-shard --test-concurrency \
        --experimental-test-coverage --test-coverage-* --test-update-snapshots --test-isolation \
        --experimental-test-isolation",
    with_value: "--require -r --import --loader --experimental-loader --env-file* --conditions -C --test-reporter* \
        --test-name-pattern --test-skip-pattern --test-shard --test-coverage-* --test-global-setup --tsconfig",
    with_values: "",
    switches: "--test --watch --test-only --test-force-exit --no-* --expose-gc --enable-source-maps --experimental-*",
};

pub const PLAYWRIGHT: Options = Options {
    config: "--config -c",
    replaced: "--reporter -x --max-failures --repeat-each --ui* --debug",
    for_suites: "--grep -g --grep-invert --shard --only-changed --last-failed --workers -j --retries --output -u \
        --update-snapshots",
    with_value: "--config -c --reporter --output --shard --grep -g --grep-invert --tsconfig",
    with_values: "--project",
    switches: "--headed --forbid-only --fully-parallel --quiet -x --pass-with-no-tests --no-* --ui --debug",
};

/// An option with its values, or a word that belongs to no option.
#[derive(Clone, Debug)]
pub struct Argument {
    pub words: Vec<Word>,
}

impl Argument {
    pub fn switch(text: &str) -> Self {
        Self { words: vec![Word::literal(text)] }
    }

    pub fn is_positional(&self) -> bool {
        !self.words[0].text.starts_with('-')
    }

    pub fn is_one_of(&self, options: &str) -> bool {
        let text = &self.words[0].text;
        let name = text.split('=').next().unwrap_or(text);
        let fits = |option: &str| option.strip_suffix('*').map_or(option == name, |start| name.starts_with(start));
        options.split_whitespace().any(fits)
    }

    /// The option's first value, or the positional word itself.
    pub fn value(&self) -> &str {
        match &self.words[..] {
            [_option, value, ..] => &value.text,
            _ if self.is_positional() => &self.words[0].text,
            _ => self.words[0].text.split_once('=').map_or("", |(_, value)| value),
        }
    }
}

/// Puts each option together with its values. An option that is not listed takes the next word, unless that is a path.
pub fn parse(tool: &Tool, words: &[Word], is_path: &dyn Fn(&str) -> bool) -> Vec<Argument> {
    let Options { with_value, with_values, switches, .. } = tool.options;
    let takes = |option: &Argument, word: &Word| {
        if option.is_positional() || word.text.starts_with('-') {
            return false;
        }
        let has_value = option.words.len() > 1 || option.words[0].text.contains('=');
        let looks_like_a_path = || word.text.contains(['/', '*', '$']) || is_path(&word.text);
        let is_truth_value = word.text == "true" || word.text == "false";
        option.is_one_of(with_values)
            || (!has_value && (option.is_one_of(with_value) || is_truth_value))
            || (!has_value && !option.is_one_of(switches) && !looks_like_a_path())
    };
    let mut arguments: Vec<Argument> = Vec::new();
    for (position, word) in words.iter().enumerate().filter(|(_, word)| word.text != "--") {
        let follows_dashes = position > 0 && words[position - 1].text == "--";
        match arguments.last_mut() {
            Some(option) if !follows_dashes && takes(option, word) => option.words.push(word.clone()),
            _ => arguments.push(Argument { words: vec![word.clone()] }),
        }
    }
    arguments
}
