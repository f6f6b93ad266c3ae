//! The top line: the repository on the left, and the tabs on the right.

use super::View;
use crate::model::text;
use crate::output::Tone;
use crate::tui::action::{Action, Tab};
use ratatui::text::{Line, Span};

/// On a narrower screen, only the current tab has its name.
const WIDTH_FOR_ALL_TAB_NAMES: usize = 72;
const PROGRAM: &str = " flakelab ";
/// The spaces before and after the place.
const MARGINS: usize = 2;
const SHORT_COMMIT_LENGTH: usize = 8;

impl View<'_> {
    pub(super) fn header(self, columns: usize) -> Line<'static> {
        let tabs = self.tab_labels(columns);
        let room = columns.saturating_sub(tabs.iter().map(Span::width).sum());
        let place = self.place(room.saturating_sub(MARGINS));
        let program = if PROGRAM.len() + text::width(&place) + MARGINS <= room { PROGRAM } else { "" };

        let mut line = Line::from(Span::styled(program, self.theme.tone(Tone::Accent).bold()));
        if room > 0 {
            line.push_span(text::pad(&format!(" {place}"), room.saturating_sub(program.len() + 1)) + " ");
        }
        line.extend(tabs);
        line
    }

    /// The repository, its branch or commit, and how many files have changed. Where those do not fit in `room`, the
    /// last ones are left out.
    fn place(self, room: usize) -> String {
        let state = self.state;
        let mut parts = vec![state.project.name.clone()];
        if let Some(branch) = &state.head.branch {
            parts.push(branch.clone());
        } else if let Some(commit) = &state.head.commit {
            parts.push(commit.chars().take(SHORT_COMMIT_LENGTH).collect());
        }
        if let Some(history) = state.history.get()
            && history.unstaged > 0
        {
            parts.push(format!("{} changed", history.unstaged));
        }
        while parts.len() > 1 && text::width(&parts.join(" · ")) > room {
            parts.pop();
        }
        text::one_line(&parts.join(" · "))
    }

    fn tab_labels(self, columns: usize) -> [Span<'static>; Tab::ALL.len()] {
        Tab::ALL.map(|tab| self.tab_label(tab, columns))
    }

    fn tab_label(self, tab: Tab, columns: usize) -> Span<'static> {
        let key = self.state.appearance.keys.first_key_of(Action::GoTo(tab)).unwrap_or_default();
        let is_current = tab == self.state.tab;
        if !is_current && columns < WIDTH_FOR_ALL_TAB_NAMES {
            return Span::raw(format!(" {key} "));
        }
        let label = match self.count_of(tab) {
            0 => format!(" {key} {} ", tab.title()),
            count => format!(" {key} {} ({count}) ", tab.title()),
        };
        if is_current { Span::styled(label, self.theme.selected().bold()) } else { Span::raw(label) }
    }

    /// Past campaigns and runs only pile up, so they are not counted.
    fn count_of(self, tab: Tab) -> usize {
        match tab {
            Tab::Campaigns => self.state.unfinished_campaigns().count(),
            Tab::Runs => 0,
            Tab::Findings | Tab::History | Tab::Quarantine => self.state.all_rows(tab).len(),
        }
    }

    /// The tab whose label covers `column`, in a header that is `columns` wide.
    pub(super) fn tab_at(self, columns: usize, column: usize) -> Option<Tab> {
        let labels = self.tab_labels(columns);
        let mut start = columns.saturating_sub(labels.iter().map(Span::width).sum());
        for (label, tab) in labels.iter().zip(Tab::ALL) {
            let end = start + label.width();
            if (start..end).contains(&column) {
                return Some(tab);
            }
            start = end;
        }
        None
    }
}
