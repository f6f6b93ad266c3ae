//! Python, with pytest and unittest.

use super::language::{Language, TestCode};
use super::paths::{file_name, is_under};
use crate::detect::semantics::{Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

const SETUP_HOOKS: &[&str] = &[
    "setUp",
    "setUpClass",
    "setUpModule",
    "asyncSetUp",
    "setup",
    "setup_method",
    "setup_class",
    "setup_function",
    "setup_module",
    "pytest_configure",
    "pytest_sessionstart",
];

pub struct Python;

impl Language for Python {
    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }

    fn known_names(&self) -> &'static KnownNames {
        &KNOWN_NAMES
    }

    fn line_comment(&self) -> &'static str {
        "#"
    }

    fn counts_in_seconds(&self) -> bool {
        true
    }

    fn test_code(&self, path: &str) -> TestCode {
        let name = file_name(path);
        let is_named_as_test =
            name.starts_with("test_") || name.ends_with("_test.py") || matches!(name, "conftest.py" | "tests.py");
        TestCode::whole_if(is_named_as_test || is_under(path, &["tests", "test"]))
    }

    fn read_import(&self, node: Node, imports: &mut Imports) {
        match node.kind() {
            "import_statement" => read_module_import(node, imports),
            "import_from_statement" => read_from_import(node, imports),
            _ => {}
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        // The runners do not look for tests inside a function.
        if !matches!(node.kind(), "function_definition" | "class_definition") || node.enclosing_function().is_some() {
            return None;
        }
        let with_decorators = node.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(node);
        let kind = if node.is(Role::Function) {
            function_kind(node.field_text("name"), with_decorators)?
        } else {
            ScopeKind::Group
        };
        Some(Scope { node: with_decorators, ..Scope::of_definition(kind, node)? })
    }
}

/// Reads `import a, b as c`. A module without an alias already goes by its own name.
fn read_module_import(statement: Node, imports: &mut Imports) {
    for item in statement.children() {
        if let Some(alias) = item.field("alias") {
            imports.add(alias.text(), imported_name(item));
        }
    }
}

/// Reads `from module import a, b as c` and `from module import *`.
fn read_from_import(statement: Node, imports: &mut Imports) {
    let mut children = statement.children();
    let Some(module) = children.next().map(Node::text) else { return };
    for item in children {
        let name = imported_name(item);
        if name == "*" {
            imports.add_wildcard(module);
        } else {
            imports.add(item.field("alias").map_or(name, Node::text), format!("{module}.{name}"));
        }
    }
}

fn imported_name(item: Node<'_>) -> &str {
    item.field("name").unwrap_or(item).text()
}

fn function_kind(name: &str, with_decorators: Node) -> Option<ScopeKind> {
    if with_decorators.annotations().any(is_fixture_decorator) {
        // A fixture that every test gets is a hook. Any other is a helper.
        with_decorators.text().contains("autouse=True").then_some(ScopeKind::Setup)
    } else if SETUP_HOOKS.contains(&name) {
        Some(ScopeKind::Setup)
    } else if is_teardown_hook(name) {
        Some(ScopeKind::Teardown)
    } else if name.starts_with("test") {
        Some(ScopeKind::Test)
    } else {
        None
    }
}

fn is_fixture_decorator(decorator: Node) -> bool {
    let without_arguments = decorator.text().split('(').next().unwrap_or_default();
    without_arguments.contains("fixture")
}

fn is_teardown_hook(name: &str) -> bool {
    name.starts_with("tearDown")
        || name.starts_with("teardown")
        || matches!(name, "asyncTearDown" | "pytest_sessionfinish" | "pytest_unconfigure")
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" => Role::Name,
        "attribute" => Role::Member,
        "parenthesized_expression" | "await" => Role::Wrapper,
        "call" => Role::Call,
        "argument_list" => Role::Arguments,
        "function_definition" | "lambda" => Role::Function,
        "parameters" | "lambda_parameters" => Role::Parameters,
        "block" => Role::Block,
        "assignment" | "named_expression" => Role::Assignment,
        "for_statement" => Role::For,
        "while_statement" => Role::While,
        "break_statement" | "return_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_operator" | "comparison_operator" | "boolean_operator" => Role::Binary,
        "not_operator" => Role::Unary,
        "assert_statement" => Role::Assert,
        "decorator" => Role::Annotation,
        "string" => Role::String,
        "integer" | "float" => Role::Number,
        "string_start" | "string_content" | "string_end" => Role::Ignored,
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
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
    races_and_retries: &["asyncio.wait_for", "asyncio.wait", "*create_task", "*ensure_future"],
    fake_timer_markers: &["autojump_clock", "mock_clock", "looptime"],
    frozen_clocks: &[
        "freezegun.freeze_time",
        "freeze_time",
        "time_machine.travel",
        "time_machine.move_to",
        "freezer.move_to",
    ],
    frozen_clock_markers: &["freeze_time", "freezer", "time_machine", "frozen_time"],
    patchers: &["*patch", "*patch.object", "*patch.multiple", "*.setattr"],
    random_draws: &[
        "random.*",
        "numpy.random.*",
        "random.random",
        "random.randint",
        "random.choice",
        "random.shuffle",
        "random.sample",
        "random.uniform",
    ],
    not_random_draws: &[
        "*.seed",
        "*.getstate",
        "*.setstate",
        "*.get_state",
        "*.set_state",
        "random.SystemRandom",
        "numpy.random.Generator",
        "numpy.random.SeedSequence",
    ],
    random_generators: &[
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
    global_updates: &["os.environ.update", "os.environ.setdefault"],
    global_settings: &[
        "os.chdir",
        "locale.setlocale",
        "socket.setdefaulttimeout",
        "sys.setrecursionlimit",
        "logging.disable",
    ],
    port_listeners: &["*app.listen", "*http_server.listen", "*reactor.listenTCP"],
    address_listeners: &[
        "*.bind",
        "*.create_server",
        "*.start_server",
        "*HTTPServer",
        "*TCPServer",
        "*UDPServer",
        "*XMLRPCServer",
        "*make_server",
        "*.run_simple",
        "*web.TCPSite",
        "*web.run_app",
        "uvicorn.run",
        "app.run",
        "websockets.serve",
        "websockets.*.serve",
        "*.add_insecure_port",
        "*.create_tcp_listener",
    ],
    network_calls: &[
        "*.urlopen",
        "*.urlretrieve",
        "requests.get",
        "requests.post",
        "requests.put",
        "requests.patch",
        "requests.delete",
        "requests.head",
        "requests.request",
        "requests.Session().*",
        "requests.session().*",
        "httpx.get",
        "httpx.post",
        "httpx.put",
        "httpx.delete",
        "httpx.head",
        "httpx.request",
        "httpx.stream",
        "httpx.Client().*",
        "httpx.AsyncClient().*",
        "aiohttp.ClientSession().*",
        "aiohttp.request",
        "urllib3.request",
        "urllib3.PoolManager().*",
        "page.goto",
        "*webdriver.Chrome().get",
        "*webdriver.Firefox().get",
    ],
    host_calls: &[
        "socket.create_connection",
        "socket.gethostbyname",
        "socket.getaddrinfo",
        "socket.socket().connect",
        "asyncio.open_connection",
        "http.client.HTTP*.request",
        "smtplib.SMTP",
        "ftplib.FTP",
    ],
    network_fakes: &[
        "responses.*",
        "respx.*",
        "httpretty.*",
        "requests_mock.*",
        "*httpx_mock.*",
        "*aioresponses",
        "*.use_cassette",
        "pook.*",
        "*.install_opener",
        "*.mount",
        "*.route",
    ],
    temp_folders: &["tempfile.gettempdir"],
    file_operations: &[
        "open",
        "os.mkdir",
        "os.makedirs",
        "os.remove",
        "os.unlink",
        "os.rmdir",
        "os.mkfifo",
        "os.rename",
        "shutil.rmtree",
        "shutil.copy*",
        "shutil.move",
        "sqlite3.connect",
        "zipfile.ZipFile",
        "*.to_csv",
        "os.path.exists",
        "os.path.isfile",
        "io.open",
        "os.open",
        "gzip.open",
        "codecs.open",
        "shelve.open",
        "tarfile.open",
    ],
    failing_waits: &[
        "asyncio.wait_for",
        "asyncio.timeout",
        "*asyncio_timeout",
        "async_timeout.timeout",
        "*.fail_after",
        "*.result",
        "*.get",
    ],
    slow_waits: &[
        "*.communicate",
        "subprocess.run",
        "subprocess.check_*",
        "requests.post",
        "*.wait_for_selector",
        "proc.wait",
        "*process.wait",
    ],
    reporting_waits: &["*.wait", "*.join", "*.acquire", "*.recv"],
    failures: &["pytest.fail", "self.fail"],
    unordered_collections: &["set", "frozenset"],
    unordered_literals: &["set", "set_comprehension"],
    unordered_listings: &[
        "os.listdir",
        "os.scandir",
        "glob.glob",
        "glob.iglob",
        "*.iterdir",
        "*.rglob",
        "*Path().glob",
        "*path.glob",
        "*dir.glob",
    ],
    awaitables: &[
        "asyncio.sleep",
        "asyncio.wait_for",
        "asyncio.wait",
        "asyncio.to_thread",
        "anyio.sleep",
        "trio.sleep",
    ],
    background_starts: &[
        "*Thread().start",
        "*Process().start",
        "*Timer().start",
        "*Executor().submit",
        "*executor.submit",
        "*pool.submit",
        "asyncio.create_task",
        "asyncio.ensure_future",
        "asyncio.gather",
    ],
    limit_setters: &["*.settimeout", "*.ClientTimeout", "httpx.Timeout"],
    setup_files: &["conftest.py"],
    runner_configs: &["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"],
    suite_hooks: &["autouse", "usefixtures", "pytest_plugins", "pytest_runtest", "pytest11", "--forked", "def tmp"],
    path_methods: &[
        "*.write_text",
        "*.write_bytes",
        "*.read_text",
        "*.read_bytes",
        "*.mkdir",
        "*.touch",
        "*.unlink",
        "*.open",
    ],
    shadowable: &["time", "random", "asyncio", "datetime", "patch"],
    ..KnownNames::NONE
};
