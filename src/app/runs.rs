//! Looks at stored runs, and pins one as the baseline.

use super::App;
use crate::model::quarantine::Entry;
use crate::model::{Class, Run, RunTest, Totals};
use crate::policy::class;
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};

const NO_RUNS: &str = "no run is stored yet. `flakelab run` and `flakelab gate FILE` make one";

#[derive(Clone, Debug, Default)]
pub struct RunReport {
    pub run: Run,
    /// The most pressing first.
    pub tests: Vec<RunTest>,
    /// The run against which the tests are classed.
    pub against: Option<Run>,
    /// The entries that this run has added to the quarantine.
    pub quarantined: Vec<Entry>,
    /// The entries that had expired when it was judged, or were to within a week. The soonest come first.
    pub expiring: Vec<Entry>,
}

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// Newest first.
    pub all: Vec<Run>,
    /// The IDs of the runs that are pinned as baselines.
    pub pinned: Vec<String>,
}

impl Runs {
    fn read(store: &Store) -> Result<Self> {
        Ok(Self { all: store.runs()?, pinned: store.pinned()?.into_iter().map(|run| run.id).collect() })
    }

    /// Takes the start of an ID, or `latest`.
    pub fn find(&self, typed: &str) -> Result<&Run> {
        let latest = self.all.first().context(NO_RUNS)?;
        if typed == "latest" {
            return Ok(latest);
        }
        let mut matches = self.all.iter().filter(|run| run.id.starts_with(typed));
        let Some(run) = matches.next() else { bail!("there is no run `{typed}`. `flakelab runs` lists them") };
        ensure!(matches.next().is_none(), "several runs begin with `{typed}`. Give more of the ID");
        Ok(run)
    }
}

impl App {
    pub fn runs(&self) -> Result<Runs> {
        match Store::existing(&self.store)? {
            Some(store) => Runs::read(&store),
            None => Ok(Runs::default()),
        }
    }

    /// A run as it was judged, or with its tests classed against another run. Its gate stays what it was.
    pub fn run_report(&self, typed: &str, against: Option<&str>) -> Result<RunReport> {
        let store = Store::existing(&self.store)?.context(NO_RUNS)?;
        let runs = Runs::read(&store)?;
        let mut run = runs.find(typed)?.clone();
        let mut tests = store.run_tests(&run.id)?;
        let against = match against {
            Some(typed) => {
                let other = runs.find(typed)?;
                let was_quarantined = |test: &RunTest| test.class == Class::Quarantined;
                class::classify(&run, &mut tests, store.run_verdicts(&other.id)?, was_quarantined);
                run.totals = Totals::of(&tests);
                Some(other)
            }
            None => runs.all.iter().find(|other| Some(&other.id) == run.baseline.as_ref()),
        };
        Ok(RunReport { run, tests, against: against.cloned(), ..RunReport::default() })
    }

    /// Pins a run as the baseline of its series, and returns it.
    pub fn pin(&self, typed: &str) -> Result<Run> {
        let run = self.runs()?.find(typed)?.clone();
        Store::open(&self.store)?.pin(&run)?;
        Ok(run)
    }

    /// Takes away the pin of the run with this ID, or every pin.
    pub fn unpin(&self, run: Option<&str>) -> Result<()> {
        Store::existing(&self.store)?.map_or(Ok(()), |store| store.unpin(run))
    }
}
