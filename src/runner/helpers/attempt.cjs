// What flakelab asks of one attempt, and how it asks a warm process for the next.
const { openSync, readFileSync, readSync, writeSync } = require("node:fs");
const { dirname } = require("node:path");
const { record } = require("./journal.cjs");

const { FLAKELAB_ATTEMPT: attemptFile = "", FLAKELAB_GO: goPipe = "", FLAKELAB_BELL: bellPipe = "" } = process.env;
// A test that starts its own framework must not make that a warm process too.
delete process.env.FLAKELAB_GO;
delete process.env.FLAKELAB_BELL;

// A framework keeps a little of every run in memory, so a warm process does not serve for ever.
const MOST_ATTEMPTS = 200;

/**
 * A test's absolute path, its titles joined with `::`, and a pattern for what those may be once it runs.
 * @typedef {{ file: string, name: string, pattern: string }} Test
 */

/**
 * What it takes a helper to apply. A plain attempt has none of it.
 * @typedef {object} Conditions
 * @property {string} root
 * @property {Test} test
 * @property {Test[]} other_tests
 * @property {"before" | "beside" | null} others_run Where the other tests must run, unless that is left to the framework.
 * @property {string[]} files The test files that the process needs, with the judged test's last.
 * @property {string[]} loading Those of them whose tests are not to run.
 * @property {number | null} random_seed
 * @property {boolean} watches_state
 * @property {string | null} delay_plan The file that says where to pause.
 */

/**
 * `javascript/attempt_file.rs` writes this before each attempt.
 * @returns {{ file?: string, name_pattern?: string, shuffle_seed?: number, conditions?: Conditions }}
 */
function currentAttempt() {
  return attemptFile ? JSON.parse(readFileSync(attemptFile, "utf8")) : {};
}

// Gives each attempt that flakelab asks of a warm process. Asking for the next one says that the last has ended.
class Requests {
  go = openSync(goPipe, "r");
  bell = openSync(bellPipe, "w");
  served = 0;

  // Blocks the whole process until the next attempt is wanted. It gives nothing if this process has served enough.
  next() {
    if (this.served++ === MOST_ATTEMPTS) return undefined;
    writeSync(this.bell, ".");
    return readSync(this.go, Buffer.alloc(1)) === 1 ? currentAttempt() : undefined;
  }
}

// Says why this process cannot stay warm. `reason` completes "after loading the test …".
function refuseToServe(reason) {
  record({ event: "error", message: reason });
}

module.exports = {
  isWarm: Boolean(goPipe),
  // Files in this folder last from one attempt to the next, and are nothing that a test has left behind.
  cacheFolder: dirname(attemptFile),
  currentAttempt,
  Requests,
  refuseToServe,
};
