//! The launcher's Java sources. Only those for the project's framework are compiled, against its own version of it.

use super::test_jvm::Framework;
use crate::runner::builder::Helper;

macro_rules! java {
    ($file:literal) => {
        Helper { file_name: $file, source: include_str!(concat!("java/", $file)) }
    };
    ($folder:literal, $file:literal) => {
        Helper { file_name: $file, source: include_str!(concat!("java/", $folder, "/", $file)) }
    };
}

pub const MAIN_CLASS: &str = "flakelab.Launcher";

const COMMON: [Helper; 8] = [
    java!("Launcher.java"),
    java!("Framework.java"),
    java!("Journal.java"),
    java!("Json.java"),
    java!("LaunchRequest.java"),
    java!("Parallelism.java"),
    java!("RunObserver.java"),
    java!("TestMethod.java"),
];

/// The observers that apply conditions, and all that they need.
pub const EXPERIMENTS: [Helper; 22] = [
    java!("experiments", "Agent.java"),
    java!("experiments", "Cells.java"),
    java!("experiments", "ClassFile.java"),
    java!("experiments", "ClassWatcher.java"),
    java!("experiments", "Containers.java"),
    java!("experiments", "Delays.java"),
    java!("experiments", "HashSeed.java"),
    java!("experiments", "Internals.java"),
    java!("experiments", "Leak.java"),
    java!("experiments", "LineCalls.java"),
    java!("experiments", "Opener.java"),
    java!("experiments", "RandomSeed.java"),
    java!("experiments", "Rendezvous.java"),
    java!("experiments", "RuntimeState.java"),
    java!("experiments", "SavedFile.java"),
    java!("experiments", "Slot.java"),
    java!("experiments", "Snapshot.java"),
    java!("experiments", "StackMaps.java"),
    java!("experiments", "StateComparison.java"),
    java!("experiments", "StatePath.java"),
    java!("experiments", "StaticState.java"),
    java!("experiments", "Values.java"),
];

/// The part of the launcher that drives one framework.
pub struct Adapter {
    pub class: &'static str,
    sources: &'static [Helper<'static>],
}

impl Adapter {
    pub fn of(framework: Framework) -> Self {
        match framework {
            Framework::Platform => Self {
                class: "flakelab.PlatformFramework",
                sources: &[java!("PlatformFramework.java"), java!("PlatformListener.java")],
            },
            Framework::JUnit4 => Self {
                class: "flakelab.JUnit4Framework",
                sources: &[
                    java!("JUnit4Framework.java"),
                    java!("JUnit4Listener.java"),
                    java!("JUnit4Notifier.java"),
                    java!("JUnit4Threads.java"),
                ],
            },
            Framework::TestNg => Self {
                class: "flakelab.TestNgFramework",
                sources: &[
                    java!("TestNgFramework.java"),
                    java!("TestNgInvocations.java"),
                    java!("TestNgListener.java"),
                ],
            },
        }
    }

    /// The whole launcher with this adapter.
    pub fn all_sources(&self) -> Vec<Helper<'static>> {
        [&COMMON[..], self.sources].concat()
    }
}

/// A test of our own. Running it shows which classes a framework loads.
pub struct Sample {
    pub class: &'static str,
    pub source: Helper<'static>,
    /// The class file of the annotation that it is written with.
    pub needs: &'static str,
}

pub const SAMPLE_METHOD: &str = "runs";

pub const SAMPLES: [Sample; 4] = [
    Sample {
        class: "flakelab.JupiterSample",
        source: java!("JupiterSample.java"),
        needs: "org/junit/jupiter/api/Test.class",
    },
    Sample {
        class: "flakelab.JupiterRowsSample",
        source: java!("JupiterRowsSample.java"),
        needs: "org/junit/jupiter/params/ParameterizedTest.class",
    },
    Sample { class: "flakelab.JUnit4Sample", source: java!("JUnit4Sample.java"), needs: "org/junit/Test.class" },
    Sample {
        class: "flakelab.TestNgSample",
        source: java!("TestNgSample.java"),
        needs: "org/testng/annotations/Test.class",
    },
];
