// A Playwright reporter that notes which test is running. Results come from Playwright's own report.
const record = require("./journal.cjs");

// A title path starts with the root, the project and the file.
const note = (event, test, seen) =>
  record({ event, file: test.location.file, names: test.titlePath().slice(3).filter(Boolean), seen });

module.exports = class {
  onTestBegin(test) {
    note("start", test);
  }

  onTestEnd(test, result) {
    note("end", test, result.status.slice(0, 4));
  }
};
