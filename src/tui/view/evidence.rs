//! What the detail pane says of a test: advice, its quarantine, its campaigns and its imported reports.

use super::View;
use super::sheet::Sheet;
use crate::app::{QuarantineRow, TestHistory};
use crate::model::{Attempt, Campaign, Company, Finding, Settlement, TestId};
use crate::output::{Tone, Toned, history, marks, phrases, quarantine, verdict};
use crate::tui::state::{Row, Stage, StartedCampaign};

const MOST_LOG_ENTRIES: usize = 3;

/// A campaign that has ended, with what has been learnt since.
struct Ended<'a> {
    campaign: &'a Campaign,
    is_stale: bool,
    /// The other tests with which it has passed, if it always fails alone.
    passed_in: Option<Company>,
}

impl View<'_> {
    pub(super) fn add_row_facts(self, sheet: &mut Sheet, row: Row) {
        if let Row::Started(StartedCampaign { stage: Stage::Done(Err(problem)), .. }) = row {
            return sheet.toned_paragraph(Tone::Warning, problem);
        }
        if let Row::Finding(finding) = row {
            self.add_suggestion(sheet, finding);
        }
        let Some(test) = row.test() else {
            return sheet.toned_paragraph(Tone::Quiet, "This is in a helper or fixture, not in one test.");
        };
        self.add_live_notes(sheet, test);
        self.add_next_step(sheet, test);
        match row {
            // The quarantine's own facts include the cause.
            Row::Quarantined(row) => self.add_quarantine_facts(sheet, row),
            _ => self.add_cause_facts(sheet, test),
        }
        match row {
            Row::Started(started) => self.add_started_campaign(sheet, started),
            Row::PastCampaign(past) => {
                self.add_verdict(sheet, Ended { campaign: &past.campaign, is_stale: past.stale, passed_in: None });
            }
            _ => self.add_latest_evidence(sheet, test),
        }
    }

    /// It is left out while the test runs, and for a test of which nothing is known, whose detail says so already.
    fn add_next_step(self, sheet: &mut Sheet, test: &TestId) {
        let state = self.state;
        let is_running =
            state.unfinished_campaign_of(test).is_some() || state.investigations.running_for(test).is_some();
        if !is_running
            && state.history_of(test).is_some()
            && let Some(step) = history::next_step::with_key(state.next_step_of(test))
        {
            sheet.toned_fact("Next", &Toned::new(Tone::Accent, self.advice(&step)));
        }
    }

    fn add_suggestion(self, sheet: &mut Sheet, finding: &Finding) {
        sheet.paragraph(&self.state.lang.suggestion(finding));
        if let Some(reason) = self.state.lang.why_hidden(finding) {
            sheet.toned_paragraph(Tone::Quiet, &reason);
        } else if finding.is_advisory {
            sheet.toned_paragraph(Tone::Quiet, self.state.lang.text("advisory"));
        }
    }

    fn add_quarantine_facts(self, sheet: &mut Sheet, row: &QuarantineRow) {
        sheet.toned_fact("State", &quarantine::badge(row));
        sheet.facts(&quarantine::facts(row));
        let Some(status) = self.state.quarantine.get() else { return };
        for logged in status.log.iter().rev().filter(|logged| logged.test == row.entry.id).take(MOST_LOG_ENTRIES) {
            let text = format!("{} {} by {}", logged.at.date(), logged.action, logged.by);
            sheet.toned_fact("Log", &Toned::new(Tone::Quiet, text));
        }
    }

    /// The campaign that is under way, or else what the history has.
    fn add_latest_evidence(self, sheet: &mut Sheet, test: &TestId) {
        if let Some(started) = self.state.unfinished_campaign_of(test) {
            return self.add_started_campaign(sheet, started);
        }
        let Some(history) = self.state.history_of(test) else {
            let advice = self.advice("Not rerun yet. Press {rerun} to find out if it flakes.");
            return sheet.toned_paragraph(Tone::Quiet, &advice);
        };
        if let Some(past) = &history.standing {
            self.add_reports(sheet, history);
            let ended = Ended { campaign: &past.campaign, is_stale: past.stale, passed_in: history.passed_in };
            self.add_verdict(sheet, ended);
        } else {
            self.add_failure(sheet);
            self.add_reports(sheet, history);
        }
    }

    fn add_started_campaign(self, sheet: &mut Sheet, started: &StartedCampaign) {
        let campaign = &started.campaign;
        if let Some(revision) = &started.proposal.plan.revision {
            sheet.fact("Commit", revision);
        }
        if let Some(result) = started.result() {
            let ended = Ended { campaign, is_stale: self.state.is_stale(started), passed_in: result.passed_in };
            return self.add_verdict(sheet, ended);
        }
        sheet.labelled_spans(if started.is_queued() { "Queued" } else { "Running" }, self.counters(campaign.tally));
        sheet.fact("So far", self.state.lang.rate(campaign).as_deref().unwrap_or("no result yet"));
        for note in &campaign.notes {
            sheet.fact("Note", note);
        }
        sheet.fact("Command", &phrases::command(&campaign.command));
    }

    fn add_verdict(self, sheet: &mut Sheet, ended: Ended) {
        let campaign = ended.campaign;
        let lang = self.state.lang;
        let mark = marks::verdict(campaign.verdict());
        let tone = if ended.is_stale { Tone::Quiet } else { mark.tone };
        sheet.toned_fact("Verdict", &Toned::new(tone, format!("{} {}", mark.symbol, lang.summary(campaign))));
        if ended.is_stale {
            let advice = self.advice("◌ stale: files have changed since. Press {rerun} to rerun.");
            sheet.toned_fact("", &Toned::new(Tone::Warning, advice));
        }
        if let Some(rate) = lang.rate(campaign) {
            sheet.fact("Rate", &rate);
        }
        if let Some(detail) = self.state.detail() {
            self.add_outcome_strip(sheet, "Attempts", &detail.recent);
        }
        self.add_failure(sheet);
        for note in lang.notes(campaign, ended.passed_in) {
            sheet.fact("Note", &note);
        }
        let age = phrases::age(campaign.started_at, self.state.now);
        sheet.fact("Ran", &format!("{age}; {}", verdict::conditions(campaign)));
        sheet.fact("Command", &phrases::command(&campaign.command));
    }

    /// What the imported reports say.
    fn add_reports(self, sheet: &mut Sheet, test: &TestHistory) {
        if test.reported.is_none() {
            return;
        }
        if let Some(signal) = history::signal(self.state.lang, test) {
            sheet.toned_fact("Signal", &signal);
        }
        self.add_suspicion(sheet, test);
        for attempt in test.proof() {
            sheet.short_fact("", &history::attempt_line(attempt, self.state.now));
        }
        if let Some(detail) = self.state.detail() {
            self.add_outcome_strip(sheet, "Reports", &detail.reported);
        }
        sheet.fact("In all", &history::totals(self.state.lang, test));
    }

    fn add_suspicion(self, sheet: &mut Sheet, test: &TestHistory) {
        let Some(suspicion) = &test.suspicion else { return };
        if let Some(Settlement::Open { .. }) = test.settlement {
            sheet.fact("Changes", &history::scattered::changes(self.state.lang, suspicion));
        } else if let Some(settlement) = history::scattered::settlement(self.state.lang, test) {
            sheet.fact("Settled", &settlement);
        }
    }

    fn add_failure(self, sheet: &mut Sheet) {
        if let Some(attempt) = self.state.attempt_to_show()
            && attempt.outcome.failed()
        {
            sheet.short_fact("Failure", attempt.message());
        }
    }

    /// One mark for each of the latest attempts that fit on a line, oldest first.
    fn add_outcome_strip(self, sheet: &mut Sheet, label: &str, attempts: &[Attempt]) {
        if attempts.is_empty() {
            return;
        }
        let latest = &attempts[attempts.len().saturating_sub(sheet.value_columns())..];
        let marks = latest.iter().map(|attempt| marks::outcome(attempt.outcome));
        sheet.labelled_spans(label, marks.map(|mark| self.theme.span(mark.tone, mark.symbol)));
    }
}
