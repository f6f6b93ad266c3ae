//! What the generated workflows ask of GitHub: the history from earlier nights, and a pull request for the quarantine.

mod github;
mod history;
mod propose;

pub use propose::propose_quarantine;
