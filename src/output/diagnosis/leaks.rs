//! What a polluter leaves behind, in words.

use crate::model::diagnosis::ProvenCause;
use crate::model::{Leak, StateKind, TestId, text};

/// One sentence for the leaks that are proved to make `victim` fail, or else one for each change that was seen.
pub fn leaked(victim: &TestId, proven: &ProvenCause) -> Vec<String> {
    let subject = match &proven.proof.culprits()[..] {
        [] => "its first execution leaves".into(),
        [file] if file.is_only_a_path() => format!("loading {file} leaves"),
        [test] => format!("{} leaves", test.leaf()),
        _ => "the culprits leave".into(),
    };
    let leaks: Vec<String> = proven.leaks.iter().map(leak).collect();
    if !proven.are_leaks_proven {
        return leaks
            .iter()
            .map(|leak| text::one_line(&format!("{subject} {leak}, which may not be what matters")))
            .collect();
    }
    let them = if leaks.len() == 1 { "it" } else { "them" };
    vec![text::one_line(&format!("{subject} {}; with {them} restored, {} passes", leaks.join(" and "), victim.leaf()))]
}

pub fn cleaner(proven: &ProvenCause) -> Option<String> {
    Some(format!("{} undoes that when it runs in between, so its code may be the fix", proven.cleaner.as_ref()?))
}

/// Words that complete "the test leaves …".
pub fn leak(leak: &Leak) -> String {
    let name = &leak.state.name;
    let words = match (leak.state.kind, &leak.value) {
        (StateKind::Variable, _) if leak.is_removed => format!("the environment variable `{name}` unset"),
        (StateKind::Variable, _) => format!("the environment variable `{name}` set"),
        (StateKind::Folder, Some(folder)) => format!("the working folder at {folder}"),
        (StateKind::Folder, None) => "the working folder changed".into(),
        (StateKind::File, _) => format!("`{name}` changed on disk"),
        (StateKind::Thread, _) => format!("`{name}` running"),
        (StateKind::Patch | StateKind::Global, _) if leak.is_removed => format!("`{name}` removed"),
        (StateKind::Patch, _) => format!("`{name}` replaced"),
        (StateKind::Global, Some(value)) => format!("`{name}` as {value}"),
        (StateKind::Global, None) => format!("`{name}` changed"),
    };
    text::one_line(&words)
}
