// Makes `Math.random` give the values that it gives under `node --random-seed`.
//
// Test runners draw too, for IDs and for sorting, and not equally often in each attempt. So they keep the real generator.
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const { callersOf, isOfTool } = require("./callers.cjs");
const { mark } = require("./journal.cjs");

// Finding out who draws takes microseconds. After so many draws, it is done only once for each turn of the test's code.
const DRAWS_CHECKED_ONE_BY_ONE = 10_000;

// A test may replace this with a fake.
const { queueMicrotask } = globalThis;

// V8 takes a signed number, and 0 for no seed. `javascript/node.rs` does the same sum.
function seedForV8(seed) {
  return seed | 0 || -(2 ** 31);
}

// Each context has a generator of its own, which reads V8's flag at its first draw.
function generatorFor(seed) {
  const draw = runInNewContext("Math.random");
  setFlagsFromString(`--random-seed=${seedForV8(seed)}`);
  let next = draw();
  setFlagsFromString("--random-seed=0");
  return () => {
    const value = next;
    next = draw();
    return value;
  };
}

// Gives a replacement for `Math.random`.
function seededRandom(seed) {
  const drawUnseeded = runInNewContext("Math.random");
  const drawSeeded = generatorFor(seed);
  let draws = 0;
  let isTurnOfTest = false;
  return function random() {
    if (isTurnOfTest) return drawSeeded();
    const callers = callersOf(random, 1);
    if (!callers || callers.some(isOfTool)) return drawUnseeded();
    draws++;
    if (draws === 1) mark("drawn");
    if (draws > DRAWS_CHECKED_ONE_BY_ONE) {
      isTurnOfTest = true;
      queueMicrotask(() => (isTurnOfTest = false));
    }
    return drawSeeded();
  };
}

module.exports = { seededRandom };
