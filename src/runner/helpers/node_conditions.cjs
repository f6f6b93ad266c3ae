// Applies an attempt's conditions to a node:test file: a random seed, delays, and the search for leaks.
//
// It is loaded first of all.
const { createHook } = require("node:async_hooks");
const { isMainThread } = require("node:worker_threads");
const { currentAttempt } = require("./attempt.cjs");
const { seededRandom } = require("./random.cjs");

// A test may replace this with a fake.
const { queueMicrotask } = globalThis;

// The outermost test is the file.
function nameOf(test) {
  const outer = test.parent?.parent ? `${nameOf(test.parent)}::` : "";
  return outer + test.name;
}

// node:test has no hook for the start of a suite. But its suites and tests are async resources, which Node announces.
function beforeEachStart(action) {
  return createHook({
    init(_id, type, _trigger, /** @type {any} */ resource) {
      if (type !== "Test" || !["Test", "Suite"].includes(resource.constructor.name)) return;
      const { run } = resource;
      resource.run = (...details) => {
        if (resource.parent) action(nameOf(resource));
        return run.apply(resource, details);
      };
    },
  }).enable();
}

function watchState(conditions) {
  const leaks = new (require("./leaks.cjs").Leaks)(conditions).watch(globalThis);
  const ownPattern = new RegExp(conditions.test.pattern);
  let hasTestStarted = false;
  let isTurnOfOthers = false;
  beforeEachStart((name) => {
    if (hasTestStarted) return;
    hasTestStarted = ownPattern.test(name);
    isTurnOfOthers = !hasTestStarted && !conditions.test.name.startsWith(`${name}::`);
    // Node may start the first test while the file still loads. Its code waits for a later turn.
    if (isTurnOfOthers) queueMicrotask(() => isTurnOfOthers && leaks.beforeOtherCode());
    else leaks.beforeOwnCode();
  });
}

// A test's own workers and forks inherit the option that loads this file. `node_start.cjs` removes the variable.
const { conditions } = process.env.FLAKELAB_FILE && isMainThread ? currentAttempt() : {};
if (conditions && conditions.random_seed !== null) Math.random = seededRandom(conditions.random_seed);
if (conditions?.watches_state) watchState(conditions);
if (conditions?.delay_plan) require("./delays.cjs").startDelays(conditions.delay_plan);
