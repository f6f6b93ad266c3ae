//! Builds the lines of a pane or a dialog from paragraphs and labelled facts, wrapped to its width.

use crate::model::text;
use crate::output::{Fact, Tone, Toned};
use crate::tui::settings::Theme;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

const LABEL_WIDTH: usize = 10;

/// Any text may be untrusted. It is cleaned as it is wrapped.
pub struct Sheet<'a> {
    theme: &'a Theme,
    pub columns: usize,
    pub lines: Vec<Line<'static>>,
}

impl<'a> Sheet<'a> {
    pub fn new(theme: &'a Theme, columns: usize) -> Self {
        Self { theme, columns, lines: Vec::new() }
    }

    /// The columns to the right of the labels.
    pub fn value_columns(&self) -> usize {
        self.columns.saturating_sub(LABEL_WIDTH)
    }

    pub fn blank_line(&mut self) {
        self.lines.push(Line::default());
    }

    pub fn paragraph(&mut self, text: &str) {
        self.styled_paragraph(Style::new(), text);
    }

    pub fn toned_paragraph(&mut self, tone: Tone, text: &str) {
        self.styled_paragraph(self.theme.tone(tone), text);
    }

    pub fn styled_paragraph(&mut self, style: Style, text: &str) {
        for line in wrap(text, self.columns) {
            self.lines.push(Line::styled(line, style));
        }
    }

    /// `start` stands before the first line, and the others are indented as far.
    pub fn indented_paragraph(&mut self, start: &str, style: Style, text: &str) {
        let indent = text::width(start);
        for (index, line) in wrap(text, self.columns.saturating_sub(indent)).into_iter().enumerate() {
            let start = text::pad(if index == 0 { start } else { "" }, indent);
            self.lines.push(Line::from(vec![Span::raw(start), Span::styled(line, style)]));
        }
    }

    /// The first lines, with an ellipsis at their end if more follow.
    pub fn first_lines(mut self, most: usize) -> Vec<Line<'static>> {
        if self.lines.len() <= most {
            return self.lines;
        }
        self.lines.truncate(most);
        if let Some(line) = self.lines.last_mut()
            && let Some(end) = line.spans.pop()
        {
            let room = self.columns.saturating_sub(line.width());
            line.push_span(Span::styled(text::fit(&format!("{}…", end.content), room), end.style));
        }
        self.lines
    }

    /// One line, cut short if it does not fit.
    pub fn single_line(&mut self, tone: Tone, text: &str) {
        self.lines.push(self.theme.span(tone, text::fit(&text::one_line(text), self.columns)).into());
    }

    pub fn fact(&mut self, label: &str, text: &str) {
        self.styled_fact(label, Style::new(), text);
    }

    pub fn facts(&mut self, facts: &[Fact]) {
        for fact in facts {
            self.fact(fact.label, &fact.text);
        }
    }

    pub fn toned_fact(&mut self, label: &str, toned: &Toned) {
        self.styled_fact(label, self.theme.tone(toned.tone), &toned.text);
    }

    /// A fact on one line, cut short if it does not fit.
    pub fn short_fact(&mut self, label: &str, text: &str) {
        let text = text::fit(&text::one_line(text), self.value_columns());
        self.labelled_spans(label, [Span::raw(text)]);
    }

    pub fn labelled_spans(&mut self, label: &str, spans: impl IntoIterator<Item = Span<'static>>) {
        let mut line = Line::from(self.theme.span(Tone::Quiet, text::pad(label, LABEL_WIDTH)));
        line.extend(spans);
        self.lines.push(line);
    }

    fn styled_fact(&mut self, label: &str, style: Style, text: &str) {
        for (index, line) in wrap(text, self.value_columns()).into_iter().enumerate() {
            self.labelled_spans(if index == 0 { label } else { "" }, [Span::styled(line, style)]);
        }
    }
}

fn wrap(untrusted: &str, columns: usize) -> Vec<String> {
    let clean = text::clean(untrusted);
    clean.split('\n').flat_map(|line| text::wrap(line, columns)).map(str::to_owned).collect()
}
