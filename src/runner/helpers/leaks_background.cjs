// Finds the timers, servers and worker threads that tests have left running.
const { createHook } = require("node:async_hooks");
const { clearTimeout } = require("node:timers");
const { callersOf, isOfTool, projectFileOf } = require("./callers.cjs");

// A library may lie between the project's code and the call that starts the work.
const CALLERS_SEARCHED = 30;

// For each type of Node's resources, what it is called and how to stop it, if it is still running.
const DESCRIBERS = {
  Timeout: (timer) => {
    const isRunning = !timer._destroyed && (timer._repeat || timer.hasRef());
    return isRunning && { what: timer._repeat ? "setInterval" : "setTimeout", stop: () => clearTimeout(timer) };
  },
  TCPSERVERWRAP: describeServer,
  PIPESERVERWRAP: describeServer,
  WORKER: (handle) => handle.loopIdleTime() >= 0 && { what: "Worker", stop: () => handle.stopThread() },
};

function describeServer(handle) {
  const ownerKey = Object.getOwnPropertySymbols(handle).find((key) => key.description === "owner_symbol");
  const server = ownerKey && handle[ownerKey];
  return server?.listening && { what: "server", stop: () => server.close() };
}

/**
 * Watches from now on, and gives a function that stops watching and lists what still runs.
 * @returns {() => import("./leaks.cjs").Difference[]}
 */
function watchBackgroundWork(root) {
  const started = [];
  const hook = createHook({
    init: function init(_id, type, _trigger, resource) {
      if (Object.hasOwn(DESCRIBERS, type)) started.push({ type, resource, callers: callersOf(init, CALLERS_SEARCHED) });
    },
  }).enable();
  return () => {
    hook.disable();
    return started.flatMap(({ type, resource, callers = [] }) => {
      const running = DESCRIBERS[type](resource);
      if (!running) return [];
      const outsideNode = callers.filter((caller) => !caller.startsWith("node:"));
      const file = outsideNode.map((caller) => projectFileOf(caller, root)).find(Boolean);
      // A server that looks up its host first is started with no caller, and no runner starts one between tests.
      const isOfTests = file ? !isOfTool(outsideNode[0]) : running.what === "server";
      const name = file ? `${running.what} in ${file}` : running.what;
      return isOfTests ? [{ kind: "thread", name, restore: running.stop }] : [];
    });
  };
}

module.exports = { watchBackgroundWork };
