#include <stdio.h>

static int pass, n, total;

static int steps(int n) {
    int steps = 0;
    while (n != 1) {
        if (n % 2 == 0) n = n / 2; else n = 3 * n + 1;
        steps++;
    }
    return steps;
}

int main(void) {
    for (pass = 0; pass < 15; pass++)
        for (n = 1; n < 100000 + pass; n++)
            total += steps(n);
    printf("%d\n", total);
}
