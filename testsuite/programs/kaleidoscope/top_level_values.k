# A file with no other means of output prints its top-level values.
extern sqrt(x);
def square(x) x * x;
square(4);  # expect: Evaluated to 16.000000
sqrt(2);    # expect: Evaluated to 1.414214
