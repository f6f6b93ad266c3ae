//! A long text that can be scrolled and searched, in its own colours.

use super::reply::{Keystroke, Reply, Viewport};
use crate::model::text;
use crate::tui::action::{Action, Movement};
use crate::tui::field::Field;
use ansi_to_tui::IntoText;
use crossterm::event::KeyCode;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use std::ops::Range;

/// Runners draw rules across their output with these characters.
const RULE_STARTS: [&str; 3] = ["====", "____", "----"];

pub struct Page {
    pub title: String,
    lines: Vec<Line<'static>>,
}

impl Page {
    pub fn new(title: impl Into<String>, text: &str) -> Self {
        Self { title: title.into(), lines: coloured_lines(text) }
    }
}

/// Untrusted output as lines that keep their colours, and no other escape sequence.
pub fn coloured_lines(output: &str) -> Vec<Line<'static>> {
    match text::keeping_colours(output).into_text() {
        Ok(parsed) => parsed.lines,
        Err(_) => text::clean(output).lines().map(|line| Line::raw(line.to_owned())).collect(),
    }
}

pub struct Pager {
    pub page: Page,
    /// Another view of the same thing, to which the compare key switches.
    pub alternative: Option<Page>,
    pub query: Field,
    pub is_typing: bool,
    /// The page is a test's story, and closes for the key of a next step.
    is_story: bool,
    /// The first row in view.
    top: usize,
}

/// One row on the screen. A long line is wrapped into several.
struct Row {
    line_index: usize,
    bytes: Range<usize>,
}

/// The part of a page that is in view.
pub struct VisibleRows {
    pub lines: Vec<Line<'static>>,
    pub top: usize,
    /// How many rows the whole page has.
    pub total: usize,
}

impl Pager {
    pub fn new(page: Page, alternative: Option<Page>) -> Self {
        Self { page, alternative, query: Field::default(), is_typing: false, is_story: false, top: 0 }
    }

    pub fn of_story(page: Page) -> Self {
        Self { is_story: true, ..Self::new(page, None) }
    }

    /// The page without its colours.
    pub fn plain_text(&self) -> String {
        self.page.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.code() == KeyCode::Esc {
            if !self.is_typing && self.query.is_empty() {
                return Reply::Close;
            }
            self.is_typing = false;
            self.query = Field::default();
            return Reply::Stay;
        }
        if self.is_typing {
            self.type_query(key, viewport);
            return Reply::Stay;
        }
        let takes_steps = self.is_story && self.query.is_empty();
        match (key.code(), key.action) {
            (_, Some(action)) if takes_steps && action.follows_from_a_story() => return Reply::Act(action),
            (_, Some(Action::Filter)) => {
                self.is_typing = true;
                self.query = Field::default();
            }
            (KeyCode::Char('n'), _) => self.go_to_match_from(self.top + 1, viewport),
            (KeyCode::Char('N'), _) => self.go_to_previous_match(viewport),
            (_, Some(Action::Compare)) => self.switch_pages(),
            (_, Some(Action::Move(movement))) => self.scroll(movement, viewport),
            (_, Some(action @ (Action::Copy | Action::Save | Action::Edit))) => return Reply::ActOnPage(action),
            _ if key.closes_page() => return Reply::Close,
            _ => {}
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.query.paste(text);
        }
    }

    pub fn scroll(&mut self, movement: Movement, viewport: Viewport) {
        self.top = movement.scroll(self.top, self.rows(viewport.columns).len(), viewport.rows);
    }

    /// Scrolls until the first row with these words is two thirds of the way down, below what led up to it.
    pub fn reveal(&mut self, words: &str, viewport: Viewport) {
        if let Some(row) = self.rows_with(words, viewport.columns).first() {
            self.top = row.saturating_sub(viewport.rows * 2 / 3);
        }
    }

    fn type_query(&mut self, key: Keystroke, viewport: Viewport) {
        if key.is_enter() {
            self.is_typing = false;
        } else {
            self.query.handle_key(key.event);
            self.go_to_match_from(self.top, viewport);
        }
    }

    /// Goes to the first match at or after a row, and from the end of the page round to its start.
    fn go_to_match_from(&mut self, first_row: usize, viewport: Viewport) {
        let matches = self.rows_with(self.query.text(), viewport.columns);
        if let Some(&row) = matches.iter().find(|&&row| row >= first_row).or(matches.first()) {
            self.top = row;
        }
    }

    fn go_to_previous_match(&mut self, viewport: Viewport) {
        let matches = self.rows_with(self.query.text(), viewport.columns);
        if let Some(&row) = matches.iter().rfind(|&&row| row < self.top).or(matches.last()) {
            self.top = row;
        }
    }

    fn switch_pages(&mut self) {
        if let Some(alternative) = &mut self.alternative {
            std::mem::swap(&mut self.page, alternative);
            self.top = 0;
        }
    }

    fn rows(&self, columns: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        for (line_index, line) in self.page.lines.iter().enumerate() {
            let line = line.to_string();
            for piece in text::wrap(shorten_rule(&line, columns), columns) {
                // Each piece is a slice of the line, so its address says where in the line it starts.
                let start = piece.as_ptr().addr() - line.as_ptr().addr();
                rows.push(Row { line_index, bytes: start..start + piece.len() });
            }
        }
        rows
    }

    /// The bytes of a line at which the words are found. Case counts only if the words have a capital.
    fn matches_in(&self, line_index: usize, words: &str) -> Vec<Range<usize>> {
        if words.is_empty() {
            return Vec::new();
        }
        let mut line = self.page.lines[line_index].to_string();
        if !words.contains(char::is_uppercase) {
            line.make_ascii_lowercase();
        }
        line.match_indices(words).map(|(start, found)| start..start + found.len()).collect()
    }

    /// The indices of the rows on which the words begin.
    pub fn rows_with(&self, words: &str, columns: usize) -> Vec<usize> {
        let mut indices = Vec::new();
        for (index, row) in self.rows(columns).iter().enumerate() {
            if self.matches_in(row.line_index, words).iter().any(|found| row.bytes.contains(&found.start)) {
                indices.push(index);
            }
        }
        indices
    }

    /// The rows in view, with whatever matches the query in the style `highlight`.
    pub fn visible_rows(&self, viewport: Viewport, highlight: Style) -> VisibleRows {
        let rows = self.rows(viewport.columns);
        let top = self.top.min(rows.len().saturating_sub(viewport.rows));
        let lines = rows.iter().skip(top).take(viewport.rows).map(|row| self.styled_row(row, highlight)).collect();
        VisibleRows { lines, top, total: rows.len() }
    }

    fn styled_row(&self, row: &Row, highlight: Style) -> Line<'static> {
        let matches = self.matches_in(row.line_index, self.query.text());
        let mut spans: Vec<Span> = Vec::new();
        let mut span_start = 0;
        for span in &self.page.lines[row.line_index].spans {
            for (offset, character) in span.content.char_indices() {
                let byte = span_start + offset;
                if !row.bytes.contains(&byte) {
                    continue;
                }
                let is_match = matches.iter().any(|found| found.contains(&byte));
                let style = if is_match { span.style.patch(highlight) } else { span.style };
                match spans.last_mut() {
                    Some(last) if last.style == style => last.content.to_mut().push(character),
                    _ => spans.push(Span::styled(character.to_string(), style)),
                }
            }
            span_start += span.content.len();
        }
        Line::from(spans)
    }
}

/// A runner's rule is as wide as the runner's terminal, and would take two rows here if it were not cut.
fn shorten_rule(line: &str, columns: usize) -> &str {
    let Some(rule) = RULE_STARTS.iter().find(|rule| line.starts_with(**rule)) else { return line };
    match line.split_at_checked(columns) {
        Some((fitting, overflow)) if overflow.chars().all(|character| rule.starts_with(character)) => fitting,
        _ => line,
    }
}
