/* WinZigC's operators and input and output, in C. None of it has debug information, so it adds no frames. */
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define OPERATOR static inline __attribute__((always_inline, nodebug))
#define RUNTIME_FUNCTION static __attribute__((noinline, nodebug))

#define MINUS(x) (-(x))
#define PLUS(x) (x)
#define NOT(x) (!(x))
#define SUCC(x) ((__typeof__(x)) ((x) + 1))
#define PRED(x) ((__typeof__(x)) ((x) - 1))
#define CHR(x) ((character) (x))
#define ORD(x) ((int) (x))
#define SWAP(a, b) (a ^= b, b ^= a, a ^= b)

typedef unsigned char character;

static int d;

OPERATOR int divide(int a, int b) { return b == 0 ? exit(70), 0 : b == -1 ? -a : a / b; }
OPERATOR int compute_remainder(int a, int b) { return b == 0 ? exit(70), 0 : b == -1 ? 0 : a % b; }

static char input[256];
static char *unread;

RUNTIME_FUNCTION char *peek_input(bool skips_space) {
    if (!unread) fread(unread = input, 1, sizeof input - 1, stdin);
    char *next = unread;
    while (skips_space && isspace(*next)) next++;
    return next;
}

RUNTIME_FUNCTION bool is_at_end(void) { return !*peek_input(true); }
RUNTIME_FUNCTION character read_char(void) { return *peek_input(false) ? *unread++ : (exit(70), 0); }

RUNTIME_FUNCTION int read_integer(void) {
    char *start = peek_input(true);
    long number = strtol(start, &unread, 10);
    if (unread == start || number < INT_MIN || number > INT_MAX) exit(70);
    return number;
}
