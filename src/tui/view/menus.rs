//! The help, the themes, and the pager.

use super::{View, window};
use crate::model::text;
use crate::output::Tone;
use crate::tui::overlay::Help;
use crate::tui::pager::Pager;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph};

impl View<'_> {
    /// What cannot be done here is dimmed, and says why when it is selected.
    pub(super) fn help(self, frame: &mut Frame, area: Rect, help: &Help) {
        let (entries, keys) = (help.entries(), &self.state.taste.keys);
        let why = entries.get(help.at).and_then(|it| self.state.obstacle(it.action)).map(|why| keys.advice(why));
        frame.render_widget(Clear, area);
        let inner = self.pane(
            frame,
            area,
            "Keys",
            &why.unwrap_or_else(|| format!("{}/{}", entries.len().min(help.at + 1), entries.len())),
        );
        let (columns, height) = (usize::from(inner.width), usize::from(inner.height));
        let lines =
            entries.iter().enumerate().skip(window(help.at, entries.len(), height)).take(height).map(|(at, it)| {
                let lead = format!(
                    "{} {}",
                    if at == help.at { "▸" } else { " " },
                    text::pad(&keys.keys(it.action).join(", "), 10)
                );
                let words = text::pad(it.help, columns.saturating_sub(12));
                match self.state.obstacle(it.action) {
                    _ if at == help.at => Line::styled(lead + &words, self.theme.selected()),
                    Some(_) => Line::from(self.theme.span(Tone::Quiet, lead + &words)),
                    None => Line::from(vec![self.theme.span(Tone::Accent, lead), words.into()]),
                }
            });
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()), inner);
    }

    pub(super) fn themes(self, frame: &mut Frame, area: Rect, selected: usize) {
        let lines = self.state.taste.themes.iter().enumerate().map(|(at, theme)| {
            let (lead, style) = if at == selected { ("▸", self.theme.selected()) } else { (" ", Style::new()) };
            Line::styled(format!("{lead} {}", text::one_line(&theme.name)), style)
        });
        self.dialog(
            frame,
            area,
            "Theme",
            lines.skip(selected.saturating_sub(usize::from(area.height).saturating_sub(3))).collect(),
        );
    }

    pub(super) fn pager(self, frame: &mut Frame, area: Rect, pager: &Pager) {
        let (room, query) = (self.state.room(), pager.query.text());
        let (count, top, lines) = pager.page(room, self.theme.selected().bold());
        let found = (!query.is_empty())
            .then(|| format!("/{query} on {}", text::count(pager.hits(query, room.0).len(), "line")));
        let place = (count > room.1).then(|| format!("{}–{} of {count}", top + 1, top + lines.len()));
        frame.render_widget(Clear, area);
        let title = text::fit(&text::one_line(&pager.title), room.0);
        let inner = self.pane(frame, area, &title, &found.into_iter().chain(place).collect::<Vec<_>>().join(" · "));
        frame.render_widget(Paragraph::new(lines), inner);
    }
}
