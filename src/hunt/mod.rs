//! Finds flaky tests that nobody has named. docs/hunt.md describes the method.
//!
//! A *sweep* is one process that runs many tests, in a chosen order and under several conditions at once. A failure in
//! a sweep only makes a test a *suspect*. A diagnosis then follows the clues, and proves a cause against its control.
//! A *neighbourhood* is a set of tests that can share a process, and a hunt takes one after another.
//!
//! | File | Job |
//! | --- | --- |
//! | `hunter` | The steps of a hunt in one neighbourhood |
//! | `orders`, `plan` | Orders that cover pairs of tests, and the conditions that go with them |
//! | `sweeping`, `tracks` | Making sweeps, and what they have shown |
//! | `suspects`, `clues` | From a failure to a flake or a lead |
//! | `victims` | The other victims of a polluter, found and proved together |
//! | `broken` | The tests that have never passed |
//! | `ground` | What runs the tests: a session, or a simulation in our own tests |

mod broken;
mod clues;
mod ground;
mod hunter;
mod orders;
mod plan;
#[cfg(test)]
mod simulation;
mod suspects;
mod sweeping;
mod tracks;
mod victims;

pub use ground::{Ground, Launching, Sweep, Swept};
pub use hunter::{Hunter, Neighbourhood, Settings};
pub use tracks::Progress;
