// Applies an attempt's conditions within a Vitest worker: a random seed, an order, delays, and the search for leaks.
const { currentAttempt } = require("./attempt.cjs");
const { realPathOf } = require("./callers.cjs");
const { mark } = require("./journal.cjs");
const { Lineup } = require("./lineup.cjs");
const { seededRandom } = require("./random.cjs");

const conditions = /** @type {import("./attempt.cjs").Conditions} */ (currentAttempt().conditions);
// Every version keeps what `vitest` exports in this global.
const vitest = /** @type {any} */ (globalThis).__vitest_index__;
const leaks = conditions.watches_state
  ? new (require("./leaks.cjs").Leaks)(conditions).watch(globalThis, [vitest, ...Object.values(vitest)])
  : undefined;

// Files share a worker only if they have the same environment, and no isolation.
let hasLoadedOtherFile = false;

function putInOrder(task, lineup) {
  task.concurrent = false;
  if (!task.tasks) return;
  task.shuffle = false;
  task.tasks = lineup.sorted(task.tasks);
  for (const inner of task.tasks) putInOrder(inner, lineup);
}

// Vitest runs the concurrent tests and groups together that follow each other in one group.
function skipUnlessConcurrent(lineup) {
  for (const test of lineup.otherTests()) {
    const { siblings, own, other } = lineup.fork(test);
    const positions = [siblings.indexOf(own), siblings.indexOf(other)];
    const stretch = siblings.slice(Math.min(...positions), Math.max(...positions) + 1);
    if (!stretch.every((task) => task.concurrent)) skip(test);
  }
}

// The filter goes by titles alone, which a test in another file may have too.
function skipStrangers(lineup) {
  for (const { test } of lineup.entries) {
    if (test.mode === "run" && !lineup.others.has(test)) skip(test);
  }
}

function skip(test) {
  test.mode = "skip";
  test.result = { state: "skip" };
}

// Vitest has no hook for the start of each group. But it gives a task its result just before that task's set-up.
function announceStarts(group, lineup, leaks) {
  for (const task of group.tasks ?? []) {
    announceStarts(task, lineup, leaks);
    if (task.result) continue;
    Object.defineProperty(task, "result", {
      configurable: true,
      set(value) {
        Object.defineProperty(task, "result", { value, writable: true, enumerable: true });
        lineup.announce(task, leaks);
      },
    });
  }
}

function lineUp(file, isOwnFile) {
  const tree = { childrenOf: (task) => task.tasks, titleOf: (task) => task.name, fileOf: () => file.filepath };
  const lineup = new Lineup(file, tree, conditions);
  if (conditions.others_run === "before") putInOrder(file, lineup);
  if (!isOwnFile) skipStrangers(lineup);
  if (lineup.judged.size === 0) return;
  if (conditions.others_run === "beside") skipUnlessConcurrent(lineup);
  if (leaks) announceStarts(file, lineup, leaks);
  if (conditions.files.length === 1 || hasLoadedOtherFile) mark("arranged");
}

function beforeFileLoads() {
  const { filepath } = /** @type {any} */ (globalThis).__vitest_worker__;
  const isOwnFile = realPathOf(filepath) === realPathOf(conditions.test.file);
  hasLoadedOtherFile ||= !isOwnFile;
  if (isOwnFile) leaks?.beforeOwnCode();
  else leaks?.beforeOtherCode();
  if (!conditions.others_run && conditions.files.length === 1 && !leaks) return;
  // The file is the last argument in every version. Some would take a named parameter for a fixture.
  vitest.beforeAll(function () {
    lineUp(arguments[arguments.length - 1], isOwnFile);
  });
}

if (conditions.random_seed !== null) Math.random = seededRandom(conditions.random_seed);
if (conditions.delay_plan) require("./delays.cjs").startDelays(conditions.delay_plan);

module.exports = { beforeFileLoads };
