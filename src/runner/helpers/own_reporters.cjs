// What the helpers need to keep a project's own reporters running in a whole run, since one may fail `npm test`.
//
// flakelab's reporter options replace those of the script and of the config. So each helper looks up what they named,
// loads the reporters that are not built in, and passes its framework's events on to them.
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { record } = require("./journal.cjs");

// The options that the script gives its framework, with their values, as the shell has expanded them.
const scriptOptions = (process.env.FLAKELAB_SCRIPT_OPTIONS ?? "").split("\n").filter(Boolean);

// The values that the script gives to an option with any of these names.
function scriptValues(...names) {
  const values = [];
  let option = "";
  for (const word of scriptOptions) {
    const parts = /^(-[^=]*)(?:=(.*))?$/.exec(word);
    if (parts) option = parts[1];
    const value = parts ? parts[2] : word;
    if (value !== undefined && names.includes(option)) values.push(value);
  }
  return values;
}

// A module of the very copy of the framework that is running, wherever the package manager has put it.
function loadedModule(pattern) {
  const path = Object.keys(require.cache).find((path) => pattern.test(path));
  if (!path) throw new Error("this version of the framework is laid out in an unknown way");
  return require(path);
}

// A reporter that does not run might have failed the command, so this makes the run unknown.
function recordNotKept(what, error) {
  const reason = String(error?.message ?? error).split("\n")[0];
  record({ event: "error", message: `${what} could not be kept running: ${reason}` });
}

function recordObjection(name, reason) {
  record({ event: "error", message: `the reporter ${name} failed the run: ${reason}` });
}

// `find` gives pairs of a name and its options, and `load` makes a reporter of each. Returns each with its name.
async function loadReporters(find, load) {
  const kept = [];
  try {
    for (const [name, options] of await find()) {
      try {
        kept.push({ name, reporter: await load(name, options ?? {}) });
      } catch (error) {
        recordNotKept(`the reporter ${name}`, error);
      }
    }
  } catch (error) {
    recordNotKept("any reporters that the config names", error);
  }
  return kept;
}

// Whether Node takes the file for an ES module.
function isModule(path) {
  if (/\.[cm][jt]s$/.test(path)) return /\.m[jt]s$/.test(path);
  let folder = dirname(path);
  while (!existsSync(join(folder, "package.json"))) {
    if (folder === dirname(folder)) return false;
    folder = dirname(folder);
  }
  return require(join(folder, "package.json")).type === "module";
}

// Loads a file by its own module system, as that is where a framework's compiler expects it.
async function loadDefault(path, query = "") {
  const loaded = isModule(path) ? await import(pathToFileURL(path).href + query) : require(path);
  return loaded?.default ?? loaded;
}

// Runs a file a second time, which gives what it exports as that was at first.
function loadDefaultAgain(path) {
  delete require.cache[path];
  return loadDefault(path, "?again");
}

module.exports = {
  scriptOptions,
  scriptValues,
  loadedModule,
  loadDefault,
  loadDefaultAgain,
  loadReporters,
  recordNotKept,
  recordObjection,
};
