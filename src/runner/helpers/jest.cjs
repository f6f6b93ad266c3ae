// A Jest reporter that notes which test is running. Results come from Jest's own report.
const record = require("./journal.cjs");

const outcomes = { passed: "pass", failed: "fail" };
const note = (event, file, test) =>
  record({ event, file: file.path, names: [...test.ancestorTitles, test.title], seen: outcomes[test.status] });

module.exports = class {
  onTestCaseStart(file, test) {
    note("start", file, test);
  }

  onTestCaseResult(file, test) {
    note("end", file, test);
  }
};
