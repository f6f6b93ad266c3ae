//! The built-in rules, one file each.
//!
//! To add a rule, define a [`Rule`] in a new file and add it to [`RULES`]. What a rule says to people is in the message
//! catalogs of `output`, with the other texts that are translated. The build fails until they have its texts.

mod brittle_selector;
mod hard_sleep;
mod leaked_global_state;
mod one_shot_ui_assert;
mod over_mock;
mod overrides;
mod polling;
mod rerun_marker;
mod rule;
mod time_dependency;
mod unseeded_random;
mod verdict_overwrite;

pub use rule::{Example, Hit, Options, Rule};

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

pub fn is_built_in(rule_id: &str) -> bool {
    RULES.iter().any(|rule| rule.id == rule_id)
}
