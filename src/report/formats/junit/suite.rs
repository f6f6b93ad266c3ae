//! The `<testsuite>` elements around a test case, and what the case inherits from them.

use crate::model::{Millis, time};
use crate::report::xml::Element;
use anyhow::{Result, ensure};
use std::collections::HashMap;

/// Each case gets a copy of the names around it, so their length together is limited.
const MOST_INHERITED_BYTES: usize = 16 * 1024;

const SCRIPT_EXTENSIONS: [&str; 8] = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];

/// What jest-junit, Vitest and Mocha's reporters call a whole run. They list each test once, even if it was retried.
const JAVASCRIPT_RUNS: [&str; 3] = ["jest tests", "vitest tests", "Mocha Tests"];

struct Suite {
    name: String,
    variant: Option<String>,
    started_at: Option<Millis>,
    file: Option<String>,
}

impl Suite {
    fn text_bytes(&self) -> usize {
        self.name.len() + self.variant.as_ref().map_or(0, String::len) + self.file.as_ref().map_or(0, String::len)
    }
}

#[derive(Default)]
pub struct Suites {
    /// The suites that are open, outermost first.
    open: Vec<Suite>,
    /// The host name with which each suite was first seen.
    first_hosts: HashMap<String, String>,
    may_be_playwright: bool,
    root_name: String,
}

impl Suites {
    /// Takes the `<testsuites>` element.
    pub fn open_root(&mut self, element: &Element) {
        // Of the JavaScript runners, only Playwright gives the root an `id`.
        self.may_be_playwright = element.attribute("id").is_some();
        self.root_name = element.attribute_or_empty("name");
    }

    /// Whether a second case of the same name is another test. node:test gives every case the class `test`.
    pub fn lists_each_test_once(&self, class: &str) -> bool {
        let outermost = self.open.first().map_or("", |suite| &suite.name);
        class == "test" || JAVASCRIPT_RUNS.iter().any(|run| *run == self.root_name || *run == outermost)
    }

    pub fn open(&mut self, element: &Element) -> Result<()> {
        let name = element.attribute_or_empty("name");
        let variant = self.variant_from_host(&name, element.attribute_or_empty("hostname"));
        let started_at = time::parse(&element.attribute_or_empty("timestamp"));
        self.open.push(Suite { name, variant, started_at, file: element.attribute("file") });

        let inherited_bytes: usize = self.open.iter().map(Suite::text_bytes).sum();
        ensure!(
            inherited_bytes <= MOST_INHERITED_BYTES,
            "the names of the suites around a test are longer than the limit of 16 KiB. Shorten them"
        );
        Ok(())
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// A host name is mostly just the machine. It is a variant if the suite ran on another host too, or if Playwright
    /// wrote the name of its project there.
    fn variant_from_host(&mut self, suite: &str, host: String) -> Option<String> {
        let first_host = self.first_hosts.entry(suite.to_owned()).or_insert_with(|| host.clone());
        let is_variant = *first_host != host || (self.may_be_playwright && is_script(suite));
        if is_variant && !host.is_empty() { Some(host) } else { None }
    }

    pub fn is_playwright(&self) -> bool {
        self.may_be_playwright && is_script(self.innermost_name())
    }

    pub fn innermost_name(&self) -> &str {
        self.open.last().map_or("", |suite| &suite.name)
    }

    /// The names of the open suites, outermost first, without any that only repeats the test's class.
    pub fn names_apart_from(&self, class: &str) -> Vec<String> {
        let names = self.open.iter().map(|suite| &suite.name);
        names.filter(|name| !name.is_empty() && *name != class).cloned().collect()
    }

    pub fn variant(&self) -> Option<String> {
        self.open.last()?.variant.clone()
    }

    pub fn file(&self) -> Option<String> {
        self.open.iter().rev().find_map(|suite| suite.file.clone())
    }

    pub fn started_at(&self) -> Option<Millis> {
        self.open.iter().rev().find_map(|suite| suite.started_at)
    }
}

/// Whether a name is that of a JavaScript or TypeScript file.
pub fn is_script(name: &str) -> bool {
    SCRIPT_EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}
