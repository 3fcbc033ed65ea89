// Generated programs for tests and measurements.

/** Returns a program of `lineCount` lines, ten per function. */
export function generateProgram(lineCount: number): string {
  const generateFunction = (_: unknown, n: number): string => `fun sum${n}(limit) {
  var total = 0;
  for (var i = 0; i < limit; i = i + 1) {
    if (i > ${n}) total = total + i * 2;
    else total = total - 1;
  }
  return total;
}
print sum${n}(clock());

`;
  return Array.from({ length: lineCount / 10 }, generateFunction).join("");
}
