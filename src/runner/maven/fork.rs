//! Finds out how Surefire starts the JVM for a module's tests, by watching it do so once.
//!
//! Only Maven knows what its profiles, plugins and toolchains add up to. So the build is given an agent,
//! `SurefireRecorder.java`, which writes down the arguments, the variables and the settings of the forked JVM.

use crate::runner::builder::{Builder, Helper};
use crate::runner::files::repository_path;
use crate::runner::jvm::javac::{self, JarEntry};
use crate::runner::jvm::{Framework, Parallelism, THREADS_BY_CORES, TestJvm};
use crate::runner::target::Target;
use crate::sandbox::Job;
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: Helper = Helper { file_name: "SurefireRecorder.java", source: include_str!("SurefireRecorder.java") };
const MANIFEST: &str = "Premain-Class: flakelab.SurefireRecorder\n";
/// Every JVM takes further options from this variable.
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// Variables that come from a shell, from the recorder or from the sandbox, and not from the build.
const INCIDENTAL_VARIABLES: [&str; 6] = ["_", "OLDPWD", "PWD", "SHLVL", "TMPDIR", TOOL_OPTIONS];
/// Settings with which Surefire does something that the launcher does not.
const UNSUPPORTED_SETTINGS: [&str; 5] =
    ["objectfactory", "testrunfactory", "dataproviderthreadcount", "configfailurepolicy", "junit"];
const SUREFIRE_JARS: &str = "/org/apache/maven/surefire/";
/// How the names of the jars begin that Surefire adds for a project that lacks them.
const SUPPLIED_JARS: [&str; 4] = ["junit", "testng-engine", "opentest4j", "apiguardian"];

pub struct Recorder {
    agent_option: String,
    records: PathBuf,
}

impl Recorder {
    pub fn build(builder: &mut Builder, target: &Target) -> Result<Self> {
        let mut entries = javac::compile(builder, target, &javac::find(target, None), &[SOURCE], &[])
            .context("flakelab's launcher needs a JDK")?;
        entries.push(JarEntry { name: "META-INF/MANIFEST.MF".into(), content: MANIFEST.into() });
        let jar = builder.scratch.join("surefire-recorder.jar");
        javac::write_jar(&jar, &entries)?;
        let records = tempfile::tempdir_in(builder.scratch)?.keep();
        Ok(Self { agent_option: format!("-javaagent:{}={}", jar.display(), records.display()), records })
    }

    /// Makes a build record the JVMs that Surefire forks.
    pub fn watch(&self, job: Job, target: &Target) -> Job {
        let own_options = target.variable(TOOL_OPTIONS).unwrap_or_default();
        let has_spaces = self.agent_option.contains(' ');
        let agent = if has_spaces { format!("\"{}\"", self.agent_option) } else { self.agent_option.clone() };
        job.env(TOOL_OPTIONS, format!("{agent} {own_options}"))
    }

    /// The JVM that the watched build forked for a module. The error says why the launcher cannot stand in for it.
    pub fn test_jvm(&self, target: &Target, module: &Path) -> Result<TestJvm> {
        let mut forks = Vec::new();
        for file in fs::read_dir(&self.records)? {
            forks.push(Fork::parse(&fs::read_to_string(file?.path())?));
        }
        forks.retain(|fork| fork.properties.get("basedir").is_some_and(|folder| Path::new(folder) == module));
        ensure!(forks.len() <= 1, "Surefire starts more than one JVM for the test's class");
        let mut fork = forks.pop().context("Surefire starts no JVM of its own for the test's class")?;
        // The JVM lists the options from variables among its arguments, and will read those variables again.
        let inherited = [TOOL_OPTIONS, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| target.variable(name));
        let inherited = inherited.iter().flatten().flat_map(|options| options.split_whitespace());
        for option in inherited.chain([self.agent_option.as_str()]) {
            if let Some(position) = fork.arguments.iter().position(|argument| argument == option) {
                fork.arguments.remove(position);
            }
        }
        ensure!(
            fork.variables.get(TOOL_OPTIONS).is_some_and(|options| options.contains(&self.agent_option)),
            "the build sets {TOOL_OPTIONS}"
        );
        fork.into_test_jvm(target)
    }
}

/// One record of the agent.
#[derive(Default)]
struct Fork {
    /// The properties that the JVM itself had at its start.
    jvm: BTreeMap<String, String>,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
    /// What the plugin tells its provider.
    settings: BTreeMap<String, String>,
    /// The system properties that Surefire sets for the tests.
    properties: BTreeMap<String, String>,
}

impl Fork {
    fn parse(record: &str) -> Self {
        let mut fork = Self::default();
        let fields: Vec<&str> = record.split('\0').collect();
        for fact in fields.chunks(3) {
            let &[kind, key, value] = fact else { continue };
            let map = match kind {
                "jvm" => &mut fork.jvm,
                "variable" => &mut fork.variables,
                "setting" => &mut fork.settings,
                "property" => &mut fork.properties,
                _ => {
                    fork.arguments.push(value.into());
                    continue;
                }
            };
            map.insert(key.into(), value.into());
        }
        fork
    }

    fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", String::as_str)
    }

    /// A setting whose values are separated by commas.
    fn list(&self, name: &str) -> Vec<String> {
        self.setting(name).split(',').map(str::trim).filter(|value| !value.is_empty()).map(Into::into).collect()
    }

    fn jvm_property(&self, name: &str) -> &str {
        self.jvm.get(name).map_or("", String::as_str)
    }

    fn into_test_jvm(self, target: &Target) -> Result<TestJvm> {
        for name in UNSUPPORTED_SETTINGS {
            let is_off = matches!(self.setting(name), "" | "none" | "false");
            ensure!(is_off, "the launcher cannot reproduce Surefire's setting `{name}`");
        }
        ensure!(
            self.setting("useSystemClassLoader") != "false",
            "Surefire gives the tests a class loader of their own"
        );

        let framework = self.framework()?;
        let listeners = self.list("listener");
        ensure!(
            listeners.is_empty() || framework == Framework::TestNg,
            "the launcher cannot reproduce Surefire's setting `listener`"
        );
        let java = Path::new(self.jvm_property("java.home")).join("bin/java");
        let assertions = (self.setting("enableAssertions") == "true").then(|| "-ea".to_owned());
        let is_from_build = |(name, value): &(String, String)| {
            !INCIDENTAL_VARIABLES.contains(&name.as_str()) && target.variable(name).as_ref() != Some(value)
        };
        Ok(TestJvm {
            classpath: self.classpath(),
            jvm_arguments: assertions
                .into_iter()
                .chain(self.arguments.clone())
                .chain(self.open_test_packages())
                .collect(),
            system_properties: self.system_properties(),
            environment: self.variables.clone().into_iter().filter(is_from_build).collect(),
            included_groups: self.groups("groups", framework)?,
            excluded_groups: self.groups("excludegroups", framework)?,
            platform_parameters: self.setting("configurationParameters").into(),
            parallelism: self.parallelism(framework),
            listeners,
            ..TestJvm::new(java, framework, self.jvm_property("user.dir").into())
        })
    }

    fn framework(&self) -> Result<Framework> {
        Ok(match self.setting("providerConfiguration").rsplit('.').next().unwrap_or_default() {
            "JUnitPlatformProvider" => Framework::Platform,
            "JUnit4Provider" | "JUnitCoreProvider" => Framework::JUnit4,
            "TestNGProvider" => Framework::TestNg,
            other => bail!("the launcher cannot stand in for Surefire's {other}"),
        })
    }

    fn parallelism(&self, framework: Framework) -> Option<Parallelism> {
        let mode = self.setting("parallel");
        let threads = self.setting("threadcount").parse().ok().filter(|&threads: &u32| threads > 0);
        match framework {
            Framework::Platform => None,
            Framework::TestNg => Parallelism::of_testng(mode, threads),
            Framework::JUnit4 => {
                let is_fixed =
                    self.setting("perCoreThreadCount") == "false" && self.setting("useUnlimitedThreads") != "true";
                // Without a total, Surefire has a count for classes and one for methods.
                let counts = ["threadcountclasses", "threadcountmethods"].map(|name| self.setting(name).parse().ok());
                let fixed = threads.or(counts.into_iter().flatten().max()).filter(|_| is_fixed);
                Parallelism::of_junit_4(mode, fixed.unwrap_or(THREADS_BY_CORES))
            }
        }
    }

    /// The paths of a list that is stored as `name.0`, `name.1` and so on.
    fn paths(&self, name: &str) -> impl Iterator<Item = &String> {
        (0..).map_while(move |index| self.settings.get(&format!("{name}.{index}")))
    }

    /// The tests' own classpath, and then the parts of JUnit that Surefire has added.
    fn classpath(&self) -> Vec<PathBuf> {
        // With a module path, Surefire's own list has the modules too, and the JVM's has only what is left.
        let has_modules = self.arguments.iter().any(|argument| argument.starts_with("--module-path"));
        let entries: Vec<&str> = if has_modules {
            self.jvm_property("java.class.path").split(':').collect()
        } else {
            let is_supplied = |jar: &&String| {
                let name = jar.rsplit('/').next().unwrap_or_default();
                SUPPLIED_JARS.iter().any(|start| name.starts_with(start))
            };
            let supplied = self.paths("surefireClassPathUrl").filter(is_supplied);
            self.paths("classPathUrl").chain(supplied).map(String::as_str).collect()
        };
        entries.into_iter().filter(|entry| !entry.contains(SUREFIRE_JARS)).map(PathBuf::from).collect()
    }

    /// In a named module, Surefire lets the framework into the packages of the selected tests only. Any other test
    /// may be asked to run first, so these options open the rest in the same way.
    fn open_test_packages(&self) -> BTreeSet<String> {
        let values = |option: &'static str| self.arguments.iter().filter_map(move |word| word.strip_prefix(option));
        let mut options = BTreeSet::new();
        let Some((module, classes)) = values("--patch-module=").find_map(|patch| patch.split_once('=')) else {
            return options;
        };
        let openings = values("--add-opens=").filter_map(|opening| opening.strip_prefix(module)?.strip_prefix('/'));
        let readers: BTreeSet<&str> = openings.filter_map(|opening| Some(opening.split_once('=')?.1)).collect();
        let files = ignore::WalkBuilder::new(classes).standard_filters(false).build().flatten();
        for class in files.filter(|file| file.path().extension().is_some_and(|ending| ending == "class")) {
            let folder = class.path().parent().unwrap_or(class.path());
            let package = repository_path(Path::new(classes), folder).replace('/', ".");
            options.extend(readers.iter().map(|reader| format!("--add-opens={module}/{package}={reader}")));
        }
        options
    }

    fn system_properties(&self) -> Vec<(String, String)> {
        let mut properties = self.properties.clone();
        // These only select the test that the watched build did not run.
        properties.remove("test");
        properties.remove("surefire.reportNameSuffix");
        let classpath: Vec<&str> = self.paths("classPathUrl").map(String::as_str).collect();
        properties.insert("surefire.test.class.path".into(), classpath.join(":"));
        properties.into_iter().collect()
    }

    /// Only the JUnit Platform evaluates an expression of groups by itself. For the others, Surefire does.
    fn groups(&self, setting: &str, framework: Framework) -> Result<Vec<String>> {
        let groups = self.list(setting);
        let is_expression = |group: &String| group.contains(['!', '&', '|', '(', '*', ' ']);
        ensure!(
            framework == Framework::Platform || !groups.iter().any(is_expression),
            "the launcher cannot evaluate Surefire's expression of groups"
        );
        Ok(groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_test_package_of_a_named_module_is_opened() {
        let classes = tempfile::tempdir().unwrap();
        for file in ["shop/TillTest.class", "shop/vault/VaultTest.class", "prices/list.txt"] {
            let file = classes.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let arguments = vec![
            "--add-opens=java.base/java.lang=mocks".into(),
            format!("--patch-module=app={}", classes.path().display()),
            "--add-opens=app/shop=ALL-UNNAMED".into(),
        ];
        assert_eq!(
            Vec::from_iter(Fork { arguments, ..Fork::default() }.open_test_packages()),
            ["--add-opens=app/shop.vault=ALL-UNNAMED", "--add-opens=app/shop=ALL-UNNAMED"]
        );
    }
}
