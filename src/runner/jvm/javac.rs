//! Compiles our Java helpers with the project's own JDK, and packs them.

use super::test_jvm::join_classpath;
use crate::runner::builder::{Builder, Helper};
use crate::runner::target::Target;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The package of all our helpers.
const PACKAGE: &str = "flakelab";
/// Code for Java 8 runs on every JVM that a build may choose.
const FOR_JAVA_8: [&str; 5] = ["-source", "8", "-target", "8", "-nowarn"];
/// Nothing of the project's is compiled or run, such as its annotation processors.
const ONLY_OUR_SOURCES: [&str; 2] = ["-proc:none", "-implicit:none"];
/// The compiler ends before an optimising JIT would pay.
const QUICK_START: [&str; 1] = ["-J-XX:TieredStopAtLevel=1"];

/// A file in a jar.
pub struct JarEntry {
    pub name: String,
    pub content: Vec<u8>,
}

/// The compiler of the JDK that `java` belongs to, or else that of `JAVA_HOME` or `PATH`.
pub fn find(target: &Target, java: Option<&Path>) -> PathBuf {
    // Up to Java 8, the runtime lies in a folder of its own inside the JDK.
    let homes = java.into_iter().flat_map(|java| java.ancestors().skip(2).take(2)).map(Path::to_owned);
    let mut compilers = homes.chain(target.variable("JAVA_HOME").map(PathBuf::from)).map(|home| home.join("bin/javac"));
    compilers.find(|javac| javac.is_file()).unwrap_or_else(|| "javac".into())
}

/// Gives the class files of `sources`.
pub fn compile(
    builder: &mut Builder,
    target: &Target,
    javac: &Path,
    sources: &[Helper],
    classpath: &[PathBuf],
) -> Result<Vec<JarEntry>> {
    let folder = builder.install(sources)?;
    let classes = tempfile::tempdir_in(builder.scratch)?;
    let job = target.job([javac.to_string_lossy()], &folder).args(QUICK_START).args(FOR_JAVA_8).args(ONLY_OUR_SOURCES);
    let job = job.args(["-cp", &join_classpath(classpath), "-d", &classes.path().to_string_lossy()]);
    builder.run(&job.args(sources.iter().map(|source| source.file_name)))?;

    let mut entries = Vec::new();
    for file in fs::read_dir(classes.path().join(PACKAGE))? {
        let file = file?;
        let name = format!("{PACKAGE}/{}", file.file_name().to_string_lossy());
        entries.push(JarEntry { name, content: fs::read(file.path())? });
    }
    Ok(entries)
}

/// Writes a jar without compression, which is the quickest to read.
pub fn write_jar<'a>(path: &Path, entries: impl IntoIterator<Item = &'a JarEntry>) -> Result<()> {
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut jar = ZipWriter::new(BufWriter::new(file));
    for entry in entries {
        jar.start_file(&entry.name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        jar.write_all(&entry.content)?;
    }
    Ok(jar.finish()?.flush()?)
}
