//! Runs, which are written once, and the pin that makes one the baseline.

use super::Store;
use crate::model::{Run, RunTest};
use anyhow::Result;
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use rusqlite::params;
use std::io::{Read, Write};

impl Store {
    pub fn add_run(&self, run: &Run, tests: &[RunTest]) -> Result<()> {
        let mut packed = DeflateEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&serde_json::to_vec(tests)?)?;
        let values = params![run.id, run.started_at, serde_json::to_string(run)?, packed.finish()?];
        self.with(|db| {
            Ok(db.execute("INSERT INTO runs (uuid, started_at, record, tests) VALUES (?, ?, ?, ?)", values)?)
        })?;
        self.announce();
        Ok(())
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT record FROM runs ORDER BY started_at DESC, id DESC")?;
            query.query_and_then([], |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))?.collect()
        })
    }

    pub fn run_tests(&self, id: &str) -> Result<Vec<RunTest>> {
        self.with(|db| {
            let packed: Vec<u8> = db.query_row("SELECT tests FROM runs WHERE uuid = ?", [id], |row| row.get(0))?;
            let mut json = Vec::new();
            DeflateDecoder::new(&packed[..]).read_to_end(&mut json)?;
            Ok(serde_json::from_slice(&json)?)
        })
    }

    /// At most one run per series.
    pub fn pinned(&self) -> Result<Vec<String>> {
        self.with(|db| {
            Ok(db.prepare("SELECT run FROM pins")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    pub fn pin(&self, run: &Run) -> Result<()> {
        self.with(|db| {
            Ok(db.execute(
                "INSERT OR REPLACE INTO pins VALUES (?, ?)",
                [run.series.as_deref().unwrap_or_default(), &run.id],
            )?)
        })?;
        self.announce();
        Ok(())
    }

    pub fn unpin(&self, run: Option<&str>) -> Result<()> {
        self.with(|db| Ok(db.execute("DELETE FROM pins WHERE ?1 IS NULL OR run = ?1", [run])?))?;
        self.announce();
        Ok(())
    }
}
