# Recursive calls.
extern printd(x);

def fib(n) if n < 2 then n else fib(n - 1) + fib(n - 2);

printd(fib(40));
