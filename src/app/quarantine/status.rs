//! Each entry of the quarantine, held against the history and the source as they are today.

use crate::app::App;
use crate::app::evidence::{self, Today};
use crate::config::quarantine::Quarantine;
use crate::detect;
use crate::model::quarantine::{Entry, LogEntry};
use crate::model::time::now;
use crate::model::{KnownTrigger, SourceId, TestId, TestIndex};
use crate::policy::investigations::Investigations;
use crate::policy::quarantine::{self as policy, Branch, Readiness, Replayed, Verification};
use crate::policy::rounds::Round;
use crate::store::Store;
use anyhow::Result;
use std::collections::{HashMap, HashSet};

/// An entry as it stands today.
#[derive(Clone, Debug, Default)]
pub struct QuarantineRow {
    pub entry: Entry,
    pub readiness: Readiness,
    pub is_expired: bool,
    /// It has expired, or will within a week.
    pub is_expiring: bool,
    /// Its test is no longer in the source.
    pub is_gone: bool,
    /// Its test has failed, but never with the text that the entry is to match.
    pub matches_no_failure: bool,
    pub investigations: Investigations,
}

#[derive(Clone, Debug, Default)]
pub struct QuarantineStatus {
    pub tests: Vec<QuarantineRow>,
    /// Oldest first.
    pub log: Vec<LogEntry>,
}

/// Entries that are changed together.
#[derive(Clone, Debug, PartialEq)]
pub enum Group {
    /// Those that have earned their release.
    Ready,
    /// Those whose test no longer exists.
    Gone,
    Expiring,
    OwnedBy(String),
}

impl QuarantineStatus {
    pub fn rows_in(&self, group: &Group) -> Vec<&QuarantineRow> {
        let is_in_group = |row: &&QuarantineRow| match group {
            Group::Ready => row.readiness.ready,
            Group::Gone => row.is_gone,
            Group::Expiring => row.is_expiring && !row.is_gone,
            Group::OwnedBy(owner) => is_named(&row.entry.owner, owner),
        };
        self.tests.iter().filter(is_in_group).collect()
    }
}

/// An owner is a person's name and address, either of which names them, or several teams from CODEOWNERS.
fn is_named(owner: &str, typed: &str) -> bool {
    let parts =
        owner.split(['<', '>']).map(str::trim).chain(owner.split_whitespace().filter(|word| word.contains('@')));
    owner == typed || parts.into_iter().any(|part| part.eq_ignore_ascii_case(typed))
}

impl App {
    pub fn quarantine_status(&self) -> Result<QuarantineStatus> {
        let Quarantine { tests: mut entries, mut log, .. } = Quarantine::load(&self.repo.root)?;
        entries.sort_by_key(|entry| entry.id.clone());
        log.sort_by_key(|logged| logged.at.0);
        let mut tests = Vec::new();
        if !entries.is_empty() {
            let mut assessor = Assessor::new(self)?;
            for entry in entries {
                tests.push(assessor.row(entry)?);
            }
        }
        Ok(QuarantineStatus { tests, log })
    }
}

/// Holds what all entries need, so that the tree, the store and each source file are opened only once.
pub(super) struct Assessor<'a> {
    app: &'a App,
    today: Today,
    /// The branch that is checked out.
    branch: Option<String>,
    default_branch: String,
    store: Option<Store>,
    pulled: HashSet<SourceId>,
    /// By their paths. A file that cannot be read is `None`.
    files: HashMap<String, Option<SourceFile>>,
}

impl<'a> Assessor<'a> {
    pub fn new(app: &'a App) -> Result<Self> {
        let default_branch = app.default_branch()?;
        let store = Store::existing(&app.store)?;
        Ok(Self {
            app,
            today: app.today()?,
            branch: app.repo.head()?.branch,
            default_branch,
            pulled: store.as_ref().map(Store::pulled_sources).transpose()?.unwrap_or_default(),
            store,
            files: HashMap::new(),
        })
    }

    pub fn row(&mut self, entry: Entry) -> Result<QuarantineRow> {
        let current = self.today.code(&entry.id);
        let mut cases = Vec::new();
        let mut investigations = Investigations::default();
        if let Some(store) = &self.store {
            cases = evidence::rounds_by_case(store, &entry.id)?;
            investigations = evidence::investigations_of(store, &entry.id, &self.today)?;
        }
        let branch = Branch { name: self.branch.as_deref(), default: &self.default_branch };
        // A teammate's proof stays, since it holds only where their fix is in place.
        let has_a_say = |round: &Round| {
            let is_proof = round.is_experiment && !round.has_failed();
            !self.pulled.contains(&round.source.id)
                || is_proof
                || round.is_on(&current)
                || branch.is_shown_by_pulled(round)
        };
        cases.iter_mut().for_each(|rounds| rounds.retain(has_a_say));
        let verification = self.verification(&entry, &cases, &investigations)?;
        Ok(QuarantineRow {
            readiness: policy::readiness(&entry, &cases, verification, &current, branch),
            is_expired: entry.is_expired(now()),
            is_expiring: entry.is_expiring(now()),
            is_gone: self.is_gone(&entry.id),
            matches_no_failure: matches_no_failure(&entry, &cases),
            investigations,
            entry,
        })
    }

    fn verification(
        &self,
        entry: &Entry,
        cases: &[Vec<Round>],
        investigations: &Investigations,
    ) -> Result<Verification> {
        let Some(store) = &self.store else { return Ok(Verification::NotNeeded) };
        // Advice keeps no test in the quarantine, unless it is about the very failure that put the test there.
        let counts = |trigger: &&KnownTrigger| {
            let has_its_text = entry.matching.as_ref().is_some_and(|text| trigger.message.contains(text));
            !trigger.is_advice
                || has_its_text
                || entry.signatures.iter().any(|known| known.signature == trigger.signature)
        };
        let trigger = match investigations.trigger.as_ref().filter(counts) {
            Some(trigger) => Some(trigger.clone()),
            None => evidence::trigger_in_campaigns(store, &entry.id)?,
        };
        let Some(trigger) = trigger else { return Ok(Verification::without_a_trigger(investigations)) };
        let attempts = if investigations.proven_fix().is_some() { store.all_attempts(&entry.id)? } else { Vec::new() };
        let replayed = Replayed { trigger: &trigger, investigations, attempts: &attempts };
        Ok(Verification::of(entry, cases, &replayed, &self.today.inputs(&entry.id)))
    }

    fn is_gone(&mut self, test: &TestId) -> bool {
        let path = test.path();
        match self.files.entry(path.into()).or_insert_with(|| SourceFile::read(self.app, path)) {
            // In a language that the detector does not read, only the loss of its file shows that a test has gone.
            Some(file) if !detect::is_source(path) || file.may_define(test) => false,
            Some(_) => {
                self.app.inherited_in(path).is_ok_and(|inherited| !inherited.iter().any(|own| own.overlaps(test)))
            }
            // A test that is known only from reports never had a file.
            None => {
                detect::is_source(path) && !test.is_only_a_path() && !self.app.repo.is_outside_sparse_checkout(path)
            }
        }
    }
}

fn matches_no_failure(entry: &Entry, cases: &[Vec<Round>]) -> bool {
    let Some(text) = &entry.matching else { return false };
    let mut failures = cases.iter().flatten().flat_map(|round| &round.failures).peekable();
    failures.peek().is_some() && !failures.any(|failure| failure.message.contains(text))
}

/// JavaScript's and Ruby's interpolation, and RSpec's shared examples and examples without a title.
const SIGNS_OF_UNSEEN_TITLES: [&str; 5] = ["${", "#{", "it_behaves_like", "include_examples", " it {"];

struct SourceFile {
    text: String,
    tests: TestIndex<()>,
    /// Its tests may have titles that the source does not show.
    computes_titles: bool,
}

impl SourceFile {
    fn read(app: &App, path: &str) -> Option<Self> {
        let text = app.text_of(path)?;
        let tests = detect::tests_in(path, &text).into_iter().map(|site| (site.id, ())).collect();
        let computes_titles = SIGNS_OF_UNSEEN_TITLES.iter().any(|sign| text.contains(sign));
        Some(Self { computes_titles, tests, text })
    }

    /// A function of the test's name counts too, since a runner can find tests that the detector does not.
    fn may_define(&self, test: &TestId) -> bool {
        self.tests.overlaps(test) || self.computes_titles || self.text.contains(&format!("{}(", test.bare_name()))
    }
}
