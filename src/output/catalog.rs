//! The texts of findings and verdicts, from catalog files.

use crate::model::Lang;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::OnceLock;

impl Lang {
    /// The first of the locale variables that is set decides.
    pub fn of_locale() -> Self {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
        locale.and_then(|locale| locale.split(['_', '-', '.']).next()?.parse().ok()).unwrap_or_default()
    }

    fn catalog(self) -> &'static HashMap<String, String> {
        static LOADED: [OnceLock<HashMap<String, String>>; Lang::ALL.len()] =
            [const { OnceLock::new() }; Lang::ALL.len()];
        let source = match self {
            Self::English => include_str!("catalog/en.yml"),
            Self::Turkish => include_str!("catalog/tr.yml"),
        };
        LOADED[self as usize].get_or_init(|| serde_yaml::from_str(source).unwrap_or_default())
    }

    pub fn text(self, key: &str) -> &'static str {
        self.catalog().get(key).map_or("", String::as_str)
    }

    /// Fills each `{name}` once, so that a value is never taken for a placeholder.
    pub fn fill(self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let mut pieces = self.text(key).split('{');
        let mut text = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let known = piece
                .split_once('}')
                .and_then(|(name, rest)| Some((values.iter().find(|(it, _)| *it == name)?.1, rest)));
            text += &known.map_or_else(|| format!("{{{piece}"), |(value, rest)| format!("{value}{rest}"));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_catalog_has_every_text_with_its_placeholders() {
        let shape = |lang: Lang| -> BTreeSet<(&str, BTreeSet<&str>)> {
            let placeholders =
                |text: &'static str| text.split('{').skip(1).filter_map(|rest| rest.split('}').next()).collect();
            lang.catalog().iter().map(|(key, text)| (&**key, placeholders(text))).collect()
        };
        assert_eq!(shape(Lang::Turkish), shape(Lang::English));
        for rule in crate::detect::RULES {
            assert!(
                ["title", "suggestion", "finds", "spares"]
                    .iter()
                    .all(|part| !Lang::English.text(&format!("{}.{part}", rule.id)).is_empty())
            );
        }
    }
}
