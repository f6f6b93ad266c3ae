// A Jest reporter that notes which test is running, and any error that kills Jest. Results come from Jest's own report.
const { existsSync } = require("node:fs");
const { record, watchForFatalError, exitSoonAfter } = require("./journal.cjs");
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

// Jest works its exit code out from these totals, after the reporters have seen them.
function forgiveFailedTests(totals) {
  totals.numFailedTests = 0;
  const { snapshot } = totals;
  snapshot.failure &&= Boolean(snapshot.unchecked || snapshot.filesRemoved);
}

module.exports = class {
  constructor(globalConfig) {
    this.reportFile = globalConfig.outputFile;
    watchForFatalError();
  }

  onTestCaseStart(file, test) {
    recordTest("start", file, test);
  }

  onTestCaseResult(file, test) {
    recordTest("end", file, test);
  }

  onRunComplete(_contexts, totals) {
    markProjects(totals.testResults);
    if (isWholeRun) forgiveFailedTests(totals);
    // Jest writes its report last of all, after any global teardown.
    exitSoonAfter(() => existsSync(this.reportFile));
  }
};
