#include <stdio.h>

static int moves, d;

static int tak(int x, int y, int z) {
    if (y < x) return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y));
    return z;
}

static int hanoi(int discs, int from, int to, int spare) {
    if (discs > 0) {
        d = hanoi(discs - 1, from, spare, to);
        moves += to;
        d = hanoi(discs - 1, spare, to, from);
    }
    return 0;
}

int main(void) {
    printf("%d\n", tak(32, 20, 10));
    d = hanoi(26, 1, 3, 2);
    printf("%d\n", moves);
}
