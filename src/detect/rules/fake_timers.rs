//! Finds where a test runs on virtual time, in which no wait is really long or short.

use super::overrides::{Overrides, Signs};
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;

pub fn find_fake_timers<'f, 'a>(file: &'f SourceFile<'a>) -> Overrides<'f, 'a> {
    let known = file.language.known_names();
    let signs = Signs {
        installs: &|call| call.matches(known.fake_timers) && !leaves_timeouts_real(call),
        removed_by: known.real_timers,
        implied_by: known.timer_advances,
        markers: known.fake_timer_markers,
        patched_names: &["sleep", "setTimeout", "delay"],
    };
    Overrides::find(file, &signs)
}

/// Whether the options of a `useFakeTimers` let `setTimeout` take real time.
fn leaves_timeouts_real(call: &Call) -> bool {
    let code = call.node.text();
    let fakes_only_others = code.contains("toFake") && !code.contains("setTimeout");
    code.contains("useFakeTimers") && (code.contains("shouldAdvanceTime: true") || fakes_only_others)
}
