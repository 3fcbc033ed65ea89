# Newton's method, in a language with no division
# until the program defines one.
extern printd(x);

def binary : 1 (first second) second;

def reciprocal(x)
  var r = 0.01 in
    (for i = 1, i < 12 in r = r * (2 - x * r)) : r;

def binary / 40 (a b) a * reciprocal(b);

def root(x)
  var guess = x in
    (for i = 1, i < 5 in guess = (guess + x / guess) * 0.5) : guess;

printd(root(2));
