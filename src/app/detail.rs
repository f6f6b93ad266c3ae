//! The code and the attempts behind one row of the workbench.

use super::{App, RunReport, scan};
use crate::detect;
use crate::git::AddedLines;
use crate::model::trace::SourceLine;
use crate::model::{Attempt, CampaignId, InvestigationKind, SourceExcerpt, TestId};
use crate::store::Store;
use anyhow::Result;

/// The lines that are kept on each side of the one in question. This is more than a pane shows.
const CONTEXT_LINES: u32 = 60;

/// As many attempts as the widest strip of results shows.
const MOST_RECENT_ATTEMPTS: usize = 120;

/// What a row is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub path: String,
    /// The line to show. Without one, it is the test's first.
    pub line: Option<u32>,
    /// Whether to show the file as it is staged, rather than as it is in the working tree.
    pub staged: bool,
    pub test: Option<TestId>,
    pub campaign: Option<CampaignId>,
    /// A run's ID, and that of another run to hold it against in place of its baseline.
    pub run: Option<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub source: SourceExcerpt,
    pub line: Option<u32>,
    /// The lines that are not in the last commit.
    pub added: AddedLines,
    /// The latest attempts of the test's campaigns, oldest first.
    pub recent: Vec<Attempt>,
    /// The test's attempts in runs and reports, oldest first.
    pub reported: Vec<Attempt>,
    /// The campaign's first failure or error, else the test's latest failure of any other source.
    pub problem: Option<Attempt>,
    /// What a passing attempt printed.
    pub passing: Option<String>,
    pub report: Option<RunReport>,
}

impl App {
    pub fn detail(&self, subject: &Subject) -> Result<Detail> {
        let mut detail = Detail::default();
        if let Some((run, against)) = &subject.run {
            detail.report = Some(self.run_report(run, against.as_deref())?);
        }
        self.add_source(&mut detail, subject)?;
        // The history's own pane reports a store that cannot be opened, and the code is still worth showing.
        if let Some(test) = &subject.test
            && let Ok(Some(store)) = Store::existing(&self.store)
        {
            add_attempts(&mut detail, &store, test, subject.campaign)?;
        }
        Ok(detail)
    }

    /// Where a test begins. If the source does not show that, it is the top of its file.
    pub fn start_of(&self, test: &TestId) -> SourceLine {
        let line = self.text_of(test.path()).and_then(|text| first_line_of(test, test.path(), &text));
        SourceLine { file: test.path().into(), line: line.unwrap_or(1) }
    }

    fn add_source(&self, detail: &mut Detail, subject: &Subject) -> Result<()> {
        let Some(text) = self.text_to_show(subject)? else { return Ok(()) };
        detail.line = subject.line.or_else(|| first_line_of(subject.test.as_ref()?, &subject.path, &text));
        let Some(line) = detail.line else { return Ok(()) };
        let shown = line.saturating_sub(CONTEXT_LINES).max(1)..=line + CONTEXT_LINES;
        detail.source = detect::highlight(&subject.path, &text, shown);
        detail.added = self.added_lines(&subject.path, &text)?;
        Ok(())
    }

    fn text_to_show(&self, subject: &Subject) -> Result<Option<String>> {
        if !subject.staged {
            return Ok(self.text_of(&subject.path));
        }
        let Some(bytes) = self.repo.staged_content(&subject.path)? else { return Ok(None) };
        Ok(scan::decode(&bytes).ok().map(Into::into))
    }

    fn added_lines(&self, path: &str, text: &str) -> Result<AddedLines> {
        // Where git cannot tell, the code is shown with no line marked.
        let changes = self.repo.changes(&Default::default(), &[path.into()], &|_| true).unwrap_or_default();
        let Some(change) = changes.iter().find(|change| change.path == path) else { return Ok(AddedLines::default()) };
        let committed = change.old.as_ref().and_then(|bytes| scan::decode(bytes).ok());
        AddedLines::between(committed.as_deref(), text)
    }
}

fn first_line_of(test: &TestId, path: &str, text: &str) -> Option<u32> {
    let innermost = detect::tests_in(path, text).into_iter().rfind(|site| site.id.covers(test));
    innermost.map(|site| site.line)
}

fn add_attempts(detail: &mut Detail, store: &Store, test: &TestId, campaign: Option<CampaignId>) -> Result<()> {
    detail.recent = store.recent_attempts(test, MOST_RECENT_ATTEMPTS)?;
    detail.reported = store.reported_attempts(test)?;
    detail.passing = store.passing_output(test, campaign)?;
    if let Some(campaign) = campaign {
        detail.problem = store.first_problem(campaign)?;
    }
    if detail.problem.is_none() {
        let provoked = store.experiments(test, &[InvestigationKind::Provocation])?;
        let failures = detail.reported.iter().chain(&provoked).filter(|attempt| attempt.outcome.failed());
        if let Some(latest) = failures.max_by_key(|attempt| attempt.at) {
            detail.problem = Some(Attempt { output: store.output_of(latest)?, ..latest.clone() });
        }
    }
    Ok(())
}
