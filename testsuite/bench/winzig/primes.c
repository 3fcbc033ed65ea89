#include <stdbool.h>
#include <stdio.h>

static int n, count;

static bool prime(int n) {
    for (int k = 2; k * k <= n; k++)
        if (n % k == 0) return false;
    return true;
}

int main(void) {
    for (n = 2; n < 2000000; n++)
        if (prime(n)) count++;
    printf("%d\n", count);
}
