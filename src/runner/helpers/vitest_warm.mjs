// Keeps Vitest and its transformed modules, and has it run the test once for each attempt.
//
// No test runs in this process. Each attempt gets a new pool, and so a new worker, as it does in a fresh Vitest.
import channels from "node:diagnostics_channel";
import { mkdirSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import attempts from "./attempt.cjs";
import {
  projectOf,
  projectsOf,
  setConditions,
  setNamePattern,
  setShuffleSeed,
  usesBrowser,
} from "./vitest_attempt.mjs";

// Before Vitest 1, a config need not name a pool.
const USUAL_POOLS = [undefined, "forks", "threads", "child_process", "vmForks", "vmThreads"];

// Why attempts at a file under one Vitest might not be like attempts under fresh ones.
function obstacle(vitest, specification) {
  const { config } = projectOf(specification) ?? vitest;
  const hasGlobalSetup = [vitest.config, config].some(({ globalSetup = [] }) => globalSetup.length > 0);
  if (hasGlobalSetup) return "Vitest has a global set-up, which runs only once in a process";
  if (usesBrowser(config)) return "Vitest has a browser, which may keep state";
  // Before Vitest 2.1, there is no telling which pool these options choose for a file.
  const mayHaveOtherPool = !specification.pool && (config.poolMatchGlobs?.length > 0 || config.typecheck?.enabled);
  if (mayHaveOtherPool || !USUAL_POOLS.includes(specification.pool ?? config.pool)) {
    return "Vitest has a custom pool or a type checker, which may keep state";
  }
  const isShuffled = vitest.config.sequence.shuffle || config.sequence.shuffle;
  if (isShuffled) return "Vitest has a seed for its shuffle, which it draws only once in a process";
  return undefined;
}

// Vite starts its compiler's process for the first TypeScript file. Later, that would count as left by the test.
async function startCompiler(vitest) {
  const file = join(attempts.cacheFolder, "warm-up.ts");
  writeFileSync(file, "export const isWarm: boolean = true;\n");
  // If this fails, the warm process is only replaced more often.
  await (vitest.import ? vitest.import(file) : vitest.runner.executeId(file)).catch(() => {});
}

// Vitest notes each file's result under `node_modules`, which would count as a change that the test made.
function stopCachingResults({ cache }) {
  const skip = async () => {};
  // Vitest 5 renamed this.
  if (cache._update) cache._update = skip;
  else cache.results.writeToCache = skip;
}

// Vitest hands transformed modules to its workers in the temp folder, which flakelab empties between attempts. So they
// are kept elsewhere, behind links that exist only during an attempt.
class ModuleFolders {
  store = join(attempts.cacheFolder, "modules");

  constructor(vitest) {
    const paths = [vitest._tmpDir, ...projectsOf(vitest).map((project) => project.tmpDir)];
    this.links = [...new Set(paths.filter(Boolean))];
    rmSync(this.store, { recursive: true, force: true });
  }

  link() {
    this.links.forEach((link, number) => {
      const folder = join(this.store, String(number));
      mkdirSync(folder, { recursive: true });
      symlinkSync(folder, link);
    });
  }

  unlink() {
    this.links.forEach((link) => unlinkSync(link));
  }
}

// Each pool of Vitest 5 starts a process that ends its workers if Vitest dies. flakelab's sandbox does that too, and
// would count the process as left by the test. Gives a function that waits until all so far have ended.
function endWatchdogs() {
  const exits = [];
  channels.subscribe?.("child_process", (/** @type {any} */ { process: child }) => {
    child.once("spawn", () => {
      if (!child.spawnargs.at(-1).endsWith("/dist/workers/watchdog.js")) return;
      exits.push(new Promise((resolve) => child.once("exit", resolve)));
      child.ref();
      child.kill("SIGKILL");
    });
  });
  return () => Promise.all(exits.splice(0));
}

function hasFailedTest(task) {
  return task.tasks ? task.tasks.some(hasFailedTest) : task.result?.state === "fail";
}

// After any other ending, the exit code is part of the evidence. So Vitest ends as a fresh one would have.
function hasEndedPlainly({ state }) {
  return state.getUnhandledErrors().length === 0 && (!process.exitCode || state.getFiles().some(hasFailedTest));
}

async function serve(vitest, runFiles) {
  await startCompiler(vitest);
  stopCachingResults(vitest);
  const moduleFolders = new ModuleFolders(vitest);
  const waitForWatchdogs = endWatchdogs();
  const requests = new attempts.Requests();
  let results;
  for (let attempt = requests.next(); attempt; attempt = requests.next()) {
    process.exitCode = undefined;
    setNamePattern(vitest, attempt.name_pattern);
    setShuffleSeed(vitest, attempt.shuffle_seed);
    setConditions(vitest, attempt.conditions);
    moduleFolders.link();
    results = await runFiles();
    if (!hasEndedPlainly(vitest)) break;
    await vitest.pool?.close?.();
    vitest.pool = undefined;
    await waitForWatchdogs();
    moduleFolders.unlink();
  }
  return results;
}

export function stayWarm(vitest) {
  const runFiles = vitest.runFiles.bind(vitest);
  vitest.runFiles = (specifications, ...others) => {
    const reason = specifications.map((specification) => obstacle(vitest, specification)).find(Boolean);
    return reason ? attempts.refuseToServe(reason) : serve(vitest, () => runFiles(specifications, ...others));
  };
}
