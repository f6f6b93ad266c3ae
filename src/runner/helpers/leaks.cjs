// Finds what other tests have left behind for the judged one, and restores it on request. `session/state.rs` has the
// protocol.
//
// The state is noted where the other tests' code begins, and compared where the judged test's own goes on. A hook that
// both share lies outside that stretch, so its work is never taken for a leak.
const { rmSync, writeFileSync } = require("node:fs");
const { watchBackgroundWork } = require("./leaks_background.cjs");
const { Baseline } = require("./leaks_objects.cjs");
const { keepFiles, watchEnvironment } = require("./leaks_process.cjs");
const { Scopes } = require("./leaks_scopes.cjs");

/**
 * One change. It has no `restore` if it cannot be undone.
 * @typedef {{ kind: string, name: string, value?: string, isRemoved?: boolean, restore?: () => void }} Difference
 */

const MOST_REPORTED = 200;
const LONGEST_VALUE = 80;
// A shorter value of an environment variable, such as `1`, turns up in other values by chance.
const SHORTEST_SECRET = 8;

// These are taken now, because a test may change them.
const { stringify } = JSON;
const { FLAKELAB_STATE_REPORT: reportFile = "", FLAKELAB_RESTORE: restoreList = "" } = process.env;
const toRestore = new Set(restoreList.split("\n"));

class Leaks {
  /** The line of the report for each `KIND:NAME`. */
  reported = new Map();
  hasMissedSome = false;
  /** It is set while the other tests' code runs. */
  snapshot;

  /**
   * Make this before the project's code is loaded.
   * @param {import("./attempt.cjs").Conditions} conditions
   */
  constructor(conditions) {
    this.root = conditions.root;
    // A module that the other tests are the first to load is noted as soon as it has loaded.
    this.scopes = new Scopes(conditions, (scope) => this.snapshot?.baseline.watchScope(scope));
  }

  /**
   * @param {any} global The tests' `globalThis`, with what the runtime and the runner put there.
   * @param {any[]} ofRunner The runner's objects that a test can reach, which are not looked into.
   */
  watch(global, ofRunner = []) {
    this.global = global;
    this.ofRunner = ofRunner;
    this.builtInNames = new Set(Object.getOwnPropertyNames(global));
    this.scopes.listenIn(global);
    return this;
  }

  beforeOtherCode() {
    if (this.snapshot) return;
    this.hasMissedSome ||= !safely(() => (this.snapshot = this.takeSnapshot()));
  }

  beforeOwnCode() {
    const { snapshot } = this;
    this.snapshot = undefined;
    if (snapshot) this.hasMissedSome ||= !safely(() => this.compare(snapshot));
    safely(() => this.writeReport());
  }

  writeReport() {
    // Without a report, flakelab knows that the state was not compared.
    if (this.hasMissedSome) rmSync(reportFile, { force: true });
    else writeFileSync(reportFile, [...this.reported.values()].slice(0, MOST_REPORTED).join(""));
  }

  takeSnapshot() {
    this.scopes.stopFindingGroups();
    const baseline = new Baseline([...(this.ofRunner ?? []), ...Object.values(require.cache), require.cache]);
    baseline.watchGlobals(this.global, this.builtInNames);
    for (const scope of this.scopes.found) baseline.watchScope(scope);
    const watches = [
      watchEnvironment(this.testProcess()),
      () => baseline.differences(),
      watchBackgroundWork(this.root),
    ];
    return { baseline, watches, restoreFiles: keepFiles([...toRestore]) };
  }

  testProcess() {
    return this.global.process ?? process;
  }

  compare({ watches, restoreFiles }) {
    const variables = [...Object.values(process.env), ...Object.values(this.testProcess().env)];
    const secrets = variables.filter((value) => value?.length >= SHORTEST_SECRET);
    for (const { kind, name, value, isRemoved = false, restore } of watches.flatMap((watch) => watch())) {
      const state = `${kind}:${name}`;
      const shown = value && (kind === "folder" ? value : shorten(value, secrets));
      const fields = { kind, name, value: shown, is_removed: isRemoved, can_restore: Boolean(restore) };
      if (!this.reported.has(state)) this.reported.set(state, `${stringify(fields)}\n`);
      if (restore && toRestore.has(state)) safely(restore);
    }
    safely(restoreFiles);
  }
}

// The beginning of a value, or nothing if it holds that of an environment variable.
function shorten(value, secrets) {
  if (secrets.some((secret) => value.includes(secret))) return undefined;
  const characters = [...value.split("\n")[0]];
  return characters.length > LONGEST_VALUE
    ? `${characters.slice(0, LONGEST_VALUE - 1).join("")}…`
    : characters.join("");
}

// Looking at the state must never fail a test. Gives whether the action has ended well.
function safely(action) {
  try {
    action();
    return true;
  } catch (error) {
    process.stderr.write(`flakelab could not compare or restore some state: ${error}\n`);
    return false;
  }
}

module.exports = { Leaks };
