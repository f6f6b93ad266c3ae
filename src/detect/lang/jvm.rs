//! What Java and Kotlin share: the JDK, the layout of a project, and the annotations of JUnit and TestNG.

use super::language::TestCode;
use super::paths::is_test_class_file;
use crate::detect::semantics::{Imports, KnownNames, ScopeKind};
use crate::detect::syntax::Node;

/// Classes go by their simple names here, without their packages.
pub const KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &[
        "Thread.sleep",
        "java.lang.Thread.sleep",
        "Thread.currentThread().sleep",
        "*SECONDS.sleep",
        "*MINUTES.sleep",
        "SystemClock.sleep",
        "Uninterruptibles.sleepUninterruptibly",
        "LockSupport.parkNanos",
        "*.waitForTimeout",
    ],
    races_and_retries: &["*await().*", "*eventually", "*retry"],
    patchers: &["*mockStatic", "*mockkStatic"],
    random_draws: &["Math.random", "ThreadLocalRandom.current", "Collections.shuffle", "RandomUtils.next*"],
    random_generators: &["new Random", "new java.util.Random", "new SplittableRandom"],
    wall_clocks: &[
        "System.currentTimeMillis",
        "Instant.now",
        "LocalDate.now",
        "LocalDateTime.now",
        "LocalTime.now",
        "ZonedDateTime.now",
        "OffsetDateTime.now",
        "Year.now",
        "YearMonth.now",
        "new Date",
        "Date",
        "Clock.System.now",
        "DateTime.now",
    ],
    monotonic_clocks: &["System.nanoTime"],
    elapsed_times: &["*atch.elapsed"],
    assertions: &["*assert*", "*Assert*", "*.should*"],
    mocks: &[
        "mock",
        "spy",
        "when",
        "given",
        "doReturn",
        "doThrow",
        "doAnswer",
        "doNothing",
        "*Mockito.mock",
        "*Mockito.spy",
        "*Mockito.when",
        "*Mockito.given",
        "*Mockito.do*",
    ],
    exits: &["System.exit", "exitProcess"],
    global_writes: &["System.setProperty"],
    global_settings: &["Locale.setDefault", "TimeZone.setDefault", "System.setOut", "System.setErr", "System.setIn"],
    port_listeners: &[
        "new ServerSocket",
        "new java.net.ServerSocket",
        "new DatagramSocket",
        "new WireMockServer",
        "new WireMockRule",
        "new Server",
        "ServerSocket",
        "DatagramSocket",
        "WireMockServer",
        "*.createServerSocket",
        "*ServerBuilder.forPort",
        "*startClientAndServer",
        "*MockWebServer().start",
        "*erver.start",
        "*Javalin.create().start",
        "*Server().listen",
        "*erver.listen",
        "*ootstrap.bind",
        "*ireMockConfig().port",
    ],
    address_listeners: &["*.bind", "*HttpServer.create", "embeddedServer"],
    network_calls: &[
        "*.openStream",
        "*.openConnection().getInputStream",
        "*.openConnection().getResponseCode",
        "*.openConnection().connect",
        "URL().readText",
        "URL().readBytes",
        "HttpClient.newHttpClient().send*",
        "HttpClient.newBuilder().build().send*",
        "new OkHttpClient().newCall().execute",
        "OkHttpClient().newCall().execute",
        "new RestTemplate().*",
        "RestTemplate().*",
        "HttpClients.createDefault().execute",
        "Jsoup.connect().get",
        "*ChromeDriver().get",
        "*FirefoxDriver().get",
        "page.navigate",
    ],
    host_calls: &["new Socket", "Socket", "InetAddress.getByName", "InetAddress.getAllByName"],
    network_fakes: &["MockRestServiceServer.*", "*.setURLStreamHandlerFactory"],
    file_operations: &[
        "new FileOutputStream",
        "new FileWriter",
        "new FileInputStream",
        "new FileReader",
        "new PrintWriter",
        "new RandomAccessFile",
        "FileOutputStream",
        "FileWriter",
        "Files.write*",
        "Files.createFile",
        "Files.createDirector*",
        "Files.newOutputStream",
        "Files.newBufferedWriter",
        "Files.delete*",
        "Files.read*",
        "FileUtils.write*",
        "FileUtils.deleteDirectory",
        "Files.exists",
    ],
    failing_waits: &["*.get", "*.atMost", "withTimeout", "*.orTimeout", "*.block"],
    slow_waits: &[
        "Awaitility.*.atMost",
        "await*.atMost",
        "*assertTimeout",
        "*assertTimeoutPreemptively",
        "Mockito.timeout",
        "timeout",
    ],
    reporting_waits: &[
        "*.await",
        "*.tryAcquire",
        "*.tryLock",
        "*.poll",
        "*.awaitTermination",
        "*.waitFor",
        "*.join",
        "withTimeoutOrNull",
    ],
    failures: &["fail", "*.fail"],
    unordered_collections: &[
        "new HashMap",
        "new HashSet",
        "new ConcurrentHashMap",
        "new Hashtable",
        "new IdentityHashMap",
        "Set.of",
        "Map.of",
        "*.newHashSet",
        "*.newHashMap",
        "HashMap",
        "HashSet",
        "ConcurrentHashMap",
        "hashSetOf",
        "hashMapOf",
        "*.toHashSet",
        "HashMultimap.create",
        "HashMultiset.create",
        "*.newConcurrentMap",
    ],
    unordered_listings: &[
        "new File().listFiles",
        "*.toFile().listFiles",
        "*dir.listFiles",
        "*Dir.listFiles",
        "Files.list",
        "Files.walk",
        "new File().list",
    ],
    background_starts: &[
        "*Thread().start",
        "thread",
        "*CompletableFuture.runAsync",
        "*CompletableFuture.supplyAsync",
        "Executors.*.submit",
        "Executors.*.execute",
        "*xecutor.submit",
        "*xecutor.execute",
        "*xecutorService.submit",
        "*ool.submit",
        "GlobalScope.launch",
        "GlobalScope.async",
        "CoroutineScope().launch",
        "*Async().thenAccept",
        "*Async().thenRun",
        "*Async().whenComplete",
    ],
    limit_setters: &["*.setSoTimeout"],
    path_methods: &[
        "*.createNewFile",
        "*.mkdir",
        "*.mkdirs",
        "*.delete",
        "*.deleteOnExit",
        "*.writeText",
        "*.writeBytes",
        "*.readText",
        "*.deleteRecursively",
    ],
    ..KnownNames::NONE
};

pub fn test_code(path: &str) -> TestCode {
    let is_in_test_set = source_sets(path).any(|set| set == "test" || set.ends_with("Test"));
    let is_in_main_set = source_sets(path).any(|set| set == "main");
    let is_named_as_test = is_test_class_file(path) || path.ends_with("IT.java") || path.ends_with("IT.kt");
    TestCode::whole_if(is_in_test_set || (is_named_as_test && !is_in_main_set))
}

/// The names that follow a `src` folder in the path, such as `main`, `test` or `jvmTest`.
fn source_sets(path: &str) -> impl Iterator<Item = &str> {
    let parents = path.split('/');
    let children = path.split('/').skip(1);
    parents.zip(children).filter_map(|(parent, child)| (parent == "src").then_some(child))
}

/// Adds the import of a class's member. `java.lang.Thread.sleep` becomes known as `Thread.sleep`.
pub fn import_member(qualified_name: &str, alias: Option<&str>, imports: &mut Imports) {
    let mut parts = qualified_name.rsplit('.');
    let member = parts.next().unwrap_or_default();
    let class = parts.next().unwrap_or_default();
    if member == "*" {
        imports.add_wildcard(class);
    } else {
        imports.add(alias.unwrap_or(member), format!("{class}.{member}"));
    }
}

/// What the annotations of JUnit, TestNG and kotlin.test make of a method.
pub fn kind_by_annotation(method: Node) -> Option<ScopeKind> {
    let modifiers = method.children().find(|child| child.kind() == "modifiers")?;
    modifiers.annotations().find_map(annotation_kind)
}

fn annotation_kind(annotation: Node) -> Option<ScopeKind> {
    let without_arguments = annotation.text().split('(').next()?.trim();
    match without_arguments.rsplit(['.', '@']).next()? {
        "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory" | "TestTemplate" | "RetryingTest" => {
            Some(ScopeKind::Test)
        }
        "Benchmark" => Some(ScopeKind::Benchmark),
        name if name.starts_with("Before") => Some(ScopeKind::Setup),
        name if name.starts_with("After") => Some(ScopeKind::Teardown),
        _ => None,
    }
}
