// Applies an attempt's conditions to a Jest test file: a random seed, an order, delays, and the search for leaks.
const vm = require("node:vm");
const { dropListeners, listenToNextFile } = require("./jest_circus.cjs");
const { mark } = require("./journal.cjs");
const { Lineup } = require("./lineup.cjs");
const { seededRandom } = require("./random.cjs");

// Each environment makes a context with a `Math` of its own, before any set-up file runs. Gives a function that undoes this.
function onEachContext(action) {
  const { createContext } = vm;
  vm.createContext = (...details) => {
    const context = createContext(...details);
    action(vm.runInContext("globalThis", context));
    return context;
  };
  return () => (vm.createContext = createContext);
}

class FileRun {
  /** The children of each group as they were defined. */
  usualChildren = new Map();
  /** The concurrent tests that have been made to wait for their turn. */
  madeSerial = new Set();

  constructor(file, conditions, leaks) {
    this.tree = { childrenOf: (node) => node.children, titleOf: (node) => node.name, fileOf: () => file };
    this.conditions = conditions;
    this.leaks = leaks;
  }

  handle(event, state) {
    // A config may ask for a shuffle, which would undo the order.
    if (event.name === "add_test" && this.conditions.others_run === "before") state.randomize = false;
    if (event.name === "run_start") this.lineUp(state.rootDescribeBlock);
    if (event.name === "run_describe_start") this.announce(event.describeBlock);
    if (event.name === "test_start") {
      // From here on, being concurrent only decides which hooks run.
      if (this.madeSerial.has(event.test)) event.test.concurrent = true;
      this.announce(event.test);
    }
    // Tests with one title are told apart by their order in the report.
    if (event.name === "run_finish") this.usualChildren.forEach((children, group) => (group.children = children));
  }

  announce(node) {
    if (this.leaks) this.lineup?.announce(node, this.leaks);
  }

  lineUp(root) {
    const lineup = new Lineup(root, this.tree, this.conditions);
    this.lineup = lineup;
    if (lineup.judged.size === 0) return;
    if (this.conditions.others_run === "before") this.putInOrder(root, lineup);
    if (this.conditions.others_run === "beside") skipUnlessConcurrent(lineup);
    mark("arranged");
  }

  putInOrder(node, lineup) {
    if (node.children) {
      this.usualChildren.set(node, node.children);
      node.children = lineup.sorted(node.children);
      for (const child of node.children) this.putInOrder(child, lineup);
    } else if (node.concurrent) {
      node.concurrent = false;
      this.madeSerial.add(node);
    }
  }
}

// Every version of Jest runs the concurrent tests of one group together.
function skipUnlessConcurrent(lineup) {
  for (const test of lineup.otherTests()) {
    const { own, other } = lineup.fork(test);
    if (!own.concurrent || !other.concurrent) test.mode = "skip";
  }
}

/**
 * Gives a function to call once the file has run.
 * @param {import("./attempt.cjs").Conditions} conditions
 */
function applyToNextFile(test, conditions) {
  const random = conditions.random_seed === null ? undefined : seededRandom(conditions.random_seed);
  const leaks = conditions.watches_state ? new (require("./leaks.cjs").Leaks)(conditions) : undefined;
  const stopDelays = conditions.delay_plan ? require("./delays.cjs").startDelays(conditions.delay_plan) : undefined;
  const stopWatchingContexts = onEachContext((global) => {
    if (random) global.Math.random = random;
    leaks?.scopes.listenIn(global);
  });
  if (conditions.others_run || leaks) {
    listenToNextFile(test.context.config, (environment, file) => {
      leaks?.watch(environment.global);
      const run = new FileRun(file, conditions, leaks);
      return (event, state) => run.handle(event, state);
    });
  }
  return () => {
    stopWatchingContexts();
    stopDelays?.();
    dropListeners();
  };
}

module.exports = { applyToNextFile };
