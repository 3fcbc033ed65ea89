extern printd(x);
def binary : 1 (a b) b;
printd(var a = 1, b = a + 1, c in a + b + c);          # expect: 3.000000
printd(var a = 1 in (var a = a + 1, a = a * 5 in a) + a);  # expect: 11.000000
printd(var a, b in (a = (b = 3)) + a + b);             # expect: 9.000000
printd(var a = 1 in a + (a = 10));                     # expect: 11.000000
def f(f) (f = f + 1) : f;
printd(f(1));                                          # expect: 2.000000
