//! One file per rule. What each says to people is in the message catalogs.

mod brittle_selector;
mod hard_sleep;
mod leaked_global_state;
mod one_shot_ui_assert;
mod over_mock;
mod rerun_marker;
mod time_dependency;
mod unseeded_random;
mod verdict_overwrite;

use super::tree::Node;
use super::unit::Unit;
use crate::model::Severity;

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// A rule is on by default only if it has been shown to be right 95 times in 100.
    pub by_default: bool,
    pub example: Example,
    /// A file that holds none of these, in any letter case, cannot have a finding.
    pub tokens: &'static [&'static str],
    pub(super) check: for<'a> fn(&Unit<'a>, &Options) -> Vec<Hit<'a>>,
}

/// A test checks that the bad code has the finding, in a file of this name, and that the better code has none.
pub struct Example {
    pub file: &'static str,
    pub bad: &'static str,
    pub better: &'static str,
}

pub const RULES: &[Rule] = &[
    hard_sleep::RULE,
    unseeded_random::RULE,
    brittle_selector::RULE,
    over_mock::RULE,
    time_dependency::RULE,
    verdict_overwrite::RULE,
    one_shot_ui_assert::RULE,
    rerun_marker::RULE,
    leaked_global_state::RULE,
];

pub struct Options {
    pub mock_threshold: usize,
}

pub(super) struct Hit<'a> {
    /// What to underline. Its first line is the finding's.
    pub node: Node<'a>,
    /// Further code that, when added, brings the finding into a diff.
    pub causes: Vec<Node<'a>>,
    /// A grey case, ranked no higher than low.
    pub minor: bool,
}

impl<'a> From<Node<'a>> for Hit<'a> {
    fn from(node: Node<'a>) -> Self {
        Self { node, causes: Vec::new(), minor: false }
    }
}
