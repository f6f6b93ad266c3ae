//! The detail pane: the code, the advice, the evidence and the failure.

use super::{View, prose};
use crate::app::{Detail, TestHistory};
use crate::model::{Campaign, Company, Outcome, text};
use crate::output::{Tone, history, marks, phrases, runs, verdict};
use crate::tui::pager;
use crate::tui::state::{Job, Row, Stage};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

const LABEL: usize = 10;
/// From this width the output has a pane of its own.
const WITH_OUTPUT_PANE: u16 = 120;
const LEAST_CODE: usize = 3;
const MOST_CODE_BESIDE_OUTPUT: usize = 11;

impl View<'_> {
    pub(super) fn detail(self, frame: &mut Frame, area: Rect) {
        let Some(row) = self.state.selected() else { return };
        if let Row::Run(run) = row {
            let inner = self.pane(frame, area, &format!("Run {}  {}", run.short_id(), runs::place(run)), "");
            return frame.render_widget(
                Paragraph::new(self.run_facts(run, self.state.run_report(), inner.width.into(), inner.height.into())),
                inner,
            );
        }
        let title = row.test().map_or_else(|| self.state.subject_of(row).path, ToString::to_string);
        let output =
            self.state.telling().map(|attempt| pager::coloured_lines(attempt.output.trim())).unwrap_or_default();
        let (area, output) = if area.width >= WITH_OUTPUT_PANE && !output.is_empty() {
            let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
            let inner = self.pane(frame, right, "Output", "");
            frame.render_widget(Paragraph::new(output), inner);
            (left, Vec::new())
        } else {
            (area, output)
        };
        let inner = self.pane(frame, area, &title, "");
        let (columns, height) = (usize::from(inner.width), usize::from(inner.height));
        let nothing = Detail::default();
        let detail = self.state.detail().and_then(|detail| detail.as_ref().ok()).unwrap_or(&nothing);

        let mut facts = self.facts(row, detail, columns);
        if let Some(Err(problem)) = self.state.detail() {
            facts.extend(prose(problem, self.theme.tone(Tone::Bad), columns));
        }
        let room = height.saturating_sub(facts.len() + 1);
        let code_room = if output.is_empty() { room.min(21) } else { room.min(MOST_CODE_BESIDE_OUTPUT) };
        let mut lines = self.code(detail, code_room.max(LEAST_CODE), matches!(row, Row::Finding(_)));
        if !lines.is_empty() && lines.len() + facts.len() < height {
            lines.push(Line::default());
        }
        lines.extend(facts);
        if height > lines.len() + 2 {
            lines.push(Line::default());
            lines.extend(output.into_iter().take(height).map(|line| line.patch_style(self.theme.tone(Tone::Quiet))));
        }
        frame.render_widget(Paragraph::new(lines), inner);
    }

    /// A finding stands in the middle of its code, and a test's first line near the top.
    fn code(self, detail: &Detail, height: usize, is_finding: bool) -> Vec<Line<'static>> {
        let (source, Some(focus)) = (&detail.source, detail.line) else { return Vec::new() };
        let at = focus.saturating_sub(source.first_line) as usize;
        let top = if is_finding {
            super::window(at, source.lines.len(), height)
        } else {
            at.saturating_sub(usize::from(height > 5))
        };
        let digits = (source.first_line as usize + (top + height).min(source.lines.len())).to_string().len();
        let shown = source.lines.iter().zip(source.first_line..).skip(top).take(height).map(|(tokens, number)| {
            let is_focus = is_finding && number == focus;
            let margin = format!("{}{number:>digits$} ", if is_focus { "▸" } else { " " });
            let added = if detail.added.touch(number..number + 1) { "+ " } else { "  " };
            let mut line = Line::from(vec![
                self.theme.span(if is_focus { Tone::Warning } else { Tone::Quiet }, margin),
                self.theme.span(Tone::Good, added),
            ]);
            line.extend(tokens.iter().map(|token| Span::styled(token.text.clone(), self.theme.token(token.kind))));
            if is_focus { line.patch_style(self.theme.tone(Tone::Strong)) } else { line }
        });
        shown.collect()
    }

    pub(super) fn labelled(self, label: &str, words: &str, style: Style, columns: usize) -> Vec<Line<'static>> {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        let lines = prose(words, style, columns.saturating_sub(LABEL)).into_iter().zip(labels);
        lines.map(|(line, label)| Line::from(vec![self.label(label), Span::styled(line.to_string(), style)])).collect()
    }

    pub(super) fn label(self, label: &str) -> Span<'static> {
        self.theme.span(Tone::Quiet, text::pad(label, LABEL))
    }

    fn facts(self, row: Row, detail: &Detail, columns: usize) -> Vec<Line<'static>> {
        let state = self.state;
        let mut lines = Vec::new();
        if let Row::Entry(it) = row {
            lines = self.entry_facts(it, columns);
        }
        if let Row::Finding(finding) = row {
            lines.extend(prose(&state.lang.suggestion(finding), Style::new(), columns));
            lines.extend(
                state.lang.why_hidden(finding).iter().flat_map(|why| prose(why, self.theme.tone(Tone::Quiet), columns)),
            );
        }
        lines.extend(
            row.test()
                .filter(|_| !matches!(row, Row::Entry(_)))
                .into_iter()
                .flat_map(|test| self.cause_facts(test, columns)),
        );
        let (history, running) =
            (row.test().and_then(|test| state.history_of(test)), row.test().and_then(|test| state.job_of(test)));
        let (campaign, stale, passed_in) = match (row, running, history) {
            (Row::Job(Job { stage: Stage::Done(Err(problem)), .. }), ..) => {
                return prose(problem, self.theme.tone(Tone::Warning), columns);
            }
            (Row::Job(job @ Job { stage: Stage::Done(Ok(answer)), .. }), ..) => {
                (&job.campaign, state.is_stale(job), answer.passed_in)
            }
            (Row::PastCampaign(past), ..) => (&past.campaign, past.stale, None),
            (Row::Job(job), ..) | (_, Some(job), _) => return [lines, self.live(job, columns)].concat(),
            (_, _, Some(history @ TestHistory { standing: Some(past), .. })) => {
                lines.extend(self.reported(history, detail, columns));
                (&past.campaign, past.stale, history.passed_in)
            }
            (_, _, Some(history)) => {
                return [lines, self.failure(columns), self.reported(history, detail, columns)].concat();
            }
            _ => {
                let hint = if row.test().is_some() {
                    "Not rerun yet. Press r to find out if it flakes."
                } else {
                    "This is in a helper or fixture, not in one test."
                };
                return [lines, prose(&state.taste.keys.advice(hint), self.theme.tone(Tone::Quiet), columns)].concat();
            }
        };
        [lines, self.evidence(campaign, stale, passed_in, detail, columns)].concat()
    }

    /// The latest outcomes that fit, oldest first.
    fn strip(
        self,
        label: &str,
        outcomes: impl ExactSizeIterator<Item = Outcome>,
        columns: usize,
    ) -> Option<Line<'static>> {
        let older = outcomes.len().checked_sub(1)?.saturating_sub(columns.saturating_sub(LABEL + 1));
        let marks = outcomes.skip(older).map(marks::outcome).map(|mark| self.theme.span(mark.tone, mark.symbol));
        Some([self.label(label)].into_iter().chain(marks).collect())
    }

    /// What imported reports say.
    fn reported(self, test: &TestHistory, detail: &Detail, columns: usize) -> Vec<Line<'static>> {
        let (state, mut lines) = (self.state, Vec::new());
        if test.reported.is_none() {
            return lines;
        }
        if let Some(signal) = history::signal(state.lang, test) {
            lines.extend(self.labelled("Signal", &signal.text, self.theme.tone(signal.tone), columns));
        }
        let proof = test
            .proof()
            .iter()
            .map(|it| text::fit(&history::attempt_line(it, state.now), columns.saturating_sub(LABEL)));
        lines.extend(proof.map(|line| Line::from(vec![self.label(""), line.into()])));
        lines.extend(self.strip("Reports", detail.reported.iter().map(|it| it.outcome), columns));
        lines.extend(self.labelled("In all", &history::totals(state.lang, test), Style::new(), columns));
        lines
    }

    fn failure(self, columns: usize) -> Vec<Line<'static>> {
        let message = self
            .state
            .telling()
            .filter(|it| it.outcome.failed())
            .map(|it| text::fit(&text::one_line(it.message()), columns.saturating_sub(LABEL)));
        message.map(|message| self.labelled("Failure", &message, Style::new(), columns)).unwrap_or_default()
    }

    fn live(self, job: &Job, columns: usize) -> Vec<Line<'static>> {
        let label = if matches!(job.stage, Stage::Queued) { "Queued" } else { "Running" };
        let mut lines = vec![Line::from([vec![self.label(label)], self.counters(job.campaign.tally)].concat())];
        lines.extend(self.labelled(
            "So far",
            &self.state.lang.rate(&job.campaign).unwrap_or_else(|| "no result yet".into()),
            Style::new(),
            columns,
        ));
        lines.extend(self.labelled("Command", &phrases::command(&job.campaign.command), Style::new(), columns));
        lines
    }

    fn evidence(
        self,
        campaign: &Campaign,
        stale: bool,
        passed_in: Option<Company>,
        detail: &Detail,
        columns: usize,
    ) -> Vec<Line<'static>> {
        let (state, theme, plain) = (self.state, self.theme, Style::new());
        let marks::Mark { symbol: mark, tone } = marks::verdict(campaign.verdict());
        let verdict = format!("{mark} {}", state.lang.summary(campaign));
        let mut lines = self.labelled("Verdict", &verdict, theme.tone(if stale { Tone::Quiet } else { tone }), columns);
        if stale {
            lines.extend(self.labelled(
                "",
                &state.taste.keys.advice("◌ stale: files have changed since. Press r to rerun."),
                theme.tone(Tone::Warning),
                columns,
            ));
        }
        lines.extend(
            state.lang.rate(campaign).into_iter().flat_map(|rate| self.labelled("Rate", &rate, plain, columns)),
        );
        lines.extend(self.strip("Attempts", detail.recent.iter().map(|attempt| attempt.outcome), columns));
        lines.extend(self.failure(columns));
        for note in state.lang.notes(campaign, passed_in) {
            lines.extend(self.labelled("Note", &note, plain, columns));
        }
        let how = format!("{}; {}", phrases::age(campaign.started_at, state.now), verdict::conditions(campaign));
        lines.extend(self.labelled("Ran", &how, plain, columns));
        lines.extend(self.labelled("Command", &phrases::command(&campaign.command), plain, columns));
        lines
    }
}
