// Mocha root hooks that note which test is running and any error that kills Mocha, and that shuffle on request.
const { record, watchForFatalError, exitSoonAfter } = require("./journal.cjs");

const OUTCOMES = { passed: "pass", failed: "fail" };

// The constants of the MINSTD generator. A stored seed must always give the same order, so they never change.
const MULTIPLIER = 48271;
const MODULUS = 2147483647;

function generator(seed) {
  // A state of 0 would never change.
  let state = seed % MODULUS || MODULUS - 1;
  return () => (state = (state * MULTIPLIER) % MODULUS);
}

function shuffle(list, next) {
  for (let last = list.length - 1; last > 0; last--) {
    const other = next() % (last + 1);
    [list[last], list[other]] = [list[other], list[last]];
  }
}

function shuffleSuite(suite, next) {
  shuffle(suite.tests, next);
  shuffle(suite.suites, next);
  for (const inner of suite.suites) shuffleSuite(inner, next);
}

function recordTest(event, test) {
  record({ event, file: test.file, names: test.titlePath(), seen: OUTCOMES[test.state] });
}

const seed = process.env.FLAKELAB_SEED;
let haveTestsEnded = false;
let isMochaDone = false;

// While the tests run, Mocha fails one of them for an uncaught error. Afterwards it throws the error again.
watchForFatalError(() => haveTestsEnded);

// The last thing that Mocha does, after any global teardown, is to listen for the exit in order to set its code.
process.on("newListener", (event) => {
  if (event === "exit" && haveTestsEnded) isMochaDone = true;
});

// Unlike a root hook, this also runs when the filter has matched no test.
exports.mochaGlobalTeardown = () => {
  haveTestsEnded = true;
  exitSoonAfter(() => isMochaDone);
};

exports.mochaHooks = {
  beforeAll() {
    const rootSuite = this.test.parent;
    if (seed) shuffleSuite(rootSuite, generator(Number(seed)));
  },
  beforeEach() {
    recordTest("start", this.currentTest);
  },
  afterEach() {
    recordTest("end", this.currentTest);
  },
};
