extern printd(x);
def binary : 1 (a b) b;

def fib(n)
  if n < 2 then
    n
  else
    fib(n - 1) + fib(n - 2);

def total(last)
  var sum = 0 in
    (for i = 1, i < last in
      sum = sum + fib(i)) :
    sum;

printd(total(6));
