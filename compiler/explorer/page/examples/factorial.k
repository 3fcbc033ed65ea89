# Every value is a double, so the machine code is short.
extern printd(x);

def factorial(n)
  if n < 2 then 1 else n * factorial(n - 1);

printd(factorial(5));
