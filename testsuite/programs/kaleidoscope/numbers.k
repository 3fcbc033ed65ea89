extern printd(x);
extern log(x);
extern sqrt(x);
printd(7. + .5 + 007);            # expect: 14.500000
printd(10 - 3 - 2 * 2);           # expect: 3.000000
printd(0.0078125);                # expect: 0.007812
printd(0.0234375);                # expect: 0.023438
printd(0 * (0 - 1));              # expect: -0.000000
printd(100000000000000000000000); # expect: 99999999999999991611392.000000
printd(log(0));                   # expect: -inf
printd(0 - log(0));               # expect: inf
printd(sqrt(0 - 1));              # expect: nan
