//! The variables with which a package manager starts a script.

use super::package::{MANIFEST, Package};
use super::script::Context;
use crate::runner::target::Target;
use crate::sandbox::Job;
use std::path::Path;

pub const INSTALLED_PROGRAMS: &str = "node_modules/.bin";

/// A job in the context's folder, with npm's variables and the installed programs. `root` is the job's working tree.
pub fn job(target: &Target, root: &Path, context: &Context, argv: Vec<String>) -> Job {
    let mut job = target.job(argv, &root.join(&context.folder));
    job.env.splice(..0, npm_variables(target, root, context));
    let programs = context.folder.ancestors().map(|above| root.join(above).join(INSTALLED_PROGRAMS));
    let programs = std::env::join_paths(programs).unwrap_or_default();
    job.env("PATH", target.search_path("PATH", Path::new(&programs)))
}

fn npm_variables(target: &Target, root: &Path, context: &Context) -> Vec<(String, String)> {
    let (Some((outermost, _)), Some((folder, script))) = (context.scripts.first(), context.scripts.last()) else {
        return Vec::new();
    };
    let package = Package::read(&target.root.join(folder));
    let text_of = |path: &Path| path.display().to_string().trim_end_matches('/').to_owned();
    let mut variables = vec![
        ("INIT_CWD".to_owned(), text_of(&root.join(outermost))),
        ("npm_lifecycle_event".to_owned(), script.clone()),
        ("npm_package_json".to_owned(), text_of(&root.join(folder).join(MANIFEST))),
    ];
    let own_fields = ["name", "version"].map(|name| (name.to_owned(), package.field(name)));
    let config = package.field("config").as_object().into_iter().flatten();
    for (name, value) in own_fields.into_iter().chain(config.map(|(key, value)| (format!("config_{key}"), value))) {
        if !value.is_null() {
            variables
                .push((format!("npm_package_{name}"), value.as_str().map_or_else(|| value.to_string(), String::from)));
        }
    }
    variables
}
