extern printd(x);
extern sin(x);
def binary : 1 (first second) second;
def sum(n) var total = 0 in (for i = 0, i < n in total = total + sin(i)) : total;
printd(if sum(2) < 1 then 0 else 1);
