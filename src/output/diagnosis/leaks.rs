//! What a polluter leaves behind, in words.

use crate::model::{Leak, StateKind, text};

/// Words that complete "the test leaves …".
pub fn leak(leak: &Leak) -> String {
    let name = &leak.state.name;
    let words = match (leak.state.kind, &leak.value) {
        (StateKind::Variable, _) if leak.is_removed => format!("the environment variable `{name}` unset"),
        (StateKind::Variable, _) => format!("the environment variable `{name}` set"),
        (StateKind::Folder, Some(folder)) => format!("the working folder at {folder}"),
        (StateKind::Folder, None) => "the working folder changed".into(),
        (StateKind::File, _) => format!("the file `{name}` changed"),
        (StateKind::Thread, _) => format!("`{name}` running"),
        (StateKind::Patch | StateKind::Global, _) if leak.is_removed => format!("`{name}` removed"),
        (StateKind::Patch, _) => format!("`{name}` replaced"),
        (StateKind::Global, Some(value)) => format!("`{name}` as {value}"),
        (StateKind::Global, None) => format!("`{name}` changed"),
    };
    text::one_line(&words)
}
