//! Maven's attempts under flakelab's launcher, held against Maven itself.

mod fidelity;
mod versions;

use crate::support::{Done, Repo};
use serde_json::Value;

const AGREES: &str = "launcher agreed with the runner's own command";

/// A test framework as a POM and a source file name it.
#[derive(Clone, Copy)]
pub struct Framework {
    group: &'static str,
    artifact: &'static str,
    /// The package of its annotations.
    package: &'static str,
}

pub const JUNIT: Framework =
    Framework { group: "org.junit.jupiter", artifact: "junit-jupiter", package: "org.junit.jupiter.api" };
pub const JUNIT_4: Framework = Framework { group: "junit", artifact: "junit", package: "org.junit" };
pub const TESTNG: Framework = Framework { group: "org.testng", artifact: "testng", package: "org.testng.annotations" };

/// A Maven project of one module.
pub struct Project {
    repo: Repo,
    framework: Framework,
}

impl Project {
    /// `configuration` is Surefire's.
    pub fn new(framework: Framework, version: &str, surefire: &str, configuration: &str) -> Self {
        let Framework { group, artifact, .. } = framework;
        let pom = format!(
            "<project>
              <modelVersion>4.0.0</modelVersion>
              <groupId>sample</groupId><artifactId>shop</artifactId><version>1</version>
              <properties><maven.compiler.release>8</maven.compiler.release></properties>
              <dependencies><dependency>
                <groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>
              </dependency></dependencies>
              <build><plugins>
                <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
                <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
                <plugin>
                  <artifactId>maven-surefire-plugin</artifactId><version>{surefire}</version>
                  <configuration>{configuration}</configuration>
                </plugin>
              </plugins></build>
            </project>"
        );
        let repo = Repo::new();
        repo.write("pom.xml", pom).write(".gitignore", "target\n");
        Self { repo, framework }
    }

    /// `header` is the class's name, and any bases after it.
    pub fn add_class(&self, header: &str, body: &str) -> &Self {
        let name = header.split(' ').next().unwrap();
        let source =
            format!("package shop;\nimport {}.*;\npublic class {header} {{\n{body}\n}}\n", self.framework.package);
        self.repo.write(&format!("src/test/java/shop/{name}.java"), source).commit();
        self
    }

    /// Runs flakelab with the words of a command line.
    pub fn answer(&self, command_line: &str) -> Value {
        let words: Vec<&str> = command_line.split(' ').chain(["--timeout", "300", "--format", "json"]).collect();
        let mut command = self.repo.command(&words);
        // This halves the work of starting Maven, and does not reach the tests' JVM.
        command.env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        Done::from(command.output().unwrap()).json()
    }
}

#[track_caller]
fn assert_note(answer: &Value, words: &str) {
    assert!(answer["notes"].to_string().contains(words), "want a note with {words:?} in {answer:#}");
}
