//! An assertion that a slow machine or a turning clock can break.
//!
//! Each read of the clock is followed outwards, through arithmetic, conversions and variables, until it
//! reaches an assertion or is handed to other code. Time only moves forward, so of the comparisons only
//! equality and an upper bound can break.

use super::hard_sleep::is_polling;
use super::{Example, Hit, Options, Rule};
use crate::detect::control::{Controls, Wanted};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "time-dependency",
    severity: Severity::Low,
    by_default: true,
    example: Example {
        file: "test_receipt.py",
        bad: "def test_is_dated():\n    assert Receipt().stamp == time.time()",
        better: "def test_is_dated():\n    assert Receipt(clock=lambda: 1_700_000_000).stamp == 1_700_000_000",
    },
    tokens: &[
        "now",
        "today",
        "time(",
        "time_ns",
        "since(",
        "elapsed",
        "monotonic",
        "perf_counter",
        "default_timer",
        "new date",
        "moment(",
        "dayjs(",
        "millis(",
        "hrtime",
        "time.current",
        "clock_gettime",
        "date(",
        "datetime",
        "tickcount",
        "timestamp(",
        "realtime",
        "measure",
    ],
    check,
};

/// Functions that only change the form of a time.
const CONVERSIONS: [&str; 33] = [
    "int",
    "float",
    "str",
    "abs",
    "round",
    "floor",
    "ceil",
    "trunc",
    "String",
    "Number",
    "Date",
    "int64",
    "float64",
    "Duration",
    "format",
    "Sprintf",
    "Abs",
    "Round",
    "valueOf",
    "toMillis",
    "toSeconds",
    "ofNanos",
    "ofMillis",
    "Some",
    "Ok",
    "approx",
    "moment",
    "dayjs",
    "strftime",
    "fromtimestamp",
    "date",
    "parseInt",
    "ofEpochMilli",
];

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Equal,
    /// The time must be less than something.
    Below,
    Above,
}

#[derive(Clone, Copy, Default)]
struct Flow<'a> {
    is_elapsed: bool,
    /// How many variables it has gone through.
    hops: u8,
    /// It is subtracted, so later means smaller.
    inverted: bool,
    negated: bool,
    relation: Option<Relation>,
    assertion: Option<Node<'a>>,
}

struct Tracer<'u, 'a> {
    unit: &'u Unit<'a>,
    found: Vec<(Node<'a>, Flow<'a>)>,
    /// The reading was also handed to other code, which may be why an assertion finds it again.
    escaped: bool,
}

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let words = unit.language.words;
    let mut found = Vec::new();
    for call in unit.calls.iter().filter(|call| reads_clock(unit, call) || call.is(words.elapsed)) {
        let mut tracer = Tracer { unit, found: Vec::new(), escaped: false };
        tracer.follow(call.node, Flow { is_elapsed: call.is(words.elapsed), ..Flow::default() });
        let counts = |(_, flow): &(Node, Flow)| flow.is_elapsed || flow.hops == 0 || !tracer.escaped;
        found.extend(tracer.found.iter().copied().filter(counts).map(|(assertion, _)| (call.node, assertion)));
    }
    if found.is_empty() {
        return Vec::new();
    }
    let frozen = Controls::find(
        unit,
        &Wanted {
            calls: &|call| call.is(words.frozen_clocks) || call.is(words.fake_timers),
            undone_by: words.real_timers,
            implied_by: words.timer_advances,
            marks: &[words.frozen_clock_marks, words.fake_timer_marks].concat(),
            patched: &[
                "now",
                "time",
                "datetime",
                "date",
                "Date",
                "today",
                "utcnow",
                "monotonic",
                "perf_counter",
                "Time",
            ],
        },
    );
    found.retain(|&(read, assertion)| !frozen.cover(read) && !is_polling(unit, assertion));
    found.into_iter().map(|(_, assertion)| assertion.into()).collect()
}

/// With anything but a time zone for an argument, it is a given date or an injected clock.
fn reads_clock<'a>(unit: &Unit<'a>, call: &Call<'a>) -> bool {
    let words = unit.language.words;
    let is_plain = |it: Node| {
        ["utc", "zone", "tz", "true", "clock_monotonic"].iter().any(|word| it.text().to_lowercase().contains(word))
    };
    if call.is(&["date", "gmdate"]) {
        // PHP's take a format, and then the time to show if it is not now.
        return call.is(words.wall_clocks) && call.node.arguments().count() == 1;
    }
    let takes_dates = call.is(&["new *", "Date", "moment", "dayjs"]);
    (call.is(words.wall_clocks) || call.is(words.monotonic_clocks))
        && call.node.arguments().all(|it| !takes_dates && is_plain(it))
}

/// What a matcher's name says about its subject.
fn relation_of(name: &str) -> Option<Relation> {
    let name = name.to_lowercase().replace('_', "");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match () {
        () if has(&["less", "before", "below", "atmost"]) || matches!(&*name, "lt" | "lte" | "le" | "most") => {
            Some(Relation::Below)
        }
        () if has(&["greater", "after", "above", "atleast"]) || matches!(&*name, "gt" | "gte" | "ge" | "least") => {
            Some(Relation::Above)
        }
        () if has(&["equal", "same", "within", "close", "indelta", "inrange", "between", "contain", "match"])
            && name != "between" =>
        {
            Some(Relation::Equal)
        }
        () => matches!(&*name, "eq" | "eql" | "asserteq" | "tobe" | "is" | "be" | "shouldbe" | "assertin" | "of")
            .then_some(Relation::Equal),
    }
}

fn relation_of_operator(operator: &str) -> Option<Relation> {
    match operator {
        "<" | "<=" => Some(Relation::Below),
        ">" | ">=" => Some(Relation::Above),
        "==" | "===" | "!=" | "!==" | "in" => Some(Relation::Equal),
        _ => None,
    }
}

impl Relation {
    fn mirrored(self, mirror: bool) -> Self {
        match self {
            Self::Below if mirror => Self::Above,
            Self::Above if mirror => Self::Below,
            same => same,
        }
    }
}

impl<'a> Tracer<'_, 'a> {
    fn follow(&mut self, start: Node<'a>, mut flow: Flow<'a>) {
        let mut node = start;
        while let Some(parent) = node.parent() {
            let goes_on = match parent.role() {
                Role::Binary => self.through_operator(node, parent, &mut flow),
                Role::Unary => {
                    flow.negated ^= parent.text().starts_with(['!', 'n']);
                    true
                }
                Role::Call | Role::New => self.through_call(node, parent, &mut flow),
                Role::Assign => return self.through_variable(node, parent, flow),
                Role::Assert => {
                    flow.assertion = Some(parent).filter(|_| parent.first() == Some(node));
                    break;
                }
                Role::If => {
                    let decides =
                        parent.field("condition") == Some(node) && (self.unit.language.fails_test)(self.unit, parent);
                    (flow.assertion, flow.negated) = (decides.then_some(node), !flow.negated);
                    break;
                }
                Role::Member | Role::Wrapper | Role::Arguments => true,
                Role::Block | Role::Function | Role::For | Role::While => break,
                _ if ["statement", "block", "body"].iter().any(|end| parent.kind().ends_with(end)) => break,
                // Text built from a wall clock is still the time. An elapsed time in it is a message.
                Role::Text => !flow.is_elapsed,
                _ => matches!(parent.kind(), "interpolation" | "template_substitution"),
            };
            if !goes_on {
                self.escaped = true;
                return;
            }
            node = parent;
        }
        let breakable = match flow.relation.map(|it| it.mirrored(flow.inverted != flow.negated)) {
            Some(Relation::Equal) => !flow.negated,
            // A reading kept in a variable is a start time, and stays in the past.
            Some(Relation::Below) => flow.is_elapsed || flow.hops == 0,
            Some(Relation::Above) | None => false,
        };
        self.found.extend(flow.assertion.filter(|_| breakable).map(|assertion| (assertion, flow)));
    }

    fn is_time(&self, node: Node<'a>) -> bool {
        self.unit.calls_in(self.unit.value(node)).any(|call| reads_clock(self.unit, call))
    }

    fn through_operator(&self, node: Node<'a>, parent: Node<'a>, flow: &mut Flow<'a>) -> bool {
        let next = parent.children().find(|it| it.index > node.index);
        let (before, after) = (node.previous().map_or("", |it| it.gap_to(node)), next.map_or("", |it| node.gap_to(it)));
        if after == "-" && next.is_some_and(|it| self.is_time(it)) {
            flow.is_elapsed = true;
        } else if before == "-" {
            flow.inverted = !flow.inverted;
            return flow.hops == 0 || flow.is_elapsed;
        }
        flow.negated ^= [before, after].iter().any(|it| it.starts_with("!="));
        // In `low < elapsed < high` the upper bound is the one that can break.
        let relations = [relation_of_operator(after), relation_of_operator(before).map(|it| it.mirrored(true))];
        let relation = relations.into_iter().flatten().min_by_key(|it| *it == Relation::Above);
        flow.relation = flow.relation.or(relation);
        true
    }

    fn through_call(&self, node: Node<'a>, parent: Node<'a>, flow: &mut Flow<'a>) -> bool {
        let Some(call) = self.unit.call(parent) else { return false };
        let name = call.name();
        let is_assertion = call.is(self.unit.language.words.assertions) || flow.assertion.is_some();
        let is_argument = node.is(Role::Arguments);
        if is_assertion {
            flow.assertion = Some(parent);
            let lower = name.to_lowercase();
            flow.negated ^= lower.contains("false")
                || lower.contains("not")
                || lower.starts_with("refute")
                || call.path.ends_with(&format!(".not.{name}"));
        }
        if matches!(name, "Sub" | "duration_since" | "saturating_duration_since" | "between" | "minus" | "Subtract") {
            let others_read = parent.arguments().any(|it| self.is_time(it));
            flow.is_elapsed |= if is_argument {
                name == "between" && parent.arguments().all(|it| self.is_time(it))
            } else {
                others_read
            };
            return !is_argument || flow.is_elapsed;
        }
        if flow.relation.is_some() {
            return is_assertion || !is_argument;
        }
        // Ruby says `expect(x).to be < 5`, with the matcher as an argument.
        let matcher = parent
            .arguments()
            .next()
            .filter(|_| !is_argument && matches!(name, "to" | "not_to" | "to_not" | "To" | "Should"));
        // NUnit says `Assert.That(x, Is.LessThan(5))`.
        if let Some(constraint) = parent.arguments().nth(1).and_then(|it| self.unit.call(it)).filter(|_| name == "That")
        {
            flow.relation =
                constraint.path.split('.').skip(1).find_map(|word| relation_of(word.trim_end_matches("()")));
            return true;
        }
        if let Some(matcher) = matcher {
            let words = matcher.text().split([' ', '(', '"', ',']);
            flow.relation =
                words.clone().find_map(relation_of_operator).or_else(|| words.into_iter().next().and_then(relation_of));
            return true;
        }
        let Some(relation) = relation_of(name).filter(|it| is_assertion || *it != Relation::Equal || name.len() < 10)
        else {
            return !is_argument || is_assertion || CONVERSIONS.contains(&name);
        };
        // `expect(a).toBeLessThan(b)` and `a.Before(b)` have their subject in front; `assertLess(a, b)` first.
        let operands: Vec<Node> = parent
            .arguments()
            .filter(|it| !matches!(it.text(), "t" | "b" | "tb") && !it.text().ends_with(".T()"))
            .collect();
        let position = operands.iter().position(|it| it.subtree().any(|it| self.is_source(it)));
        let is_subject = !is_argument || (operands.len() > 1 && position == Some(0) && !call.path.contains(")."));
        // PHPUnit puts the bound first.
        let is_reversed = call.path.starts_with("$this.")
            || call.path.starts_with("self.assertLessThan")
            || call.path.starts_with("self.assertGreaterThan");
        flow.relation = Some(relation.mirrored(is_subject == is_reversed));
        !is_argument || position.is_none_or(|at| at < 2 || (at == 2 && operands[0].is(Role::Text)))
    }

    /// Whether the clock comes into an expression here.
    fn is_source(&self, node: Node<'a>) -> bool {
        let is_read = |call: &Call<'a>| reads_clock(self.unit, call) || call.is(self.unit.language.words.elapsed);
        let is_derived = |name| self.unit.value(name).subtree().any(|it| it.is(Role::Name) && self.is_time(it));
        self.unit.call(node).is_some_and(is_read)
            || (node.is(Role::Name) && (self.unit.calls_in(self.unit.value(node)).any(is_read) || is_derived(node)))
    }

    fn through_variable(&mut self, value: Node<'a>, assignment: Node<'a>, flow: Flow<'a>) {
        let target = assignment.first().filter(|it| *it != value).map(Node::unwrapped).filter(|it| it.is(Role::Name));
        let (Some(target), Some(function), 0..3) = (target, assignment.function(), flow.hops) else {
            self.escaped = true;
            return;
        };
        let is_field =
            |it: Node| it.parent().is_some_and(|parent| parent.is(Role::Member) && parent.first() != Some(it));
        let uses = function
            .subtree()
            .filter(|it| it.index > value.index && it.is(Role::Name) && it.text() == target.text() && !is_field(*it));
        for node in uses
            .filter(|it| self.unit.binding(*it).is_some_and(|binding| binding.name == target))
            .take(50)
            .collect::<Vec<_>>()
        {
            self.follow(node, Flow { hops: flow.hops + 1, assertion: None, ..flow });
        }
    }
}
