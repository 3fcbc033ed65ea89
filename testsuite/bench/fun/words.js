function main() {
  const letters = "etaoinshrdlu";
  let seed = 1;
  const tally = new Map();
  let distinct = 0;
  for (let line = 0; line < 20000; line++) {
    const words = [];
    for (let w = 0; w < 50; w++) {
      let word = "";
      for (let c = 0; c < 1 + (w % 5); c++) {
        seed = (seed * 16807) % 2147483647;
        word += letters[seed % 12];
      }
      words.push(word);
    }
    for (const word of words.join(" ").split(" ")) {
      if (tally.get(word)) {
        tally.set(word, tally.get(word) + 1);
      } else {
        tally.set(word, 1);
        distinct++;
      }
    }
  }
  console.log(distinct, tally.get("tea"));
}

main();
