//! A long text that can be scrolled and searched, in its own colours.

use super::action::Action;
use super::field::Field;
use crate::model::text;
use ansi_to_tui::IntoText;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use std::ops::Range;

#[derive(Default)]
pub struct Pager {
    pub title: String,
    lines: Vec<Line<'static>>,
    /// Another view of the same thing, with its title.
    other: Option<(String, Vec<Line<'static>>)>,
    pub top: usize,
    pub query: Field,
    pub is_typing: bool,
}

pub fn coloured_lines(output: &str) -> Vec<Line<'static>> {
    let parsed = text::keeping_colours(output).into_text().map(|text| text.lines);
    parsed.unwrap_or_else(|_| text::clean(output).lines().map(|line| Line::raw(line.to_owned())).collect())
}

impl Pager {
    pub fn new(title: impl Into<String>, output: &str) -> Self {
        Self { title: title.into(), lines: coloured_lines(output), ..Self::default() }
    }

    pub fn beside(self, other: Option<(String, String)>) -> Self {
        Self { other: other.map(|(title, output)| (title, coloured_lines(&output))), ..self }
    }

    pub fn has_other(&self) -> bool {
        self.other.is_some()
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    /// Each row on screen: its line, and which bytes of it.
    fn rows(&self, columns: usize) -> Vec<(usize, Range<usize>)> {
        let rows = self.lines.iter().enumerate().flat_map(|(at, line)| {
            let line = line.to_string();
            // A runner's rule, as wide as its terminal, would take two rows here.
            let is_rule = ["====", "____", "----"].iter().any(|it| {
                line.starts_with(it) && line.get(columns..).is_some_and(|over| over.chars().all(|c| it.starts_with(c)))
            });
            let line = if is_rule { line[..columns].to_owned() } else { line };
            let start = |piece: &str| piece.as_ptr().addr() - line.as_ptr().addr();
            Vec::from_iter(
                text::wrap(&line, columns).into_iter().map(|piece| (at, start(piece)..start(piece) + piece.len())),
            )
        });
        rows.collect()
    }

    /// Case counts only if the words have a capital.
    fn found_in(&self, at: usize, words: &str) -> Vec<Range<usize>> {
        let mut line = self.lines[at].to_string();
        if !words.contains(char::is_uppercase) {
            line.make_ascii_lowercase();
        }
        line.match_indices(words).filter(|_| !words.is_empty()).map(|(at, it)| at..at + it.len()).collect()
    }

    /// The rows on which the words begin.
    pub fn hits(&self, words: &str, columns: usize) -> Vec<usize> {
        let rows = self.rows(columns).into_iter().enumerate();
        rows.filter(|(_, (at, bytes))| self.found_in(*at, words).iter().any(|it| bytes.contains(&it.start)))
            .map(|(row, _)| row)
            .collect()
    }

    /// How many rows there are, and those from `top` on, with what was searched for in `found`.
    pub fn page(&self, (columns, height): (usize, usize), found: Style) -> (usize, usize, Vec<Line<'static>>) {
        let rows = self.rows(columns);
        let top = self.top.min(rows.len().saturating_sub(height));
        let row = |(at, bytes): &(usize, Range<usize>)| {
            let (hits, mut offset, mut spans) = (self.found_in(*at, self.query.text()), 0, Vec::<Span>::new());
            for span in &self.lines[*at].spans {
                for (index, c) in span.content.char_indices().filter(|(index, _)| bytes.contains(&(offset + index))) {
                    let style = if hits.iter().any(|hit| hit.contains(&(offset + index))) {
                        span.style.patch(found)
                    } else {
                        span.style
                    };
                    match spans.last_mut().filter(|last| last.style == style) {
                        Some(last) => last.content.to_mut().push(c),
                        None => spans.push(Span::styled(c.to_string(), style)),
                    }
                }
                offset += span.content.len();
            }
            Line::from(spans)
        };
        (rows.len(), top, rows.iter().skip(top).take(height).map(row).collect())
    }

    pub fn scroll(&mut self, action: Action, (columns, height): (usize, usize)) {
        let count = (self.rows(columns).len() + 1).saturating_sub(height);
        self.top = action.moved(self.top.min(count.saturating_sub(1)), count, height).unwrap_or(self.top);
    }

    /// Says whether the key was one of its own.
    pub fn key(&mut self, key: KeyEvent, action: Option<Action>, room: (usize, usize)) -> bool {
        let top = self.top;
        match (key.code, action) {
            (KeyCode::Esc, _) if self.is_typing || !self.query.text().is_empty() => {
                (self.is_typing, self.query) = Default::default()
            }
            (KeyCode::Enter, _) if self.is_typing => self.is_typing = false,
            _ if self.is_typing => {
                self.query.key(key);
                let hits = self.hits(self.query.text(), room.0);
                self.top = hits.iter().find(|row| **row >= top).or(hits.first()).copied().unwrap_or(top);
            }
            (_, Some(Action::Filter)) => (self.is_typing, self.query) = (true, Field::default()),
            (KeyCode::Char(way @ ('n' | 'N')), _) => {
                let hits = self.hits(self.query.text(), room.0);
                let next = if way == 'n' {
                    hits.iter().find(|row| **row > top).or(hits.first())
                } else {
                    hits.iter().rfind(|row| **row < top).or(hits.last())
                };
                self.top = next.copied().unwrap_or(top);
            }
            (_, Some(Action::Compare)) if self.other.is_some() => {
                self.other = self.other.take().map(|(title, lines)| {
                    (std::mem::replace(&mut self.title, title), std::mem::replace(&mut self.lines, lines))
                });
                self.top = 0;
            }
            (_, Some(action)) if action.is_movement() => self.scroll(action, room),
            _ => return false,
        }
        true
    }
}
