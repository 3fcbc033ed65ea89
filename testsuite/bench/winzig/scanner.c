#include <stdio.h>

enum class { SPACE, LETTER, DIGIT, SYMBOL };
static int seed, i, words, numbers, symbols;
static enum class state, next;

static int random_below(int limit) {
    seed = (seed * 1103 + 12345) % 1000003;
    return seed % limit;
}

static enum class classify(unsigned char c) {
    switch (c) {
    case 'a' ... 'z': case 'A' ... 'Z': case '_': return LETTER;
    case '0' ... '9': return DIGIT;
    case ' ': case ',': case ';': return SPACE;
    default: return SYMBOL;
    }
}

int main(void) {
    for (i = 0; i < 20000000; i++) {
        next = classify(32 + random_below(95));
        switch (next) {
        case LETTER: if (state != LETTER) words++; break;
        case DIGIT: if (state == LETTER) next = LETTER; else if (state != DIGIT) numbers++; break;
        case SYMBOL: symbols++; break;
        case SPACE: break;
        }
        state = next;
    }
    printf("%d\n%d\n%d\n", words, numbers, symbols);
}
