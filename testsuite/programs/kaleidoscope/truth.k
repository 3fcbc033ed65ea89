extern printd(x);
extern sqrt(x);
def nan() sqrt(0 - 1);
def truth(x) if x then 1 else 0;
printd(truth(nan()));             # expect: 0.000000
printd(truth(0 * (0 - 1)));       # expect: 0.000000
printd(truth(0 - 0.5));           # expect: 1.000000
printd(nan() < 1);                # expect: 1.000000
printd(1 < nan());                # expect: 1.000000
printd(if 1 < nan() then 5 else 6);   # expect: 5.000000
printd(1 < 1);                    # expect: 0.000000
printd(if 0 then 1 else 2 + 3);   # expect: 5.000000
