#include <math.h>
#include <stdio.h>

static double curve(double x, double k) { return sqrt(1 + k * x * x) * (x * (x * (x - 2) + 3) - k); }

static double simpson(double k, double width) {
    double sum = 0;
    for (double x = 0;; x += width) {
        sum = sum + curve(x, k) + 4 * curve(x + width * 0.5, k) + curve(x + width, k);
        if (!(x + width * 1.5 < 1)) return sum * width;
    }
}

static double family(double count) {
    double total = 0;
    for (double k = 1;; k += 1) {
        total += sin(k) * simpson(k, 0.0001);
        if (!(k < count)) return total;
    }
}

int main(void) { printf("%f\n", family(4000)); }
