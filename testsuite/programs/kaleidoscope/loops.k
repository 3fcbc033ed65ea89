extern printd(x);
extern putchard(c);
def binary : 1 (a b) b;
def digit(n) putchard(48 + n);
(for i = 1, i < 3 in digit(i)) : putchard(10);                # expect: 123
(for i = 9, 0 in digit(i)) : putchard(10);                    # expect: 9
(for i = 0, i < 6 in digit(i) : i = i + 2) : putchard(10);    # expect: 036
# The body, then the step, then the test.
(for i = 0, digit(3), digit(2) in digit(1)) : putchard(10);   # expect: 123
var i = 5 in (for i = i + 1, 0 in digit(i)) : digit(i) : putchard(10);  # expect: 65
printd(for i = 1, 0 in 7);                                    # expect: 0.000000
