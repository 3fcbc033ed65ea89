def f(a b) a = b = 3;
1 = 2;
var a = a in 1;
4/2;
