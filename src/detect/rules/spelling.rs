//! Works out the text of an address or a path, as far as the source gives it.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Stands for a part that is only known when the test runs.
const UNKNOWN: &str = "${}";

/// How the system's temp folder is spelled, whichever call gave it.
pub const TEMP_FOLDER: &str = "/tmp/";

/// How many expressions are looked at for one text. It bounds both the work and the recursion.
const MAX_STEPS: usize = 48;

/// Calls that join their receiver and their arguments into a path or a URL, in lower case.
const JOINS: &[&str] =
    &["join", "joinpath", "combine", "resolve", "path", "file", "pathname", "uri", "url", "str", "string"];

/// Classes and modules whose functions only build a path or a URL, in lower case.
const BUILDERS: &[&str] = &["path", "paths", "pathbuf", "filepath", "pathlib", "pathname", "uri", "url", "string"];

/// The names that those functions have, apart from the `JOINS`.
const CONSTRUCTORS: &[&str] = &["new", "from", "of", "get", "create", "parse"];

/// Methods that give their receiver in another type, or with its gaps filled in.
const CONVERSIONS: &[&str] = &[
    "parse",
    "unwrap",
    "expect",
    "into",
    "clone",
    "to_string",
    "to_str",
    "as_str",
    "to_s",
    "toString",
    "toPath",
    "toFile",
    "toURL",
    "getAbsolutePath",
    "format",
];

/// The text of an expression, with `${}` for each part that the source does not give.
pub fn spell<'a>(file: &SourceFile<'a>, expression: Node<'a>) -> String {
    Speller { file, steps_left: MAX_STEPS }.spell(expression)
}

/// Whether a text is the same in every run. The other marks are those of templates that were not filled in.
pub fn is_fixed(text: &str) -> bool {
    !text.contains(['$', '{', '%'])
}

struct Speller<'f, 'a> {
    file: &'f SourceFile<'a>,
    steps_left: usize,
}

impl<'a> Speller<'_, 'a> {
    fn spell(&mut self, expression: Node<'a>) -> String {
        if self.steps_left == 0 {
            return UNKNOWN.into();
        }
        self.steps_left -= 1;
        let file = self.file;
        let value = file.names.settled_value_of(expression);
        let text = match value.role() {
            Role::Number | Role::String | Role::Binary if is_added_to(file, expression) => None,
            Role::Number => Some(value.text().to_owned()),
            Role::String => Some(self.string(value)),
            Role::Binary => self.operation(value),
            _ => file.calls.at(value).and_then(|call| self.call(call)),
        };
        text.unwrap_or_else(|| UNKNOWN.into())
    }

    fn string(&mut self, string: Node<'a>) -> String {
        let mut text = string.unquoted().trim_start_matches("$\"").to_owned();
        let is_substitution = |part: &Node| matches!(part.kind(), "interpolation" | "template_substitution");
        for substitution in string.children().filter(is_substitution).take(MAX_STEPS) {
            if let Some(inner) = substitution.children().find(|inner| inner.kind() != "interpolation_brace") {
                text = text.replacen(substitution.text(), &self.spell(inner), 1);
            }
        }
        text
    }

    fn operation(&mut self, operation: Node<'a>) -> Option<String> {
        let left = operation.first_child()?;
        let right = left.next_sibling()?;
        let separator = match left.text_up_to(right) {
            "+" | "." => "",
            "/" => "/",
            // The template still has its marks, and so is not taken for a fixed text.
            "%" => return left.is(Role::String).then(|| self.spell(left)),
            _ => return None,
        };
        let parts = [self.spell(left), self.spell(right)];
        // Numbers are added up, not joined.
        parts[0].parse::<f64>().is_err().then(|| parts.join(separator))
    }

    fn call(&mut self, call: &Call<'a>) -> Option<String> {
        let reads_temp_property = call.node.first_argument().is_some_and(|name| name.unquoted() == "java.io.tmpdir");
        if reads_temp_property || call.matches(self.file.language.known_names().temp_folders) {
            return Some(TEMP_FOLDER.into());
        }
        if call.matches(&["fmt.Sprintf", "String.format", "format", "sprintf"]) {
            return self.template(call);
        }
        let name = call.name().to_lowercase();
        let is_from_builder = call.receiver().is_some_and(is_builder);
        if JOINS.contains(&name.as_str()) || (is_from_builder && CONSTRUCTORS.contains(&name.as_str())) {
            let object = call.receiver().filter(|_| !is_from_builder && call.path != "File.join");
            let parts = object.into_iter().chain(call.arguments().map(|argument| argument.value));
            return Some(parts.map(|part| self.spell(part)).collect::<Vec<_>>().join("/"));
        }
        call.receiver().filter(|_| CONVERSIONS.contains(&call.name())).map(|receiver| self.spell(receiver))
    }

    fn template(&mut self, call: &Call<'a>) -> Option<String> {
        let mut arguments = call.node.arguments();
        let mut text = self.spell(arguments.next()?);
        let mut filled_up_to = 0;
        for argument in arguments.take(MAX_STEPS) {
            let places = ["%d", "%s", "%v", "{}"].into_iter().filter_map(|mark| text[filled_up_to..].find(mark));
            let start = filled_up_to + places.min()?;
            let value = self.spell(argument);
            text.replace_range(start..start + 2, &value);
            filled_up_to = start + value.len();
        }
        Some(text)
    }
}

/// Whether a receiver is like `os.path` or `Paths`, and no variable of the test's.
fn is_builder(receiver: Node) -> bool {
    let last_name = receiver.text().rsplit(['.', ':']).next().unwrap_or_default();
    BUILDERS.iter().any(|builder| builder.eq_ignore_ascii_case(last_name))
}

/// Whether a variable is counted up, or made longer, from the value that it starts with.
fn is_added_to(file: &SourceFile, variable: Node) -> bool {
    let name = variable.text();
    let steps = || [format!("{name}++"), format!("++{name}"), format!("{name} +=")];
    variable.is(Role::Name) && steps().iter().any(|step| file.root.text().contains(step))
}
