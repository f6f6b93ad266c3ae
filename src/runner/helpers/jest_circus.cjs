// jest-circus tells its events only to the test's environment, so this listens there. It works in Jest's own process.

const wrapped = new WeakSet();
// Those who wait for the next test file. Each is given its environment and its path, and gives a handler of events.
const listeners = [];

function addHandlers(environment, handlers) {
  if (handlers.length === 0) return;
  const ownHandler = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    for (const handler of handlers) handler(event, state);
    return ownHandler?.(event, state);
  };
}

// It does nothing for a project that has another test runner.
function listenToNextFile({ testRunner }, listener) {
  if (!testRunner.includes("jest-circus")) return;
  const exported = require(testRunner);
  const run = exported.default ?? exported;
  const runnerModule = require.cache[testRunner];
  if (!runnerModule || typeof run !== "function") return;
  listeners.push(listener);
  if (wrapped.has(run)) return;
  runnerModule.exports = (globalConfig, config, environment, runtime, file, ...others) => {
    const handlers = listeners.splice(0).map((listen) => listen(environment, file));
    addHandlers(environment, handlers);
    return run(globalConfig, config, environment, runtime, file, ...others);
  };
  wrapped.add(runnerModule.exports);
}

// A file that fails in its set-up never reaches jest-circus.
function dropListeners() {
  listeners.length = 0;
}

module.exports = { listenToNextFile, dropListeners };
