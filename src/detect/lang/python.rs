use super::{Language, Scope, ScopeKind, Words, file_name, is_under, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Imports, Unit};

pub static PYTHON: Language = Language {
    roles: &[
        (Role::Name, "identifier"),
        (Role::Member, "attribute"),
        (Role::Wrapper, "parenthesized_expression await"),
        (Role::Call, "call"),
        (Role::Arguments, "argument_list"),
        (Role::Function, "function_definition lambda"),
        (Role::Parameters, "parameters lambda_parameters"),
        (Role::Block, "block"),
        (Role::Assign, "assignment named_expression"),
        (Role::For, "for_statement"),
        (Role::While, "while_statement"),
        (Role::Exit, "break_statement return_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_operator comparison_operator boolean_operator"),
        (Role::Unary, "not_operator"),
        (Role::Assert, "assert_statement"),
        (Role::Annotation, "decorator"),
        (Role::Text, "string"),
        (Role::Number, "integer float"),
        (Role::Noise, "string_start string_content string_end"),
    ],
    words: &Words {
        sleeps: &[
            "time.sleep",
            "asyncio.sleep",
            "anyio.sleep",
            "trio.sleep",
            "gevent.sleep",
            "eventlet.sleep",
            "*.wait_for_timeout",
            "tornado.gen.sleep",
        ],
        races: &["asyncio.wait_for", "asyncio.wait", "*create_task", "*ensure_future"],
        fake_timer_marks: &["autojump_clock", "mock_clock", "looptime"],
        frozen_clocks: &[
            "freezegun.freeze_time",
            "freeze_time",
            "time_machine.travel",
            "time_machine.move_to",
            "freezer.move_to",
        ],
        frozen_clock_marks: &["freeze_time", "freezer", "time_machine", "frozen_time"],
        patchers: &["*patch", "*patch.object", "*patch.multiple", "*.setattr"],
        draws: &[
            "random.*",
            "numpy.random.*",
            "random.random",
            "random.randint",
            "random.choice",
            "random.shuffle",
            "random.sample",
            "random.uniform",
        ],
        not_draws: &[
            "*.seed",
            "*.getstate",
            "*.setstate",
            "*.get_state",
            "*.set_state",
            "random.SystemRandom",
            "numpy.random.Generator",
            "numpy.random.SeedSequence",
        ],
        generators: &[
            "random.Random",
            "numpy.random.default_rng",
            "numpy.random.RandomState",
            "numpy.random.PCG64",
            "numpy.random.MT19937",
            "numpy.random.Philox",
            "numpy.random.SFC64",
        ],
        seeds: &["random.seed", "numpy.random.seed", "*seed_everything", "*set_seed", "*set_random_seed"],
        wall_clocks: &[
            "datetime.datetime.now",
            "datetime.datetime.utcnow",
            "datetime.datetime.today",
            "datetime.date.today",
            "time.time",
            "time.time_ns",
            "django.utils.timezone.now",
            "pendulum.now",
            "arrow.now",
            "arrow.utcnow",
            "pandas.Timestamp.now",
        ],
        monotonic_clocks: &[
            "time.monotonic",
            "time.monotonic_ns",
            "time.perf_counter",
            "time.perf_counter_ns",
            "timeit.default_timer",
        ],
        assertions: &["self.assert*", "assert_*", "*testing.assert_*"],
        mocks: &[
            "unittest.mock.Mock",
            "unittest.mock.MagicMock",
            "unittest.mock.AsyncMock",
            "unittest.mock.patch",
            "*mock.patch*",
            "*mock.create_autospec",
            "*mock.*Mock",
            "mock.*Mock",
            "mocker.patch*",
            "mocker.*Mock",
            "mocker.stub",
            "mocker.spy",
            "mocker.create_autospec",
            "*mock.PropertyMock",
        ],
        exits: &["sys.exit", "os._exit"],
        global_writes: &["os.putenv"],
        global_tables: &["os.environ", "environ"],
        ..Words::NONE
    },
    shadowable: &["time", "random", "asyncio", "datetime", "patch"],
    test_code: |path| {
        let name = file_name(path);
        whole_if(
            name.starts_with("test_")
                || name.ends_with("_test.py")
                || name == "conftest.py"
                || is_under(path, &["tests", "test"]),
        )
    },
    import,
    scope,
    ..Language::new(&["py"], || tree_sitter_python::LANGUAGE.into())
};

fn import(node: Node, imports: &mut Imports) {
    let from = match node.kind() {
        "import_statement" => None,
        "import_from_statement" => node.first(),
        _ => return,
    };
    for item in node.children().filter(|item| Some(*item) != from) {
        let (name, alias) = (item.field("name").unwrap_or(item).text(), item.field("alias").map(Node::text));
        match from.map(Node::text) {
            Some(module) if name == "*" => imports.wildcards.push(module.into()),
            Some(module) => imports.add(alias.unwrap_or(name), format!("{module}.{name}")),
            None => alias.into_iter().for_each(|alias| imports.add(alias, name)),
        }
    }
}

fn scope<'a>(_: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    if !matches!(node.kind(), "function_definition" | "class_definition") || node.function().is_some() {
        return None;
    }
    let name = node.field("name")?;
    let whole = node.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(node);
    let decorated = |word| {
        whole
            .children()
            .any(|it| it.is(Role::Annotation) && it.text().split('(').next().is_some_and(|it| it.contains(word)))
    };
    let kind = match name.text() {
        _ if !node.is(Role::Function) => ScopeKind::Group,
        _ if decorated("fixture") && whole.text().contains("autouse=True") => ScopeKind::Setup,
        _ if decorated("fixture") => return None,
        "setUp"
        | "setUpClass"
        | "setUpModule"
        | "asyncSetUp"
        | "setup"
        | "setup_method"
        | "setup_class"
        | "setup_function"
        | "setup_module"
        | "pytest_configure"
        | "pytest_sessionstart" => ScopeKind::Setup,
        name if name.starts_with("tearDown")
            || name.starts_with("teardown")
            || matches!(name, "asyncTearDown" | "pytest_sessionfinish" | "pytest_unconfigure") =>
        {
            ScopeKind::Teardown
        }
        name if name.starts_with("test") => ScopeKind::Test,
        _ => return None,
    };
    Scope::named(kind, whole, name)
}
