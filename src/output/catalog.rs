//! The texts of findings and verdicts, from catalog files.

use crate::model::words;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::OnceLock;

words! {
    #[derive(Default)]
    Lang {
        #[default]
        English = "en",
    }
}

impl Lang {
    fn catalog(self) -> &'static HashMap<String, String> {
        static LOADED: [OnceLock<HashMap<String, String>>; Lang::ALL.len()] =
            [const { OnceLock::new() }; Lang::ALL.len()];
        let source = match self {
            Self::English => include_str!("catalog/en.yml"),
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
