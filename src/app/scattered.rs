//! Gathers what `policy::scattered` needs from the store and from git.
//!
//! Git is asked only about tests with several lapses, and only once about each: the store keeps the answers.

use super::App;
use crate::git::Step;
use crate::model::{Change, Lapse, Summary, Suspicion, TestId, commit};
use crate::policy::scattered::{self, Crowds, change};
use crate::store::{ChangeKey, Store};
use crate::suite::Reaches;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};

/// So many of a test's latest lone failures are shown as proof.
const MOST_PROOFS: usize = 3;

struct Candidate<'a> {
    test: &'a TestId,
    summary: &'a Summary,
    lapses: Vec<&'a Lapse>,
}

/// What to ask git about one lapse.
struct Question<'a> {
    test: &'a TestId,
    onset: Step,
    recovery: Step,
}

impl App {
    /// The suspected tests among `summaries`, which must be those of all tests.
    pub(super) fn suspicions(
        &self,
        store: &Store,
        summaries: &[(TestId, Summary)],
    ) -> Result<Vec<(TestId, Suspicion)>> {
        let crowds = Crowds::among(summaries.iter().map(|(test, summary)| (test, summary)));
        let mut candidates = Vec::new();
        for (test, summary) in summaries {
            let lapses = scattered::candidates(summary, &crowds);
            if !lapses.is_empty() {
                candidates.push(Candidate { test, summary, lapses });
            }
        }
        if candidates.is_empty() {
            return Ok(Vec::new());
        }

        let all_lapses = candidates.iter().flat_map(|candidate| &candidate.lapses);
        let mut commits = store.commits_of(all_lapses.flat_map(|lapse| lapse.reports).collect())?;
        // Any other name, such as `main`, may mean something else today.
        commits.retain(|_, name| commit::is_hash(name));
        let changes = self.changes(store, &candidates, &commits, summaries)?;

        let mut suspicions = Vec::new();
        for Candidate { test, summary, lapses } in candidates {
            let change_of = |lapse| changes.get(&ChangeKey::of(test, commits_of(lapse, &commits)?)).copied();
            let lapses: Vec<_> =
                lapses.into_iter().map(|lapse| (lapse, change_of(lapse).unwrap_or_default())).collect();
            suspicions.extend(scattered::suspect(summary, &lapses).map(|suspicion| (test.clone(), suspicion)));
        }
        add_proofs(store, &mut suspicions)?;
        Ok(suspicions)
    }

    /// What git shows of the candidates' lapses, from the cache where that has it.
    fn changes(
        &self,
        store: &Store,
        candidates: &[Candidate],
        commits: &HashMap<i64, String>,
        summaries: &[(TestId, Summary)],
    ) -> Result<HashMap<ChangeKey, Change>> {
        let mut wanted = HashMap::new();
        for Candidate { test, lapses, .. } in candidates {
            let named = lapses.iter().filter_map(|lapse| commits_of(lapse, commits));
            wanted.extend(named.map(|commits| (ChangeKey::of(test, commits), (*test, commits))));
        }
        let fetch_stamp = self.repo.fetch_stamp();
        let mut changes = store.known_changes(wanted.keys().copied(), &fetch_stamp)?;

        let mut questions = HashMap::new();
        for (key, (test, commits)) in wanted.into_iter().filter(|(key, _)| !changes.contains_key(key)) {
            let [before, first, last, after] = commits.map(String::from);
            questions.insert(key, Question { test, onset: (before, first), recovery: (last, after) });
        }
        if questions.is_empty() {
            return Ok(changes);
        }
        // The history is worth showing without git's help, and without a cache if the store is read-only.
        let answers = self.ask_git(&questions, summaries).unwrap_or_else(|error| {
            tracing::debug!("git cannot say what changed around the lapses: {error:#}");
            questions.keys().map(|key| (*key, Change::Unknown)).collect()
        });
        if let Err(error) = store.remember_changes(&answers, &fetch_stamp) {
            tracing::debug!("what git showed is not kept: {error:#}");
        }
        changes.extend(answers);
        Ok(changes)
    }

    fn ask_git(
        &self,
        questions: &HashMap<ChangeKey, Question>,
        summaries: &[(TestId, Summary)],
    ) -> Result<HashMap<ChangeKey, Change>> {
        let step_back = |commits: usize| (format!("HEAD~{}", commits + 1), format!("HEAD~{commits}"));
        let usual_steps: Vec<Step> = (0..change::USUAL_COMMITS).map(step_back).collect();
        let own_steps = || questions.values().flat_map(|question| [&question.onset, &question.recovery]);
        let diffs = self.repo.changes_in(&own_steps().chain(&usual_steps).collect())?;
        // Reading the imports is the dear part, and is of no use without the commits.
        if !own_steps().any(|step| diffs.contains_key(step)) {
            return Ok(questions.keys().map(|key| (*key, Change::Unknown)).collect());
        }

        let all_tests: Vec<TestId> = summaries.iter().map(|(test, _)| test.clone()).collect();
        let test_files: HashSet<&str> = questions.values().map(|question| question.test.path()).collect();
        let changed: BTreeSet<&str> = diffs.values().flatten().map(String::as_str).collect();
        let reaches = Reaches::trace(&self.repo, &self.config()?, &all_tests, &test_files, &changed)?;

        let diff = |step: &Step| diffs.get(step).map(Vec::as_slice);
        let usual: Vec<&[String]> = usual_steps.iter().filter_map(diff).collect();
        let answer = |Question { test, onset, recovery }: &Question| {
            change::classify(diff(onset), diff(recovery), &usual, |file| reaches.of(file, test))
        };
        Ok(questions.iter().map(|(key, question)| (*key, answer(question))).collect())
    }
}

/// The commits of a lapse's four reports, if they name the code that was tested.
fn commits_of<'a>(lapse: &Lapse, commits: &'a HashMap<i64, String>) -> Option<[&'a str; 4]> {
    let [before, first, last, after] = lapse.reports.map(|report| commits.get(&report).map(String::as_str));
    (!lapse.is_local).then_some([before?, first?, last?, after?])
}

fn add_proofs(store: &Store, suspicions: &mut [(TestId, Suspicion)]) -> Result<()> {
    let mut wanted = Vec::new();
    for (test, suspicion) in suspicions.iter() {
        let latest = suspicion.failures.iter().rev().take(MOST_PROOFS);
        wanted.push((test, latest.map(|failure| &failure.lapse).collect()));
    }
    let proofs = store.first_failures(&wanted)?;
    for ((_, suspicion), proof) in suspicions.iter_mut().zip(proofs) {
        suspicion.proof = proof;
    }
    Ok(())
}
