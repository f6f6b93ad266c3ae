//! Finds a setting of the whole process, such as its working folder or its locale, that a test changes for good.

use super::is_in_cleanup;
use crate::detect::rules::Hit;
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Role;
use crate::model::Edition;

/// Signs that a runner or a library puts such settings back.
const RESTORERS: &[&str] =
    &["isolated_filesystem", "monkeypatch.chdir", "@DefaultLocale", "@DefaultTimeZone", "InSeparateProcess"];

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
    // The function need not be called to restore: `addCleanup(os.chdir, folder)` only names it.
    let own = change.name_node();
    let mut mentions = file.root.find_all(Role::Name).filter(|name| name.text() == own.text() && *name != own);
    !mentions.any(|mention| match file.scopes.test_of(mention) {
        Some(other) => other.node == test.node,
        None => mention.enclosing_function().is_some(),
    })
}
