//! Works out the ID that a run would give a reported test, for the runners whose names say where the test is.
//!
//! The source need not show the test itself, only its class, file or package. So this also finds tests that are
//! inherited, shared or made by a macro.

use super::by_class::{self, PythonModules};
use super::by_package::{GoPackages, RustPackages};
use super::doctests::Doctests;
use super::rspec::Specs;
use crate::app::App;
use crate::detect::{Classes, JvmNames};
use crate::model::TestId;
use crate::report::Case;

pub(super) struct ExactNames {
    php: by_class::PhpClasses,
    pub jvm: JvmNames,
    python: PythonModules,
    doctests: Doctests,
    pub go: GoPackages,
    rust: RustPackages,
    specs: Specs,
}

impl ExactNames {
    pub fn new(app: &App, files: &[String], tests: &[TestId], classes: Classes) -> Self {
        Self {
            php: by_class::PhpClasses::new(&classes),
            jvm: JvmNames::new(classes),
            python: PythonModules::new(files, tests),
            doctests: Doctests::new(files),
            go: GoPackages::new(app, tests),
            rust: RustPackages::new(app, files),
            specs: Specs::new(files, tests),
        }
    }

    pub fn find(&self, case: &Case) -> Option<TestId> {
        (self.specs.find(case))
            .or_else(|| self.go.find(case))
            .or_else(|| self.php.find(case))
            .or_else(|| self.python.find(case))
            .or_else(|| self.doctests.find(case))
            .or_else(|| self.rust.find(case))
            .or_else(|| self.jvm.find(by_class::jvm_name(case)))
    }
}
