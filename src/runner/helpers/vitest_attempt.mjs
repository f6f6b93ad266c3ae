// Makes Vitest run one attempt as flakelab asks. Options could say the same, but each version has others.
import attempts from "./attempt.cjs";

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

// A pool starts a worker for each core, and another when one has ended. A single file needs only the first.
function startNoSpareWorkers(config) {
  Object.assign(config, { minWorkers: 0, minThreads: 0, fileParallelism: true });
  for (const options of Object.values(config.poolOptions ?? {})) Object.assign(options, { minForks: 0, minThreads: 0 });
}

export function prepareAttempt(vitest) {
  const { file, shuffle_seed: seed } = attempts.currentAttempt();
  for (const config of configsOf(vitest)) config.retry = 0;
  if (seed !== undefined) setShuffleSeed(vitest, seed);

  // Vitest takes a file argument as a substring, which the paths of other files may hold too.
  const runFiles = vitest.runFiles.bind(vitest);
  vitest.runFiles = (found, ...others) => {
    const own = found.filter((specification) => pathOf(specification) === file);
    if (own.length === 1) startNoSpareWorkers(vitest.config);
    return runFiles(own.length > 0 ? own : found, ...others);
  };
}
