//! Dialogs and full-screen viewers.

use super::{View, prose, window};
use crate::app::{Proposal, RunProposal};
use crate::config::baseline;
use crate::model::quarantine::QuarantineChange;
use crate::model::{Company, Finding, text};
use crate::output::{Tone, diagnosis, phrases};
use crate::tui::field::Field;
use crate::tui::form::{Form, LABELS};
use crate::tui::overlay::{Overlay, Picker, SCOPES};
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

const DIALOG: u16 = 76;

impl View<'_> {
    pub(super) fn overlay(self, frame: &mut Frame, area: Rect) {
        let columns = usize::from(DIALOG.min(area.width)).saturating_sub(4);
        match &self.state.overlay {
            None => {}
            Some(Overlay::Help(help)) => self.help(frame, area, help),
            Some(Overlay::Output(pager)) => self.pager(frame, area, pager),
            Some(Overlay::Themes { at, .. }) => self.themes(frame, area, *at),
            Some(Overlay::Problem(problem)) => {
                _ = self.dialog(frame, area, "That did not work", prose(problem, Style::new(), columns))
            }
            Some(Overlay::Confirm(proposals, _)) => {
                _ = self.dialog(frame, area, "Run this command?", self.confirmation(proposals, columns))
            }
            Some(Overlay::Quit) => {
                let campaigns = Some(self.state.unfinished().count())
                    .filter(|&count| count > 0)
                    .map(|count| text::count(count, "campaign"));
                let works: Vec<String> = self
                    .state
                    .suite
                    .iter()
                    .map(|_| "The run".into())
                    .chain(self.state.inquiry.iter().map(|_| "The experiment".into()))
                    .chain(campaigns)
                    .collect();
                let words = format!("{} will be cancelled. Finished attempts are kept.", works.join(" and "));
                self.dialog(frame, area, "Quit?", prose(&words, Style::new(), columns));
            }
            Some(Overlay::Scope { at, base }) => {
                let rows = SCOPES.iter().enumerate().map(|(row, (name, about))| {
                    self.option(name, row == *at, vec![self.theme.span(Tone::Quiet, *about)])
                });
                let inner = self.dialog(frame, area, "Scan", rows.collect());
                self.field(frame, inner, SCOPES.len() - 1, base, *at == SCOPES.len() - 1);
            }
            Some(Overlay::Baseline { findings, top }) => {
                let line = |it: &Finding| {
                    Line::from(vec![
                        self.theme.span(Tone::Good, "+ "),
                        text::one_line(&format!(
                            "{:<19}{}:{}  {}",
                            it.rule,
                            it.file,
                            it.line,
                            it.test_name.as_deref().unwrap_or("-")
                        ))
                        .into(),
                    ])
                };
                let title = format!("Accept {} into {}?", text::count(findings.len(), "finding"), baseline::PATH);
                self.viewer(frame, area, &title, findings.iter().map(line).collect(), *top);
            }
            Some(Overlay::Suppress(finding, reason)) => {
                let preview =
                    |tone, words: &str| Line::from(self.theme.span(tone, text::fit(&text::one_line(words), columns)));
                let marker = preview(Tone::Good, &format!("+ flakelab-ignore[{}]: {}", finding.rule, reason.text()));
                let lines = vec![
                    self.option("Reason", true, Vec::new()),
                    Line::default(),
                    marker,
                    preview(Tone::Quiet, &format!("  {}", finding.code.trim())),
                ];
                let inner = self.dialog(
                    frame,
                    area,
                    &format!("Suppress {}:{}", text::fit_end(&finding.file, columns.saturating_sub(18)), finding.line),
                    lines,
                );
                self.field(frame, inner, 0, reason, true);
            }
            Some(Overlay::Import(path)) => {
                let note = prose(
                    "To say which commit a report is from, use `flakelab import --commit`.",
                    self.theme.tone(Tone::Quiet),
                    columns,
                );
                let inner = self.dialog(
                    frame,
                    area,
                    "Import",
                    [vec![self.option("Path", true, Vec::new()), Line::default()], note].concat(),
                );
                self.field(frame, inner, 0, path, true);
            }
            Some(Overlay::ConfirmRun(proposal)) => {
                _ = self.dialog(frame, area, "Run these commands?", self.run_confirmation(proposal, columns))
            }
            Some(Overlay::QuarantineChange { deed, test, standing, reason, .. }) => {
                let evidence = standing.as_ref().map_or_else(
                    || "The gate will tolerate the kinds of failure that are stored for it, and no others.".into(),
                    |it| {
                        format!(
                            "{}.{}",
                            it.readiness,
                            diagnosis::verification_line(&it.investigations)
                                .iter()
                                .map(|line| format!("\n{}", line.text))
                                .collect::<String>()
                        )
                    },
                );
                let lines = [
                    vec![self.option("Reason", true, Vec::new()), Line::default()],
                    prose(&evidence, Style::new(), columns),
                ]
                .concat();
                let verb = match deed {
                    QuarantineChange::Add => "Quarantine",
                    QuarantineChange::Renew => "Renew",
                    QuarantineChange::Release => "Release",
                };
                let inner = self.dialog(
                    frame,
                    area,
                    &format!("{verb} {}", text::fit(test.leaf(), columns.saturating_sub(12))),
                    lines,
                );
                self.field(frame, inner, 0, reason, true);
            }
            Some(Overlay::Diagnosis { test, top }) => {
                let top = if self.state.is_inquiring_into(test) { usize::MAX } else { *top };
                self.viewer(
                    frame,
                    area,
                    &format!("Diagnosis of {test}"),
                    self.diagnosis_page(test, self.state.room().0),
                    top,
                );
            }
            Some(Overlay::Picker(picker)) => self.picker(frame, area, picker),
            Some(Overlay::Form(form)) => self.form(frame, area, form),
        }
    }

    /// Returns the area of its lines.
    pub(super) fn dialog(self, frame: &mut Frame, area: Rect, title: &str, lines: Vec<Line>) -> Rect {
        let area = area.centered(
            Constraint::Length(DIALOG),
            Constraint::Length(u16::try_from(lines.len() + 2).unwrap_or(u16::MAX)),
        );
        frame.render_widget(Clear, area);
        let inner = self.pane(frame, area, title, "");
        frame.render_widget(Paragraph::new(lines), inner);
        inner
    }

    fn viewer(self, frame: &mut Frame, area: Rect, title: &str, lines: Vec<Line>, top: usize) {
        let height = usize::from(area.height).saturating_sub(2);
        let top = top.min(lines.len().saturating_sub(height));
        let corner = if lines.len() > height {
            format!("{}–{} of {}", top + 1, top + height, lines.len())
        } else {
            String::new()
        };
        frame.render_widget(Clear, area);
        let inner = self.pane(frame, area, title, &corner);
        frame.render_widget(Paragraph::new(lines.into_iter().skip(top).take(height).collect::<Vec<_>>()), inner);
    }

    fn option(self, label: &str, is_current: bool, value: Vec<Span<'static>>) -> Line<'static> {
        let label = text::pad(&format!("{} {label}", if is_current { "▸" } else { " " }), 15);
        [Span::styled(label, if is_current { self.theme.tone(Tone::Accent).bold() } else { Style::new() })]
            .into_iter()
            .chain(value)
            .collect()
    }

    /// Draws a field over the value of an `option` line.
    fn field(self, frame: &mut Frame, lines: Rect, row: usize, field: &Field, has_focus: bool) {
        let area = Rect::new(lines.x + 15, lines.y + row as u16, lines.width.saturating_sub(15), 1).intersection(lines);
        let mut shown = field.0.clone();
        if !has_focus {
            shown.set_cursor_style(Style::new());
        }
        if !area.is_empty() {
            frame.render_widget(&shown, area);
        }
    }

    fn confirmation(self, proposals: &[(Proposal, bool)], columns: usize) -> Vec<Line<'static>> {
        let mut lines = vec![Line::default()];
        let mut shown: Vec<&Proposal> = Vec::new();
        for (proposal, _) in proposals.iter().filter(|(_, approved)| !approved) {
            if shown.iter().any(|it| it.is_run_like(proposal)) {
                continue;
            }
            shown.push(proposal);
            lines.extend(prose(&phrases::command(&proposal.command), self.theme.tone(Tone::Accent).bold(), columns));
            lines.extend(prose(&phrases::folder(&proposal.folder), self.theme.tone(Tone::Quiet), columns));
            for (label, argv) in &proposal.extras {
                lines.extend(prose(&format!("{label}: {}", phrases::command(argv)), Style::new(), columns));
            }
            lines.push(Line::default());
        }
        let others = Some(proposals.len() - shown.len())
            .filter(|&count| count > 0)
            .map(|count| format!("The same goes for {}. ", text::count(count, "more test")));
        let words = format!(
            "{}This runs the repository's code, many times. Press y to run it; you are asked once per command.",
            others.unwrap_or_default()
        );
        [lines, prose(&words, Style::new(), columns)].concat()
    }

    fn run_confirmation(self, proposal: &RunProposal, columns: usize) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        for project in &proposal.projects {
            let words = format!(
                "{}  {}",
                phrases::command(&project.command),
                phrases::folder(&project.folder.to_string_lossy())
            );
            lines.extend(prose(&words, self.theme.tone(Tone::Accent), columns));
            lines.extend(project.target.extras().iter().flat_map(|(label, argv)| {
                prose(&format!("  {label}: {}", phrases::command(argv)), Style::new(), columns)
            }));
        }
        [
            lines,
            prose(
                "\nThis runs the repository's code in your working tree. Press y to run it; you are asked once.",
                Style::new(),
                columns,
            ),
        ]
        .concat()
    }

    fn picker(self, frame: &mut Frame, area: Rect, picker: &Picker) {
        let corner = picker
            .tests
            .iter()
            .flatten()
            .map(|tests| format!("{} of {}", picker.matches.len(), tests.len()))
            .collect::<String>();
        frame.render_widget(Clear, area);
        let inner = self.pane(frame, area, "Pick a test", &corner);
        let (columns, height) = (usize::from(inner.width), usize::from(inner.height).saturating_sub(2));
        let rows =
            picker.matches.iter().enumerate().skip(window(picker.at, picker.matches.len(), height)).take(height).map(
                |(at, test)| {
                    let name = text::fit_end(&text::one_line(test.as_str()), columns.saturating_sub(2));
                    if at == picker.at {
                        Line::styled(format!("▸ {name}"), self.theme.selected())
                    } else {
                        Line::raw(format!("  {name}"))
                    }
                },
            );
        let below = match &picker.tests {
            None => prose("Reading the tests…", self.theme.tone(Tone::Quiet), columns),
            Some(Err(problem)) => prose(problem, self.theme.tone(Tone::Bad), columns),
            Some(Ok(_)) if picker.matches.is_empty() => {
                prose("No test matches.", self.theme.tone(Tone::Quiet), columns)
            }
            Some(Ok(_)) => rows.collect(),
        };
        frame.render_widget(
            Paragraph::new([vec![self.option("Search", true, Vec::new()), Line::default()], below].concat()),
            inner,
        );
        self.field(frame, inner, 0, &picker.query, true);
    }

    fn form(self, frame: &mut Frame, area: Rect, form: &Form) {
        let choice = |word: &str, chosen| {
            if chosen {
                Span::styled(format!("[{word}]"), self.theme.tone(Tone::Strong))
            } else {
                self.theme.span(Tone::Quiet, format!(" {word} "))
            }
        };
        let companies = Company::ALL.iter().map(|it| choice(it.as_str(), *it == form.company)).collect();
        let values = [
            vec![],
            vec![],
            vec![],
            companies,
            vec![choice("yes", form.early_exit), choice("no, measure the rate", !form.early_exit)],
        ];
        let mut lines: Vec<Line> = LABELS
            .iter()
            .zip(values)
            .enumerate()
            .map(|(row, (label, value))| self.option(label, row == form.at, value))
            .collect();
        lines.extend(form.problem.iter().map(|problem| Line::from(self.theme.span(Tone::Bad, problem))));
        let tests =
            if let [test] = &form.tests[..] { test.leaf().into() } else { text::count(form.tests.len(), "test") };
        let inner = self.dialog(frame, area, &format!("Rerun {tests}"), lines);
        form.fields.iter().enumerate().for_each(|(row, field)| self.field(frame, inner, row, field, row == form.at));
    }
}
