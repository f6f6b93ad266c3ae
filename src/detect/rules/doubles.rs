//! Works out where a test has put a double in the place of the network or the disk.

use super::overrides::{Overrides, Signs, has_word};
use crate::detect::semantics::{Call, Patterns};
use crate::detect::source_file::SourceFile;

/// Calls that replace the whole module or class that they name.
const WHOLE_MOCKS: Patterns = &["jest.mock", "vi.mock", "jest.doMock", "vi.doMock", "mock.module", "allow", "expect"];

/// Libraries that put a file system in memory in the disk's place.
pub const FAKE_FILE_SYSTEMS: &[&str] =
    &["pyfakefs", "memfs", "mock-fs", "FakeFS", "fakefs", "afero", "Jimfs", "MockFileSystem"];

pub fn has_fake_file_system(file: &SourceFile) -> bool {
    FAKE_FILE_SYSTEMS.iter().any(|library| file.root.text().contains(library))
}

/// How to recognise the doubles of one resource.
pub struct Doubles {
    /// Libraries that replace it for the whole file, merely by being loaded.
    pub libraries: &'static [&'static str],
    /// Words in an annotation, and names of fixtures, that replace it.
    pub markers: &'static [&'static str],
    /// The modules and functions that replace it when they are patched.
    pub patched_names: &'static [&'static str],
}

impl Doubles {
    /// Keeps only the calls with which a test reaches the real thing. `fakes` are the language's own calls that replace it.
    pub fn remove_covered<'a>(&self, file: &SourceFile<'a>, fakes: Patterns, calls: &mut Vec<&Call<'a>>) {
        if calls.is_empty() {
            return;
        }
        if is_program(file) || self.libraries.iter().any(|library| file.root.text().contains(library)) {
            calls.clear();
            return;
        }
        let signs = Signs {
            installs: &|call| self.mocks_whole(call),
            removed_by: &[],
            implied_by: fakes,
            markers: self.markers,
            patched_names: self.patched_names,
        };
        let overrides = Overrides::find(file, &signs);
        calls.retain(|call| !overrides.cover(call.node) && !is_on_mock(file, call));
    }

    fn mocks_whole(&self, call: &Call) -> bool {
        let Some(target) = call.node.first_argument().filter(|_| call.matches(WHOLE_MOCKS)) else { return false };
        // `expect(fetch(url))` checks a result, and replaces nothing.
        !target.text().contains('(') && has_word(target, self.patched_names)
    }
}

/// Whether a call is made on a mock, or only to say how a mock behaves.
fn is_on_mock<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    const MOCK_WORDS: &[&str] = &["mock(", "mock_", "mock<", "mock.", "fake", "stub", "double", "verify("];
    let is_mock = |receiver| file.names.value_of(receiver).mentions_any(MOCK_WORDS);
    let is_set_up = |outer: &Call| outer.matches(file.language.known_names().mocks);
    call.receiver().is_some_and(is_mock) || file.calls.receiving(call.node).is_some_and(is_set_up)
}

/// Whether a file among the tests has none itself, and is a tool or a benchmark that someone starts by hand.
fn is_program(file: &SourceFile) -> bool {
    let signs = ["__main__", " main(", " Main(", "Benchmark"];
    file.scopes.tests().next().is_none() && signs.iter().any(|sign| file.root.text().contains(sign))
}
