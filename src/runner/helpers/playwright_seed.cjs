// Seeds `Math.random` in Playwright's workers, where the tests' own code runs. Pages in the browser keep theirs.
const { currentAttempt } = require("./attempt.cjs");
const { seededRandom } = require("./random.cjs");

const OPTION = ` --require=${JSON.stringify(__filename)}`;

// Our reporter calls this before the first worker starts.
function seedWorkers() {
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS ?? "") + OPTION;
}

if (process.env.NODE_OPTIONS?.includes(OPTION)) {
  // The programs that a test starts are left alone.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(OPTION, "");
  const seed = currentAttempt().conditions?.random_seed;
  if (typeof seed === "number") Math.random = seededRandom(seed);
}

module.exports = { seedWorkers };
