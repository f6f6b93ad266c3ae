// Notices when a Jest test has changed something that the next attempt in the same process would see.
//
// Each attempt has its own globals, modules and `process.env`. But Node's built-in modules, the objects behind globals
// such as `Buffer` and `URL`, and the process itself are the real ones.
const { readdirSync } = require("node:fs");
const dns = require("node:dns");
const { builtinModules } = require("node:module");

// Loading one of these warns, or changes how the process behaves. Jest gives a test its own `process`.
const UNWATCHED_MODULES = /^(_|node:)|^(domain|punycode|sys|wasi|repl|trace_events|process|constants)$/;
// Reading `localStorage` warns. The others are watched in another way, or not shared.
const UNWATCHED_GLOBALS = ["localStorage", "process", "global", "globalThis"];
// These change whenever Jest loads a module or reports a run.
const VOLATILE = ["_cache", "_pathCache", "_stdout", "_stderr"];

// The values of an object's own properties. Some are made on first use, so `shouldCallGetters` has that happen now.
function propertiesOf(object, shouldCallGetters) {
  const values = [];
  for (const key of Reflect.ownKeys(object)) {
    const name = String(key);
    if (VOLATILE.includes(name) || (object === globalThis && UNWATCHED_GLOBALS.includes(name))) continue;
    const property = Reflect.getOwnPropertyDescriptor(object, key);
    values.push(key, property?.get && shouldCallGetters ? valueOf(object, key) : (property?.get ?? property?.value));
  }
  return values;
}

function valueOf(object, key) {
  try {
    return object[key];
  } catch {
    return undefined;
  }
}

function isObject(value) {
  return typeof value === "function" || (typeof value === "object" && value !== null);
}

// The settings of the process that no property shows.
function settings() {
  const listeners = process.eventNames().map((event) => `${String(event)} ${process.listenerCount(event)}`);
  return [
    process.cwd(),
    process.umask(),
    process.exitCode,
    JSON.stringify(process.env),
    listeners.sort().join(),
    dns.getServers().join(),
    dns.getDefaultResultOrder?.(),
    globalThis.sessionStorage?.length,
    // A file, a socket, a server, a watcher and a thread each hold a descriptor.
    readdirSync("/dev/fd").length,
    // A native addon is loaded once for the whole process, with whatever state it has.
    Object.keys(require.cache).filter((path) => path.endsWith(".node")).length,
  ];
}

// A function for each shared object, which lists what that holds now.
function makeReadings() {
  const modules = builtinModules.filter((name) => !UNWATCHED_MODULES.test(name)).map((name) => require(name));
  const roots = new Set([globalThis, ...modules]);
  const members = [...roots].flatMap((root) => propertiesOf(root, true)).filter(isObject);
  const prototypes = members.map((member) => member.prototype).filter(isObject);
  const inner = new Set([...members, ...prototypes].filter((object) => !roots.has(object) && !Array.isArray(object)));
  return [
    settings,
    ...[...roots].map((root) => () => propertiesOf(root, true)),
    ...[...inner].map((object) => () => propertiesOf(object, false)),
  ];
}

// Node warns whenever a deprecated property is read.
function withoutWarnings(action) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return action();
  } finally {
    process.emitWarning = emitWarning;
  }
}

function areSame(one, other) {
  return one.length === other.length && one.every((value, index) => Object.is(value, other[index]));
}

// Takes note of the state as it is now, and gives a function that says whether it is still so.
function watchSharedState() {
  const readings = withoutWarnings(makeReadings);
  const before = withoutWarnings(() => readings.map((read) => read()));
  return () => withoutWarnings(() => readings.every((read, index) => areSame(read(), before[index])));
}

// A timer that keeps no process alive would have ended with a fresh one. Gives a function that ends those so far.
function watchBackgroundTimers() {
  const sample = setTimeout(() => {});
  clearTimeout(sample);
  const prototype = Object.getPrototypeOf(sample);
  const { unref } = prototype;
  const timers = new Set();
  prototype.unref = function () {
    timers.add(this);
    return unref.call(this);
  };
  return () => {
    timers.forEach(clearTimeout);
    timers.clear();
  };
}

module.exports = { watchSharedState, watchBackgroundTimers, withoutWarnings };
