//! Looks up the texts of findings and verdicts, which each language keeps in a file in `catalog/`.

use crate::detect::RULES;
use crate::model::Lang;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::LazyLock;

type Catalog = HashMap<String, String>;

const ENGLISH_YAML: &str = include_str!("catalog/en.yml");
const TURKISH_YAML: &str = include_str!("catalog/tr.yml");

static ENGLISH: LazyLock<Catalog> = LazyLock::new(|| parse(ENGLISH_YAML));
static TURKISH: LazyLock<Catalog> = LazyLock::new(|| parse(TURKISH_YAML));

// This is checked while compiling, so a new rule cannot be built without its texts.
const _: () = assert!(
    covers_every_rule(ENGLISH_YAML) && covers_every_rule(TURKISH_YAML),
    "each rule needs ID.title, ID.finds, ID.spares and ID.suggestion in every file in src/output/catalog"
);

/// The variables that name the locale. The first that is set decides.
const LOCALE_VARIABLES: [&str; 3] = ["LC_ALL", "LC_MESSAGES", "LANG"];

fn parse(yaml: &str) -> Catalog {
    serde_yaml::from_str(yaml).expect("a test checks that every catalog can be read")
}

/// Whether a catalog has four keys for each rule. A `const fn` can use neither iterators nor the YAML parser.
const fn covers_every_rule(yaml: &str) -> bool {
    const TEXTS_PER_RULE: usize = 4;
    let mut index = 0;
    while index < RULES.len() && count_keys_under(RULES[index].id, yaml) == TEXTS_PER_RULE {
        index += 1;
    }
    index == RULES.len()
}

/// How many lines start with `name` and a dot.
const fn count_keys_under(name: &str, yaml: &str) -> usize {
    let mut count = 0;
    let mut rest = yaml.as_bytes();
    while !rest.is_empty() {
        let mut unmatched = name.as_bytes();
        while let [expected, name_tail @ ..] = unmatched
            && let [found, tail @ ..] = rest
            && *expected == *found
        {
            unmatched = name_tail;
            rest = tail;
        }
        if unmatched.is_empty() && matches!(rest, [b'.', ..]) {
            count += 1;
        }
        while let [byte, tail @ ..] = rest {
            rest = tail;
            if *byte == b'\n' {
                break;
            }
        }
    }
    count
}

impl Lang {
    /// The language of the user's locale, or English if it has no catalog.
    pub fn of_locale() -> Self {
        let mut values = LOCALE_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
        let locale = values.find(|value| !value.is_empty()).unwrap_or_default();
        let language = locale.split(['_', '-', '.']).next().unwrap_or_default();
        language.parse().unwrap_or_default()
    }

    fn catalog(self) -> &'static Catalog {
        match self {
            Self::English => &ENGLISH,
            Self::Turkish => &TURKISH,
        }
    }

    /// The text for a key. An unknown key, such as that of a team's own rule, gives an empty text.
    pub fn text(self, key: &str) -> &'static str {
        self.catalog().get(key).map_or("", String::as_str)
    }

    /// The text for a key, with each `{name}` replaced by its value. Braces inside a value are left as they are.
    pub fn fill(self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let value_of = |wanted: &str| values.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value);
        let mut pieces = self.text(key).split('{');
        let mut filled = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            if let Some((name, rest)) = piece.split_once('}')
                && let Some(value) = value_of(name)
            {
                filled += &format!("{value}{rest}");
            } else {
                filled.push('{');
                filled += piece;
            }
        }
        filled
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};

    fn placeholders_by_key(lang: Lang) -> BTreeMap<&'static str, BTreeSet<&'static str>> {
        let placeholders = |text: &'static str| text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        lang.catalog().iter().map(|(key, text)| (key.as_str(), placeholders(text).collect())).collect()
    }

    #[test]
    fn every_catalog_has_every_text_with_its_placeholders() {
        for &lang in Lang::ALL {
            assert_eq!(placeholders_by_key(lang), placeholders_by_key(Lang::English));
        }
    }

    #[test]
    fn every_rule_has_its_texts() {
        for rule in RULES {
            for part in ["title", "suggestion", "finds", "spares"] {
                let key = format!("{}.{part}", rule.id);
                assert!(!Lang::English.text(&key).is_empty(), "{key} is missing");
            }
        }
    }

    #[test]
    fn a_value_is_never_taken_for_a_placeholder() {
        let filled = Lang::English.fill("note.errors", &[("errors", &"{runs}"), ("runs", &2), ("reason", &"{errors}")]);
        assert_eq!(filled, "{runs} of 2 attempts gave no result: {errors}");
    }
}
