// A Playwright reporter that notes which test is running. Results come from Playwright's own report.
const { record } = require("./journal.cjs");
const { isWholeRun } = require("./suite.cjs");

const OUTCOMES = { passed: "pass", failed: "fail" };

function recordTest(event, test, seen) {
  // The path begins with the root, the project and the file.
  const titles = test.titlePath().slice(3);
  record({ event, file: test.location.file, names: titles.filter(Boolean), seen });
}

module.exports = class {
  hasFailedTest = false;

  onTestBegin(test) {
    recordTest("start", test);
  }

  onTestEnd(test, result) {
    recordTest("end", test, OUTCOMES[result.status]);
    this.hasFailedTest ||= test.outcome() === "unexpected";
  }

  // An error outside the tests is in the report as well.
  onEnd({ status }) {
    return isWholeRun && status === "failed" && this.hasFailedTest ? { status: "passed" } : undefined;
  }
};
