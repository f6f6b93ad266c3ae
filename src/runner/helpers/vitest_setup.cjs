// A set-up file. Vitest runs it anew for each test file, while what it requires is loaded once in a worker.
require("./vitest_conditions.cjs").beforeFileLoads();
