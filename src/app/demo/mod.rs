//! A throwaway project to try flakelab on. Its history comes from really running its tests.

use super::{App, CampaignResult};
use crate::campaign::Plan;
use crate::config::approvals;
use crate::git::Repo;
use crate::model::{TestId, Verdict};
use crate::sandbox::Cancel;
use anyhow::{Context, Result, bail};
use std::fs;
use tempfile::TempDir;

const COMMITTED: [(&str, &str); 3] = [
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n"),
    (".gitignore", "/target\n/Cargo.lock\n"),
    ("src/lib.rs", include_str!("lib.rs.txt")),
];
const UNCOMMITTED: (&str, &str) = ("tests/checkout.rs", include_str!("checkout.rs.txt"));

/// The test that sleeps is left for the user to rerun.
const RUN_BEFOREHAND: [&str; 4] = [
    "src/lib.rs::tests::adds_prices",
    "src/lib.rs::tests::rounds_tax_to_the_nearest_cent",
    "src/lib.rs::tests::lists_new_items_first",
    "tests/checkout.rs::total_is_quick",
];

/// Deleted when dropped.
pub struct Demo {
    pub app: App,
    _folder: TempDir,
}

impl Demo {
    pub fn create() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("flakelab-demo-")
            .tempdir()
            .context("cannot make a temp folder. Set TMPDIR")?;
        let root = folder.path().join("shop");
        let write = |(path, text): (&str, &str)| {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&root)).and_then(|()| fs::write(path, text))
        };
        COMMITTED.into_iter().try_for_each(write)?;
        Repo::create(&root)?;
        write(UNCOMMITTED)?;
        Ok(Self { app: App::open(&root, None)?, _folder: folder })
    }

    pub fn run_tests(&self, cancel: &Cancel, mut answered: impl FnMut(&CampaignResult)) -> Result<()> {
        for test in RUN_BEFOREHAND {
            let proposal = self.app.propose(&TestId::from(test.to_owned()), &Plan::default())?;
            let answer = self.app.rerun(&proposal, cancel, &mut |_, _| {})?;
            if cancel.is_cancelled() {
                bail!("the demo was cancelled");
            }
            if answer.campaign.verdict() == Verdict::Inconclusive {
                bail!("the demo needs a working Cargo: {}", answer.campaign.reason.unwrap_or_default());
            }
            answered(&answer);
        }
        Ok(())
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        approvals::forget(&self.app.repo.common_dir);
    }
}
