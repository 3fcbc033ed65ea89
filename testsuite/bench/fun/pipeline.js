function total(numbers, k) {
  const scaled = numbers.map((n) => n * k + 1);
  const kept = scaled.filter((n) => n % 3 > 0);
  return kept.reduce((sum, n) => sum + n, 0);
}

function main() {
  const numbers = Array.from({ length: 2000 }, (_, n) => n);
  let sum = 0;
  for (let k = 0; k < 10000; k++) sum += total(numbers, k);
  console.log(sum);
}

main();
