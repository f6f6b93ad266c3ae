//! Builds a test binary that can apply conditions, with as many of the patches as its toolchain allows.

use super::hooks;
use super::overlay::Overlay;
use super::package::TestPackage;
use super::patches::Patch;
use super::toolchain::Library;
use crate::runner::builder::Builder;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub struct PatchedBuild {
    /// The patches that the binary lacks, each with the reason.
    missing: BTreeMap<Patch, String>,
    /// The race detector's build leaves the runtime as it is. It comes out of a diagnosis's budget, so it must be able
    /// to use what the project's own builds have cached.
    for_race_detector: Overlay,
    /// All that the binary was built with.
    overlay: Overlay,
}

impl PatchedBuild {
    /// What a binary has that was built without any patch.
    pub fn none() -> Self {
        Self::lacking_all("go test was not prepared for conditions", Overlay::default())
    }

    fn lacking_all(reason: &str, for_race_detector: Overlay) -> Self {
        Self {
            missing: Patch::ALL.map(|patch| (patch, reason.to_owned())).into(),
            overlay: for_race_detector.clone(),
            for_race_detector,
        }
    }

    /// It fails only if the package cannot be built without the patches either.
    pub fn compile(package: &TestPackage, builder: &mut Builder, binary: &Path) -> Result<Self> {
        Self::compile_with_patches(package, builder, binary).or_else(|reason| {
            let seeding = package.seeding_overlay();
            let flag = seeding.install(builder)?;
            package.compile(builder, binary, vec![flag])?;
            Ok(Self::lacking_all(&format!("Go's standard library could not be overlaid: {reason:#}"), seeding))
        })
    }

    fn compile_with_patches(package: &TestPackage, builder: &mut Builder, binary: &Path) -> Result<Self> {
        let library = Library::find(&package.target, &package.module, builder)?;
        let mut overlay = package.seeding_overlay();
        let mut build =
            Self { missing: BTreeMap::new(), for_race_detector: overlay.clone(), overlay: Overlay::default() };
        for patch in Patch::ALL {
            match overlay.patch(&library, patch) {
                Ok(()) if patch == Patch::Schedule => build.for_race_detector = overlay.clone(),
                Ok(()) => {}
                Err(reason) => build.lacks(patch, &reason.to_string()),
            }
        }
        let flags = flags_for(&overlay, builder)?;
        package.compile(builder, binary, flags)?;
        build.overlay = overlay;

        // A package without tests gives no binary, which the caller reports.
        let built = fs::read(binary).unwrap_or_default();
        for patch in Patch::ALL {
            if memchr::memmem::find(&built, patch.variable().as_bytes()).is_none() {
                build
                    .lacks(patch, "Go left flakelab's overlay out of the build, as it does if runner.args has another");
            }
        }
        Ok(build)
    }

    fn lacks(&mut self, patch: Patch, reason: &str) {
        self.missing.entry(patch).or_insert_with(|| reason.to_owned());
    }

    pub fn has(&self, patch: Patch) -> bool {
        self.why_missing(patch).is_none()
    }

    pub fn why_missing(&self, patch: Patch) -> Option<&str> {
        self.missing.get(&patch).map(String::as_str)
    }

    /// It keeps the same patches, so Go has only the project's own packages to compile again.
    pub fn compile_with_hooks(&self, package: &TestPackage, builder: &mut Builder, binary: &Path) -> Result<()> {
        let mut overlay = self.overlay.clone();
        hooks::add_to(&mut overlay, package, builder)?;
        let flags = flags_for(&overlay, builder)?;
        package.compile(builder, binary, flags)
    }

    pub fn compile_with_race_detector(
        &self,
        package: &TestPackage,
        builder: &mut Builder,
        binary: &Path,
    ) -> Result<()> {
        let mut flags = flags_for(&self.for_race_detector, builder)?;
        flags.push("-race".into());
        package.compile(builder, binary, flags)
    }
}

/// Vet would go through every package that the overlay has changed, which takes as long as building them.
fn flags_for(overlay: &Overlay, builder: &Builder) -> Result<Vec<String>> {
    Ok(vec![overlay.install(builder)?, "-vet=off".into()])
}
