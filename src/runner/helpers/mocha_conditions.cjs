// Applies an attempt's conditions in Mocha: a seed, an order, files that only load, delays, and the search for leaks.
//
// It is loaded before any of the project's files, and our reporter calls `applyTo` once they have all loaded.
const { currentAttempt } = require("./attempt.cjs");
const { realPathOf } = require("./callers.cjs");
const { mark } = require("./journal.cjs");
const { Lineup } = require("./lineup.cjs");
const { loadedModule } = require("./own_reporters.cjs");
const { seededRandom } = require("./random.cjs");

const MOCHA = /mocha[/]lib[/]mocha\.c?js$/;

const conditions = /** @type {import("./attempt.cjs").Conditions} */ (currentAttempt().conditions);
const leaks = conditions.watches_state ? new (require("./leaks.cjs").Leaks)(conditions).watch(globalThis) : undefined;
const onlyLoaded = new Set(conditions.loading.map(realPathOf));
// The hooks that those files have outside any group, which run for the tests of every file.
const theirHooks = new Set();

// Mocha runs a group's own tests before the groups within it.
const TREE = {
  childrenOf: (node) => node.tests && [...node.tests, ...node.suites],
  titleOf: (node) => node.title,
  fileOf: (test) => test.file ?? (test.parent ? TREE.fileOf(test.parent) : ""),
};

function watchFilesLoad(leaks) {
  const { prototype } = loadedModule(MOCHA);
  const { loadFilesAsync } = prototype;
  prototype.loadFilesAsync = function (...details) {
    let isOnlyLoaded = false;
    this.suite.on("pre-require", (_global, file) => {
      isOnlyLoaded = onlyLoaded.has(realPathOf(file));
      if (isOnlyLoaded) leaks.beforeOtherCode();
    });
    for (const event of ["beforeAll", "beforeEach"])
      this.suite.on(event, (hook) => isOnlyLoaded && theirHooks.add(hook));
    this.suite.on("post-require", () => isOnlyLoaded && leaks.beforeOwnCode());
    return loadFilesAsync.apply(this, details);
  };
}

function watchRootHooks(runner, lineup, leaks) {
  let hasTestEnded = false;
  const isWatched = (hook) => !hasTestEnded && theirHooks.has(hook);
  runner.on("hook", (hook) => isWatched(hook) && leaks.beforeOtherCode());
  runner.on("hook end", (hook) => isWatched(hook) && leaks.beforeOwnCode());
  runner.on("test end", (test) => (hasTestEnded ||= lineup.judged.has(test)));
}

// The filter goes by titles alone, which a test in another file may have too.
function dropStrangers(suite, lineup) {
  const ownFile = realPathOf(conditions.test.file);
  suite.tests = suite.tests.filter((test) => lineup.others.has(test) || realPathOf(TREE.fileOf(test)) === ownFile);
  for (const inner of suite.suites) dropStrangers(inner, lineup);
}

// A test that is to run after an inner group is run by a group of ours, which has no title and no hooks. The test stays
// in its own group's list as well, where hooks and `this.skip()` look for it.
function putInOrder(suite, lineup, postponed) {
  const children = lineup.sorted(TREE.childrenOf(suite));
  suite.tests = children.filter((child) => !child.tests);
  suite.suites = [];
  for (const child of children) {
    if (child.tests) {
      putInOrder(child, lineup, postponed);
      suite.suites.push(child);
    } else if (suite.suites.length > 0 && (lineup.judged.has(child) || lineup.others.has(child))) {
      postponed.add(child);
      suite.suites.push(Object.assign(new suite.constructor("", suite.ctx), { parent: suite, tests: [child] }));
    }
  }
}

function runInOrder(runner, lineup) {
  const postponed = new Set();
  putInOrder(runner.suite, lineup, postponed);
  const { runTests } = runner;
  runner.runTests = (suite, done) => {
    const tests = suite.tests.filter((test) => !(postponed.has(test) && test.parent === suite));
    return runTests.call(runner, Object.create(suite, { tests: { value: tests } }), done);
  };
}

// Gives the position that each test usually has.
function applyTo(runner) {
  const lineup = new Lineup(runner.suite, TREE, conditions);
  if (lineup.judged.size === 0) return undefined;
  if (conditions.others_run || onlyLoaded.size > 0) dropStrangers(runner.suite, lineup);
  if (conditions.others_run === "before") runInOrder(runner, lineup);
  if (leaks) {
    for (const event of ["suite", "test"]) runner.on(event, (node) => lineup.announce(node, leaks));
    watchRootHooks(runner, lineup, leaks);
  }
  mark("arranged");
  return new Map(lineup.entries.map(({ test }, position) => [test, position]));
}

if (conditions.random_seed !== null) Math.random = seededRandom(conditions.random_seed);
if (leaks) watchFilesLoad(leaks);
if (conditions.delay_plan) require("./delays.cjs").startDelays(conditions.delay_plan);

module.exports = { applyTo };
