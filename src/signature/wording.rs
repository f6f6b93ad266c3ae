//! What a failure's message says, without the values that change from one run to the next.

use super::pattern;
use regex::{Captures, Regex};
use std::collections::BTreeSet;
use std::sync::LazyLock;

const MASK: &str = "#";

/// The rest of a long message is a dump of values.
const MOST_LINES: usize = 12;
const LINES_OF_A_GIST: usize = 4;

/// What differs between runs wherever it stands, even in the value that an assertion expects.
static RANDOM: LazyLock<Regex> = LazyLock::new(|| {
    let roots = "tmp|private|var|home|Users|root|builds?|opt|usr|work|workspace|github|__w";
    let path = format!(r#"(?:/(?:{roots})/|[A-Z]:\\)[^\s'":,)]*"#);
    let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
    let identity_hash = "@[0-9a-f]{4,8}";
    let day_or_month =
        r"(?-u:\b)(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?-u:\b)";
    let duration = r"(?:[0-9]+[hm])*[0-9][0-9.]* ?[nµum]?s(?-u:\b)";
    let time_or_address = "[0-9]+(?:[-.:T][0-9]+)+(?:e[+-]?[0-9]+)?Z?|:[0-9]+|[0-9]{5,}(?-u:\\b)";
    let letters_and_digits = "[[:alpha:]]+[0-9][[:alnum:]]*|[0-9]+[[:alpha:]][[:alnum:]]*";
    let unpronounceable = "[[:alpha:]]*(?i-u:[bcdfghjklmnpqrstvwxz]){5}[[:alpha:]]*";
    let kinds = [&path, uuid, identity_hash, day_or_month, duration, time_or_address, letters_and_digits];
    pattern(&format!("{}|{unpronounceable}", kinds.join("|")))
});

/// A number, or several masks and numbers in a row, so that a longer list of them reads the same.
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"-?[0-9#](?:[-+,.:_ ]*[0-9#])*"));

/// A quoted word, or words that are joined as in a name or a path.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""[^\s"]*"|'[^\s']*'|[[:alnum:]#]*(?:[-_./]+[[:alnum:]#]+)+"#));

/// How assertion libraries say what they `got` and what they `want`. The first changes, and the second helps to tell
/// one assertion from another.
static COMPARISONS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let phrases = [
        // pytest.
        r"^assert (?<got>.+?) (?:[=!<>]=|[<>]|is not|is) (?<want>.+)$",
        r"^assert (?<want>.+?) (?:not )?in (?<got>.+)$",
        // unittest, and Node's `assert`.
        r"^(?<got>[^:\n]+?) (?:!==?|==) (?<want>[^`\n]+)$",
        // JUnit and TestNG.
        r"expected:? ?[<\[](?<want>.*)[>\]] but (?:was|found):? ?[<\[](?<got>.*)[>\]]",
        // Chai and Vitest.
        r"expected (?<got>.+?) to (?:not |deeply |strictly )*[a-z]+ ?(?<want>.*?)(?: //.*)?$",
        // PHPUnit.
        r"^Failed asserting that (?<got>.+?) (?:is identical to|matches expected|is equal to|is) (?<want>.+)\.$",
        // Gomega.
        r"^Expected\n *<.*?>: (?<got>.*)\n(?:not )?to .*(?:\n *<.*?>: (?<want>.*))?",
        // Go's own custom.
        r"(?:got:?|=) (?<got>.+?)[,;]? (?:want|wanted|expected):? (?<want>.+)$",
        r"(?:want|wanted|expected):? (?<want>.+?)[,;]? (?:but )?got:? (?<got>.+)$",
        // Jest, testify, Rust, GoogleTest and AssertJ give each a line of its own.
        r"^ *(?:Received[a-z ]*|[Aa]ctual *|left|Which is|but was):(?: (?<got>.+))$|, actual: (?<also_got>.+)$",
        r"^ *(?:[Ee]xpected(?: [a-z]+)?:|right:|-) (?<want>.+)$",
    ];
    phrases.iter().map(|phrase| pattern(&format!("(?m){phrase}"))).collect()
});

/// The words with which assertion libraries say that something is not true, and no more.
const STOCK_WORDS: &str = "a actual assert asserting assertion be but data equal equality evaluated expect expected \
    expression failed false falsy is nil none not null object race received should that the to tobe tobedefined \
    tobefalsy tobenull tobetruthy true truthy undefined value was";

/// A message without its changing values.
#[derive(Debug, PartialEq)]
pub struct Wording {
    /// The message with a mask for every value.
    pub words: String,
    /// The value that an assertion wanted, if its message says so in a way that is known.
    pub wanted: String,
}

impl Wording {
    pub fn of(message: &str) -> Self {
        let mut text = telling_lines(message).join("\n");
        let mut wanted = Vec::new();
        for comparison in COMPARISONS.iter() {
            let masked = comparison.replace_all(&text, |found: &Captures| {
                wanted.extend(found.name("want").map(|value| RANDOM.replace_all(value.as_str(), MASK).into_owned()));
                with_groups_masked(found)
            });
            text = masked.into_owned();
        }
        wanted.retain(|value| value != MASK);
        Self { words: without_values(&text), wanted: wanted.join("\n") }
    }

    /// The wording of a whole log. Neither the order of its lines counts, nor how often each is repeated.
    pub fn of_log(log: &str) -> Self {
        let lines: BTreeSet<String> = log.lines().map(without_values).filter(|line| !line.is_empty()).collect();
        Self { words: Vec::from_iter(lines).join("\n"), wanted: String::new() }
    }

    /// Whether any assertion at all might have said this, as with `assert False`.
    pub fn is_vague(&self) -> bool {
        let text = format!("{} {}", self.words, self.wanted).to_lowercase();
        let mut words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        words.all(|word| STOCK_WORDS.split_whitespace().any(|stock| stock == word))
    }
}

/// The text with a mask for its numbers, times, addresses, paths and random names.
fn without_values(text: &str) -> String {
    let masked = RANDOM.replace_all(text, MASK);
    NUMBERS.replace_all(&masked, MASK).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Only the plain words with which a message begins. They tell one error from another where errors have no types.
pub fn gist(message: &str) -> String {
    let start: Vec<&str> = telling_lines(message).into_iter().take(LINES_OF_A_GIST).collect();
    without_values(&NAME.replace_all(&without_values(&start.join("\n")), MASK))
}

/// The first paragraph, and the later lines that say what was expected. Reporters differ in what else they add.
fn telling_lines(message: &str) -> Vec<&str> {
    let has_own_diff = message.starts_with("expect(") || message.contains("+ actual - expected");
    let mut telling: Vec<&str> = Vec::new();
    let mut is_in_first_paragraph = true;
    for line in message.lines().map(str::trim) {
        if line.is_empty() {
            is_in_first_paragraph &= telling.last().is_none_or(|last| last.ends_with(':'));
        } else if is_in_first_paragraph
            || (has_own_diff && (line.starts_with("Expected") || line.starts_with("- ")) && !line.starts_with("- Exp"))
        {
            telling.push(line);
        }
    }
    telling.truncate(MOST_LINES);
    telling
}

fn with_groups_masked(found: &Captures) -> String {
    let whole = found.get_match();
    let mut masked = String::new();
    let mut copied_up_to = 0;
    for value in found.iter().skip(1).flatten() {
        masked.push_str(&whole.as_str()[copied_up_to..value.start() - whole.start()]);
        masked.push_str(MASK);
        copied_up_to = value.end() - whole.start();
    }
    masked + &whole.as_str()[copied_up_to..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_assertion_got_is_masked_and_what_it_wanted_is_kept() {
        for phrase in [
            "assert GOT == WANT",
            "assert WANT in GOT",
            "GOT != WANT",
            "Expected values to be strictly equal:\n\nGOT !== WANT\n",
            "expected: <WANT> but was: <GOT>",
            "expected GOT to be WANT // Object.is equality",
            "expect(received).toBe(expected)\n\nExpected: WANT\nReceived: GOT",
            "Failed asserting that GOT is identical to WANT.",
            "Expected\n    <int>: GOT\nto equal\n    <int>: WANT",
            "total() = GOT, want WANT",
            "want WANT, got GOT",
            "Not equal: \nexpected: WANT\nactual  : GOT",
            "assertion `left == right` failed\n  left: GOT\n right: WANT",
        ] {
            let wording = |got, want| Wording::of(&phrase.replace("GOT", got).replace("WANT", want));
            assert_eq!(wording("503", "200"), wording("'busy'", "200"), "{phrase}");
            assert_ne!(wording("503", "200"), wording("503", "1999"), "{phrase}");
        }
    }

    #[test]
    fn random_values_are_masked_wherever_they_stand() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut message = || {
            let letters: String = (0..6).map(|_| random.alphanumeric()).collect();
            let (port, address, uuid) = (random.u16(1024..), random.u64(..), uuid::Uuid::from_u128(random.u128(..)));
            let (seconds, minute) = (random.f64() * 100.0, random.u8(10..60));
            format!(
                "test-k{letters}7 on localhost:{port} at 0x{address:x} took {seconds}s for {uuid} \
                 in /tmp/{letters}/a.db at 2027-01-02T10:{minute}:00Z"
            )
        };
        let first = without_values(&message());
        for _ in 0..500 {
            let other = message();
            assert_eq!(without_values(&other), first, "{other}");
        }
        assert_ne!(without_values("the lock timed out"), without_values("the key was revoked"));
    }

    #[test]
    fn a_bare_truth_is_vague() {
        for vague in ["assert False", "Should be true", "expected: <true> but was: <false>", ""] {
            assert!(Wording::of(vague).is_vague(), "{vague}");
        }
        assert!(!Wording::of("assert 503 == 200").is_vague());
        assert!(!Wording::of("the lock timed out").is_vague());
    }
}
