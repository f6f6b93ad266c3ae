//! The package that a Go or a Rust file belongs to, which logs and reports name in place of its path.

use crate::app::App;
use crate::runner::module_name;
use std::path::Path;

pub struct GoPackage {
    pub import_path: String,
    /// Its folder within its module.
    pub folder: String,
}

impl App {
    /// The import path of a Go file's package, or the name of a Rust file's.
    pub(in crate::app) fn package_of(&self, path: &str) -> Option<String> {
        if path.ends_with(".rs") {
            let (_, manifest) = self.nearest_manifest(path, "Cargo.toml")?;
            return cargo_package_name(&manifest);
        }
        self.go_package_of(path).map(|package| package.import_path)
    }

    /// It is `None` for a file in another language.
    pub(in crate::app) fn go_package_of(&self, path: &str) -> Option<GoPackage> {
        if !path.ends_with(".go") {
            return None;
        }
        let (module_root, manifest) = self.nearest_manifest(path, "go.mod")?;
        let module = module_name(&manifest)?;
        let folder = Path::new(path).parent()?.strip_prefix(module_root).ok()?.to_str()?;
        let import_path = if folder.is_empty() { module.into() } else { format!("{module}/{folder}") };
        Some(GoPackage { import_path, folder: folder.into() })
    }

    /// The nearest folder above a file that has a manifest of this name, and the manifest's text.
    fn nearest_manifest<'a>(&self, path: &'a str, name: &str) -> Option<(&'a Path, String)> {
        let mut folders = Path::new(path).ancestors().skip(1);
        folders.find_map(|folder| Some((folder, self.text_of(folder.join(name).to_str()?)?)))
    }
}

/// The name of the package that the text of a `Cargo.toml` declares.
pub fn cargo_package_name(manifest: &str) -> Option<String> {
    let table: toml::Table = manifest.parse().ok()?;
    Some(table.get("package")?.get("name")?.as_str()?.into())
}
