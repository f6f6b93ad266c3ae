//! pytest, through a plugin of ours that needs no installing.

use super::reading::{Files, Reading};
use super::{Abilities, Builder, Ordering, Runner, Step, Target, Wanted, suite, words};
use crate::model::diagnosis::{Trigger, Twice};
use crate::model::{Company, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{env, fs};

const MANIFESTS: [&str; 7] =
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

const PLUGIN: [(&str, &str); 4] = [
    ("flakelab_pytest.py", include_str!("helpers/flakelab_pytest.py")),
    ("flakelab_journal.py", include_str!("helpers/flakelab_journal.py")),
    ("flakelab_lineups.py", include_str!("helpers/flakelab_lineups.py")),
    ("flakelab_fork.py", include_str!("helpers/flakelab_fork.py")),
];

struct Pytest {
    target: Target,
    folder: PathBuf,
    virtualenv: Option<PathBuf>,
    helpers: PathBuf,
    is_provoked: bool,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    let folder = target.nearest(&MANIFESTS).unwrap_or_default();
    Ok(Box::new(Pytest {
        virtualenv: virtualenv(target),
        target: target.clone(),
        folder,
        helpers: PathBuf::new(),
        is_provoked: false,
    }))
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
    fn job(&self, argv: Vec<String>, place: &JobPaths) -> Job {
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
        for (name, source) in PLUGIN {
            self.helpers = builder.helper(name, source)?;
        }
        self.helpers.pop();
        Ok(())
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        // The plugin picks among the parameters, whose spelling pytest's own selection is strict about.
        let function = self.target.test.name().split('[').next().unwrap_or_default();
        let file = place.root.join(self.target.path());
        let mut argv = self.argv(function);
        if !trigger.after.is_empty() {
            argv.pop();
            argv.extend(self.target.other_files(&trigger.after, &self.folder));
            argv.push(self.target.file_from(&self.folder));
        }
        // In a file, which each fork reads anew. If it cannot be written, the plugin says so.
        let lineup = self.is_provoked.then(|| place.cache.join("lineup.json"));
        let Trigger { after, twice, random_seed, clock, .. } = trigger;
        let content = || serde_json::json!({"root": place.root, "after": after, "twice": *twice == Some(Twice::Process), "seed": random_seed, "clock": clock.map(|it| it.0)});
        let _ = lineup.as_ref().map(|path| fs::write(path, content().to_string()));
        let job = (self.job(argv, place))
            .env("FLAKELAB_LINEUP", lineup.unwrap_or_default())
            .env("FLAKELAB_FILE", file.canonicalize().unwrap_or(file))
            .env("FLAKELAB_TEST", self.target.test.name())
            .env("FLAKELAB_COMPANY", self.target.company.as_str())
            .env("FLAKELAB_SEED", trigger.shuffle_seed.map(|seed| seed.to_string()).unwrap_or_default());
        Files::journal(place).with(job)
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        let pinned =
            self.target.settings.env.get("PYTHONHASHSEED").cloned().or_else(|| env::var("PYTHONHASHSEED").ok());
        let hash_seed = pinned.is_none_or(|seed| seed.is_empty() || seed == "random");
        Abilities {
            ordering: Ordering::Exact,
            twice: true,
            hash_seed,
            random_seed: true,
            has_journal: true,
            ..Abilities::default()
        }
    }

    fn expect_triggers(&mut self) {
        self.is_provoked = true;
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        known
            .iter()
            .filter(|test| test.path().ends_with(".py") && Path::new(test.path()).starts_with(&self.folder))
            .cloned()
            .collect()
    }

    fn loading(&self, mut job: Job, place: &JobPaths, suite: bool) -> Job {
        let at = self.argv("").len() - 1;
        job.argv[at] =
            if suite { "--continue-on-collection-errors".into() } else { self.target.file_from(&self.folder) };
        let _ = fs::remove_file(place.cache.join("listing"));
        job.env("FLAKELAB_LISTING", place.cache.join("listing"))
    }

    fn has_drawn(&self, place: &JobPaths) -> bool {
        place.reports.join("journal.drawn").exists()
    }

    fn listed(&self, place: &JobPaths) -> Result<Vec<TestId>> {
        Ok(serde_json::from_slice(&fs::read(place.cache.join("listing"))?)?)
    }

    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        let mut argv = self.command();
        let node = |test: &TestId| {
            [self.target.at(test.path()).file_from(&self.folder), test.name().into()]
                .join("::")
                .trim_end_matches("::")
                .to_owned()
        };
        argv.splice(argv.len() - 1..argv.len() - 1, trigger.after.iter().map(node));
        trigger.twice.is_none().then_some(argv)
    }

    fn pick<'a>(&self, place: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let test = &self.target.test;
        let named = cases.iter().filter(|case| test.covers(&TestId::new(test.path(), case.name())));
        named.filter(|case| self.target.is_file(place, case.file.as_deref())).collect()
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let path = place.reports.join("wanted.json");
        let only = wanted.only.as_ref().filter(|_| wanted.all_but.is_none());
        let shard = wanted.shard.map(|shard| [shard.index, shard.count]);
        fs::write(
            &path,
            serde_json::json!({"root": place.root, "only": only, "all_but": wanted.all_but, "shard": shard, "done": wanted.done})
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
