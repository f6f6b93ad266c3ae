//! The form for a campaign's options.

use super::field::Field;
use crate::campaign::Plan;
use crate::model::{Company, TestId};
use crossterm::event::{KeyCode, KeyEvent};

pub const LABELS: [&str; 5] = ["Runs", "Jobs", "Timeout", "Company", "Early exit"];

pub struct Form {
    pub tests: Vec<TestId>,
    /// The first rows; the other two are choices.
    pub fields: [Field; 3],
    pub company: Company,
    pub early_exit: bool,
    pub at: usize,
    pub problem: Option<String>,
}

impl Form {
    pub fn new(tests: Vec<TestId>) -> Self {
        let fields = ["until 299 passes, 30 without one, or 60 s", "one per core", "120 seconds"].map(Field::new);
        Self { tests, fields, company: Company::Alone, early_exit: true, at: 0, problem: None }
    }

    /// Returns the plan once the form is sent and sound.
    pub fn key(&mut self, key: KeyEvent) -> Option<Plan> {
        self.problem = None;
        let turn = |steps: usize| Company::ALL[(self.company as usize + steps) % Company::ALL.len()];
        match (key.code, self.at) {
            (KeyCode::Enter, _) => match self.plan() {
                Ok(plan) => return Some(plan),
                Err((at, problem)) => (self.at, self.problem) = (at, Some(format!("{}: {problem}", LABELS[at]))),
            },
            (KeyCode::Down | KeyCode::Tab, at) => self.at = (at + 1) % LABELS.len(),
            (KeyCode::Up | KeyCode::BackTab, at) => self.at = (at + LABELS.len() - 1) % LABELS.len(),
            (_, at @ ..3) => self.fields[at].key(key),
            (KeyCode::Right | KeyCode::Char(' '), 3) => self.company = turn(1),
            (KeyCode::Left, 3) => self.company = turn(Company::ALL.len() - 1),
            (KeyCode::Left | KeyCode::Right | KeyCode::Char(' '), _) => self.early_exit = !self.early_exit,
            _ => {}
        }
        None
    }

    fn plan(&self) -> Result<Plan, (usize, String)> {
        let [runs, jobs, timeout] =
            self.fields.each_ref().map(|field| Some(field.text()).filter(|text| !text.is_empty()));
        let usual = Plan::default();
        Ok(Plan {
            runs: runs.map(str::parse).transpose().map_err(|_| (0, "give a whole number".into()))?,
            jobs: jobs.map(Plan::parse_jobs).transpose().map_err(|problem| (1, problem))?,
            timeout: timeout.map_or(Ok(usual.timeout), Plan::parse_seconds).map_err(|problem| (2, problem))?,
            company: self.company,
            early_exit: self.early_exit,
            ..usual
        })
    }
}
