/* Maths and file reading for Lox and Fun.
 *
 *     cc -shared -fPIC -O2 -I runtime/include runtime/examples/toolbox.c -o toolbox.so -lm
 *     brolga run --link toolbox.so runtime/examples/deviation.lox
 */
#define _POSIX_C_SOURCE 200809L

#include <brolga.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNARY_NATIVE(name) \
    BROLGA_NATIVE(name, 1) { return brolga_number(vm, name(brolga_to_number(vm, args[0]))); }
#define BINARY_NATIVE(name)                                                                  \
    BROLGA_NATIVE(name, 2) {                                                                 \
        double first = brolga_to_number(vm, args[0]);                                        \
        return brolga_number(vm, name(first, brolga_to_number(vm, args[1])));                \
    }

UNARY_NATIVE(sqrt)
UNARY_NATIVE(floor)
UNARY_NATIVE(sin)
UNARY_NATIVE(cos)
UNARY_NATIVE(exp)
UNARY_NATIVE(log)
BINARY_NATIVE(pow)
BINARY_NATIVE(fmod)
BINARY_NATIVE(atan2)

/* parse_number(text): returns the number that the entire text parses as, or nil. */
BROLGA_NATIVE(parse_number, 1) {
    const char *text = brolga_to_c_string(vm, args[0]);
    if (brolga_failed(vm)) return NULL;
    char *end;
    double number = strtod(text, &end);
    return end > text && *end == '\0' ? brolga_number(vm, number) : brolga_nil(vm);
}

static FILE *open_file(brolga_vm *vm, brolga_value path) {
    const char *name = brolga_to_c_string(vm, path);
    if (brolga_failed(vm)) return NULL;
    FILE *file = fopen(name, "rb");
    if (!file) brolga_error(vm, "Cannot open '%s': %s.", name, strerror(errno));
    return file;
}

/* read_file(path): returns the contents of a file. */
BROLGA_NATIVE(read_file, 1) {
    FILE *file = open_file(vm, args[0]);
    if (!file) return NULL;
    char *bytes = NULL;
    size_t length = 0;
    while (!feof(file) && !brolga_failed(vm)) {
        size_t chunk_size = length + 4096;
        char *larger = realloc(bytes, length + chunk_size);
        if (larger) bytes = larger, length += fread(larger + length, 1, chunk_size, file);
        if (!larger || ferror(file)) brolga_error(vm, "Cannot read the file: %s.", strerror(errno));
    }
    brolga_value text = brolga_string(vm, bytes, length);
    free(bytes);
    fclose(file);
    return text;
}

/* each_line(path, visit): calls visit with each line, without its terminator, and returns the line count. */
BROLGA_NATIVE(each_line, 2) {
    FILE *file = open_file(vm, args[0]);
    if (!file) return NULL;
    char *bytes = NULL;
    size_t capacity = 0;
    ssize_t length;
    double count = 0;
    for (; !brolga_failed(vm) && (length = getline(&bytes, &capacity, file)) > 0; count++) {
        if (bytes[length - 1] == '\n') length--;
        if (length > 0 && bytes[length - 1] == '\r') length--;
        brolga_value line = brolga_string(vm, bytes, (size_t)length);
        /* Without these releases, every line would stay in memory until the native returns. */
        brolga_release(vm, brolga_call(vm, args[1], 1, &line));
        brolga_release(vm, line);
    }
    if (ferror(file)) brolga_error(vm, "Cannot read the file: %s.", strerror(errno));
    free(bytes);
    fclose(file);
    return brolga_number(vm, count);
}
