//! A throwaway project to try flakelab on. Its runs of past weeks are samples. Every campaign is really run.

mod samples;

use super::{App, CampaignResult};
use crate::campaign::Plan;
use crate::config::approvals;
use crate::git::Repo;
use crate::model::{TestId, Verdict};
use crate::sandbox::Cancel;
use anyhow::{Context, Result, bail};
use std::path::Path;
use std::{fs, io};
use tempfile::TempDir;

const MANIFEST: &str = r#"[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[workspace]
"#;

/// The tests that are run before the workbench opens. The one that sleeps is left for the user to rerun.
const RUN_BEFOREHAND: [&str; 3] =
    [MENDED_TEST, "src/lib.rs::tests::rounds_tax_to_the_nearest_cent", "src/lib.rs::tests::lists_new_items_first"];

/// It is in the quarantine for its sample failures, and earns its release with real passes.
const MENDED_TEST: &str = "src/lib.rs::tests::adds_prices";
/// The tour takes this test from its finding to its fix.
pub const RACING_TEST: &str = "tests/checkout.rs::order_settles";

const CODEOWNERS: &str = "src/ @catalogue\ntests/ @payments\n";

/// The demo project. It is deleted when this is dropped.
pub struct Demo {
    pub app: App,
    _folder: TempDir,
}

impl Demo {
    pub fn create() -> Result<Self> {
        let folder = TempDir::with_prefix("flakelab-demo-").context("cannot make a temp folder. Set TMPDIR")?;
        let root = folder.path().join("shop");
        write(&root.join("Cargo.toml"), MANIFEST)?;
        write(&root.join(".gitignore"), "/target\n/Cargo.lock\n")?;
        write(&root.join("src/lib.rs"), include_str!("lib.rs.txt"))?;
        write(&root.join("CODEOWNERS"), CODEOWNERS)?;
        Repo::create(&root)?;
        // This file comes after the first commit, so that the workbench opens with findings to show.
        write(&root.join("tests/checkout.rs"), include_str!("checkout.rs.txt"))?;
        let app = App::open(&root, None)?;
        samples::record(&app, &folder.path().join("sample.xml"))?;
        Ok(Self { app, _folder: folder })
    }

    /// Reruns some of the tests, and calls `on_result` after each test's campaign.
    pub fn run_tests(&self, cancel: &Cancel, mut on_result: impl FnMut(&CampaignResult)) -> Result<()> {
        for test in RUN_BEFOREHAND {
            let proposal = self.app.propose(&TestId::from(test.to_owned()), &Plan::default())?;
            let result = self.app.rerun(&proposal, cancel, &mut |_, _| {})?;
            if cancel.is_cancelled() {
                bail!("the demo was cancelled");
            }
            if result.campaign.verdict() == Verdict::Inconclusive {
                bail!("the demo needs a working Cargo: {}", result.campaign.reason.unwrap_or_default());
            }
            on_result(&result);
        }
        Ok(())
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        approvals::forget(&self.app.repo.common_dir);
    }
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, text)
}
