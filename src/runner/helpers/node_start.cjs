// Loaded before a node:test file. It notes which test is running, because a reporter hears of a start too late if the
// test crashes or never yields. It also gathers the errors that nothing handled, for node_report.mjs.
const { beforeEach, afterEach } = require("node:test");
const { isMainThread } = require("node:worker_threads");
const { record } = require("./journal.cjs");

const file = process.env.FLAKELAB_FILE;
const unhandledErrors = new Set();

function recordTest(event, test) {
  record({ event, file, names: (test.fullName ?? test.name).split(" > ") });
}

function onUnhandledRejection(reason) {
  // Merely listening must not save a process that would have died.
  if (process.listenerCount("unhandledRejection") === 1) throw reason;
  unhandledErrors.add(reason);
}

// A test's own workers and forks inherit the option that loads this file, and must be left alone.
delete process.env.FLAKELAB_FILE;
if (file && isMainThread) {
  beforeEach((test) => recordTest("start", test));
  afterEach((test) => recordTest("end", test));
  process.on("unhandledRejection", onUnhandledRejection);
  process.on("uncaughtExceptionMonitor", (error) => unhandledErrors.add(error));
}

module.exports = { unhandledErrors };
