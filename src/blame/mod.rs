//! Finds out whether some work has made a test fail, and which commit did. docs/blame.md describes the method.
//!
//! This folder only decides where to try the test next. The attempts are made by a [`Trials`], which is a session for a
//! real test and a simulation in our own tests.
//!
//! | File | Job |
//! | --- | --- |
//! | `lineage` | Which revision contains which |
//! | `odds` | From the results so far to a chance for each revision, and to what an attempt at each would teach |
//! | `search` | Comparing the two ends, narrowing the range, and the answer |

mod lineage;
mod odds;
mod search;
#[cfg(test)]
mod simulation;

pub use lineage::Lineage;
pub use odds::seeded;
pub use search::{Obstacle, Past, Search, Trials};
