//! Shortens the start of a JVM with an archive of classes that have already been parsed and verified.
//!
//! Only the JDK, the test framework and the launcher go into it. The project's classes and libraries load as they
//! do in its build, and the JIT and the garbage collector are left alone, so a test keeps its timing.
//!
//! A JVM can only share classes from jars at the start of its classpath. So the framework's classes are copied into
//! one such jar. It has no resources, and the project's classpath follows it unchanged.

use super::javac::JarEntry;
use super::test_jvm::{TestJvm, join_classpath};
use crate::runner::builder::Builder;
use crate::runner::files::stem;
use crate::sandbox::Job;
use anyhow::Result;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

const FRAMEWORK_FOLDERS: [&str; 5] = ["org/junit/", "junit/", "org/opentest4j/", "org/apiguardian/", "org/testng/"];
/// How the names of the libraries begin without which some framework cannot start.
const FRAMEWORK_LIBRARIES: [&str; 4] = ["hamcrest", "jcommander", "slf4j-api", "bsh"];
/// Where a jar keeps the versions of its classes for newer JVMs.
const VERSIONS_FOLDER: &str = "META-INF/versions/";
/// With these, the framework may be a named module, whose classes cannot come from elsewhere.
const MODULE_OPTIONS: [&str; 2] = ["--module-path", "--patch-module"];

/// The part of a classpath that is the test framework.
#[derive(Default)]
pub struct FrameworkClasses {
    pub classes: Vec<JarEntry>,
    /// The jars with which the framework runs, and nothing of the project's.
    pub jars: Vec<PathBuf>,
}

impl FrameworkClasses {
    /// Finds none if sharing them could change which class a test gets.
    pub fn of(jvm: &TestJvm) -> Self {
        let has_framework_folder = |entry: &PathBuf| FRAMEWORK_FOLDERS.iter().any(|name| entry.join(name).is_dir());
        let is_module_option = |word: &String| MODULE_OPTIONS.iter().any(|option| word.starts_with(option));
        if jvm.classpath.iter().any(has_framework_folder) || jvm.jvm_arguments.iter().any(is_module_option) {
            return Self::default();
        }
        Self::read(&jvm.classpath).unwrap_or_default()
    }

    fn read(classpath: &[PathBuf]) -> Result<Self> {
        let mut classes = BTreeMap::new();
        let mut versioned = HashSet::new();
        let mut jars = Vec::new();
        for path in classpath.iter().filter(|entry| entry.is_file()) {
            // A classpath may list other files, such as native libraries.
            let Ok(mut jar) = ZipArchive::new(BufReader::new(File::open(path)?)) else { continue };
            versioned.extend(jar.file_names().filter_map(without_version).map(str::to_owned));
            let names: Vec<String> = jar.file_names().filter(|name| is_framework_class(name)).map(Into::into).collect();
            if !names.is_empty() || FRAMEWORK_LIBRARIES.iter().any(|name| stem(path).starts_with(name)) {
                jars.push(path.clone());
            }
            for name in names {
                let mut content = Vec::new();
                jar.by_name(&name)?.read_to_end(&mut content)?;
                // The JVM takes a class from the first jar that has it.
                classes.entry(name).or_insert(content);
            }
        }
        classes.retain(|name, _| !versioned.contains(name));
        Ok(Self { classes: classes.into_iter().map(|(name, content)| JarEntry { name, content }).collect(), jars })
    }

    pub fn has(&self, class_file: &str) -> bool {
        self.classes.iter().any(|class| class.name == class_file)
    }
}

fn is_framework_class(name: &str) -> bool {
    name.ends_with(".class") && FRAMEWORK_FOLDERS.iter().any(|folder| name.starts_with(folder))
}

fn without_version(name: &str) -> Option<&str> {
    Some(name.strip_prefix(VERSIONS_FOLDER)?.split_once('/')?.1)
}

/// Archives the classes of the JDK and of `jar` that a trial run loads, and gives the JVM's options for using them.
/// `java` is the bare program, and `trial` its arguments for that run. This fails before Java 10.
pub fn archive(builder: &mut Builder, java: &Job, jar: &Path, trial: Vec<String>) -> Result<Vec<String>> {
    let class_list = jar.with_extension("classes");
    let use_archive = format!("-XX:SharedArchiveFile={}", jar.with_extension("jsa").display());
    builder.run(&java.clone().args([format!("-XX:DumpLoadedClassList={}", class_list.display())]).args(trial))?;

    let use_list = format!("-XX:SharedClassListFile={}", class_list.display());
    let classpath = join_classpath([&jar.to_owned()]);
    builder.run(&java.clone().args(["-Xshare:dump", &use_list, &use_archive, "-cp", &classpath]))?;
    // A JVM that cannot use the archive starts without it.
    Ok(vec![use_archive, "-Xshare:auto".into()])
}

/// Keeps JaCoCo's agent from instrumenting the framework, which takes longer than most tests. Any other argument
/// stays as it is.
pub fn spare_the_framework(jvm_argument: &str) -> String {
    let (agent, options) = jvm_argument.split_once('=').unwrap_or((jvm_argument, ""));
    let is_jacoco = ["org.jacoco.agent", "jacocoagent"].iter().any(|name| stem(Path::new(agent)).starts_with(name));
    if !agent.starts_with("-javaagent:") || !is_jacoco {
        return jvm_argument.to_owned();
    }
    let ours = FRAMEWORK_FOLDERS.map(|folder| format!("{}*", folder.replace('/', "."))).join(":") + ":flakelab.*";
    match options.split_once("excludes=") {
        Some((before, theirs)) => format!("{agent}={before}excludes={ours}:{theirs}"),
        None if options.is_empty() => format!("{agent}=excludes={ours}"),
        None => format!("{agent}={options},excludes={ours}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::jvm::{Framework, javac};

    fn jvm_with(classpath: Vec<PathBuf>) -> TestJvm {
        TestJvm { classpath, ..TestJvm::new("java".into(), Framework::JUnit4, "/".into()) }
    }

    fn jar(folder: &Path, jar_name: &str, files: &[&str]) -> PathBuf {
        let entry = |name: &&str| JarEntry { name: name.to_string(), content: jar_name.into() };
        javac::write_jar(&folder.join(jar_name), &Vec::from_iter(files.iter().map(entry))).unwrap();
        folder.join(jar_name)
    }

    #[test]
    fn only_the_classes_that_the_jvm_would_load_from_the_framework_are_shared() {
        let folder = tempfile::tempdir().unwrap();
        let first = jar(folder.path(), "first.jar", &["org/junit/A.class", "org/junit/a.txt", "shop/B.class"]);
        let versioned = ["org/junit/A.class", "org/junit/C.class", "META-INF/versions/9/org/junit/C.class"];
        let second = jar(folder.path(), "second.jar", &versioned);
        let library = jar(folder.path(), "library.jar", &["shop/D.class"]);

        let found = FrameworkClasses::of(&jvm_with(vec![first.clone(), library, second.clone()]));
        let classes: Vec<_> = found.classes.iter().map(|class| (class.name.as_str(), &class.content[..])).collect();
        assert_eq!(classes, [("org/junit/A.class", &b"first.jar"[..])]);
        assert_eq!(found.jars, [first.clone(), second]);

        std::fs::create_dir_all(folder.path().join("org/junit")).unwrap();
        assert!(FrameworkClasses::of(&jvm_with(vec![folder.path().into(), first])).classes.is_empty());
    }

    #[test]
    fn jacoco_keeps_the_projects_own_options() {
        let spared = spare_the_framework("-javaagent:/m2/org.jacoco.agent-0.8.12-runtime.jar=destfile=a,excludes=b.*");
        assert!(spared.contains("=destfile=a,excludes=org.junit.*:") && spared.ends_with(":b.*"), "{spared}");
        assert_eq!(spare_the_framework("-javaagent:/jacoco/mockito.jar"), "-javaagent:/jacoco/mockito.jar");
    }
}
