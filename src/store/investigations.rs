//! Diagnoses, verifications, provocations and blames. Their attempts are experiments, and no part of any failure rate.

use super::Store;
use super::reader::{Outputs, Scope};
use super::sources::{self, Kind, NewSource};
use super::writer::Writer;
use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Conditions, Inputs, InvestigationKind, Millis, SourceId, TestId};
use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InvestigationId(SourceId);

/// Stores an investigation that has ended, unless one with this UUID is there already.
pub(super) fn insert(writer: &mut Writer, uuid: &str, investigation: &Investigation) -> Result<SourceId> {
    let (test, at) = investigation.subject();
    let source = NewSource {
        uuid: Some(uuid),
        at: Some(at),
        test: Some(writer.test(test)?),
        inputs: investigation.inputs(),
        record: Some(serde_json::to_string(investigation)?),
        ..NewSource::of(Kind::from(investigation.kind()))
    };
    sources::find_or_insert(writer.db(), &source)
}

impl Store {
    /// Begins an investigation. One that is never ended keeps its attempts, and has no conclusion.
    pub fn begin_investigation(&self, kind: InvestigationKind, test: &TestId, at: Millis) -> Result<InvestigationId> {
        self.write(|writer| {
            let uuid = super::new_uuid();
            let test = writer.test(test)?;
            let source = NewSource { uuid: Some(&uuid), at: Some(at), test: Some(test), ..NewSource::of(kind.into()) };
            Ok(InvestigationId(sources::find_or_insert(writer.db(), &source)?))
        })
    }

    /// Stores the next attempt of an investigation, with its own `inputs` and `conditions`.
    /// Its output is stored as it is given, so leave that out of attempts that only repeat others.
    pub fn add_experiment(&self, id: InvestigationId, attempt: &Attempt) -> Result<()> {
        self.write(|writer| {
            let test = sources::test_of(writer.db(), id.0)?;
            let position = writer.next_position(id.0, test)?;
            writer.add_counted(id.0, position, test, attempt)?;
            Ok(())
        })
    }

    /// Stores the conclusion. All the investigation's attempts take the inputs that it has.
    pub fn end_investigation(&self, id: InvestigationId, investigation: &Investigation) -> Result<()> {
        self.write(|writer| {
            if let Some(inputs) = investigation.inputs() {
                sources::set_inputs(writer.db(), id.0, inputs)?;
            }
            sources::set_record(writer.db(), id.0, investigation)
        })?;
        self.announce();
        Ok(())
    }

    /// A test's attempts from every source that ran on these inputs and under exactly these conditions.
    /// They come oldest first, without their output.
    pub fn attempts_under(&self, test: &TestId, inputs: &Inputs, conditions: &Conditions) -> Result<Vec<Attempt>> {
        self.read(|reader| {
            let Some(test) = reader.find_test(test)? else { return Ok(Vec::new()) };
            let mut attempts = Vec::new();
            for scope in [Scope::Repeated(test), Scope::Reported { test, after: SourceId::default() }] {
                reader.each(scope, Outputs::Skip, |attempt| {
                    if attempt.inputs.as_ref() == Some(inputs) && attempt.conditions == *conditions {
                        attempts.push(attempt);
                    }
                    Ok(())
                })?;
            }
            attempts.sort_by_key(|attempt| attempt.at);
            Ok(attempts)
        })
    }

    /// The attempts of a test's investigations of these kinds, oldest first and without their output.
    pub fn experiments(&self, test: &TestId, kinds: &[InvestigationKind]) -> Result<Vec<Attempt>> {
        self.read(|reader| {
            let mut attempts = Vec::new();
            for &kind in kinds {
                for source in reader.sources(kind.into(), Some(test))? {
                    attempts.extend(reader.all(Scope::Source(source), Outputs::Skip)?);
                }
            }
            attempts.sort_by_key(|attempt| (attempt.at, attempt.source.id));
            Ok(attempts)
        })
    }

    /// The tests that have an investigation, whether or not it has ended.
    pub fn investigated_tests(&self) -> Result<Vec<TestId>> {
        self.read(|reader| {
            let mut query = reader.db().prepare_cached(
                "SELECT DISTINCT test FROM sources WHERE kind IN ('diagnosis', 'verification', 'provocation', 'blame')",
            )?;
            query.query_and_then([], |row| reader.test_id(row.get(0)?))?.collect()
        })
    }

    /// Visits the investigations that have ended, of one test or of all, oldest first. They come one at a
    /// time, since verifying on every save makes thousands.
    pub fn each_investigation(
        &self,
        test: Option<&TestId>,
        mut visit: impl FnMut(InvestigationId, Investigation) -> Result<()>,
    ) -> Result<()> {
        self.read_for_caller(|reader| {
            for source in reader.investigations(test)? {
                if let Some(investigation) = sources::record_of(reader.db(), source)? {
                    visit(InvestigationId(source), investigation)?;
                }
            }
            Ok(())
        })
    }

    /// An investigation's UUID, and its attempts in order with their output.
    pub fn investigation_attempts(&self, id: InvestigationId) -> Result<(String, Vec<Attempt>)> {
        self.read(|reader| Ok((sources::uuid_of(reader.db(), id.0)?, reader.all(Scope::Source(id.0), Outputs::Read)?)))
    }
}
