function sort(xs, low, high) {
  const pivot = xs[Math.floor((low + high) / 2)];
  let i = low;
  let j = high;
  while (i <= j) {
    while (xs[i] < pivot) i++;
    while (xs[j] > pivot) j--;
    if (i <= j) {
      const held = xs[i];
      xs[i] = xs[j];
      xs[j] = held;
      i++;
      j--;
    }
  }
  if (low < j) sort(xs, low, j);
  if (i < high) sort(xs, i, high);
}

function main() {
  let seed = 1;
  const xs = [];
  for (let i = 0; i < 2000000; i++) {
    seed = (seed * 16807) % 2147483647;
    xs.push(seed);
  }
  sort(xs, 0, xs.length - 1);
  console.log(xs[0], xs[1000000], xs[1999999]);
}

main();
