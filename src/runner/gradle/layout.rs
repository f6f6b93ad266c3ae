//! Where a test lies in a Gradle build, as far as the files show that. Only Gradle can say for certain.

use crate::config;
use crate::runner::files::{read_text, repository_path};
use crate::runner::target::Target;
use crate::runner::version::Version;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const SCRIPTS: [&str; 4] = ["build.gradle", "build.gradle.kts", SETTINGS[0], SETTINGS[1]];
const WRAPPER: &str = "gradlew";
const WRAPPER_PROPERTIES: &str = "gradle/wrapper/gradle-wrapper.properties";
const POM: &str = "pom.xml";

/// All folders are relative to the repository's root.
pub struct Layout {
    /// The top of the build, which has its settings.
    pub build: PathBuf,
    /// The folder of the test's own project.
    pub project: PathBuf,
    /// The test's source set, which usually has a test task of the same name.
    source_set: String,
    /// The folder that has the wrapper. Several builds may share one.
    wrapper: Option<PathBuf>,
}

/// A project that has both a POM and a Gradle script is left to Maven.
pub fn is_nearest_build(target: &Target) -> bool {
    let depth = |manifests: &[&str]| target.nearest_folder_with(manifests).map(|folder| folder.iter().count());
    depth(&SCRIPTS) > depth(&[POM])
}

impl Layout {
    pub fn of(target: &Target) -> Result<Self> {
        let nearest = target.nearest_folder_with(&SCRIPTS).with_context(|| {
            let file = target.test.path();
            format!("there is no build.gradle above {file}. Add one, or set runner.command in {}", config::PATH)
        })?;
        let has = |folder: &Path, name: &str| target.root.join(folder).join(name).is_file();
        let is_top = |folder: &&Path| folder.ends_with("buildSrc") || SETTINGS.iter().any(|name| has(folder, name));
        let build = nearest.ancestors().find(is_top).unwrap_or(&nearest).to_owned();
        let wrapper = build.ancestors().find(|folder| has(folder, WRAPPER)).map(Path::to_owned);

        // A subproject needs no script of its own, so its sources show best where it is.
        let is_source_set = |folder: &&Path| folder.parent().is_some_and(|parent| parent.ends_with("src"));
        let below_script = target.folders().take_while(|folder| *folder != nearest);
        let (project, source_set) = match below_script.filter(is_source_set).last() {
            Some(folder) => (folder.ancestors().nth(2).unwrap_or(&nearest), folder.file_name().unwrap_or_default()),
            None => (nearest.as_path(), "test".as_ref()),
        };
        Ok(Self { build, project: project.to_owned(), source_set: source_set.to_string_lossy().into(), wrapper })
    }

    /// The program, as seen from the top of the build.
    pub fn program(&self) -> String {
        let Some(wrapper) = &self.wrapper else { return "gradle".into() };
        match self.build.iter().count() - wrapper.iter().count() {
            0 => format!("./{WRAPPER}"),
            levels => format!("{}{WRAPPER}", "../".repeat(levels)),
        }
    }

    /// The words that name the test's task. The settings may rename a project, so it goes by its folder.
    pub fn task(&self) -> Vec<String> {
        let task = format!(":{}", self.source_set);
        if self.project == self.build {
            return vec![task];
        }
        let folder = repository_path(&self.build, &self.project);
        let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder };
        // A name that began with a dash would be taken for an option.
        let name = if self.source_set.starts_with('-') { "test" } else { &self.source_set };
        vec!["-p".into(), folder, name.into()]
    }

    /// Whether the build lies among another project's sources, as material for its tests.
    pub fn is_fixture(&self, root: &Path) -> bool {
        let sources = self.build.ancestors().skip(1).filter(|folder| folder.ends_with("src"));
        let mut projects = sources.filter_map(Path::parent).flat_map(Path::ancestors);
        projects.any(|folder| SCRIPTS.iter().chain([&POM]).any(|name| root.join(folder).join(name).is_file()))
    }

    /// The version that the wrapper fetches, or else that of the `gradle` on `PATH`.
    pub fn version(&self, target: &Target) -> Option<Version> {
        match &self.wrapper {
            Some(folder) => wrapped_version(&read_text(&target.root.join(folder).join(WRAPPER_PROPERTIES))),
            None => installed_version(&target.variable("PATH")?),
        }
    }
}

fn wrapped_version(properties: &str) -> Option<Version> {
    let address = properties.lines().find(|line| line.trim_start().starts_with("distributionUrl"))?;
    Version::find_in(address.rsplit('/').next()?.strip_prefix("gradle-")?)
}

/// An installation names its libraries after its version, which is faster to read than `gradle --version` is to run.
fn installed_version(search_path: &str) -> Option<Version> {
    let program = std::env::split_paths(search_path).find_map(|folder| folder.join("gradle").canonicalize().ok())?;
    let libraries = program.parent()?.with_file_name("lib").read_dir().ok()?;
    libraries.flatten().find_map(|file| Version::find_in(file.file_name().to_str()?.strip_prefix("gradle-core-api-")?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestId;
    use std::fs;

    /// A folder with these empty files, and a test in it.
    fn target_among(files: &[&str], test_file: &str) -> (tempfile::TempDir, Target) {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let target = Target { root: folder.path().into(), test: TestId::new(test_file, "adds"), ..Target::default() };
        (folder, target)
    }

    fn command_among(files: &[&str], test_file: &str) -> String {
        let (_folder, target) = target_among(files, test_file);
        let layout = Layout::of(&target).unwrap();
        format!("{}: {} {}", layout.build.display(), layout.program(), layout.task().join(" "))
    }

    #[test]
    fn the_command_starts_at_the_settings_and_names_the_project_by_its_folder() {
        assert_eq!(command_among(&["build.gradle.kts"], "src/test/kotlin/A.kt"), ": gradle :test");
        assert_eq!(command_among(&["app/build.gradle"], "app/checks/A.java"), "app: gradle :test");
        let files = ["gradlew", "settings.gradle", "buildSrc/build.gradle", "tools/a/settings.gradle.kts"];
        assert_eq!(command_among(&files, "lib/cart/src/slowTest/java/A.java"), ": ./gradlew -p lib/cart slowTest");
        assert_eq!(command_among(&files, "cart/src/test/java/src/a/A.java"), ": ./gradlew -p cart test");
        assert_eq!(command_among(&files, "buildSrc/src/test/java/A.java"), "buildSrc: ../gradlew :test");
        assert_eq!(command_among(&files, "tools/a/src/test/java/A.java"), "tools/a: ../../gradlew :test");
    }

    #[test]
    fn maven_keeps_a_project_that_has_both_builds() {
        let is_claimed = |files: &[&str]| is_nearest_build(&target_among(files, "cart/src/test/java/A.java").1);
        assert!(is_claimed(&["settings.gradle"]));
        assert!(is_claimed(&["pom.xml", "cart/build.gradle"]));
        assert!(!is_claimed(&["cart/pom.xml", "cart/build.gradle"]));
        assert!(!is_claimed(&[]));
    }

    #[test]
    fn a_build_among_test_resources_is_a_fixture() {
        let is_fixture = |files: &[&str], test_file| {
            let (_folder, target) = target_among(files, test_file);
            Layout::of(&target).unwrap().is_fixture(&target.root)
        };
        let sample = "plugin/src/test/resources/a/settings.gradle";
        assert!(is_fixture(&["settings.gradle", sample], "plugin/src/test/resources/a/src/test/java/A.java"));
        assert!(!is_fixture(&["src/shop/settings.gradle"], "src/shop/src/test/java/A.java"));
    }

    #[test]
    fn the_wrapper_names_its_version_in_the_last_part_of_an_address() {
        let properties = "#distributionUrl=gradle-4.1-bin.zip\ndistributionUrl=https\\://h1/gradle-8.10.1-all.zip\n";
        assert_eq!(wrapped_version(properties), Version::find_in("8.10.1"));
        assert_eq!(wrapped_version("distributionUrl=https\\://h1/ours-2.zip"), None);
    }
}
