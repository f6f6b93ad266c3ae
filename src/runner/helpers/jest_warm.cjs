// Keeps Jest running, and has it run the test once for each attempt.
//
// The run that Jest was started for is given an empty test file, which loads the environment and the transformers but
// none of the project's tests. When that run ends, `serve` takes over and never returns.
const { randomInt } = require("node:crypto");
const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { cacheFolder, refuseToServe, Requests } = require("./attempt.cjs");
const { GRACE_MS } = require("./journal.cjs");
const { loadedModule } = require("./own_reporters.cjs");
const { watchBackgroundTimers, watchSharedState } = require("./shared_state.cjs");

const CORE = /@jest[/]core[/]build[/](index|jest)\.js$/;
const REPORTERS = /@jest[/]reporters[/]build[/]index\.js$/;
const TEST_RESULT = /@jest[/]test-result[/]build[/]index\.js$/;
const TRANSFORM = /@jest[/]transform[/]build[/]index\.js$/;
const WATCHER = /jest-watcher[/]build[/]index\.js$/;

// How long the timers and sockets of Jest's own start-up may go on.
const START_UP_GRACE_MS = 5000;

// These keep nothing from one test file to the next.
const USUAL_ENVIRONMENT = /^(jest-environment-)?(node|jsdom)$|[/]jest-environment-(node|jsdom)[/]build[/]index\.js$/;
const USUAL_RUNNER = /[/]jest-runner[/]build[/]index\.js$/;
const USUAL_TEST_RUNNER = /[/]jest-circus[/](build[/])?runner\.js$/;

// A comment in a test file can name another environment than the config's.
function environmentOf(test) {
  const named = /@jest-environment[ \t]+([^\s*]+)/.exec(readFileSync(test.path, "utf8"));
  return named?.[1] ?? test.context.config.testEnvironment;
}

// Why attempts in one process might not be like attempts in fresh ones.
function obstacle(test, globalConfig, fileCount) {
  const { config } = test.context;
  const hasGlobalHook = [globalConfig, config].some((part) => part.globalSetup || part.globalTeardown);
  if (hasGlobalHook) return "Jest has a global set-up or teardown, which runs only once in a process";
  if (!USUAL_ENVIRONMENT.test(environmentOf(test))) return "Jest has a custom environment, which may keep state";
  const hasUsualRunners = USUAL_RUNNER.test(config.runner) && USUAL_TEST_RUNNER.test(config.testRunner);
  if (!hasUsualRunners) return "Jest has a custom runner, which may keep state";
  if (globalConfig.testResultsProcessor) return "Jest has a results processor, which runs only once in a process";
  if (fileCount !== 1) return "Jest has its file in several projects";
  if (!process.getActiveResourcesInfo) return "this version of Node cannot say what a test has left running";
  return undefined;
}

// Turns the test that Jest is about to run into an empty one. Gives the real one, or nothing if Jest cannot stay warm.
async function setAside(test, globalConfig, fileCount) {
  const reason = obstacle(test, globalConfig, fileCount);
  if (reason) {
    // The run goes on, so that a global teardown undoes its set-up.
    refuseToServe(reason);
    return undefined;
  }
  await loadTransformer(test);
  const realTest = { ...test };
  const environment = environmentOf(test);
  test.path = join(cacheFolder, "warm-up.cjs");
  writeFileSync(test.path, `/** @jest-environment ${environment} */\ntest("is empty", () => {});\n`);
  const withoutProjectCode = { setupFiles: [], setupFilesAfterEnv: [], snapshotSerializers: [] };
  test.context = { ...test.context, config: { ...test.context.config, ...withoutProjectCode } };
  return realTest;
}

// A transformer loads most of itself for its first file, which must not be mistaken for a change that the test made.
async function loadTransformer({ path, context }) {
  try {
    const transformer = await loadedModule(TRANSFORM).createScriptTransformer(context.config);
    await transformer.transformAsync(path, { instrument: false });
  } catch {
    // If the file cannot be transformed, the attempt will say so.
  }
}

function configFor(globalConfig, attempt) {
  const config = { ...globalConfig, testNamePattern: attempt.name_pattern };
  const canShuffle = !process.env.FLAKELAB_JEST_IS_OLD;
  if (canShuffle && attempt.shuffle_seed !== undefined)
    return { ...config, randomize: true, seed: attempt.shuffle_seed };
  // Each process draws its own seed, which a test can read.
  const isSeedPinned = process.argv.some((word) => word.startsWith("--seed"));
  return isSeedPinned ? config : { ...config, seed: randomInt(-(2 ** 31), 2 ** 31) };
}

async function runAndReport(test, globalConfig) {
  const core = loadedModule(CORE);
  // Jest 28 moved this class.
  const TestWatcher = core.TestWatcher ?? loadedModule(WATCHER).TestWatcher;
  const scheduler = await core.createTestScheduler(globalConfig, { firstRun: true, previousSuccess: true });
  const totals = await scheduler.scheduleTests([test], new TestWatcher({ isWatchMode: false }));
  const report = loadedModule(TEST_RESULT).formatTestResults(totals);
  // These hold the values that were compared, which JSON may have no form for.
  const withoutDetails = (key, value) => (key === "failureDetails" ? undefined : value);
  writeFileSync(globalConfig.outputFile, JSON.stringify(report, withoutDetails));
  return totals;
}

// Waits for the moment at which a fresh process would end by itself. Gives false if that does not come in time.
function becomesIdle(patienceMs) {
  return new Promise((resolve) => {
    setTimeout(() => resolve(false), patienceMs).unref();
    process.once("beforeExit", () => resolve(true));
  });
}

// With `--forceExit`, nothing that the test has left behind gets to run.
function hasPendingWork() {
  return process.getActiveResourcesInfo().some((resource) => resource !== "PipeWrap");
}

// Jest holds output back for 100 ms to redraw its status line, and that timer would keep every attempt from ending.
function stopBufferingOutput() {
  const { DefaultReporter, VerboseReporter } = loadedModule(REPORTERS);
  for (const { prototype } of [DefaultReporter, VerboseReporter]) prototype.__wrapStdio = () => {};
}

// Wherever the next attempt could tell that another came before it, the process ends as a fresh one would have.
async function serve(test, globalConfig) {
  stopBufferingOutput();
  const endBackgroundTimers = watchBackgroundTimers();
  if (!(await becomesIdle(START_UP_GRACE_MS))) {
    refuseToServe("something in Jest's config is still running");
    process.exit(1);
  }
  endBackgroundTimers();
  const requests = new Requests();
  const isUnchanged = watchSharedState();
  let exitCode = 0;
  for (let attempt = requests.next(); attempt; attempt = requests.next()) {
    const totals = await runAndReport(test, configFor(globalConfig, attempt));
    exitCode = totals.success ? 0 : globalConfig.testFailureExitCode;
    if (globalConfig.forceExit && hasPendingWork()) break;
    if (!(await becomesIdle(GRACE_MS))) break;
    endBackgroundTimers();
    performance.clearMarks();
    performance.clearMeasures();
    const hasFailedOutsideTests = !totals.success && totals.numFailedTests === 0;
    if (hasFailedOutsideTests || !isUnchanged()) break;
  }
  process.exit(exitCode);
}

module.exports = { setAside, serve };
