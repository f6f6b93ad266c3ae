//! The table of the History tab. On a narrow screen it gives up the columns that matter least.

use super::View;
use crate::app::{Order, TestHistory};
use crate::model::{RunResult, text};
use crate::output::marks::Mark;
use crate::output::{Tone, history, phrases};
use crate::tui::state::Row;
use ratatui::text::Span;

const SHORTEST_NAME: usize = 18;
const WIDEST_NAME_TO_KEEP: usize = 40;
const MOST_RESULTS: usize = 12;
const FEWEST_RESULTS: usize = 6;
const RATE_WIDTH: usize = 7;
const TIME_WIDTH: usize = 9;
const WIDEST_OWNER: usize = 14;
const WIDEST_STATE: usize = 22;
/// The space before a column that is aligned on the left.
const GAP: usize = 2;

/// The width of each column. One that is left out has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Columns {
    name: usize,
    results: usize,
    time_lost: usize,
    owner: usize,
    state: usize,
}

impl View<'_> {
    /// `rows` are those in view, which decide how wide the texts are.
    pub(super) fn history_columns(self, rows: &[Row], width: usize) -> Columns {
        let tests = || rows.iter().filter_map(|row| if let Row::Test(test) = row { Some(*test) } else { None });
        let widest = |text_of: &dyn Fn(&TestHistory) -> String| tests().map(|test| text::width(&text_of(test))).max();
        let state = GAP + widest(&|test| self.test_badge(&test.id).text).unwrap_or(0).min(WIDEST_STATE);
        let owner = widest(&owner_of).filter(|widest| *widest > 0);
        let owner = owner.map_or(0, |widest| GAP + widest.clamp("Owner▾".len(), WIDEST_OWNER));

        let mut spare = width.saturating_sub(SHORTEST_NAME + RATE_WIDTH + state);
        let mut if_it_fits =
            |wanted: usize| spare.checked_sub(wanted).inspect(|left| spare = *left).map_or(0, |_| wanted);
        let few_results = if_it_fits(GAP + FEWEST_RESULTS);
        let time_lost = if_it_fits(TIME_WIDTH);
        let owner = if_it_fits(owner);
        // A whole name matters more than the older results.
        let longest_name = widest(&|test| test.id.leaf().to_owned()).unwrap_or(0).min(WIDEST_NAME_TO_KEEP);
        let room_for_older = spare.saturating_sub(longest_name.saturating_sub(SHORTEST_NAME));
        let results = if few_results > 0 { few_results + room_for_older.min(MOST_RESULTS - FEWEST_RESULTS) } else { 0 };
        let name = width.saturating_sub(results + RATE_WIDTH + time_lost + owner + state);
        Columns { name, results, time_lost, owner, state }
    }

    pub(super) fn history_heading(self, columns: Columns) -> Vec<Span<'static>> {
        let title = |title: &str, order| format!("{title}{}", if self.state.history_order == order { "▾" } else { "" });
        let cells = [
            text::pad(&title("Test", Order::Name), columns.name),
            on_the_left(&title("Last", Order::Recent), columns.results),
            on_the_right(&title("Fails", Order::Rate), RATE_WIDTH),
            on_the_right(&title("Lost", Order::TimeLost), columns.time_lost),
            on_the_left(&title("Owner", Order::Owner), columns.owner),
            on_the_left(&title("State", Order::Worst), columns.state),
        ];
        vec![self.theme.span(Tone::Quiet, cells.concat())]
    }

    pub(super) fn history_row(self, test: &TestHistory, columns: Columns) -> Vec<Span<'static>> {
        let mut spans = self.name_and_path(&test.id, columns.name);
        spans.extend(self.result_marks(&test.latest_results(), columns.results));
        let time_lost = if test.time_lost_ms() > 0.0 { phrases::duration(test.time_lost_ms()) } else { String::new() };
        let badge = self.test_badge(&test.id);
        spans.extend([
            Span::raw(on_the_right(&history::share_of_failures(self.state.lang, test), RATE_WIDTH)),
            Span::raw(on_the_right(&time_lost, columns.time_lost)),
            self.theme.span(Tone::Quiet, on_the_left(&owner_of(test), columns.owner)),
            self.theme.span(badge.tone, on_the_left(&badge.text, columns.state)),
        ]);
        spans
    }

    /// One mark for each of the latest runs, reports and campaigns, with the newest last.
    fn result_marks(self, results: &[RunResult], width: usize) -> Vec<Span<'static>> {
        let Some(room) = width.checked_sub(GAP) else { return Vec::new() };
        let latest = &results[results.len().saturating_sub(room)..];
        let marks = latest.iter().map(|result| if result.failed() { Mark::FAILED } else { Mark::PASSED });
        let mut spans = vec![Span::raw(" ".repeat(GAP))];
        spans.extend(marks.map(|mark| self.theme.span(mark.tone, mark.symbol)));
        spans.push(Span::raw(" ".repeat(room - latest.len())));
        spans
    }
}

fn owner_of(test: &TestHistory) -> String {
    phrases::owner(test.owner.as_deref().unwrap_or_default())
}

fn on_the_left(cell: &str, width: usize) -> String {
    if width == 0 { String::new() } else { text::pad(&format!("{:GAP$}{cell}", ""), width) }
}

fn on_the_right(cell: &str, width: usize) -> String {
    if width == 0 { String::new() } else { format!("{:>width$}", text::fit(cell, width)) }
}
