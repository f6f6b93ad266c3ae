//! Flags a test that uses a file of a fixed name in the temp folder, which every process on the machine shares.

use super::doubles::{Doubles, FAKE_FILE_SYSTEMS};
use super::expected_failure::may_fail;
use super::rule::{Example, Hit, Options, Proof, Rule};
use super::spelling::{TEMP_FOLDER, is_fixed, spell};
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;

use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};
use std::collections::HashSet;

pub const RULE: Rule = Rule {
    id: "shared-temp-path",
    severity: Severity::Low,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::NotRepeatable, Cause::Concurrency])),
    example: Example {
        file: "test_export.py",
        bad: "def test_exports():\n    with open(\"/tmp/export.csv\", \"w\") as file:\n        export(file)",
        better: concat!(
            "def test_exports(tmp_path):\n",
            "    with open(tmp_path / \"export.csv\", \"w\") as file:\n",
            "        export(file)",
        ),
    },
    keywords: &["/tmp", "tmpdir", "tempdir", "temp_dir", "temppath"],
    check,
};

const SHARED_FOLDERS: &[&str] = &[TEMP_FOLDER, "/var/tmp/"];

/// Words, in lower case, in the name of a file that is meant not to be there.
const ABSENCE_WORDS: &[&str] = &["exist", "missing", "nosuch", "no-such", "no_such", "notfound", "not-found"];

/// Words, in lower case, in calls that make up a unique name.
const UNIQUE_NAME_WORDS: &[&str] = &["random", "uuid", "guid", "createtemp", "mkdtemp", "mkstemp"];

/// A path is among the first arguments, as in `copy(from, to)`.
const PATH_ARGUMENTS: usize = 2;

const DOUBLES: Doubles = Doubles {
    libraries: FAKE_FILE_SYSTEMS,
    markers: &["fs"],
    patched_names: &["open", "fs", "os", "File", "FileUtils", "shutil", "Path", "makedirs", "mkdir", "writeFileSync"],
};

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let is_risky = |call: &&Call<'a>| shared_path(file, call).is_some() && !may_fail(file, call.node);
    let mut operations: Vec<&Call> = file.calls.iter().filter(is_risky).collect();
    DOUBLES.remove_covered(file, &[], &mut operations);

    // One change mends every use of a path in a test, or in the hooks and helpers, so only the first is flagged.
    let mut seen = HashSet::new();
    operations.retain(|call| {
        let test = file.scopes.test_of(call.node).map(|test| test.node.index());
        seen.insert((test, shared_path(file, call)))
    });
    operations.into_iter().map(Hit::at_call).collect()
}

/// The path within the temp folder on which a call works.
fn shared_path<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<String> {
    let known = file.language.known_names();
    let name = if call.matches(known.file_operations) {
        // The content of a write follows the path, and may look like one.
        let writes = call.name().to_lowercase().contains("write") || call.name() == "file_put_contents";
        let mut paths = call.arguments().take(if writes { 1 } else { PATH_ARGUMENTS });
        paths.find_map(|path| name_in_shared_folder(&spell(file, path.value)))?
    } else if call.matches(known.path_methods) {
        name_in_shared_folder(&spell(file, call.receiver()?))?
    } else {
        return None;
    };
    (!makes_parent_of_unique_names(call)).then_some(name)
}

/// Tests may well share a folder, if each makes up a name of its own inside it.
fn makes_parent_of_unique_names(call: &Call) -> bool {
    let name = call.name().to_lowercase();
    let makes_folder = name.contains("dir") && ["mk", "make", "create"].iter().any(|verb| name.starts_with(verb));
    makes_folder && call.node.enclosing_function().is_some_and(|function| function.mentions_any(UNIQUE_NAME_WORDS))
}

fn name_in_shared_folder(path: &str) -> Option<String> {
    let name = SHARED_FOLDERS.iter().find_map(|folder| path.strip_prefix(folder))?.trim_matches('/');
    let is_absent = ABSENCE_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    (!name.is_empty() && is_fixed(name) && !is_absent).then(|| name.to_owned())
}
