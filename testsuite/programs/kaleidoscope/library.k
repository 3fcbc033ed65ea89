extern printd(x); extern putchard(c);
extern sin(x); extern cos(x); extern tan(x); extern asin(x); extern acos(x); extern atan(x);
extern sinh(x); extern cosh(x); extern tanh(x); extern exp(x); extern log(x); extern log2(x);
extern log10(x); extern sqrt(x); extern fabs(x); extern floor(x); extern ceil(x);
extern atan2(y x); extern pow(x y); extern fmod(x y);
printd(sin(1) + cos(1) + tan(1));         # expect: 2.939181
printd(asin(1) + acos(0) + atan(0));      # expect: 3.141593
printd(sinh(1) + cosh(1) + tanh(0));      # expect: 2.718282
printd(log(exp(2)) + log2(8) + log10(100));   # expect: 7.000000
printd(sqrt(16) + fabs(0 - 2));           # expect: 6.000000
printd(floor(0 - 1.5) * ceil(2.5));       # expect: -6.000000
printd(atan2(1, 1) * 4);                  # expect: 3.141593
printd(pow(2, 10) + fmod(7.5, 2));        # expect: 1025.500000
putchard(65.9) putchard(66 + 256) putchard(0 - 189) putchard(1099511627844) putchard(10)  # expect: ABCD
