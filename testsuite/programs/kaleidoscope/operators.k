extern printd(x);
def unary-(x) 0 - x;
def unary^(x) x * x;
def binary^ 50.9 (x n) if n < 1 then 1 else x * x ^ (n - 1);
def binary_(a b) a * 10 + b;
extern binary& 5 (a b);
def both(a b) a & b;
def binary& 5 (a b) if a then b else 0;
printd(-^3);                      # expect: -9.000000
printd(2 * 2 ^ 3 ^ 2);            # expect: 128.000000
printd(1 + 2 _ 3 * 2);            # expect: 27.000000
printd(both(1, 7));               # expect: 7.000000
printd(0 & printd(1));            # expect: 1.000000
                                  # expect: 0.000000
def binary= 9 (a b) 1 - (a < b) - (b < a);
printd(var x = 2 in (x = 3) + x); # expect: 2.000000
