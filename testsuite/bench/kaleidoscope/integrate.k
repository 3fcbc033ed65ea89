# Loops, mutable variables and the library: Simpson's rule over a family of curves.
extern printd(x);
extern sqrt(x);
extern sin(x);

def binary : 1 (a b) b;

def curve(x k) sqrt(1 + k * x * x) * (x * (x * (x - 2) + 3) - k);

def simpson(k width)
  var sum in
    (for x = 0, x + width * 1.5 < 1, width in
      sum = sum + curve(x, k) + 4 * curve(x + width * 0.5, k) + curve(x + width, k)) :
    sum * width;

def family(count)
  var total in
    (for k = 1, k < count in total = total + sin(k) * simpson(k, 0.0001)) : total;

printd(family(4000));
