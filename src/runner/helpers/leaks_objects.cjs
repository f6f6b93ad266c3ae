// Notes what the globals and the project's variables hold, and finds what has changed in them.
//
// None of the project's code runs for that: its getters are not called, and its proxies are not looked into.
const { isProxy } = require("node:util").types;
const { isGlobalObject } = require("./leaks_scopes.cjs");
const {
  collectionOf,
  isMock,
  isObject,
  watchCollection,
  watchMock,
  watchProperties,
  watchVariable,
} = require("./leaks_values.cjs");

const MOST_DEPTH = 6;
// A variable may lead to the whole of a large library.
const MOST_OBJECTS_PER_SCOPE = 5000;

// The modules of Node's that tests often patch.
const BUILT_IN_MODULES = "child_process crypto dns fs fs/promises http https net os path timers util".split(" ");
const GLOBALS_OF_RUNNERS = /^(__vite|__VITEST|__coverage__|__flakelab|jest-|(local|session)Storage$)/;
// What a runner or a compiler adds to a module.
const VARIABLES_OF_RUNNERS = /^(require|module|exports|jest|arguments|__vite_ssr_(?!import_\d|export_default).*)$/;
// An object with one of these is a stream, a socket, a timer, or a part of Mocha's. It changes by itself.
const SIGNS_OF_MACHINERY = "_handle _readableState _writableState _idleTimeout _beforeEach _runnable".split(" ");

class Baseline {
  /** Each is a function that lists some differences. The project's own come first in the report. */
  ofProject = [];
  ofRuntime = [];

  constructor(ofRunner) {
    this.seen = new Set(ofRunner);
  }

  /** @returns {import("./leaks.cjs").Difference[]} */
  differences() {
    return [...this.ofProject, ...this.ofRuntime].flatMap((watch) => watch());
  }

  // The globals that `builtInNames` lacks are the project's.
  watchGlobals(global, builtInNames) {
    const isPrivateToRuntime = (key) => builtInNames.has(key) && key.startsWith("_");
    const isWatched = (key) => !GLOBALS_OF_RUNNERS.test(key) && !isPrivateToRuntime(key);
    const mayCallGetter = (key) => builtInNames.has(key);
    const { watch, members } = watchProperties("globalThis", global, { isWatched, mayCallGetter });
    this.ofRuntime.push(watch);
    this.seen.add(global).add(global.process?.env);
    for (const { value } of members) {
      if (!isProxy(value) && isGlobalObject(value)) this.seen.add(value);
    }

    for (const name of BUILT_IN_MODULES) this.watchBuiltIn(name, require(`node:${name}`));
    for (const { key, value } of members.filter(({ key }) => builtInNames.has(key))) {
      this.watchBuiltIn(key, value);
      if (typeof value === "function") this.watchBuiltIn(`${key}.prototype`, value.prototype);
    }
    this.watchBuiltIn("process.stdout", process.stdout, (key) => key === "write");
    this.watchBuiltIn("process.stderr", process.stderr, (key) => key === "write");
    this.watchDeeply(members.filter(({ key }) => !builtInNames.has(key)));
  }

  // What a built-in object holds is its own business, so only a replaced member counts.
  watchBuiltIn(name, object, isWatched = (key) => !key.startsWith("_") && key !== "env") {
    if (!this.isNew(object)) return;
    this.ofRuntime.push(watchProperties(name, object, { isWatched, hasLazyMembers: true }).watch);
  }

  /** @param {import("./leaks_scopes.cjs").Scope} scope */
  watchScope({ file, names, evaluate, getExports }) {
    const roots = [];
    for (const variable of names.filter((name) => !VARIABLES_OF_RUNNERS.test(name))) {
      const name = `${file}:${readableName(variable)}`;
      try {
        const [read, write] = evaluate(`[() => ${variable}, (__flakelab_value__) => ${variable} = __flakelab_value__]`);
        roots.push({ name, value: read() });
        write(read());
        this.ofProject.push(watchVariable(name, read, write));
      } catch {
        // It is a constant, or has not been declared yet.
      }
    }
    try {
      const value = getExports?.();
      const hasOwnName = typeof value === "function" || collectionOf(value);
      roots.push({ name: hasOwnName ? `${file}:exports` : `${file}:`, value });
    } catch {
      // An ES module's exports are among its variables.
    }
    this.watchDeeply(roots);
  }

  // Goes level by level, so that an object gets its shortest name.
  watchDeeply(roots) {
    let level = roots;
    let objectsLeft = MOST_OBJECTS_PER_SCOPE;
    for (let depth = 0; depth < MOST_DEPTH; depth++) {
      level = level.flatMap(({ name, value }) => {
        if (objectsLeft === 0 || !this.isNew(value) || isMachinery(value)) return [];
        objectsLeft--;
        return this.watchObject(name, value);
      });
    }
  }

  // Gives what the object holds.
  watchObject(name, object) {
    if (isMock(object)) {
      this.ofProject.push(watchMock(name, object));
      return [];
    }
    const collection = collectionOf(object);
    const { watch, members } = collection ? watchCollection(name, object, collection) : watchProperties(name, object);
    this.ofProject.push(watch);
    return members;
  }

  isNew(value) {
    if (!isObject(value) || isProxy(value) || this.seen.has(value)) return false;
    this.seen.add(value);
    return true;
  }
}

function isMachinery(object) {
  return ArrayBuffer.isView(object) || SIGNS_OF_MACHINERY.some((key) => Object.hasOwn(object, key));
}

// Vitest has its own names for a module's imports and for its default export.
function readableName(variable) {
  if (variable === "__vite_ssr_export_default__") return "default";
  return /^__vi(te_ssr)?_import_\d+__$/.test(variable) ? "imports" : variable;
}

module.exports = { Baseline };
