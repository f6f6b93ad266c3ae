// A Jest reporter that notes which test is running, and any error that kills Jest. Results come from Jest's own report.
const { existsSync } = require("node:fs");
const { record, watchForFatalError, exitSoonAfter } = require("./journal.cjs");

const OUTCOMES = { passed: "pass", failed: "fail" };

function recordTest(event, file, test) {
  record({ event, file: file.path, names: [...test.ancestorTitles, test.title], seen: OUTCOMES[test.status] });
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

  // Jest writes its report last of all, after any global teardown.
  onRunComplete() {
    exitSoonAfter(() => existsSync(this.reportFile));
  }
};
