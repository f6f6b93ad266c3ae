//! The JVM in which a build tool runs a project's tests.

use super::parallelism::Parallelism;
use regex::{Captures, Regex};
use std::path::{Path, PathBuf};

/// What the build tool hands the tests to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    /// The JUnit Platform, with any engines. The classpath must have `junit-platform-launcher`.
    Platform,
    JUnit4,
    TestNg,
}

/// All paths are absolute.
#[derive(Clone, Debug)]
pub struct TestJvm {
    pub java: PathBuf,
    pub framework: Framework,
    pub classpath: Vec<PathBuf>,
    pub jvm_arguments: Vec<String>,
    /// Properties that are set after the JVM has started, which is too late for some, such as `file.encoding`.
    pub system_properties: Vec<(String, String)>,
    /// Only the variables that the build adds or changes.
    pub environment: Vec<(String, String)>,
    pub working_folder: PathBuf,
    /// The tags, categories or groups that the build runs. If there are none, it runs all.
    pub included_groups: Vec<String>,
    pub excluded_groups: Vec<String>,
    /// The JUnit Platform's configuration parameters, in the form of a properties file.
    pub platform_parameters: String,
    /// What the build tells JUnit 4 or TestNG. The JUnit Platform has this among its parameters.
    pub parallelism: Option<Parallelism>,
    /// The classes that the build adds to TestNG as listeners.
    pub listeners: Vec<String>,
}

impl TestJvm {
    pub fn new(java: PathBuf, framework: Framework, working_folder: PathBuf) -> Self {
        Self {
            java,
            framework,
            classpath: Vec::new(),
            jvm_arguments: Vec::new(),
            system_properties: Vec::new(),
            environment: Vec::new(),
            working_folder,
            included_groups: Vec::new(),
            excluded_groups: Vec::new(),
            platform_parameters: String::new(),
            parallelism: None,
            listeners: Vec::new(),
        }
    }

    /// The same JVM for a copy of the tree at another path.
    pub(super) fn moved(&self, tree: &Path, copy: &Path) -> Self {
        let pattern = format!(r"(?<before>^|[^\w.-]){}(?<after>$|[^\w.-])", regex::escape(&tree.to_string_lossy()));
        let Some(mention) = (tree != copy).then(|| Regex::new(&pattern).ok()).flatten() else { return self.clone() };
        let in_copy = |found: &Captures| format!("{}{}{}", &found["before"], copy.display(), &found["after"]);
        let move_text = |text: &String| mention.replace_all(text, in_copy).into_owned();
        let move_value = |(name, value): &(String, String)| (name.clone(), move_text(value));
        let move_path = |path: &PathBuf| path.strip_prefix(tree).map_or_else(|_| path.clone(), |rest| copy.join(rest));
        Self {
            classpath: self.classpath.iter().map(move_path).collect(),
            jvm_arguments: self.jvm_arguments.iter().map(move_text).collect(),
            system_properties: self.system_properties.iter().map(move_value).collect(),
            environment: self.environment.iter().map(move_value).collect(),
            working_folder: move_path(&self.working_folder),
            platform_parameters: move_text(&self.platform_parameters),
            ..self.clone()
        }
    }
}

/// The value of `-cp` for these jars and folders.
pub(super) fn join_classpath<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let entries: Vec<_> = entries.into_iter().map(|entry| entry.to_string_lossy()).collect();
    entries.join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_in_the_tree_move_to_its_copy() {
        let jvm = TestJvm {
            classpath: vec!["/shop/target/classes".into(), "/shop-libs/a.jar".into()],
            jvm_arguments: vec!["-javaagent:/libs/shop/a.jar=out=/shop/target/a,in=/shop".into()],
            system_properties: vec![("basedir".into(), "/shop".into()), ("other".into(), "/shopping".into())],
            ..TestJvm::new("/jdk/bin/java".into(), Framework::JUnit4, "/shop/till".into())
        };
        let moved = jvm.moved(Path::new("/shop"), Path::new("/copy"));
        assert_eq!(join_classpath(&moved.classpath), "/copy/target/classes:/shop-libs/a.jar");
        assert_eq!(moved.jvm_arguments, ["-javaagent:/libs/shop/a.jar=out=/copy/target/a,in=/copy"]);
        assert_eq!(moved.system_properties, [("basedir".into(), "/copy".into()), ("other".into(), "/shopping".into())]);
        assert_eq!(moved.working_folder, Path::new("/copy/till"));
    }
}
