function insert(tree, key) {
  if (tree === false) return { key, left: false, right: false };
  if (key < tree.key) return { key: tree.key, left: insert(tree.left, key), right: tree.right };
  return { key: tree.key, left: tree.left, right: insert(tree.right, key) };
}

function depths(tree, depth) {
  if (tree === false) return 0;
  return depth + depths(tree.left, depth + 1) + depths(tree.right, depth + 1);
}

function move(particle) {
  particle.x = particle.x + particle.speed * 0.01;
  particle.speed = particle.speed - particle.x * 0.01;
}

function main() {
  let seed = 1;
  let total = 0;
  for (let round = 0; round < 100; round++) {
    let tree = false;
    for (let i = 0; i < 5000; i++) {
      seed = (seed * 16807) % 2147483647;
      tree = insert(tree, seed);
    }
    total += depths(tree, 0);
  }
  console.log(total);

  const particles = Array.from({ length: 1000 }, (_, n) => ({ x: n + 0.5, speed: 0.5 }));
  for (let step = 0; step < 10000; step++) {
    for (const particle of particles) move(particle);
  }
  console.log(particles[999].x);
}

main();
