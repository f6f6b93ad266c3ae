//! What an attempt was made for, and where the history keeps it.

use super::string_enum;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SourceKind {
    /// Repeated attempts at one test, by `rerun`.
    #[default]
    Campaign,
    /// An attempt by `diagnose`, `verify`, `provoke` or `blame`. It is no part of the test's failure rate.
    Experiment(InvestigationKind),
    /// A whole suite, by `run`.
    Run,
    /// A report that another tool wrote.
    Report,
}

string_enum! {
    InvestigationKind {
        Diagnosis = "diagnosis",
        Verification = "verification",
        Provocation = "provocation",
        Blame = "blame",
    }
}

/// Names one campaign, investigation, run or report within one store. The default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub i64);

/// Where a stored attempt is kept. The store fills it in, so a new attempt can leave it at its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    pub kind: SourceKind,
    pub id: SourceId,
    /// The attempt's place among all those of its source, counted from 1.
    pub position: u32,
}
