//! Answers a finding from the files that set up a whole suite, such as `conftest.py` and `spec_helper.rb`.
//!
//! A suite often restores the environment, or shuts the network off, once for all its tests.

use super::{leaked_global_state, real_network};
use crate::detect::lang;
use crate::model::Finding;
use std::path::{Path, PathBuf};

/// The paths of the files that may answer a finding, whether they exist or not.
pub fn setup_files_for(finding: &Finding) -> Vec<PathBuf> {
    let is_answerable = [leaked_global_state::RULE.id, real_network::RULE.id].contains(&finding.rule.as_str());
    let Some(language) = lang::of(&finding.file).filter(|_| is_answerable && finding.message.is_none()) else {
        return Vec::new();
    };
    let path = Path::new(&finding.file);
    let known = language.known_names();
    let configs = if finding.rule == leaked_global_state::RULE.id { known.runner_configs } else { &[] };
    let names = [known.setup_files, configs].concat();
    let paths = path.ancestors().skip(1).flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.filter(|setup| setup != path).collect()
}

/// Whether the text of one of those files may make the flagged code safe.
pub fn is_answered_by(finding: &Finding, setup: &str) -> bool {
    if finding.rule == leaked_global_state::RULE.id {
        return lang::of(&finding.file).is_some_and(|language| leaked_global_state::may_extend_suite(language, setup));
    }
    // A pytest fixture holds for every test only if it says so.
    let holds_for_all = !finding.file.ends_with(".py") || setup.contains("autouse");
    holds_for_all && real_network::is_faked_by(setup)
}
