# Naming an output function, even without calling it, drops the top-level values.
def square(x) x * x;
square(4);
extern putchard(c);
