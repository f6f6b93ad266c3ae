//! Takes secrets out of a failure's message, which is the one text of a test's own that `sync` sends.

use regex::Regex;
use std::cmp::Reverse;
use std::sync::LazyLock;

const MASK: &str = "***";

/// Masking a shorter value, such as `1` or `true`, would only garble messages.
const SHORTEST_SECRET: usize = 6;
/// A value of this length that mixes letters and digits is taken for a token, whatever its variable is called.
const SHORTEST_TOKEN: usize = 16;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)token|secret|passw|passphrase|credential|private|cookie|apikey|(^|_)(key|auth|pass|dsn)(_|$)|_pwd$",
    )
    .expect("a valid pattern")
});

/// In each alternative, the groups hold what stays.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          (?<scheme> :// ) (?: [^/@\s:]* : \S+ | [^/@\s]+ ) (?<at> @ )
        | (?<bearer> \b (?: Bearer | (?i: authorization ['"]? \s* : \s* ['"]? (?: bearer | basic | token ) ) ) \s+ )
          [\w.~+/=-]{8,}
        | (?<label> (?i: password | passwd | secret | token | (?: api | secret | access | private ) [_-]? key )
          ['"]? \s* [=:] \s* )
          (?: (?<single> ' ) [^']{4,} | (?<double> " ) [^"]{4,} | [^\s'"&,;=]{4,} )
        | \b (?: gh[pousr]_ | github_pat_ | glpat- | xox[abps]- | sk- | [sr]k_live_ | AKIA | AIza | eyJ ) [\w.-]{12,}
        | \b npm_ [[:alnum:]]{20,}"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// The values of the environment variables that seem to be secret.
#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let secret = variables.into_iter().filter(|(name, value)| is_secret(name, value));
        // A message is one line, so it can quote only one line of a key, and loses the spaces around it.
        let lines = secret.flat_map(|(_, value)| Vec::from_iter(value.lines().map(|line| line.trim().to_owned())));
        let mut values: Vec<String> = lines.filter(|line| line.len() >= SHORTEST_SECRET).collect();
        // One secret may hold another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| mask_start_of(secret, text.replace(secret, MASK)))
    }
}

/// A long message is cut short, perhaps in the middle of a secret.
fn mask_start_of(secret: &str, text: String) -> String {
    let Some(before_cut) = text.strip_suffix('…') else { return text };
    let mut starts = (SHORTEST_SECRET..secret.len()).rev().filter_map(|length| secret.get(..length));
    let masked = starts.find_map(|start| before_cut.strip_suffix(start)).map(|kept| format!("{kept}{MASK}"));
    masked.unwrap_or(text)
}

fn is_secret(name: &str, value: &str) -> bool {
    let looks_like_a_token = value.len() >= SHORTEST_TOKEN
        && value.chars().all(|character| character.is_ascii_alphanumeric() || "-_+=".contains(character))
        && value.contains(|character: char| character.is_ascii_digit())
        && value.contains(|character: char| character.is_ascii_alphabetic());
    looks_like_a_token || (value.len() >= SHORTEST_SECRET && SECRET_NAME.is_match(name))
}

/// Masks what is written like a credential: the user and password in a URL, a labelled value, or a well-known token.
pub fn mask_credentials(text: &str) -> String {
    CREDENTIAL
        .replace_all(text, format!("${{scheme}}${{bearer}}${{label}}${{single}}${{double}}{MASK}${{at}}"))
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_secret_by_its_name_or_its_looks() {
        let variables = [
            ("DB_PASSWORD", "hunter2"),
            ("STRIPE_KEY", "hunter2-live"),
            ("UPLOADER", "a81b22c93d04e55f66"),
            ("GATEWAY", "busy, try later"),
            ("KEYBOARD", "dvorak"),
            ("USE_TOKEN", "1"),
        ];
        let secrets = Secrets::among(variables.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(secrets.mask("hunter2-live != hunter2 in a81b22c93d04e55f66"), "*** != *** in ***");
        assert_eq!(secrets.mask("1 dvorak: busy, try later"), "1 dvorak: busy, try later");
    }

    #[test]
    fn a_line_or_the_start_of_a_secret_is_masked_too() {
        let variables =
            [("SSH_PRIVATE_KEY", "first-line\nsecond-line\n"), ("MYSQL_PWD", "hunter2-live"), ("PWD", "/home/ada")];
        let secrets = Secrets::among(variables.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(secrets.mask("bad key first-line in /home/ada"), "bad key *** in /home/ada");
        assert_eq!(secrets.mask("denied for hunter2-l…"), "denied for ***");
    }

    #[test]
    fn credentials_are_masked_by_their_form() {
        for (message, masked) in [
            ("cannot reach postgres://shop:pw@db:5432/shop", "cannot reach postgres://***@db:5432/shop"),
            ("401 for /pay?api_key=abc123&page=2", "401 for /pay?api_key=***&page=2"),
            ("assert {'password': 'letmein'} == {}", "assert {'password': '***'} == {}"),
            ("no postgres://shop:p@ss/word@db or redis://:pw@host", "no postgres://***@db or redis://***@host"),
            ("AWS_SECRET_ACCESS_KEY=abcd1234 SECRET_KEY=abcd", "AWS_SECRET_ACCESS_KEY=*** SECRET_KEY=***"),
            ("Authorization: Basic YWRhOnB3ZA== sk_live_0123456789ab", "Authorization: Basic *** ***"),
            (r#"password="open sesame" secret: 'a, "b" c' ok"#, r#"password="***" secret: '***' ok"#),
            ("sent Bearer abcdefgh12", "sent Bearer ***"),
            ("bad credentials ghp_0123456789abcdef", "bad credentials ***"),
            ("assert token == 'x' at http://shop/a@b", "assert token == 'x' at http://shop/a@b"),
        ] {
            assert_eq!(mask_credentials(message), masked);
        }
    }
}
