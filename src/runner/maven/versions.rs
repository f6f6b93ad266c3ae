//! The versions of Maven, its test plugin and the test frameworks that a module uses.

use super::pom::{Poms, SUREFIRE};
use crate::runner::files::read_text;
use crate::runner::jvm::{JUNIT, JUNIT_4, TESTNG};
use crate::runner::version::{Tool, ToolVersion, Version};
use std::path::Path;

const MAVEN: Tool = Tool { name: "Maven", oldest: &[3, 6], newest: &[3] };
const SUREFIRE_PLUGIN: Tool = Tool { name: "Surefire", oldest: &[2, 12], newest: &[3] };

/// Each framework, with the artifacts that give its version.
const FRAMEWORKS: [(Tool, &[&str]); 3] = [
    (JUNIT, &["junit-jupiter", "junit-jupiter-api", "junit-jupiter-engine", "junit-bom"]),
    (JUNIT_4, &["junit"]),
    (TESTNG, &["testng"]),
];

/// A framework is listed only if the POMs state its version.
pub fn of(reactor: &Path, module: &Path) -> Vec<ToolVersion> {
    let poms = Poms::of(module);
    let surefire = poms.version_of("plugin", SUREFIRE);
    let mut versions = vec![MAVEN.at(maven_version(reactor)), SUREFIRE_PLUGIN.at(surefire)];
    for (framework, artifacts) in FRAMEWORKS {
        let version = artifacts.iter().find_map(|artifact| poms.version_of("dependency", artifact));
        versions.extend(version.map(|version| framework.at(Some(version))));
    }
    versions
}

/// The wrapper is the repository's code, so its version is read from the address that it downloads.
fn maven_version(reactor: &Path) -> Option<Version> {
    if !reactor.join("mvnw").is_file() {
        return Version::of_program("mvn", &["--batch-mode", "--quiet", "--version"]);
    }
    let properties = read_text(&reactor.join(".mvn/wrapper/maven-wrapper.properties"));
    let address = properties.lines().find(|line| line.starts_with("distributionUrl"))?;
    Version::find_in(address.rsplit('/').next()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const PARENT: &str = "<project><artifactId>top</artifactId>
        <properties><junit.version>${jupiter}</junit.version><jupiter>5.9.1</jupiter></properties>
        <dependency><artifactId>junit-bom</artifactId><version>${junit.version}</version></dependency>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.10</version></plugin></project>";
    const MODULE: &str = "<project><parent><artifactId>top</artifactId></parent>
        <properties><jupiter>7.0.0</jupiter></properties>
        <dependency><artifactId>junit-jupiter</artifactId></dependency>
        <dependency><artifactId>mocks</artifactId><version>1</version>
          <exclusions><exclusion><artifactId>junit</artifactId></exclusion></exclusions></dependency>
        <dependency><artifactId>testng</artifactId><version>${log4j2.testng}</version></dependency>
        <plugin><artifactId>maven-surefire-plugin</artifactId>
          <dependencies><dependency><artifactId>x</artifactId><version>9</version></dependency></dependencies></plugin>
        </project>";

    #[test]
    fn versions_come_from_the_wrapper_and_from_poms_with_their_properties() {
        let folder = tempfile::tempdir().unwrap();
        let wrapper = "distributionUrl=https://example.org/maven2/3.9.6/apache-maven-3.9.6-bin.zip";
        let files = [
            ("mvnw", ""),
            (".mvn/wrapper/maven-wrapper.properties", wrapper),
            ("pom.xml", PARENT),
            ("a/pom.xml", MODULE),
        ];
        for (name, text) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let describe = |found: &ToolVersion| format!("{} {}", found.tool.name, found.version.as_ref().unwrap());
        let versions = of(folder.path(), &folder.path().join("a"));
        assert_eq!(Vec::from_iter(versions.iter().map(describe)), ["Maven 3.9.6", "Surefire 2.10", "JUnit 7.0.0"]);
        assert_eq!(Vec::from_iter(versions.iter().map(ToolVersion::is_out_of_range)), [false, true, true]);
    }
}
