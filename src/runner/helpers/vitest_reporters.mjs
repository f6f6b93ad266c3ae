// Loads the Vitest reporters that the project's script or config names.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import own from "./own_reporters.cjs";

const BUILT_IN =
  "agent basic blob default dot github-actions hanging-process html json junit minimal tap tap-flat tree verbose".split(
    " ",
  );

// A config may hold a reporter itself in place of its name.
function find(config) {
  const named = own.scriptValues("--reporter", "--reporters");
  const configured = [config.reporters ?? []].flat().map((entry) => [entry].flat());
  const entryOf = (name) => [
    name.startsWith(".") ? resolve(name) : name,
    configured.find(([other]) => other === name)?.[1],
  ];
  const entries = named.length > 0 ? named.map(entryOf) : configured;
  return entries.filter(([name]) => !BUILT_IN.includes(name));
}

// A reporter may look up its file in `outputFile`, which flakelab has replaced.
function restoreOutputFile(vitest, config, name) {
  const configured = typeof config.outputFile === "string" ? config.outputFile : undefined;
  const file = own.scriptValues("--outputFile", `--outputFile.${name}`).pop() ?? configured;
  if (file) vitest.config.outputFile[name] = file;
}

// Vitest 5 writes flakelab's reporters into Vite's copy of the config, so there the file is read once more.
async function configAsWritten(vitest) {
  const { test = {}, configFile, mode, root } = (vitest.vite ?? vitest.server).config;
  if (test.reporters !== vitest.config.reporters) return test;
  if (!configFile) return {};
  const vitePath = createRequire(realpathSync(process.argv[1])).resolve("vite");
  const { loadConfigFromFile } = await import(pathToFileURL(vitePath).href);
  const loaded = await loadConfigFromFile({ command: "serve", mode }, configFile, root);
  return loaded.config.test ?? {};
}

// Vitest 2 and earlier have other names for Vite and for `import`.
export default async function (vitest) {
  let config;
  const findInConfig = async () => {
    config = await configAsWritten(vitest);
    return find(config);
  };
  const load = async (name, options) => {
    if (typeof name !== "string") return name;
    restoreOutputFile(vitest, config, name);
    const loaded = await (vitest.import ? vitest.import(name) : vitest.runner.executeId(name));
    return new loaded.default(options);
  };
  const kept = await own.loadReporters(findInConfig, load);
  return kept.map(({ reporter }) => reporter);
}
