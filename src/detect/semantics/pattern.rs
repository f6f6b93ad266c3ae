//! Patterns for the dotted paths of calls.

/// A list of patterns, each of which is matched against a whole path:
///
/// - `time.sleep` matches only itself.
/// - `*.wait`, `rand.*` and `cy.*.wait` have one `*`, which stands for any text.
/// - `*assert*` matches every path that holds the word.
pub type Patterns = &'static [&'static str];

pub fn matches_any(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, path))
}

fn matches(pattern: &str, path: &str) -> bool {
    // Nearly every pattern is ruled out by one of its ends, and that is most of what a scan spends on patterns.
    let differ = |wanted: Option<u8>, found: Option<u8>| wanted != found && wanted != Some(b'*');
    if differ(pattern.bytes().next(), path.bytes().next()) || differ(pattern.bytes().last(), path.bytes().last()) {
        return false;
    }
    // Patterns are so short that a plain loop finds the star sooner than `str::find` does.
    let Some(star) = pattern.bytes().position(|byte| byte == b'*') else { return pattern == path };
    let prefix = &pattern[..star];
    let suffix = &pattern[star + 1..];
    if prefix.is_empty()
        && let Some(word) = suffix.strip_suffix('*')
    {
        return path.contains(word);
    }
    path.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_is_anchored_at_both_ends() {
        assert!(matches("time.sleep", "time.sleep"));
        assert!(!matches("time.sleep", "mytime.sleep"));
        assert!(matches("*.wait", "a().wait"));
        assert!(!matches("*.wait", "a.waiter"));
    }

    #[test]
    fn the_two_sides_of_a_star_do_not_overlap() {
        assert!(matches("a.*.b", "a.x.b"));
        assert!(!matches("a.*.b", "a.b"));
    }

    #[test]
    fn a_word_between_stars_may_be_anywhere() {
        assert!(matches("*.to.*", "expect().to.eq"));
        assert!(!matches("*.to.*", "expect().toBe"));
    }
}
