//! The dashboard's building blocks: tables, their cells and paragraphs.

use crate::model::Millis;
use crate::output::style::{Tone, Toned};
use crate::output::{escape, phrases};

/// The class in page.css that colours a tone.
pub fn class_of(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "Good",
        Tone::Bad => "Bad",
        Tone::Warning => "Warning",
        Tone::Accent => "Accent",
        Tone::Quiet => "Quiet",
        Tone::Strong => "Strong",
    }
}

pub fn quiet_paragraph(untrusted: &str) -> String {
    format!(r#"<p class="Quiet">{}</p>"#, escape::xml(untrusted))
}

/// A `td` element. The space after it keeps the page's filter from matching across two cells.
pub struct Cell(String);

impl Cell {
    /// Text that stays on one line.
    pub fn short(untrusted: &str) -> Self {
        Self(format!("<td>{}</td> ", escape::xml(untrusted)))
    }

    /// Text that may wrap.
    pub fn long(untrusted: &str) -> Self {
        Self(format!(r#"<td class="long">{}</td> "#, escape::xml(untrusted)))
    }

    /// A test's name that may wrap. Its markup is not escaped, so it must be flakelab's own.
    pub fn test(markup: &str) -> Self {
        Self(format!(r#"<td class="long">{markup}</td> "#))
    }

    pub fn toned(untrusted: &Toned) -> Self {
        Self(format!(r#"<td class="{}">{}</td> "#, class_of(untrusted.tone), escape::xml(&untrusted.text)))
    }

    /// A cell that sorts by a number. Its markup is not escaped, so it must be flakelab's own.
    pub fn sorted_by(key: f64, markup: &str) -> Self {
        Self(format!(r#"<td data-key="{key}">{markup}</td> "#))
    }

    pub fn count(count: u32) -> Self {
        Self::sorted_by(count.into(), &count.to_string())
    }

    pub fn time(time: Millis) -> Self {
        Self::sorted_by(time as f64, &phrases::date_and_time(time))
    }
}

/// A section that holds a table. None of its fields is escaped.
pub struct Table<const COLUMNS: usize> {
    pub id: &'static str,
    pub title: &'static str,
    pub headings: [&'static str; COLUMNS],
    /// What is shown in place of a table without rows.
    pub if_empty: &'static str,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn render(&self, rows: impl IntoIterator<Item = [Cell; COLUMNS]>) -> String {
        let mut body = String::new();
        for cells in rows {
            body += &format!("<tr>{}</tr>\n", cells.map(|cell| cell.0).concat());
        }
        let content = if body.is_empty() {
            format!(r#"<p class="Quiet">{}</p>"#, self.if_empty)
        } else {
            let headings = self.headings.map(|heading| format!("<th><button>{heading}</button></th>")).concat();
            format!("<table><thead><tr>{headings}</tr></thead><tbody>\n{body}</tbody></table>")
        };
        format!("<section id=\"{}\"><h2>{}</h2>{content}</section>\n", self.id, self.title)
    }
}
