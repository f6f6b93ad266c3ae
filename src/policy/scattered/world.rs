//! A made-up project and its CI history, with one run a commit, in which the truth about each test is known.
//!
//! It has flakes, breaks that are mended at once or later, tests that are broken again and again, outages, and
//! branches whose runs come between those of main. It uses nothing of flakelab, so the end-to-end tests share it.

use fastrand::Rng;

pub const MODULES: usize = 30;
const TESTS_PER_FILE: usize = 4;

/// Files are numbered: the modules, these two, and then the test files.
pub const NOTES: usize = MODULES;
pub const LOCK_FILE: usize = MODULES + 1;
pub const FIRST_TEST_FILE: usize = MODULES + 2;

/// One test in this many is flaky, and one in `FRAGILE_EVERY` is broken about four more times in 300 runs.
const FLAKY_EVERY: usize = 8;
const FRAGILE_EVERY: usize = 50;

pub struct Test {
    pub file: usize,
    /// It is zero for a sound test.
    pub flake_rate: f64,
    assertions: usize,
    /// How many of its assertions flake. Breaks fail the same assertions.
    flaky_assertions: usize,
}

pub struct TestFile {
    pub imports: Vec<usize>,
    /// The modules that can break its tests. There may be one that no import shows.
    uses: Vec<usize>,
}

pub struct Run {
    /// Main is 0.
    pub branch: usize,
    /// The run of the commit before this one.
    pub parent: Option<usize>,
    /// The version of each file.
    pub tree: Vec<usize>,
    /// The message of each test that failed.
    pub failures: Vec<Option<String>>,
}

pub struct World {
    pub tests: Vec<Test>,
    pub test_files: Vec<TestFile>,
    pub runs: Vec<Run>,
}

#[derive(Clone)]
struct Break {
    /// Each test, with the assertion that fails.
    victims: Vec<(usize, usize)>,
    file: usize,
    commits_left: usize,
}

#[derive(Clone, Default)]
struct Branch {
    number: usize,
    tip: Option<usize>,
    tree: Vec<usize>,
    breaks: Vec<Break>,
    /// The breaks that main had when the branch last took its code.
    inherited: Vec<Break>,
    last_edit: usize,
}

impl World {
    /// In a monolith, every test imports every module, as within one Rust crate.
    pub fn new(seed: u64, tests: usize, runs: usize, is_monolith: bool) -> Self {
        let random = &mut Rng::with_seed(seed);
        let test_files = (0..tests.div_ceil(TESTS_PER_FILE)).map(|_| TestFile::new(random, is_monolith)).collect();
        let tests = (0..tests).map(|number| Test::new(random, number)).collect();
        let mut world = Self { tests, test_files, runs: Vec::new() };

        let mut main = Branch { tree: vec![0; FIRST_TEST_FILE + world.test_files.len()], ..Branch::default() };
        let mut open: Vec<Branch> = Vec::new();
        while world.runs.len() < runs {
            if main.tip.is_none() || random.f64() < 0.65 {
                world.commit(random, &mut main);
                continue;
            }
            while open.len() < 3 {
                let number = world.runs.len() * 3 + open.len();
                open.push(Branch { number, breaks: Vec::new(), inherited: main.breaks.clone(), ..main.clone() });
            }
            let mut branch = open.swap_remove(random.usize(..open.len()));
            if random.f64() < 0.3 {
                branch.take_in(&main);
            }
            world.commit(random, &mut branch);
            // A branch ends after about four commits, whether its tests pass or not.
            if random.f64() < 0.75 {
                open.push(branch);
            }
        }
        world.add_outages(random);
        world
    }

    fn commit(&mut self, random: &mut Rng, branch: &mut Branch) {
        let mut edits = self.ordinary_edits(random, branch.last_edit);
        branch.last_edit = edits[0];
        for broken in &mut branch.breaks {
            broken.commits_left -= 1;
            if broken.commits_left == 0 {
                edits.push(self.file_that_mends(random, broken));
            }
        }
        branch.breaks.retain(|broken| broken.commits_left > 0);
        for broken in self.new_breaks(random, branch.number == 0) {
            edits.push(broken.file);
            branch.breaks.push(broken);
        }
        for file in edits {
            branch.tree[file] = self.runs.len() + 1;
        }

        let mut assertions: Vec<Option<usize>> = self.tests.iter().map(|test| test.flake(random)).collect();
        for &(test, assertion) in branch.breaks.iter().chain(&branch.inherited).flat_map(|broken| &broken.victims) {
            assertions[test] = Some(assertion);
        }
        let message = |assertion: usize| ["the total is wrong", "the list is empty", "no reply"][assertion].to_owned();
        let failures = assertions.into_iter().map(|assertion| assertion.map(message)).collect();
        let parent = branch.tip.replace(self.runs.len());
        self.runs.push(Run { branch: branch.number, parent, tree: branch.tree.clone(), failures });
    }

    fn ordinary_edits(&self, random: &mut Rng, last_edit: usize) -> Vec<usize> {
        if random.f64() < 0.1 {
            return vec![NOTES];
        }
        let edit = |_| match random.u8(..100) {
            0..15 => last_edit,
            15..18 => LOCK_FILE,
            18..45 => FIRST_TEST_FILE + random.usize(..self.test_files.len()),
            // Some modules are edited far more often than others.
            _ => random.usize(..MODULES).min(random.usize(..MODULES)),
        };
        (0..1 + self.runs.len() % 3).map(edit).collect()
    }

    fn new_breaks(&self, random: &mut Rng, is_main: bool) -> Vec<Break> {
        let mut breaks = Vec::new();
        let for_each_test = if is_main { 0.0006 } else { 0.002 };
        for (number, test) in self.tests.iter().enumerate() {
            let is_fragile = number % FRAGILE_EVERY == 1;
            if random.f64() >= for_each_test + if is_fragile { 4.0 / 300.0 } else { 0.0 } {
                continue;
            }
            let mut victims = vec![(number, random.usize(..test.assertions))];
            if random.f64() < 0.3 {
                let neighbours = (0..self.tests.len()).filter(|&other| self.tests[other].file == test.file);
                victims.extend(neighbours.filter(|&other| other != number && random.bool()).map(|other| (other, 0)));
            }
            let file = match random.u8(..100) {
                0..5 => LOCK_FILE,
                5..20 => FIRST_TEST_FILE + test.file,
                _ => self.used_module(random, number),
            };
            // Half of all breaks are mended by the very next commit.
            let commits_left = if random.bool() { 1 } else { 2 + random.usize(..8).min(random.usize(..8)) };
            breaks.push(Break { victims, file, commits_left });
        }
        breaks
    }

    fn file_that_mends(&self, random: &mut Rng, broken: &Break) -> usize {
        let (test, _) = broken.victims[0];
        match random.u8(..100) {
            0..65 => broken.file,
            65..85 => FIRST_TEST_FILE + self.tests[test].file,
            _ => self.used_module(random, test),
        }
    }

    fn used_module(&self, random: &mut Rng, test: usize) -> usize {
        let uses = &self.test_files[self.tests[test].file].uses;
        uses[random.usize(..uses.len())]
    }

    /// Each outage strikes the same tests every time, for one to three runs.
    fn add_outages(&mut self, random: &mut Rng) {
        // The message, the chance in a run, the tests, and the chance that each of them fails.
        let outages = [
            ("the disk is full", 0.007, 0..self.tests.len(), 1.0),
            ("the database refused the connection", 0.015, 10..22, 0.7),
            ("the mail server is down", 0.015, 26..29, 1.0),
        ];
        for (message, chance, tests, share) in outages {
            let mut runs_left = 0;
            for run in &mut self.runs {
                if random.f64() < chance {
                    runs_left = random.usize(1..=3).min(random.usize(1..=3));
                }
                if runs_left > 0 {
                    runs_left -= 1;
                    for test in tests.clone().filter(|_| random.f64() < share) {
                        run.failures[test] = Some(message.into());
                    }
                }
            }
        }
    }
}

impl Test {
    fn new(random: &mut Rng, number: usize) -> Self {
        let flake_rate = if !number.is_multiple_of(FLAKY_EVERY) {
            0.0
        } else if random.f64() < 0.25 {
            0.02
        } else {
            // From 2% to 30%, with as many between 2% and 4% as between 15% and 30%.
            0.02 * 15f64.powf(random.f64())
        };
        let assertions = random.usize(1..=3);
        let flaky_assertions = if random.f64() < 0.25 { assertions.min(2) } else { 1 };
        Self { file: number / TESTS_PER_FILE, flake_rate, assertions, flaky_assertions }
    }

    fn flake(&self, random: &mut Rng) -> Option<usize> {
        (random.f64() < self.flake_rate).then(|| random.usize(..self.flaky_assertions))
    }
}

impl TestFile {
    fn new(random: &mut Rng, is_monolith: bool) -> Self {
        let mut uses: Vec<usize> = (0..random.usize(1..=6)).map(|_| random.usize(..MODULES)).collect();
        let imports = if is_monolith { (0..MODULES).collect() } else { uses.clone() };
        if random.f64() < 0.2 {
            uses.push(random.usize(..MODULES));
        }
        Self { imports, uses }
    }
}

impl Branch {
    fn take_in(&mut self, main: &Self) {
        for (own, mains) in self.tree.iter_mut().zip(&main.tree) {
            *own = (*own).max(*mains);
        }
        self.inherited.clone_from(&main.breaks);
    }
}
