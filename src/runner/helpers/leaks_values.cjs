// Watches one variable, object or collection. A watch is a function that lists what has changed since it was made.
const { inspect, types } = require("node:util");
const { withoutWarnings } = require("./shared_state.cjs");

const MOST_MEMBERS_FOLLOWED = 200;
// Every function has these, and reading the last two may throw.
const FIXED_ON_FUNCTIONS = ["length", "name", "arguments", "caller"];

// These are taken now, because a test may replace them.
const { getOwnPropertyDescriptor, getOwnPropertyNames, is: isSame } = Object;
const { defineProperty, deleteProperty } = Reflect;
const { stringify } = JSON;
const { getTime, setTime } = Date.prototype;

// How to list what a collection holds, and how to put that back in place. A Map's keys and values take turns.
const COLLECTIONS = [
  {
    holds: Array.isArray,
    list: (array) => Array.prototype.slice.call(array),
    fill: (array, items) => Object.assign(array, { length: 0 }, items, { length: items.length }),
    nameOf: (name, _items, index) => `${name}[${index}]`,
  },
  {
    holds: types.isMap,
    list: (map) => [...Map.prototype.entries.call(map)].flat(),
    fill: (map, items) => {
      Map.prototype.clear.call(map);
      for (let key = 0; key < items.length; key += 2) Map.prototype.set.call(map, items[key], items[key + 1]);
    },
    nameOf: (name, items, index) => {
      const key = items[index - 1];
      const hasPlainKey = index % 2 === 1 && ["string", "number"].includes(typeof key);
      return hasPlainKey ? `${name}.get(${stringify(key)})` : `${name}.entries()[${index >> 1}][${index % 2}]`;
    },
  },
  {
    holds: types.isSet,
    list: (set) => [...Set.prototype.values.call(set)],
    fill: (set, items) => {
      Set.prototype.clear.call(set);
      for (const item of items) Set.prototype.add.call(set, item);
    },
    nameOf: (name, _items, index) => `${name}.values()[${index}]`,
  },
  {
    holds: types.isDate,
    list: (date) => [getTime.call(date)],
    fill: (date, [time]) => setTime.call(date, time),
    nameOf: (name) => name,
  },
];

function isObject(value) {
  return typeof value === "function" || (typeof value === "object" && value !== null);
}

// Whether it is a mock function of Jest's or Vitest's.
function isMock(value) {
  return typeof value === "function" && !types.isProxy(value) && Object.hasOwn(value, "_isMockFunction");
}

function collectionOf(object) {
  return COLLECTIONS.find((collection) => collection.holds(object));
}

function show(value) {
  if (isMock(value)) return "a mock function";
  try {
    const options = { depth: 1, customInspect: false, showProxy: true, maxArrayLength: 8, breakLength: Infinity };
    return inspect(value, { ...options, compact: true });
  } catch {
    return undefined;
  }
}

function kindOf(...values) {
  return values.some((value) => typeof value === "function") ? "patch" : "global";
}

function watchVariable(name, read, write) {
  const before = read();
  return () => {
    const now = read();
    return isSame(now, before)
      ? []
      : [{ kind: kindOf(before, now), name, value: show(now), restore: () => write(before) }];
  };
}

function watchMock(name, mock) {
  const calls = mock.mock.calls.length;
  const implementation = mock.getMockImplementation();
  return () => {
    const differences = [];
    if (mock.getMockImplementation() !== implementation) {
      const restore = () => mock.mockImplementation(implementation);
      differences.push({ kind: "patch", name, value: "a mock function with another implementation", restore });
    }
    if (mock.mock.calls.length !== calls) {
      const restore = calls === 0 ? () => mock.mockClear() : undefined;
      differences.push({ kind: "global", name: `${name}.mock.calls`, value: show(mock.mock.calls), restore });
    }
    return differences;
  };
}

// Gives a watch of an array, a Map, a Set or a Date, and the members that are worth watching in their turn.
function watchCollection(name, object, { list, fill, nameOf }) {
  const before = list(object);
  const watch = () => {
    const now = list(object);
    if (now.length === before.length && now.every((item, index) => isSame(item, before[index]))) return [];
    return [{ kind: "global", name, value: show(object), restore: () => fill(object, before) }];
  };
  const followed = before.slice(0, MOST_MEMBERS_FOLLOWED);
  return {
    watch,
    members: followed.flatMap((value, index) =>
      isObject(value) ? [{ name: nameOf(name, before, index), value }] : [],
    ),
  };
}

/**
 * Gives a watch of an object's own properties, and their values.
 * @param {{ isWatched?: (key: string) => boolean, mayCallGetter?: (key: string) => boolean, hasLazyMembers?: boolean }} options
 *   With `hasLazyMembers`, a getter may turn itself into a value when it is first read.
 */
function watchProperties(name, object, options = {}) {
  const { isWatched = () => true, mayCallGetter = () => false, hasLazyMembers } = options;
  const fixed = typeof object === "function" ? FIXED_ON_FUNCTIONS : [];
  const keys = () => getOwnPropertyNames(object).filter((key) => isWatched(key) && !fixed.includes(key));
  const before = new Map(keys().map((key) => [key, propertyOf(object, key, mayCallGetter(key))]));
  const watch = () =>
    [...new Set([...before.keys(), ...keys()])].flatMap((key) => {
      const old = before.get(key);
      const descriptor = descriptorOf(object, key);
      if (hasLazyMembers && old?.descriptor.get && !descriptor?.get && !isMock(descriptor?.value)) return [];
      const now = propertyOf(object, key, Boolean(old?.isRead) && descriptor?.get === old?.descriptor.get);
      if (Boolean(old) === Boolean(now) && isSame(old?.value, now?.value)) return [];
      const isRestorable =
        !types.isModuleNamespaceObject(object) && (!descriptor || descriptor.configurable || descriptor.writable);
      return {
        kind: kindOf(old?.value, now?.value),
        name: memberName(name, key),
        value: now && show(now.value),
        isRemoved: !now,
        restore: isRestorable ? () => restoreProperty(object, key, old) : undefined,
      };
    });
  const members = [...before].map(([key, property]) => ({ key, name: memberName(name, key), value: property?.value }));
  return { watch, members: members.filter(({ value }) => isObject(value)) };
}

function descriptorOf(object, key) {
  try {
    return getOwnPropertyDescriptor(object, key);
  } catch {
    // It is an export that its module has not declared yet.
    return undefined;
  }
}

// Unless it `isRead`, a getter stands for its value.
function propertyOf(object, key, shouldCallGetter) {
  const descriptor = descriptorOf(object, key);
  if (!descriptor) return undefined;
  if (descriptor.get && shouldCallGetter) {
    try {
      const [value, again] = withoutWarnings(() => [object[key], object[key]]);
      if (isSame(value, again)) return { descriptor: descriptorOf(object, key) ?? descriptor, value, isRead: true };
    } catch {
      // Some of jsdom's globals throw unless the page has an origin.
    }
  }
  return { descriptor, value: descriptor.get ?? descriptor.value, isRead: false };
}

function restoreProperty(object, key, old) {
  if (!old) {
    deleteProperty(object, key);
    return;
  }
  defineProperty(object, key, old.descriptor);
  if (old.isRead && !isSame(object[key], old.value)) object[key] = old.value;
}

// What a module exports follows its path directly, as in `src/settings.js:currency`.
function memberName(name, key) {
  if (!/^[A-Za-z_$][\w$]*$/.test(key)) return `${name}[${stringify(key)}]`;
  return name.endsWith(":") ? name + key : `${name}.${key}`;
}

module.exports = { collectionOf, isMock, isObject, watchCollection, watchMock, watchProperties, watchVariable };
