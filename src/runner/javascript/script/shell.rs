//! Splits the text of a package's script into commands and words, as far as that can be done without a shell.

use regex::{Captures, Regex};
use std::sync::LazyLock;

/// The longer operators come first, so that `&&` is not taken for `&`.
const OPERATORS: [&str; 12] = ["&&", "||", "2>&1", "2>", "&>", ">&", ";", "\n", "|", "&", ">", "<"];

/// A script that has one of these cannot be run a command at a time.
const KEYWORDS: [&str; 9] = ["if", "for", "while", "until", "case", "{", "!", "trap", "function"];

/// `$NAME`, `${NAME}` and `${NAME:-default}`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?<bare>\w+)|\$\{(?<name>\w+)(?::?-(?<default>[^}]*))?\}").expect("a valid pattern")
});

/// One word of a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// The word as the script has it, for a shell to expand.
    pub source: String,
    /// The word without its quotes.
    pub text: String,
}

impl Word {
    fn parse(source: &str) -> Self {
        let pieces = shell_words::split(source).unwrap_or_default();
        Self { source: source.into(), text: pieces.join(" ") }
    }

    /// A word that a shell leaves as it is.
    pub fn literal(text: &str) -> Self {
        let is_plain = |character: char| character.is_alphanumeric() || "-_=./:,@".contains(character);
        let is_safe = !text.is_empty() && text.chars().all(is_plain);
        Self { source: if is_safe { text.into() } else { shell_words::quote(text).into() }, text: text.into() }
    }

    /// The name and the value, if the word is `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (name, value) = self.text.split_once('=')?;
        let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_name.then_some((name, value))
    }

    /// The text with its variables filled in, or `None` if it takes a command to work out.
    pub fn expanded(&self, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
        let is_single_quoted = self.source.ends_with('\'');
        if is_single_quoted {
            return Some(self.text.clone());
        }
        if self.text.contains("$(") || self.text.contains('`') {
            return None;
        }
        let value = |found: &Captures| {
            let group = |name: &str| found.name(name).map(|group| group.as_str());
            let name = group("bare").or(group("name")).unwrap_or_default();
            variable(name).unwrap_or_else(|| group("default").unwrap_or_default().into())
        };
        Some(VARIABLE.replace_all(&self.text, value).into_owned())
    }
}

/// The text of a command that has these words.
pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" ")
}

/// What stands between one `&&` or `;` and the next.
#[derive(Debug, PartialEq)]
pub struct Command {
    pub source: String,
    /// The words before any pipe, redirection or `||`. There are none if only a shell can tell what runs.
    pub words: Vec<Word>,
    /// The text from the first pipe on.
    pub pipe: Option<String>,
    /// A `;` comes after it, so the script's exit code does not depend on it.
    pub may_fail: bool,
}

/// The commands of a script, in order. A script that cannot be split is one command.
pub fn commands(script: &str) -> Vec<Command> {
    let whole = || vec![Command { source: script.trim().into(), words: Vec::new(), pipe: None, may_fail: false }];
    tokens(script).and_then(|tokens| split(script, &tokens)).unwrap_or_else(whole)
}

struct Token<'a> {
    start: usize,
    text: &'a str,
    is_operator: bool,
}

fn split(script: &str, tokens: &[Token]) -> Option<Vec<Command>> {
    let is_one_of = |token: &Token, operators: &[&str]| token.is_operator && operators.contains(&token.text);
    // A command in the background serves those after it, so they must share a shell.
    if tokens.iter().any(|token| is_one_of(token, &["&"])) {
        return None;
    }
    let mut commands: Vec<Command> = Vec::new();
    let mut stops_at_errors = false;
    for list in tokens.split(|token| is_one_of(token, &[";", "\n"])).filter(|list| !list.is_empty()) {
        for earlier in &mut commands {
            earlier.may_fail = !stops_at_errors;
        }
        for command in list.split(|token| is_one_of(token, &["&&"])) {
            let (first, last) = (command.first()?, command.last()?);
            if KEYWORDS.contains(&first.text) {
                return None;
            }
            let end = last.start + last.text.len();
            let source = &script[first.start..end];
            let pipe = command.iter().find(|token| is_one_of(token, &["|"])).map(|bar| script[bar.start..end].into());
            stops_at_errors |= source.starts_with("set -e");
            let words = command.iter().take_while(|token| !token.is_operator).map(|token| Word::parse(token.text));
            commands.push(Command { source: source.into(), words: words.collect(), pipe, may_fail: false });
        }
    }
    Some(commands)
}

/// Returns `None` if a quote or a parenthesis is left open.
fn tokens(script: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = script.trim_start_matches([' ', '\t']);
    while !rest.is_empty() && !rest.starts_with('#') {
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        let length = operator.map(|operator| operator.len()).or_else(|| word_length(rest))?;
        tokens.push(Token { start: script.len() - rest.len(), text: &rest[..length], is_operator: operator.is_some() });
        rest = rest[length..].trim_start_matches([' ', '\t']);
    }
    // What follows a comment on a later line has not been read.
    (!rest.contains('\n')).then_some(tokens)
}

/// The length of the word that `text` begins with. Whatever is in quotes or parentheses is part of it.
fn word_length(text: &str) -> Option<usize> {
    let mut closers: Vec<char> = Vec::new();
    let mut characters = text.char_indices();
    while let Some((position, character)) = characters.next() {
        match (closers.last().copied(), character) {
            (Some(closer), _) if closer == character => drop(closers.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (Some('"'), '(') if text[..position].ends_with('$') => closers.push(')'),
            (Some('"'), _) => {}
            (_, '\'' | '"' | '`') => closers.push(character),
            (_, '(') => closers.push(')'),
            (None, ' ' | '\t' | '\n' | ';' | '|' | '&' | '<' | '>') => return Some(position),
            _ => {}
        }
    }
    closers.is_empty().then_some(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources(script: &str) -> Vec<String> {
        commands(script).into_iter().map(|command| command.source).collect()
    }

    #[test]
    fn operators_inside_quotes_and_parentheses_split_nothing() {
        let script = r#"a "x && y" 'z;' && b $(c | d; e) 2>&1 | f || g&&(h && i)"#;
        assert_eq!(sources(script), [r#"a "x && y" 'z;'"#, "b $(c | d; e) 2>&1 | f || g", "(h && i)"]);
        assert_eq!(join(&commands(script)[1].words), "b $(c | d; e)");
    }

    #[test]
    fn only_the_last_list_decides_the_exit_code() {
        let may_fail = |script| commands(script).iter().map(|command| command.may_fail).collect::<Vec<_>>();
        assert_eq!(may_fail("a && b; c && d;"), [true, true, false, false]);
        assert_eq!(may_fail("set -e; a; b"), [false, false, false]);
    }

    #[test]
    fn what_needs_one_shell_stays_whole() {
        for script in ["serve & jest", "if a; then jest; fi", "jest 'open", "a && && b"] {
            assert_eq!(
                commands(script),
                [Command { source: script.into(), words: Vec::new(), pipe: None, may_fail: false }]
            );
        }
    }

    #[test]
    fn variables_are_filled_in() {
        let expanded = |source| Word::parse(source).expanded(|name| (name == "A").then(|| "1".into()));
        assert_eq!(expanded(r#""$A ${B:-2}$B""#).as_deref(), Some("1 2"));
        assert_eq!(expanded("'$A'").as_deref(), Some("$A"));
        assert_eq!(expanded("$(date)"), None);
    }

    #[test]
    fn any_text_is_split_into_pieces_of_itself() {
        let pieces = ["a", "é", " ", "&", "|", ";", "'", "\"", "(", ")", "$", "\\", "`", ">", "2", "#", "\n"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let script: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(sources(&script).iter().all(|source| script.contains(source)), "{script}");
        }
    }
}
