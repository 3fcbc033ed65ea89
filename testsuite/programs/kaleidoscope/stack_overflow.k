extern printd(x);
def down(n) down(n + 1);          # expect runtime error: Stack overflow.
printd(1);                        # expect: 1.000000
down(0);
