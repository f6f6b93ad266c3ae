//! pytest, through a plugin of ours that needs no installing.

use super::reading::{Files, Reading};
use super::{Builder, Runner, Step, Target, Wanted, suite, words};
use crate::model::{Company, TestId};
use crate::report::Case;
use crate::sandbox::{Job, Place};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{env, fs};

const MANIFESTS: [&str; 7] =
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

struct Pytest {
    target: Target,
    folder: PathBuf,
    virtualenv: Option<PathBuf>,
    helpers: PathBuf,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    let folder = target.nearest(&MANIFESTS).unwrap_or_default();
    Ok(Box::new(Pytest { virtualenv: virtualenv(target), target: target.clone(), folder, helpers: PathBuf::new() }))
}

/// The nearest environment that has pytest, else the active one.
fn virtualenv(target: &Target) -> Option<PathBuf> {
    let in_project = target.folders().flat_map(|folder| {
        let entries = fs::read_dir(target.root.join(folder)).into_iter().flatten().flatten();
        let mut found: Vec<_> =
            entries.map(|entry| entry.path()).filter(|it| it.join("pyvenv.cfg").is_file()).collect();
        found.sort_by_key(|it| (!it.ends_with(".venv"), it.clone()));
        found
    });
    let inherits =
        |it: &Path| fs::read_to_string(it.join("pyvenv.cfg")).is_ok_and(|it| it.contains("site-packages = true"));
    in_project
        .chain(env::var_os("VIRTUAL_ENV").map(PathBuf::from))
        .find(|it| it.join("bin/pytest").is_file() || inherits(it))
}

impl Pytest {
    fn program(&self) -> Vec<String> {
        let on_path =
            |name| env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(name).is_file());
        match &self.virtualenv {
            // Through the interpreter, because a script's first line goes wrong when the project is moved.
            Some(virtualenv) => words(&[&virtualenv.join("bin/python").to_string_lossy(), "-m", "pytest"]),
            None if !on_path("pytest") && on_path("python3") => words(&["python3", "-m", "pytest"]),
            None => words(&["pytest"]),
        }
    }

    /// With our plugin, in the project's environment.
    fn job(&self, argv: Vec<String>, place: &Place) -> Job {
        let job = (self.target.job(argv, &place.root.join(&self.folder)))
            .args(["-p", "flakelab_pytest"])
            .env("PYTHONPATH", self.target.search_path("PYTHONPATH", &self.helpers));
        match &self.virtualenv {
            Some(virtualenv) => {
                job.env("VIRTUAL_ENV", virtualenv).env("PATH", self.target.search_path("PATH", &virtualenv.join("bin")))
            }
            None => job,
        }
    }

    fn argv(&self, name: &str) -> Vec<String> {
        let file = self.target.file_from(&self.folder);
        let selection = match self.target.company {
            Company::Alone => format!("{file}::{name}"),
            Company::File => file,
            Company::Suite | Company::Shuffled => "--continue-on-collection-errors".into(),
        };
        [self.program(), self.target.settings.args.clone(), vec![selection]].concat()
    }
}

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        let mut argv = self.argv(self.target.test.name());
        if let Ok(relative) = Path::new(&argv[0]).strip_prefix(self.target.root.join(&self.folder)) {
            argv[0] = relative.to_string_lossy().into();
        }
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.helpers = builder.helper("flakelab_pytest.py", include_str!("helpers/flakelab_pytest.py"))?;
        self.helpers.pop();
        Ok(())
    }

    fn attempt(&self, place: &Place, shuffle_seed: Option<u32>) -> (Job, Box<dyn Reading>) {
        // The plugin picks among the parameters, whose spelling pytest's own selection is strict about.
        let function = self.target.test.name().split('[').next().unwrap_or_default();
        let file = place.root.join(self.target.path());
        let job = (self.job(self.argv(function), place))
            .env("FLAKELAB_FILE", file.canonicalize().unwrap_or(file))
            .env("FLAKELAB_TEST", self.target.test.name())
            .env("FLAKELAB_COMPANY", self.target.company.as_str())
            .env("FLAKELAB_SEED", shuffle_seed.map(|seed| seed.to_string()).unwrap_or_default());
        Files::journal(place).with(job)
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn pick<'a>(&self, place: &Place, cases: &'a [Case]) -> Vec<&'a Case> {
        let test = &self.target.test;
        let named = cases.iter().filter(|case| test.covers(&TestId::new(test.path(), case.name())));
        named.filter(|case| self.target.is_file(place, case.file.as_deref())).collect()
    }

    fn suite(&mut self, builder: &mut Builder, place: &Place, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let path = place.reports.join("wanted.json");
        let shard = wanted.shard.map(|shard| [shard.index, shard.count]);
        fs::write(
            &path,
            serde_json::json!({"root": place.root, "only": wanted.only, "shard": shard, "done": wanted.done})
                .to_string(),
        )?;
        let (job, reading) = Files::journal(place).with(self.job(self.argv(""), place).env("FLAKELAB_WANTED", path));
        let root = place.root.clone();
        let identify = move |case: &Case| Some(TestId::new(&suite::relative(&root, case.file.as_deref()), case.name()));
        Ok(vec![Step { job, reading, identify: Box::new(identify) }])
    }

    fn can_fork(&self) -> bool {
        self.target.company == Company::Alone
    }
}
