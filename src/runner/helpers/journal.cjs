// How flakelab's JavaScript helpers write to it. Writes are synchronous, so that a record survives a crash or a loop
// that never yields.
const { appendFileSync, closeSync, openSync } = require("node:fs");
const { isWholeRun } = require("./suite.cjs");

// These are taken now, because a test may replace them with mocks or fake timers.
const { stringify } = JSON;
const { setTimeout, setInterval } = globalThis;
const exit = process.exit.bind(process);

const journalFile = process.env.FLAKELAB_JOURNAL ?? "";
const reportFile = process.env.FLAKELAB_REPORT ?? "";

// How long the timers and sockets that the tests left behind may go on after the run. An error that they throw in
// that time fails the runner, as it would without flakelab. A rerun may pay this for each of many attempts.
const GRACE_MS = isWholeRun ? 30_000 : 500;
const POLL_MS = 50;

function record(fields) {
  appendFileSync(journalFile, stringify(fields) + "\n");
}

// Adds to the report of a framework whose own says too little. It has the journal's form.
function report(fields) {
  appendFileSync(reportFile, stringify(fields) + "\n");
}

// Records an error that fails the runner although no test fails for it. Anything at all can be thrown.
function recordUnhandled(error) {
  const message = String(error?.message ?? error);
  const detail = String(error?.stack ?? message);
  appendFileSync(`${journalFile}.unhandled`, stringify({ message, detail }) + "\n");
}

// Leaves a file that tells flakelab of one fact. `javascript/marks.rs` lists them.
function mark(fact) {
  try {
    // Unlike `appendFileSync`, these call nothing in `fs` that a running test may be spying on.
    closeSync(openSync(`${journalFile}.${fact}`, "a"));
  } catch {
    // The test has mocked the whole file system.
  }
}

// Records the uncaught error or unhandled rejection that ends the process. Watching changes nothing about that.
function watchForFatalError(isFatal = () => false) {
  process.on("uncaughtExceptionMonitor", (error) => {
    const willBeCaught = process.listenerCount("uncaughtException") > 0;
    if (!willBeCaught || isFatal()) recordUnhandled(error);
  });
}

// Ends a process that is still there a while after `isDone` has become true. It keeps no process alive by itself.
function exitSoonAfter(isDone) {
  let isLeaving = false;
  setInterval(() => {
    if (isLeaving || !isDone()) return;
    isLeaving = true;
    setTimeout(() => exit(), GRACE_MS).unref();
  }, POLL_MS).unref();
}

module.exports = { GRACE_MS, mark, record, report, recordUnhandled, watchForFatalError, exitSoonAfter };
