#include <stdio.h>

static double converge(double real, double imag, double steps, double creal, double cimag) {
    if ((steps > 255) | (real * real + imag * imag > 4)) return steps;
    return converge(real * real - imag * imag + creal, 2 * real * imag + cimag, steps + 1, creal, cimag);
}

static double area(double step) {
    double total = 0;
    for (double y = -1.25;; y += step) {
        for (double x = -2;; x += step) {
            total += converge(x, y, 0, x, y);
            if (!(x < 0.75)) break;
        }
        if (!(y < 1.25)) break;
    }
    return total;
}

int main(void) { printf("%f\n", area(0.002)); }
