extern printd(x);
extern odd(n);
extern unused(a b c);
def even(n) if n < 1 then 1 else odd(n - 1);
printd(even(7));                  # expect: 0.000000
def odd(k) if k < 1 then 0 else even(k - 1);
extern odd(again);
# A definition replaces the library's function, even for earlier calls.
extern sin(a b);
printd(sin(2, 3));                # expect: 6.000000
def sin(a b) a * b;
def main() 4;
printd(main());                   # expect: 4.000000
