//! Where an RSpec project is, and what its files say about it.

use crate::runner::descriptor::CiSetup;
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::version::Version;
use std::path::{Path, PathBuf};

const OPTIONS_FILE: &str = ".rspec";
const GEMFILES: [&str; 2] = ["Gemfile", "gems.rb"];
const LOCK_FILES: [&str; 2] = ["Gemfile.lock", "gems.locked"];
const SETUP_FILES: [&str; 3] = ["spec/spec_helper.rb", "spec/rails_helper.rb", ".simplecov"];

pub fn is_spec(file: &Path) -> bool {
    file.to_string_lossy().ends_with("_spec.rb")
}

/// Support files count too, since shared examples live there. Minitest has specs of its own.
pub fn claims(target: &Target) -> bool {
    let folder = target.root.join(folder_of(target));
    let setup = target.source() + &read_text(&folder.join(SETUP_FILES[0]));
    let is_minitest = setup.contains("minitest/") || target.folders().any(|folder| folder.ends_with("test"));
    let is_in_spec_folder = target.folders().any(|folder| folder.ends_with("spec"));
    let uses_rspec = folder.join(OPTIONS_FILE).is_file() || setup.contains("RSpec.");
    (is_spec(target.file()) || is_in_spec_folder) && (uses_rspec || !is_minitest)
}

/// The folder in which RSpec is started. A Gemfile inside `spec` belongs to a sample, so the search starts above.
pub fn folder_of(target: &Target) -> PathBuf {
    let above_specs = target.folders().filter(|folder| folder.ends_with("spec")).last().and_then(Path::parent);
    let start = above_specs.or(target.folders().next()).unwrap_or(Path::new(""));
    let has = |folder: &Path, name: &str| target.root.join(folder).join(name).is_file();
    let is_project = |folder: &&Path| has(folder, OPTIONS_FILE) || GEMFILES.iter().any(|name| has(folder, name));
    start.ancestors().find(is_project).or(above_specs).unwrap_or(Path::new("")).to_owned()
}

/// The lock file that Bundler would use. A Gemfile without one has never been installed.
pub fn lock_file(target: &Target, folder: &Path) -> Option<PathBuf> {
    if let Some(gemfile) = target.variable("BUNDLE_GEMFILE") {
        return Some(target.root.join(folder).join(format!("{gemfile}.lock")));
    }
    let mut candidates = folder.ancestors().flat_map(|above| LOCK_FILES.map(|name| target.root.join(above).join(name)));
    candidates.find(|file| read_text(file).contains("rspec"))
}

pub fn locked_version(lock_file: &Path) -> Option<Version> {
    let text = read_text(lock_file);
    // A gem's own line is indented by four spaces, and those of its dependencies by six.
    text.lines().find_map(|line| line.strip_prefix("    rspec-core (")).and_then(Version::find_in)
}

pub fn has_coverage_threshold(folder: &Path) -> bool {
    SETUP_FILES.iter().any(|file| read_text(&folder.join(file)).contains("minimum_coverage"))
}

pub fn ci_setup(root: &Path, folder: &Path) -> CiSetup {
    let has = |name: &str| root.join(folder).join(name).is_file();
    let version =
        if has(".ruby-version") { read_text(&root.join(folder).join(".ruby-version")) } else { "ruby".into() };
    CiSetup {
        action: Some("ruby/setup-ruby@v1"),
        inputs: vec![format!("ruby-version: {}", CiSetup::quote(version.trim()))],
        install: Some(if GEMFILES.into_iter().any(has) { "bundle install" } else { "gem install rspec" }.into()),
    }
}
