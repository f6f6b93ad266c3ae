//! Keeps a tool's answer small enough for an agent to read, and records all that was left out.

use crate::json::mcp::{Cut, Page};
use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

const DEFAULT_LIMIT: usize = 50;

/// Without a `limit`, a page also ends once its items have reached this size.
const DEFAULT_PAGE_BYTES: usize = 60_000;

const MOST_TEXT_CHARACTERS: usize = 4_000;

/// These lists have their oldest item first, so their end is the part to keep.
const OLDEST_FIRST: [&str; 3] = ["attempts", "campaigns", "log"];

/// These lists are the words of a command. A part of a command would be a different command, so they stay whole.
const COMMANDS: [&str; 3] = ["command", "reproducer", "runner_command"];

/// The part of the main list that the client asked for.
#[derive(Clone, Copy)]
pub struct Window {
    pub offset: usize,
    pub limit: Option<usize>,
}

impl Window {
    /// Cuts the answer's field `main_list` down to this window, and shortens all else in it that is long.
    pub fn page(self, answer: impl Serialize, main_list: &str) -> Result<Page> {
        let mut answer = serde_json::to_value(answer)?;
        let list = answer.get_mut(main_list).and_then(Value::as_array_mut);
        let items = std::mem::take(list.with_context(|| format!("the answer has no list `{main_list}`"))?);
        let total = items.len();

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let mut shortener = Shortener { most_items: limit.max(DEFAULT_LIMIT), cuts: Vec::new() };
        shortener.shorten(&mut answer, "");

        let mut shown = Vec::new();
        let mut bytes = 0;
        for mut item in items.into_iter().skip(self.offset).take(limit) {
            shortener.shorten(&mut item, &format!("/{main_list}/{}", shown.len()));
            bytes += item.to_string().len();
            shown.push(item);
            if self.limit.is_none() && bytes >= DEFAULT_PAGE_BYTES {
                break;
            }
        }

        let end = self.offset + shown.len();
        answer[main_list] = Value::Array(shown);
        Ok(Page { answer, total, next_offset: (end < total).then_some(end), cut: shortener.cuts })
    }
}

struct Shortener {
    most_items: usize,
    cuts: Vec<Cut>,
}

impl Shortener {
    /// `path` is the value's place in the result, as a JSON Pointer.
    fn shorten(&mut self, value: &mut Value, path: &str) {
        match value {
            Value::String(text) => self.shorten_text(text, path),
            Value::Array(items) => self.shorten_list(items, path),
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.shorten(field, &format!("{path}/{name}"));
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn shorten_list(&mut self, items: &mut Vec<Value>, path: &str) {
        let name = path.rsplit('/').next().unwrap_or_default();
        if COMMANDS.contains(&name) {
            return;
        }
        let total = items.len();
        if total > self.most_items {
            if OLDEST_FIRST.contains(&name) {
                items.drain(..total - self.most_items);
            } else {
                items.truncate(self.most_items);
            }
            self.cuts.push(Cut { path: path.into(), kept: items.len(), total });
        }
        for (index, item) in items.iter_mut().enumerate() {
            self.shorten(item, &format!("{path}/{index}"));
        }
    }

    /// Keeps both ends, because runners differ in whether they print the failure first or last.
    fn shorten_text(&mut self, text: &mut String, path: &str) {
        let total = text.chars().count();
        if total <= MOST_TEXT_CHARACTERS {
            return;
        }
        let half = MOST_TEXT_CHARACTERS / 2;
        let start: String = text.chars().take(half).collect();
        let end: String = text.chars().skip(total - half).collect();
        *text = format!("{start}\n[{} characters left out]\n{end}", total - MOST_TEXT_CHARACTERS);
        self.cuts.push(Cut { path: path.into(), kept: MOST_TEXT_CHARACTERS, total });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const FIRST_PAGE: Window = Window { offset: 0, limit: None };

    #[test]
    fn following_next_offset_gives_every_item_once() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..20 {
            let items: Vec<String> = (0..random.usize(..130))
                .map(|number| format!("{number}{}", "x".repeat(random.usize(..3000))))
                .collect();
            let limit = random.bool().then(|| random.usize(10..70));
            let mut seen = Vec::new();
            let mut next_offset = Some(0);
            while let Some(offset) = next_offset {
                let page = Window { offset, limit }.page(json!({"tests": items}), "tests").unwrap();
                assert_eq!(page.total, items.len());
                seen.extend(page.answer["tests"].as_array().unwrap().clone());
                next_offset = page.next_offset;
            }
            assert_eq!(seen, items);
        }
    }

    #[test]
    fn an_offset_past_the_end_gives_an_empty_last_page() {
        let window = Window { offset: usize::MAX, limit: Some(usize::MAX) };
        let page = window.page(json!({"tests": [1, 2]}), "tests").unwrap();
        assert_eq!(page.answer, json!({"tests": []}));
        assert_eq!(page.next_offset, None);
    }

    #[test]
    fn large_items_end_a_page_early() {
        let page = FIRST_PAGE.page(json!({"tests": vec!["x".repeat(3000); 50]}), "tests").unwrap();
        assert_eq!(page.next_offset, Some(20));
    }

    #[test]
    fn other_lists_keep_their_most_useful_end_and_commands_stay_whole() {
        let numbers: Vec<u32> = (0..80).collect();
        let answer = json!({"tests": [{"attempts": numbers, "reproducer": numbers}], "signatures": numbers});
        let page = FIRST_PAGE.page(answer, "tests").unwrap();
        assert_eq!(page.answer["signatures"], json!(numbers[..50]));
        assert_eq!(page.answer["tests"][0], json!({"attempts": numbers[30..], "reproducer": numbers}));
        let paths: Vec<&str> = page.cut.iter().map(|cut| cut.path.as_str()).collect();
        assert_eq!(paths, ["/signatures", "/tests/0/attempts"]);
    }

    #[test]
    fn a_long_text_keeps_both_ends() {
        let output = format!("first{}last", "漢".repeat(10_000));
        let page = FIRST_PAGE.page(json!({"tests": [output]}), "tests").unwrap();
        let shortened = page.answer["tests"][0].as_str().unwrap();
        assert!(shortened.starts_with("first") && shortened.ends_with("last"));
        assert!(shortened.contains("[6009 characters left out]"));
    }
}
