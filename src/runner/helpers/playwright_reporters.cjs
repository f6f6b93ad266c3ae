// Loads the Playwright reporters that the project's script or config names.
const { dirname, resolve } = require("node:path");
const { existsSync } = require("node:fs");
const { loadDefault, loadDefaultAgain, loadReporters, scriptValues } = require("./own_reporters.cjs");

const BUILT_IN = "blob coverage dot failures github html json junit line list null perfetto".split(" ");

function entriesOf({ reporter = [] }) {
  return typeof reporter === "string" ? [[reporter]] : reporter;
}

// Older versions write the command's options into the config's own object, which then names flakelab's reporter.
function isOverwritten(entries) {
  return entries.some(([name]) => dirname(name) === __dirname);
}

async function configured(configFile) {
  if (!configFile) return [];
  let entries = entriesOf(await loadDefault(configFile));
  if (isOverwritten(entries)) entries = entriesOf(await loadDefaultAgain(configFile));
  if (isOverwritten(entries)) throw new Error("this version of Playwright overwrites them");
  return entries;
}

module.exports = ({ configFile }) => {
  const named = scriptValues("--reporter").pop()?.split(",");
  const configDir = configFile ? dirname(configFile) : process.cwd();
  const folder = named ? process.cwd() : configDir;
  const find = async () => {
    const entries = named?.map((name) => [name]) ?? (await configured(configFile));
    return entries.filter(([name]) => !BUILT_IN.includes(name));
  };
  return loadReporters(find, async (name, options) => {
    const file = resolve(folder, name);
    const Reporter = await loadDefault(require.resolve(existsSync(file) ? file : name, { paths: [folder] }));
    const reporter = new Reporter({ configDir, ...options });
    if (reporter.preprocess) throw new Error("its `preprocess` would come too late");
    return reporter;
  });
};
