//! What many records have in common is kept once, in *parts* that are named by their content.

use super::{File, digest};
use crate::model::{Identity, TestId};
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

const FOLDER: &str = "parts";

/// A sorted list of tests is cut after each test whose checksum this divides. A new test then changes only one part.
const TESTS_PER_PART: u32 = 128;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PartName(String);

impl PartName {
    /// The part that has this path on the remote, if it is a part's.
    pub fn at(path: &str) -> Option<Self> {
        let (_group, name) = path.strip_prefix(FOLDER)?.strip_prefix('/')?.split_once('/')?;
        Some(Self(name.into()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedTest {
    pub id: TestId,
    /// What its reports call it, if it is known only from those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
}

/// Adds a part to `files`.
pub(super) fn write(part: &impl Serialize, files: &mut Vec<File>) -> Result<PartName> {
    let content = serde_json::to_vec(part)?;
    let name = digest(&content);
    files.push(File { path: format!("{FOLDER}/{name:.1}/{name}"), content });
    Ok(PartName(name))
}

pub(super) fn write_tests(sorted: &[SharedTest], files: &mut Vec<File>) -> Result<Vec<PartName>> {
    let ends_a_part = |test: &SharedTest| {
        let mut checksum = flate2::Crc::new();
        checksum.update(test.id.as_str().as_bytes());
        checksum.sum().is_multiple_of(TESTS_PER_PART)
    };
    sorted.split_inclusive(ends_a_part).map(|tests| write(&tests, files)).collect()
}

/// The parts that have been pulled.
#[derive(Default)]
pub struct Parts {
    contents: HashMap<PartName, Vec<u8>>,
    /// Nearly every record has the same lists of tests, so each is parsed once.
    lists: HashMap<PartName, Rc<[SharedTest]>>,
}

impl Parts {
    /// A part whose content does not fit its name is left out, which makes the records that need it unreadable.
    pub fn add(&mut self, name: PartName, content: Vec<u8>) {
        if digest(&content) == name.0 {
            self.contents.insert(name, content);
        }
    }

    pub(super) fn tests(&mut self, name: &PartName) -> Result<Rc<[SharedTest]>> {
        match self.lists.entry(name.clone()) {
            Entry::Occupied(known) => Ok(Rc::clone(known.get())),
            Entry::Vacant(unknown) => {
                let tests: Rc<[SharedTest]> = parse(&self.contents, name)?;
                ensure!(tests.iter().all(|test| !test.id.as_str().is_empty()), "a test has no name");
                Ok(Rc::clone(unknown.insert(tests)))
            }
        }
    }

    pub(super) fn steps(&self, name: &PartName) -> Result<Vec<i64>> {
        parse(&self.contents, name)
    }
}

fn parse<T: DeserializeOwned>(contents: &HashMap<PartName, Vec<u8>>, name: &PartName) -> Result<T> {
    Ok(serde_json::from_slice(contents.get(name).context("one of its parts is missing or damaged")?)?)
}
