#include <stdio.h>

static double fib(double n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) { printf("%f\n", fib(40)); }
