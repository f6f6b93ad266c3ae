//! The patterns by which Surefire and Failsafe include and exclude classes.

use regex::Regex;

pub struct Patterns(Vec<Regex>);

impl Patterns {
    /// Each list has one pattern, or several with commas between them. A broken pattern matches nothing.
    pub fn new<'a>(lists: impl IntoIterator<Item = &'a str>) -> Self {
        let patterns = lists.into_iter().flat_map(|list| list.split(','));
        Self(patterns.filter_map(|pattern| Regex::new(&expression_for(pattern.trim())).ok()).collect())
    }

    /// The class is given with its package.
    pub fn match_class(&self, class: &str) -> bool {
        let file = format!("{}.class", class.replace('.', "/"));
        self.0.iter().any(|expression| expression.is_match(&file))
    }
}

fn expression_for(pattern: &str) -> String {
    if let Some(expression) = pattern.strip_prefix("%regex[").and_then(|rest| rest.strip_suffix(']')) {
        return format!("^(?:{expression})$");
    }
    let name = [".java", ".class", ".*"].iter().fold(pattern, |name, ending| name.trim_end_matches(ending));
    let escaped = regex::escape(&name.replace('.', "/"));
    let with_folders = escaped.replace(r"\*\*/", "(.*/)?").replace(r"\*\*", ".*");
    format!(r"^(.*/)?{}\.class$", with_folders.replace(r"\*", "[^/]*").replace(r"\?", "[^/]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_surefire_reads_them() {
        let matches = |pattern| Patterns::new([pattern]).match_class("shop.it.PayIT");
        for pattern in ["**/*IT.java", "*IT", "shop/**/Pay*", "**/it/**", "shop.it.*IT", "%regex[.*/Pay.*]", "PayI?.*"]
        {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["**/IT*.java", "shop/*IT.java", "ayIT", "%regex[Pay.*]", "%regex[(]"] {
            assert!(!matches(pattern), "{pattern}");
        }
    }
}
