//! The built-in rules, one file each.
//!
//! To add a rule, define a [`Rule`] in a new file and add it to [`RULES`]. What a rule says to people is in the message
//! catalogs of `output`, with the other texts that are translated. The build fails until they have its texts.

mod brittle_selector;
mod doubles;
mod duration;
mod expected_failure;
mod fake_timers;
mod fixed_port;
mod hard_sleep;
mod leaked_global_state;
mod made_by;
mod one_shot_ui_assert;
mod over_mock;
mod overrides;
mod polling;
mod real_network;
mod rerun_marker;
mod rule;
mod shared_setup;
mod shared_temp_path;
mod spelling;
mod tight_timeout;
mod time_dependency;
mod unawaited;
mod unordered_assert;
mod unseeded_random;
mod verdict_overwrite;

pub use rule::{Example, Hit, Options, Proof, Rule};
pub use shared_setup::{is_answered_by, setup_files_for};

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
    fixed_port::RULE,
    tight_timeout::RULE,
    unordered_assert::RULE,
    unawaited::RULE,
    shared_temp_path::RULE,
    real_network::RULE,
];

pub fn built_in(rule_id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == rule_id)
}

pub fn is_built_in(rule_id: &str) -> bool {
    built_in(rule_id).is_some()
}
