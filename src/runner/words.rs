//! Helpers for writing command lines.

/// Owned copies of a command's words.
pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

/// Escapes text for the pattern syntax that Go and JavaScript share.
pub fn escape_pattern(text: &str) -> String {
    const SPECIAL: &str = r"\.+*?()|[]{}^$";
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if SPECIAL.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Titles without what joins them, which for RSpec is a space, or nothing before `#total` or `::LIMIT`. Quotes and
/// backslashes go too, since the source may spell them in several ways.
pub fn without_joints(titles: &str) -> String {
    titles.replace("::", "").replace([' ', '\\', '"', '\''], "")
}

/// Takes a namesake's number off its name, as in `adds #2`. The first of a name has none.
pub fn split_off_number(name: &str) -> (&str, u32) {
    let numbered = name.rsplit_once(" #").and_then(|(rest, number)| Some((rest, number.parse().ok()?)));
    numbered.unwrap_or((name, 1))
}

/// The command that runs `command` with one more variable.
pub fn with_variable(name: &str, value: u32, command: Vec<String>) -> Vec<String> {
    [vec!["env".to_owned(), format!("{name}={value}")], command].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use regex::Regex;

    #[test]
    fn an_escaped_text_matches_itself() {
        let alphabet: Vec<char> = r"ab é/-\.+*?()|[]{}^$".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let text: String = (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let pattern = Regex::new(&format!("^{}$", escape_pattern(&text))).unwrap();
            assert!(pattern.is_match(&text), "{text}");
            assert!(!pattern.is_match(&format!("{text}a")), "{text}");
        }
    }
}
