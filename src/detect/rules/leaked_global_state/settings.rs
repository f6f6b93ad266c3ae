//! Finds a setting of the whole process, such as its working folder or its locale, that a test changes for good.

use super::is_in_cleanup;
use crate::detect::rules::Hit;
use crate::detect::rules::doubles::has_fake_file_system;
use crate::detect::semantics::{Call, Patterns, Scope, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Role;
use crate::model::Edition;

/// Signs that a runner or a library puts such settings back.
const RESTORERS: &[&str] =
    &["isolated_filesystem", "monkeypatch.chdir", "@DefaultLocale", "@DefaultTimeZone", "InSeparateProcess"];

/// The calls with which a test reads a setting, so as to put it back.
const READS: Patterns = &["*.getcwd", "*.Getwd", "*.cwd", "*.pwd", "*.current_dir", "*.getDefault", "*timezone_get"];

/// What a setting is about, in lower case. A hook that speaks of the same may reset it by other means.
const TOPICS: &[&str] = &["timezone", "locale"];

pub fn leaks_in<'a>(file: &SourceFile<'a>) -> Vec<Hit<'a>> {
    let changes = file.calls.iter().filter(|call| call.matches(file.language.known_names().global_settings));
    let leaks = changes.filter(|change| leaks(file, change));
    leaks.map(|change| Hit { edition: Edition::SECOND, ..Hit::at(change.node) }).collect()
}

fn leaks<'a>(file: &SourceFile<'a>, change: &Call<'a>) -> bool {
    let Some(test) = file.scopes.test_of(change.node) else { return false };
    // Ruby changes the folder only for a block, and Python's `with` may be what changes it back.
    let is_scoped = change.node.child(Role::Function).is_some()
        || change.node.ancestors().any(|around| around.kind() == "with_statement");
    if is_scoped
        || is_in_cleanup(file, test, change.node)
        || RESTORERS.iter().any(|sign| file.root.text().contains(sign))
    {
        return false;
    }
    if has_fake_file_system(file) || saves_old_value(file, test) || is_seen_to_by_hook(file, change) {
        return false;
    }
    // The function need not be called to restore: `addCleanup(os.chdir, folder)` only names it.
    let own = change.name_node();
    let mut mentions = file.root.find_all(Role::Name).filter(|name| name.text() == own.text() && *name != own);
    !mentions.any(|mention| match file.scopes.test_of(mention) {
        // A test may restore what its subtests change.
        Some(other) => other.node.contains(test.node),
        None => mention.enclosing_function().is_some(),
    })
}

fn saves_old_value<'a>(file: &SourceFile<'a>, test: &Scope<'a>) -> bool {
    file.calls.within(test.node).any(|call| call.matches(READS) && call.node.passed_to().is_none())
}

fn is_seen_to_by_hook<'a>(file: &SourceFile<'a>, change: &Call<'a>) -> bool {
    let path = change.path.to_lowercase();
    let Some(topic) = TOPICS.iter().find(|topic| path.contains(*topic)) else { return false };
    let mut hooks = file.scopes.iter().filter(|scope| matches!(scope.kind, ScopeKind::Setup | ScopeKind::Teardown));
    hooks.any(|hook| hook.node.mentions_any(&[topic]))
}
