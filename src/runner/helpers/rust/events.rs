//! Reads the JSON events that the harness prints.

pub enum Event {
    SuiteStarted { tests: usize },
    TestStarted(String),
    TestEnded(String),
}

impl Event {
    /// The event may follow what a test has printed without a line break.
    pub fn in_line(line: &str) -> Option<Self> {
        let object = &line[line.rfind(r#"{ "type": "#)?..];
        let field = |name| field(object, name);
        match (field("type")?, field("event")?) {
            ("suite", "started") => Some(Self::SuiteStarted { tests: field("test_count")?.parse().ok()? }),
            ("test", "started") => Some(Self::TestStarted(field("name")?.into())),
            ("test", "ok" | "failed" | "ignored") => Some(Self::TestEnded(field("name")?.into())),
            _ => None,
        }
    }
}

/// The value of a field that is a number, a word or a test's name. None of those has a space or an escape in it.
fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = object.split_once(&format!(r#""{name}": "#))?;
    rest.trim_start_matches('"').split(['"', ',', ' ']).next()
}
