// A Playwright reporter that notes which test is running. Results come from Playwright's own report.
const { record } = require("./journal.cjs");
const { recordObjection } = require("./own_reporters.cjs");
const loadOwnReporters = require("./playwright_reporters.cjs");
const { isWholeRun } = require("./suite.cjs");

const OUTCOMES = { passed: "pass", failed: "fail" };

function recordTest(event, test, seen) {
  // The path begins with the root, the project and the file.
  const titles = test.titlePath().slice(3);
  record({ event, file: test.location.file, names: titles.filter(Boolean), seen });
}

module.exports = class {
  hasFailedTest = false;
  ownReporters = [];
  // Playwright does not wait for the project's reporters to load, so their events wait here.
  queue = Promise.resolve();
  thrown = [];

  constructor() {
    for (const method of ["onStepBegin", "onStepEnd", "onStdOut", "onStdErr", "onError"]) {
      this[method] = (...details) => this.passOn(method, details);
    }
  }

  onBegin(config, suite) {
    if (process.env.FLAKELAB_ATTEMPT) require("./playwright_seed.cjs").seedWorkers();
    if (!isWholeRun) return;
    this.queue = this.queue.then(async () => {
      this.ownReporters = await loadOwnReporters(config);
    });
    this.passOn("onConfigure", [config], isOfVersion2);
    this.passOn("onBegin", [suite], isOfVersion2);
    this.passOn("onBegin", [config, suite], (reporter) => !isOfVersion2(reporter));
  }

  onTestBegin(test, result) {
    recordTest("start", test);
    this.passOn("onTestBegin", [test, result]);
  }

  onTestEnd(test, result) {
    recordTest("end", test, OUTCOMES[result.status]);
    this.hasFailedTest ||= test.outcome() === "unexpected";
    this.passOn("onTestEnd", [test, result]);
  }

  // An error outside the tests is in the report as well.
  async onEnd(result) {
    const isForgiven = isWholeRun && result.status === "failed" && this.hasFailedTest;
    let status = isForgiven ? "passed" : result.status;
    await this.queue;
    for (const { name, reporter } of this.ownReporters) {
      // A reporter may return a status, or change the one that it is given.
      const given = { ...result };
      const answer = await this.call(reporter, "onEnd", [given]);
      if (!answer?.status && given.status === result.status) continue;
      status = answer?.status ?? given.status;
      if (status !== "passed") recordObjection(name, `it ended with the status "${status}"`);
    }
    // Before version 1.39, Playwright takes no status back, but goes by the one in this object.
    result.status = status;
    return { status };
  }

  async onExit() {
    await this.queue;
    for (const { reporter } of this.ownReporters) await this.call(reporter, "onExit", []);
    // Whether a reporter's error fails the run is for Playwright to say, as that depends on its version.
    if (this.thrown.length > 0) throw this.thrown[0];
  }

  passOn(method, details, isFor = (_reporter) => true) {
    this.queue = this.queue.then(() => {
      for (const { reporter } of this.ownReporters) {
        if (isFor(reporter)) this.call(reporter, method, details);
      }
    });
  }

  async call(reporter, method, details) {
    try {
      return await reporter[method]?.(...details);
    } catch (error) {
      this.thrown.push(error);
      return undefined;
    }
  }
};

// Such a reporter gets the config in an event of its own.
function isOfVersion2(reporter) {
  return reporter.version?.() === "v2";
}
