//! The scripts that steer Python's runners.

use crate::runner::builder::Helper;
use crate::runner::plugin::helpers;

/// The script that starts unittest and Django.
pub const START: &str = "flakelab_start.py";

pub const SHARED: &[Helper] = helpers!["python":
    "flakelab_conditions.py",
    "flakelab_delays.py",
    "flakelab_delays_asyncio.py",
    "flakelab_fork.py",
    "flakelab_journal.py",
    "flakelab_seeds.py",
    "flakelab_selection.py",
    "flakelab_state.py",
    "flakelab_state_files.py",
    "flakelab_state_holders.py",
    "flakelab_state_imports.py",
    "flakelab_state_objects.py",
    "flakelab_state_process.py",
    "flakelab_state_settings.py",
    "flakelab_state_snapshot.py",
    "flakelab_state_values.py",
];

pub const PYTEST: &[Helper] = helpers!["python":
    "flakelab_pytest.py",
    "flakelab_pytest_attempt.py",
    "flakelab_pytest_fork.py",
    "flakelab_pytest_journal.py",
    "flakelab_pytest_state.py",
    "flakelab_pytest_suite.py",
];

pub const UNITTEST: &[Helper] = helpers!["python":
    "flakelab_start.py",
    "flakelab_unittest.py",
    "flakelab_unittest_cases.py",
    "flakelab_unittest_journal.py",
    "flakelab_unittest_plans.py",
];

pub const DJANGO: &[Helper] = helpers!["python": "flakelab_django.py", "flakelab_django_databases.py"];
