# Arithmetic through user-defined operators, in the style of the LLVM tutorial.
extern printd(x);

def binary : 1 (a b) b;
def binary > 10 (a b) b < a;
def binary | 5 (a b) if a then 1 else if b then 1 else 0;
def unary - (v) 0 - v;

def converge(real imag steps creal cimag)
  if steps > 255 | real * real + imag * imag > 4 then steps
  else converge(real * real - imag * imag + creal, 2 * real * imag + cimag, steps + 1, creal, cimag);

def area(step)
  var total in
    (for y = -1.25, y < 1.25, step in
      for x = -2, x < 0.75, step in
        total = total + converge(x, y, 0, x, y)) :
    total;

printd(area(0.002));
