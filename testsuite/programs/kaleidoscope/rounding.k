# Executables round without the instruction that `run` uses. `cos(0)` hides each number from the optimiser.
extern printd(x); extern floor(x); extern ceil(x); extern cos(x); extern pow(x y);
def both(x) printd(floor(x * cos(0))) + printd(ceil(x * cos(0)));

both(2.5);
# expect: 2.000000
# expect: 3.000000
both(0 - 3.5);
# expect: -4.000000
# expect: -3.000000
both(0.49999999999999994);
# expect: 0.000000
# expect: 1.000000
both(0 - 0.3);
# expect: -1.000000
# expect: -0.000000
both(0 * (0 - 1));
# expect: -0.000000
# expect: -0.000000
both(4503599627370495.5);
# expect: 4503599627370495.000000
# expect: 4503599627370496.000000
both(0 - 4503599627370497);
# expect: -4503599627370497.000000
# expect: -4503599627370497.000000
both(pow(10, 999));
# expect: inf
# expect: inf
