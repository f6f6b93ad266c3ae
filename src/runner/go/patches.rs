//! The changes to Go's standard library that let a test binary apply conditions.
//!
//! Nothing in them depends on the test or on a condition's value, so Go's build cache keeps the library for later.
//! They do nothing until a variable asks, and they move no line, so stack traces read as usual.

use crate::runner::version::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patch {
    /// Chooses when other tests run, and compares and restores the state that they leave.
    Schedule,
    MapOrder,
    Clock,
}

pub enum Change {
    /// Adds a file to a package. The word `PACKAGE` in the source stands for the package's name.
    Add { package: &'static str, name: &'static str, source: &'static str },
    /// Replaces a pattern in those files of a package whose names begin with `files`. It must be found.
    Edit { package: &'static str, files: &'static str, find: &'static str, replace: &'static str },
}

/// Maps are Swiss tables from this version on, and `sync.Map` is a trie with a seed of its own.
const FIRST_WITH_SWISS_MAPS: [u32; 2] = [1, 24];
/// Until this version, `GOEXPERIMENT` could bring the older maps back.
const FIRST_WITHOUT_BUCKET_MAPS: [u32; 2] = [1, 26];
const FIRST_WITH_HASH_KEY_IN_MAPS: [u32; 2] = [1, 27];

impl Patch {
    pub const ALL: [Self; 3] = [Self::Schedule, Self::MapOrder, Self::Clock];

    /// A variable that the patched code reads. A binary holds its name only if the patch was built into it.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Schedule => "FLAKELAB_ORDER",
            Self::MapOrder => "FLAKELAB_HASH_SEED",
            Self::Clock => "FLAKELAB_CLOCK",
        }
    }

    pub fn changes(self, version: &Version) -> Vec<&'static Change> {
        match self {
            Self::Schedule => SCHEDULE.iter().collect(),
            Self::Clock => CLOCK.iter().collect(),
            Self::MapOrder => {
                let mut changes = Vec::from_iter(ALL_MAPS);
                let has_key_in_maps = version.is_at_least(&FIRST_WITH_HASH_KEY_IN_MAPS);
                changes.push(if has_key_in_maps { &HASH_KEY_IN_MAPS } else { &HASH_KEY_IN_RUNTIME });
                if version.is_at_least(&FIRST_WITH_SWISS_MAPS) {
                    changes.extend(SWISS_MAPS);
                }
                if !version.is_at_least(&FIRST_WITHOUT_BUCKET_MAPS) {
                    changes.extend(BUCKET_MAPS);
                }
                changes
            }
        }
    }
}

const SCHEDULE: &[Change] = &[
    Change::Add { package: "testing", name: "schedule", source: include_str!("../helpers/go/schedule.go.txt") },
    Change::Add { package: "testing", name: "state", source: include_str!("../helpers/go/state.go.txt") },
    Change::Edit {
        package: "testing",
        files: "testing.go",
        find: r"(?m)^\tparseCpuList\(\)$",
        replace: "$0; m.tests = flakelabArrange(m.tests)",
    },
    Change::Edit { package: "testing", files: "testing.go", find: r"(?m)^\tfn\(t\)$", replace: "flakelabBegin(t); $0" },
    Change::Edit {
        package: "testing",
        files: "testing.go",
        find: r"(?m)^func \(t \*T\) Parallel\(\) \{",
        replace: "$0 if flakelabStaysSerial(t) { return }",
    },
    Change::Edit {
        package: "testing",
        files: "testing.go",
        find: r"(?m)^\t<-t\.parent\.barrier",
        replace: "$0; flakelabResume(t)",
    },
];

const ALL_MAPS: &[Change] = &[
    Change::Add { package: "runtime", name: "map_order", source: include_str!("../helpers/go/map_order.go.txt") },
    Change::Edit {
        package: "runtime",
        files: "proc.go",
        find: r"(?m)^\t(alginit|(?<package>maps\.)AlgInit)\(\)",
        replace: "$0; flakelabPinMaps(${package}FlakelabSetHashKey)",
    },
    Change::Edit {
        package: "runtime",
        files: "proc.go",
        find: r"(?m)^\tnewg\.startpc = fn\.fn",
        replace: "$0; flakelabBeginStream(newg, callergp)",
    },
    // This is at the end of a goroutine's fields. The compiler knows the places of the first ones.
    Change::Edit {
        package: "runtime",
        files: "runtime2.go",
        find: r"(?m)^\tgcAssistBytes int64",
        replace: "$0; flakelab flakelabStream",
    },
];

const HASH_KEY: &str = include_str!("../helpers/go/hash_key.go.txt");
const HASH_KEY_IN_RUNTIME: Change = Change::Add { package: "runtime", name: "hash_key", source: HASH_KEY };
const HASH_KEY_IN_MAPS: Change = Change::Add { package: "internal/runtime/maps", name: "hash_key", source: HASH_KEY };

const MAP_ORDER_LINK: &str = include_str!("../helpers/go/map_order_link.go.txt");
/// Every use of a field `seed` but an assignment to it. A map would lose its keys if one use were missed.
const READ_OF_SEED: &str = r"(?<seed>[\w.]+\.seed\b)(?<next>[^ ]| [^=]| ==)";

const SWISS_MAPS: &[Change] = &[
    Change::Add { package: "internal/runtime/maps", name: "map_order", source: MAP_ORDER_LINK },
    Change::Edit {
        package: "internal/runtime/maps",
        files: "",
        find: READ_OF_SEED,
        replace: "flakelabMapSeed($seed)$next",
    },
    Change::Edit {
        package: "internal/runtime/maps",
        files: "table.go",
        find: r"(?<offset>it\.\w+Offset) = rand\(\)",
        replace: "$offset = flakelabLoopStart(rand())",
    },
    Change::Add { package: "internal/sync", name: "map_order", source: MAP_ORDER_LINK },
    Change::Edit {
        package: "internal/sync",
        files: "hashtriemap.go",
        find: r"\.seed = (?<random>uintptr\(runtime_rand\(\)\))",
        replace: ".seed = flakelabMapSeed($random)",
    },
];

const BUCKET_MAPS: &[Change] = &[
    Change::Edit {
        package: "runtime",
        files: "map",
        find: r"uintptr\([\w.]+\.hash0\)",
        replace: "flakelabMapSeed($0)",
    },
    Change::Edit {
        package: "runtime",
        files: "map",
        find: r"\b(?<assignment>r :?=) uintptr\((?<random>\w*rand\w*\(\))\)",
        replace: "$assignment uintptr(flakelabLoopStart(uint64($random)))",
    },
];

/// The times of files move with the clock. A file that a test has just written would otherwise seem years old.
const CLOCK: &[Change] = &[
    Change::Add { package: "time", name: "clock", source: include_str!("../helpers/go/clock.go.txt") },
    Change::Edit {
        package: "time",
        files: "time.go",
        find: r"(?m)^\tsec, nsec, mono := (now|runtimeNow)\(\)",
        replace: "$0; sec, nsec = flakelabShift(sec, nsec, mono)",
    },
    Change::Edit {
        package: "os",
        files: "stat_linux.go",
        find: r"(?m)^\tfs\.modTime = .*\)$",
        replace: "$0.Add(time.FlakelabAhead)",
    },
    Change::Edit {
        package: "os",
        files: "file_posix.go",
        find: r"NsecToTimespec\((?<time>\w+)\.UnixNano\(\)\)",
        replace: "NsecToTimespec($time.Add(-time.FlakelabAhead).UnixNano())",
    },
];
