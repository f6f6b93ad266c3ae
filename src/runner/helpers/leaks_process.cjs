// The state of a test's process that lies outside JavaScript: its variables, its folder and its files.
const { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { dirname, join } = require("node:path");

const OF_RUNNERS = /^(FLAKELAB_|JEST_WORKER_ID$|VITEST_(WORKER|POOL)_ID$)/;
const TEMP_FOLDER = "$TMPDIR/";

// These are taken now, because a test may replace them.
const cwd = process.cwd.bind(process);
const chdir = process.chdir.bind(process);
const tempFolder = tmpdir();

/**
 * Notes the variables and the working folder, and gives a function that lists their changes. Jest gives the tests a
 * `process` of their own, and a test may replace its `env` as a whole.
 * @returns {() => import("./leaks.cjs").Difference[]}
 */
function watchEnvironment(testProcess) {
  const before = { ...testProcess.env };
  const folder = cwd();
  return () => {
    const { env } = testProcess;
    const names = [...new Set([...Object.keys(before), ...Object.keys(env)])];
    const changed = names.filter((name) => env[name] !== before[name] && !OF_RUNNERS.test(name));
    const variables = changed.map((name) => ({
      kind: "variable",
      name,
      isRemoved: !(name in env),
      restore: () => (name in before ? (env[name] = before[name]) : delete env[name]),
    }));
    const value = currentFolder();
    return value === folder
      ? variables
      : [...variables, { kind: "folder", name: "cwd", value, restore: () => chdir(folder) }];
  };
}

function currentFolder() {
  try {
    return cwd();
  } catch {
    // The folder has been removed.
    return undefined;
  }
}

// Keeps the content or the absence of each `file:PATH` among `states`. Gives a function that puts them back.
function keepFiles(states) {
  const names = states.filter((state) => state.startsWith("file:")).map((state) => state.slice("file:".length));
  const paths = names.map((name) =>
    name.startsWith(TEMP_FOLDER) ? join(tempFolder, name.slice(TEMP_FOLDER.length)) : name,
  );
  const restorers = paths.map(keepFile);
  return () => restorers.forEach((restore) => restore());
}

function keepFile(path) {
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status) return () => rmSync(path, { recursive: true, force: true });
  if (status.isDirectory()) return () => mkdirSync(path, { recursive: true });
  if (!status.isFile()) return () => {};
  const content = readFileSync(path);
  return () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: status.mode });
  };
}

module.exports = { keepFiles, watchEnvironment };
