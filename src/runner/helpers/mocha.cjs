// A Mocha reporter that writes results in the journal's form. Mocha's own JSON joins the titles of a test's groups,
// and older versions can only print it. This also shuffles on request, and drops the files that are not to run.
const { record, report, watchForFatalError, exitSoonAfter } = require("./journal.cjs");
const startOwnReporter = require("./mocha_reporter.cjs");
const { shuffler } = require("./shuffle.cjs");
const { isWholeRun, admits } = require("./suite.cjs");

function shuffleSuite(suite, shuffle) {
  shuffle(suite.tests);
  shuffle(suite.suites);
  for (const inner of suite.suites) shuffleSuite(inner, shuffle);
}

// Every file has been loaded, as a file may set things up for the others.
function keepAdmittedTests(suite) {
  suite.tests = suite.tests.filter((test) => admits(fileOf(test)));
  suite.suites.forEach(keepAdmittedTests);
}

// A suite or a hook can ask to stop at the first failure, whatever the command line says.
function turnOffBail(suite) {
  suite.bail(false);
  suite.suites.forEach(turnOffBail);
}

function fileOf(test) {
  return test.file ?? (test.parent ? fileOf(test.parent) : "");
}

function identify(test) {
  return { file: fileOf(test), names: test.titlePath() };
}

function reportResult(test, result) {
  const retries = test.currentRetry?.() ?? 0;
  const fields = { event: "end", ...identify(test), duration_ms: test.duration ?? 0 };
  // Only a failure is ever retried.
  for (let attempt = 1; attempt <= retries; attempt++) {
    report({ ...fields, attempt, outcome: "fail", message: "failed, and was retried" });
  }
  report({ ...fields, attempt: retries + 1, ...result });
}

// The failure of a `beforeEach` hook belongs to the test that it ran for, as a fixture's does.
function testBehind(failed) {
  if (failed.type === "test") return failed;
  const test = failed.ctx?.currentTest;
  // Under `--parallel`, a hook knows too little of its test.
  return failed.title.startsWith('"before each" hook') && test?.titlePath ? test : undefined;
}

module.exports = class {
  failures = 0;
  // A test that has passed can still fail, as for a leaked global. So the results are held until the end.
  results = new Map();
  errors = [];

  constructor(runner, options) {
    let haveTestsEnded = false;
    // While the tests run, Mocha fails one of them for an uncaught error. Afterwards it throws the error again.
    watchForFatalError(() => haveTestsEnded);
    runner.on("start", () => {
      if (isWholeRun) keepAdmittedTests(runner.suite);
      if (process.env.FLAKELAB_SEED) shuffleSuite(runner.suite, shuffler(Number(process.env.FLAKELAB_SEED)));
      if (process.env.FLAKELAB_ATTEMPT) this.usualOrder = require("./mocha_conditions.cjs").applyTo(runner);
    });
    runner.on("test", (test) => record({ event: "start", ...identify(test) }));
    runner.on("pass", (test) => this.end(test, { outcome: "pass" }));
    runner.on("pending", (test) => this.end(test, { outcome: "skip" }));
    runner.on("fail", (failed, error) => this.fail(failed, error));
    if (isWholeRun) this.watchForBail(runner);
    runner.on("end", () => {
      haveTestsEnded = true;
      report({ event: "begin" });
      for (const { test, result } of this.resultsInUsualOrder()) reportResult(test, result);
      for (const message of this.errors) report({ event: "error", message });
    });
    if (isWholeRun) this.ownReporter = startOwnReporter(runner, options);
  }

  // Tests with one title are told apart by their order in the report.
  resultsInUsualOrder() {
    const positionOf = ({ test }) => this.usualOrder?.get(test.retriedTest?.() ?? test) ?? 0;
    return [...this.results.values()].sort((one, other) => positionOf(one) - positionOf(other));
  }

  watchForBail(runner) {
    const openSuites = [];
    runner.on("suite", (suite) => openSuites.push(suite));
    runner.on("suite end", () => openSuites.pop());
    runner.on("fail", (failed) => {
      turnOffBail(runner.suite);
      // Under `--parallel` the suite is a copy, and its worker has stopped already.
      const suite = openSuites[openSuites.length - 1];
      if (suite?._bail) this.errors.push(`${suite.title} bails out, so the tests after ${failed.title} did not run`);
    });
  }

  end(test, result) {
    this.results.set(test.id ?? test, { test, result });
    record({ event: "end", ...identify(test), seen: result.outcome });
  }

  fail(failed, error) {
    this.failures++;
    const message = String(error?.message ?? error);
    const test = testBehind(failed);
    const hasFailedBefore = this.results.get(test?.id ?? test)?.result.detail !== undefined;
    if (test && !hasFailedBefore) {
      const outcome = error?.code === "ERR_MOCHA_TIMEOUT" ? "timeout" : "fail";
      this.end(test, { outcome, detail: String(error?.stack || message) });
      // Mocha gives up the rest of a group whose hook has failed, so a run lacks those tests.
      if (test === failed || !isWholeRun || !hasTestsAfter(test, failed.parent)) return;
    }
    this.errors.push(`${failed.title}: ${message}`);
  }

  // Mocha calls this last of all, after any global teardown, and makes its exit code of what is passed on.
  done(failures, exit) {
    report({ event: "done" });
    const otherFailures = isWholeRun ? Math.max(failures - this.failures, 0) : failures;
    const finish = (code) => {
      exit(code);
      exitSoonAfter(() => true);
    };
    if (this.ownReporter?.done) this.ownReporter.done(otherFailures, finish);
    else finish(otherFailures);
  }
};

function testsIn(suite) {
  return [...(suite?.tests ?? []), ...(suite?.suites ?? []).flatMap(testsIn)];
}

function hasTestsAfter(test, suite) {
  return testsIn(suite).at(-1) !== test;
}
