// A Jest reporter that notes which test is running, and any error that kills Jest. Results come from Jest's own report.
const { existsSync } = require("node:fs");
const { currentAttempt, isWarm } = require("./attempt.cjs");
const { record, watchForFatalError, exitSoonAfter } = require("./journal.cjs");
const { keepFieldsInReport, listenAsOlderJest } = require("./jest_older.cjs");
const loadOwnReporters = require("./jest_reporters.cjs");
const warm = require("./jest_warm.cjs");
const { recordObjection } = require("./own_reporters.cjs");
const { isWholeRun, variantsOf } = require("./suite.cjs");

const OUTCOMES = { passed: "pass", failed: "fail" };

function recordTest(event, file, test) {
  record({ event, file: file.path, names: [...test.ancestorTitles, test.title], seen: OUTCOMES[test.status] });
}

// Jest's report does not say in which of the config's projects a test ran.
function markProjects(files) {
  const variants = variantsOf(files.map((file) => ({ file: file.testFilePath, project: file.displayName?.name })));
  files.forEach((file, index) => {
    for (const test of file.testResults) test.meta = { flakelabVariant: variants[index] };
  });
}

// Jest works its exit code out from these totals, after the reporters have seen them. What a reporter adds stays.
function forgiveFailedTests(totals, { failedTests, hasFailedSnapshot }) {
  totals.numFailedTests = Math.max(totals.numFailedTests - failedTests, 0);
  const { snapshot } = totals;
  if (hasFailedSnapshot) snapshot.failure = Boolean(snapshot.unchecked || snapshot.filesRemoved);
}

watchForFatalError();

// A warm Jest makes a new reporter for each attempt.
let reportersMade = 0;

module.exports = class {
  ownReporters = [];
  isWarmingUp = isWarm && reportersMade++ === 0;

  constructor(globalConfig, _options, context) {
    this.globalConfig = globalConfig;
    this.context = context;
  }

  async onRunStart(totals, options) {
    this.fileCount = totals.numTotalTestSuites;
    if (isWholeRun) this.ownReporters = await loadOwnReporters(this.globalConfig, this.context);
    await this.passOn(["onRunStart"], [totals, options]);
  }

  async onTestFileStart(test) {
    if (process.env.FLAKELAB_JEST_IS_OLD) listenAsOlderJest(test.context.config);
    const { conditions } = currentAttempt();
    if (conditions) this.endConditions = require("./jest_conditions.cjs").applyToNextFile(test, conditions);
    if (this.isWarmingUp) this.testToServe = await warm.setAside(test, this.globalConfig, this.fileCount);
    await this.passOn(["onTestFileStart", "onTestStart"], [test]);
  }

  onTestCaseStart(file, test) {
    recordTest("start", file, test);
    return this.passOn(["onTestCaseStart"], [file, test]);
  }

  onTestCaseResult(file, test) {
    recordTest("end", file, test);
    return this.passOn(["onTestCaseResult"], [file, test]);
  }

  onTestFileResult(...details) {
    this.endConditions?.();
    return this.passOn(["onTestFileResult", "onTestResult"], details);
  }

  async onRunComplete(contexts, totals) {
    keepFieldsInReport();
    if (this.testToServe) await warm.serve(this.testToServe, this.globalConfig);
    const ofTests = { failedTests: totals.numFailedTests, hasFailedSnapshot: totals.snapshot.failure };
    await this.passOn(["onRunComplete"], [contexts, totals]);
    markProjects(totals.testResults);
    if (isWholeRun) forgiveFailedTests(totals, ofTests);
    // A warm process decides by itself when to end.
    if (isWarm && !this.isWarmingUp) return;
    // Jest writes its report last of all, after any global teardown.
    exitSoonAfter(() => existsSync(this.globalConfig.outputFile));
  }

  getLastError() {
    for (const { name, reporter } of this.ownReporters) {
      const error = reporter.getLastError?.();
      if (!error) continue;
      recordObjection(name, error.message ?? error);
      return error;
    }
    return undefined;
  }

  // Some events have an older name as well. A reporter gets the first of `methods` that it has.
  async passOn(methods, details) {
    for (const { reporter } of this.ownReporters) {
      const method = methods.find((method) => reporter[method]);
      if (method) await reporter[method](...details);
    }
  }
};
