// Reaches the variables of the project's modules, and of the groups in the judged test's file.
//
// JavaScript has no way to name another module's variables, but the condition of a breakpoint is evaluated among them.
// So each module gets breakpoints that never stop, and whose conditions hand over a function that calls `eval` there.
const { runInThisContext } = require("node:vm");
const { projectFileOf } = require("./callers.cjs");

const ON_HIT = "__flakelab_hit__";
const INSPECTED = "__flakelab_inspected__";
const EVALUATE = "(__flakelab_code__) => eval(__flakelab_code__)";
const GET_EXPORTS = `() => (typeof __vite_ssr_exports__ === "object" ? __vite_ssr_exports__ : module.exports)`;

// V8 lists no more places for a breakpoint at a time.
const PLACES_PER_ANSWER = 1000;
// A module can be loaded anew, and a function can define many groups. But a breakpoint in a busy loop would be slow.
const MOST_HITS = 20;
const MOST_STEPS_TO_BEGINNING = 200;
// Runners wrap a module in a function, which ends so far before the script does at most.
const LENGTH_OF_WRAPPER_END = "}});".length;

/**
 * @typedef {{ file: string, names: string[], evaluate: (code: string) => any, getExports?: () => any }} Scope
 */

class Scopes {
  /** @type {Set<Scope>} A module comes after those that it has loaded. */
  found = new Set();
  breakpoints = [];

  /** `onLoaded` is called with the scope of each module whose last line has run. */
  constructor({ root, test }, onLoaded) {
    this.onLoaded = onLoaded;
    // Node can be built without the inspector. Only the state outside modules is compared then.
    if (!process.features.inspector) return;
    const testFile = projectFileOf(test.file, root);
    this.session = new (require("node:inspector").Session)();
    this.session.connect();
    this.session.on("Debugger.scriptParsed", ({ params: script }) => {
      const file = projectFileOf(script.url, root);
      if (file) this.watchModule(script, file);
      if (file && file === testFile) this.watchGroups(script, file);
    });
    // A `debugger` statement does nothing in a usual run.
    this.session.on("Debugger.paused", () => this.ask("Debugger.resume"));
    this.ask("Debugger.enable");
  }

  // Lets the breakpoints in a context reach this object. No test sees a global that is not enumerable.
  listenIn(global) {
    const value = (number, evaluate, getExports) => {
      const breakpoint = this.breakpoints[number];
      if (++breakpoint.hits === MOST_HITS) this.remove(breakpoint);
      breakpoint.onHit(evaluate, getExports);
    };
    Object.defineProperty(global, ON_HIT, { value, configurable: true });
  }

  // The groups are defined once tests run, and the functions that return from then on are tests.
  stopFindingGroups() {
    for (const breakpoint of this.breakpoints) {
      if (breakpoint.isForGroup) this.remove(breakpoint);
    }
  }

  watchModule(script, file) {
    const end = this.endOf(script);
    if (!end) return;
    let scope;
    // Vitest puts a module in a block, whose variables are out of reach by the end.
    this.breakAt(this.beginningOf(script, end), (evaluate, getExports) => {
      scope = { file, names: this.variablesAround(evaluate).flat(), evaluate, getExports };
      this.found.add(scope);
    });
    this.breakAt(end, () => {
      if (!this.found.delete(scope)) return;
      this.found.add(scope);
      this.onLoaded(scope);
    });
  }

  // Any function that returns while the file loads may be a group's.
  watchGroups(script, file) {
    const onHit = (evaluate) => this.found.add({ file, names: this.variablesAround(evaluate)[0] ?? [], evaluate });
    const end = this.endOf(script);
    let places = this.placesFrom(startOf(script));
    while (end && places.length > 0) {
      for (const place of places) {
        if (place.type === "return" && isBefore(place, end)) this.breakAt(place, onHit, { isForGroup: true });
      }
      places = places.length < PLACES_PER_ANSWER ? [] : this.placesFrom(justAfter(places.at(-1)));
    }
  }

  // Where the module's own code returns. Unless it is an ES module, the script around it returns after that.
  endOf({ scriptId, endLine, endColumn, isModule }) {
    const nearEnd =
      endColumn > 0
        ? { scriptId, lineNumber: endLine, columnNumber: Math.max(endColumn - LENGTH_OF_WRAPPER_END, 0) }
        : { scriptId, lineNumber: Math.max(endLine - 1, 0), columnNumber: 0 };
    return this.placesFrom(nearEnd).at(isModule ? -1 : -2);
  }

  // The first statement of the module's own code. It may come after some functions, or within a runner's wrapper.
  beginningOf(script, end) {
    let start = startOf(script);
    for (let step = 0; step < MOST_STEPS_TO_BEGINNING; step++) {
      const places = this.placesFrom(start, { restrictToFunction: true });
      const last = places.at(-1) ?? start;
      if (places.length === PLACES_PER_ANSWER || isSame(last, end)) return places[0];
      start = justAfter(isBefore(last, end) ? last : start);
    }
    return undefined;
  }

  placesFrom(start, options = {}) {
    return this.ask("Debugger.getPossibleBreakpoints", { start, ...options })?.locations ?? [];
  }

  breakAt(location, onHit, { isForGroup = false } = {}) {
    if (!location) return;
    const condition = `void ${ON_HIT}(${this.breakpoints.length}, ${EVALUATE}, ${GET_EXPORTS})`;
    const id = this.ask("Debugger.setBreakpoint", { location, condition })?.breakpointId;
    this.breakpoints.push({ id, onHit, isForGroup, hits: 0 });
  }

  remove(breakpoint) {
    if (breakpoint.id) this.ask("Debugger.removeBreakpoint", { breakpointId: breakpoint.id });
    breakpoint.id = undefined;
  }

  // The names in each scope around a function, from the innermost. V8 keeps only those that some function uses.
  variablesAround(closure) {
    Object.defineProperty(runInThisContext("globalThis"), INSPECTED, { value: closure, configurable: true });
    const inspected = this.ask("Runtime.evaluate", { expression: INSPECTED }).result;
    const list = this.propertiesOf(inspected).internalProperties.find(({ name }) => name === "[[Scopes]]");
    const scopes = this.propertiesOf(list.value).result.map((property) => property.value);
    const isLocal = (scope) => scope?.objectId && !["Global", "Script"].includes(scope.description);
    return scopes.filter(isLocal).map((scope) => this.propertiesOf(scope).result.map(({ name }) => name));
  }

  propertiesOf({ objectId }) {
    return this.ask("Runtime.getProperties", { objectId, ownProperties: true });
  }

  /**
   * The inspector of one's own thread answers at once. This gives nothing if it refuses.
   * @returns {any}
   */
  ask(method, parameters = {}) {
    let answer;
    this.session?.post(method, parameters, (_error, result) => (answer = result));
    return answer;
  }
}

// A context's global object goes by several identities, and each has what `listenIn` has put there.
function isGlobalObject(object) {
  return Object.hasOwn(object, ON_HIT);
}

function startOf({ scriptId, startLine }) {
  return { scriptId, lineNumber: startLine, columnNumber: 0 };
}

function justAfter({ scriptId, lineNumber, columnNumber }) {
  return { scriptId, lineNumber, columnNumber: columnNumber + 1 };
}

function isBefore(one, other) {
  return (one.lineNumber - other.lineNumber || one.columnNumber - other.columnNumber) < 0;
}

function isSame(one, other) {
  return !isBefore(one, other) && !isBefore(other, one);
}

module.exports = { Scopes, isGlobalObject };
