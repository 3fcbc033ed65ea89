"use strict";
// The parts of Lox's library that JavaScript has no single expression for.

function sort(list, isLess) {
  if (isLess) list.sort((a, b) => (isLess(a, b) ? -1 : isLess(b, a) ? 1 : 0));
  else list.sort((a, b) => (a < b ? -1 : b < a ? 1 : 0));
}

function remove(map, key) {
  const value = map.get(key) ?? null;
  map.delete(key);
  return value;
}
