//! TestNG's own `testng-results.xml`, which is the only report that says which of its skips were retried failures.

use crate::model::{Outcome, text, time};
use crate::report::case::Case;
use crate::report::declared::Counts;
use crate::report::detail;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::proportion::check_waiting_results;
use crate::report::retries::RETRIED;
use crate::report::sink::Sink;
use crate::report::xml::{self, Element, Ending, Item};
use anyhow::Result;
use std::collections::HashMap;

pub const FORMAT: Format = Format {
    name: "testng",
    syntax: Syntax::Xml { recognises: |head| xml::root_name(head) == Some("testng-results"), read },
};

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader::default();
    let ending = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => reader.open(element),
            Item::Text(text) => reader.text(text),
            Item::Close(name) => reader.close(name, sink)?,
        }
        check_waiting_results(reader.methods.len())
    })?;
    reader.hand_on(sink)?;
    match ending {
        Ending::CutOff => sink.incomplete(xml::CUT_OFF.into()),
        Ending::Whole => reader.listed.check_against(reader.declared, sink),
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// The name of the element whose text is being read.
    element: String,
    class: String,
    open_method: Option<Method>,
    /// The executions in the open class. Some versions of TestNG list a retry before the failure that it follows.
    methods: Vec<Method>,
    declared: Counts,
    listed: Counts,
}

/// One execution of a test, or of a method such as `@AfterClass`.
struct Method {
    case: Case,
    is_configuration: bool,
    is_retried: bool,
    arguments: Vec<String>,
    message: String,
    stack_trace: String,
}

impl Reader {
    fn open(&mut self, element: &Element) {
        element.name().clone_into(&mut self.element);
        match (element.name(), &mut self.open_method) {
            ("testng-results", _) => {
                // `total` also counts the methods that were left out, which are not listed.
                let count = |name| u64::from(element.number::<u32>(name).unwrap_or(0));
                self.declared.tests += count("passed") + count("failed") + count("skipped");
                self.declared.failures += count("failed");
            }
            ("class", _) => self.class = element.attribute_or_empty("name"),
            ("test-method", _) => self.open_method = Some(Method::new(element, &self.class)),
            ("param", Some(method)) if method.arguments.len() < usize::from(u8::MAX) => {
                method.arguments.push(String::new());
            }
            ("value", _) if element.attribute("is-null").is_some() => {
                self.text("null");
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        let Some(method) = &mut self.open_method else { return };
        let target = match self.element.as_str() {
            "value" => method.arguments.last_mut(),
            "message" => Some(&mut method.message),
            "full-stacktrace" | "short-stacktrace" => Some(&mut method.stack_trace),
            _ => None,
        };
        if let Some(target) = target {
            detail::append(target, text);
        }
    }

    fn close(&mut self, name: &str, sink: &mut dyn Sink) -> Result<()> {
        self.element.clear();
        if name == "class" {
            return self.hand_on(sink);
        }
        let Some(method) = self.open_method.take_if(|_| name == "test-method") else { return Ok(()) };
        // A configuration method that fails is a failed test, as it is in Surefire's report.
        if !method.is_configuration || method.case.outcome.failed() {
            self.listed.add(method.case.outcome.failed() && !method.is_retried);
            self.methods.push(method);
        }
        Ok(())
    }

    /// Hands on each test after its retried failures. A row is named as Surefire does it: `sends[gold](1)`.
    fn hand_on(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let (retried, last): (Vec<Method>, Vec<Method>) = self.methods.drain(..).partition(|method| method.is_retried);
        let mut failures: HashMap<String, Vec<Method>> = HashMap::new();
        for method in retried {
            failures.entry(method.name()).or_default().push(method);
        }
        let mut rows: HashMap<String, u32> = HashMap::new();
        for method in last {
            let mut name = method.name();
            let earlier = failures.remove(&name).unwrap_or_default();
            if !method.arguments.is_empty() {
                let row = rows.entry(method.case.name().to_owned()).or_default();
                *row += 1;
                name += &format!("({row})");
            }
            for (execution, attempt) in earlier.into_iter().chain([method]).zip(1..) {
                sink.try_case(execution.into_case(&name, attempt))?;
            }
        }
        // A retry may have been given other arguments, as with an object that prints its address.
        let mut without_retry: Vec<(String, Vec<Method>)> = failures.into_iter().collect();
        without_retry.sort_by(|one, other| one.0.cmp(&other.0));
        for (name, methods) in without_retry {
            for (execution, attempt) in methods.into_iter().zip(1..) {
                sink.try_case(execution.into_case(&name, attempt))?;
            }
        }
        Ok(())
    }
}

impl Method {
    fn new(element: &Element, class: &str) -> Self {
        let is_set = |name| element.attribute_or_empty(name) == "true";
        let outcome = match element.attribute_or_empty("status").as_str() {
            _ if is_set("retried") => Outcome::Fail,
            "PASS" | "SUCCESS_PERCENTAGE_FAILURE" => Outcome::Pass,
            "FAIL" => Outcome::Fail,
            "SKIP" => Outcome::Skip,
            _ => Outcome::Unknown,
        };
        let case = Case {
            at: time::parse(&element.attribute_or_empty("started-at")),
            duration_ms: element.number("duration-ms").unwrap_or(0.0),
            ..Case::new(class, vec![element.attribute_or_empty("name")], outcome)
        };
        Self {
            case,
            is_configuration: is_set("is-config"),
            is_retried: is_set("retried"),
            arguments: Vec::new(),
            message: String::new(),
            stack_trace: String::new(),
        }
    }

    /// The method's name, and its arguments in brackets.
    fn name(&self) -> String {
        if self.arguments.is_empty() {
            return self.case.name().to_owned();
        }
        let arguments: Vec<&str> = self.arguments.iter().map(|value| value.trim()).collect();
        format!("{}[{}]", self.case.name(), arguments.join(", "))
    }

    fn into_case(self, name: &str, attempt: u32) -> Case {
        let case = Case { names: vec![name.to_owned()], attempt, ..self.case };
        if case.outcome == Outcome::Pass {
            return case;
        }
        let text = if self.stack_trace.is_empty() && self.is_retried { RETRIED } else { self.stack_trace.trim() };
        Case { message: text::headline(&self.message), ..case }.explained(text)
    }
}
