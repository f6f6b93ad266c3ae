// Makes Vitest run one attempt as flakelab asks. Options could say the same, but each version has others.
import { fileURLToPath } from "node:url";
import attempts from "./attempt.cjs";

const SETUP_FILE = fileURLToPath(new URL("vitest_setup.cjs", import.meta.url));

// Vitest 0.29 and earlier have no projects.
export function projectsOf(vitest) {
  return vitest.projects ?? [vitest];
}

// Before Vitest 2, a file to run is its path, or a pair of its project and its path.
export function pathOf(specification) {
  return typeof specification === "string" ? specification : (specification.moduleId ?? specification[1]);
}

export function projectOf(specification) {
  return typeof specification === "string" ? undefined : (specification.project ?? specification[0]);
}

export function configsOf(vitest) {
  return [vitest.config, ...projectsOf(vitest).map((project) => project.config)];
}

export function setShuffleSeed(vitest, seed) {
  for (const { sequence } of configsOf(vitest)) {
    sequence.shuffle = seed !== undefined;
    sequence.seed = seed ?? sequence.seed;
  }
}

export function setNamePattern(vitest, pattern) {
  for (const config of [...configsOf(vitest), vitest.configOverride ?? {}])
    config.testNamePattern = new RegExp(pattern);
}

// How each config ran its set-up files before ours was added.
const ownSetups = new WeakMap();

// Conditions are applied within the worker, by a set-up file that comes before the project's own.
export function setConditions(vitest, conditions) {
  for (const config of configsOf(vitest)) {
    if (!ownSetups.has(config)) ownSetups.set(config, { files: config.setupFiles, order: config.sequence.setupFiles });
    const { files, order } = ownSetups.get(config);
    const isWanted = conditions && !usesBrowser(config);
    config.setupFiles = isWanted ? [SETUP_FILE, ...files] : files;
    config.sequence.setupFiles = isWanted ? "list" : order;
  }
  if (conditions) projectsOf(vitest).forEach(allowSetupFile);
}

// For an environment such as jsdom, Vite serves a file from outside the project only if it is listed.
function allowSetupFile(project) {
  const { allow } = (project.vite ?? project.server).config.server.fs;
  if (!allow.includes(SETUP_FILE)) allow.push(SETUP_FILE);
}

export function usesBrowser(config) {
  return config.browser === true || Boolean(config.browser?.enabled);
}

// Without isolation, files share a worker if there is only one.
function runInOneWorker(vitest, files) {
  for (const config of configsOf(vitest)) {
    Object.assign(config, { minWorkers: 1, maxWorkers: 1, minThreads: 1, maxThreads: 1, fileParallelism: false });
  }
  const { sequence } = vitest.config;
  sequence.sequencer = class extends sequence.sequencer {
    sort(found) {
      return [...found].sort((one, other) => files.indexOf(pathOf(one)) - files.indexOf(pathOf(other)));
    }
  };
}

// A pool starts a worker for each core, and another when one has ended. A single file needs only the first.
function startNoSpareWorkers(config) {
  Object.assign(config, { minWorkers: 0, minThreads: 0, fileParallelism: true });
  for (const options of Object.values(config.poolOptions ?? {})) Object.assign(options, { minForks: 0, minThreads: 0 });
}

export function prepareAttempt(vitest) {
  const { file, shuffle_seed: seed, conditions } = attempts.currentAttempt();
  for (const config of configsOf(vitest)) config.retry = 0;
  if (seed !== undefined || conditions?.others_run === "before") setShuffleSeed(vitest, seed);
  if (conditions) setConditions(vitest, conditions);
  const files = conditions && conditions.files.length > 1 ? conditions.files : [file];
  if (files.length > 1) runInOneWorker(vitest, files);

  // Vitest takes a file argument as a substring, which the paths of other files may hold too.
  const runFiles = vitest.runFiles.bind(vitest);
  vitest.runFiles = (found, ...others) => {
    const own = found.filter((specification) => files.includes(pathOf(specification)));
    if (own.length === 1) startNoSpareWorkers(vitest.config);
    return runFiles(own.length > 0 ? own : found, ...others);
  };
}
