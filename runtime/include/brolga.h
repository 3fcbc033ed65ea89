/* Natives for Lox and Fun, in C. The rules are in docs/c-api.md.
 *
 *     BROLGA_NATIVE(twice, 1) { return brolga_number(vm, 2 * brolga_to_number(vm, args[0])); }
 *
 *     cc -shared -fPIC twice.c -o twice.so && brolga run --link twice.so program.lox
 *
 * A library needs only this header, and links against nothing else from Brolga.
 */
#ifndef BROLGA_H
#define BROLGA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* A handle, which stays valid when the collector moves its object. It is invalidated when the native returns,
 * unless it came from brolga_keep. After an error, every function that returns a handle returns NULL. */
typedef struct brolga_handle *brolga_value;

/* The running program. It is valid for one call of a native, on the thread of that call. */
typedef struct brolga_vm {
    const struct brolga_functions *functions;
} brolga_vm;

typedef enum brolga_type {
    BROLGA_NIL,
    BROLGA_BOOL,
    BROLGA_NUMBER,
    BROLGA_STRING,
    BROLGA_FUNCTION,
    BROLGA_CLASS,
    BROLGA_INSTANCE,
    BROLGA_LIST,
    BROLGA_DICT /* A Lox map or a Fun dictionary. */
} brolga_type;

/* Starts the definition of a native. `arity` is a decimal literal. The body has the parameters `vm` and `args`, and
 * returns a handle, or NULL for nil. */
#define BROLGA_NATIVE(name, arity)                                                            \
    BROLGA_EXPORT brolga_value brolga_native_##arity##_##name(brolga_vm *, const brolga_value *); \
    brolga_value brolga_native_##arity##_##name(__attribute__((unused)) brolga_vm *vm,        \
                                                __attribute__((unused)) const brolga_value *args)

#ifdef __cplusplus
#define BROLGA_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define BROLGA_EXPORT __attribute__((visibility("default")))
#endif

/* Call the functions below instead of these. Later versions only append entries. */
struct brolga_functions {
    bool (*failed)(brolga_vm *);
    brolga_value (*raise)(brolga_vm *, const char *);
    brolga_value (*nil)(brolga_vm *);
    brolga_value (*boolean)(brolga_vm *, bool);
    brolga_value (*number)(brolga_vm *, double);
    brolga_value (*string)(brolga_vm *, const char *, size_t);
    brolga_type (*type_of)(brolga_vm *, brolga_value);
    bool (*to_bool)(brolga_vm *, brolga_value);
    double (*to_number)(brolga_vm *, brolga_value);
    const char *(*to_c_string)(brolga_vm *, brolga_value);
    brolga_value (*text)(brolga_vm *, brolga_value);
    const char *(*bytes)(brolga_vm *, brolga_value, size_t *);
    const char *(*pin)(brolga_vm *, brolga_value, size_t *);
    void (*unpin)(brolga_vm *, const char *);
    brolga_value (*keep)(brolga_vm *, brolga_value);
    void (*release)(brolga_vm *, brolga_value);
    brolga_value (*call)(brolga_vm *, brolga_value, size_t, const brolga_value *);
    brolga_value (*get)(brolga_vm *, brolga_value, const char *);
    void (*set)(brolga_vm *, brolga_value, const char *, brolga_value);
    brolga_value (*list)(brolga_vm *, size_t, const brolga_value *);
    size_t (*count)(brolga_vm *, brolga_value);
    brolga_value (*item)(brolga_vm *, brolga_value, size_t);
    void (*write)(brolga_vm *, brolga_value);
    void (*collect)(brolga_vm *);
    void (*set_item)(brolga_vm *, brolga_value, size_t, brolga_value);
    void (*insert_item)(brolga_vm *, brolga_value, size_t, brolga_value);
    brolga_value (*remove_item)(brolga_vm *, brolga_value, size_t);
    brolga_value (*dict)(brolga_vm *);
    bool (*has_entry)(brolga_vm *, brolga_value, brolga_value);
    brolga_value (*get_entry)(brolga_vm *, brolga_value, brolga_value);
    void (*set_entry)(brolga_vm *, brolga_value, brolga_value, brolga_value);
    brolga_value (*remove_entry)(brolga_vm *, brolga_value, brolga_value);
    brolga_value (*keys)(brolga_vm *, brolga_value);
};

/* ---- Errors. No error unwinds through C: after one, these functions do nothing and return NULL or zero, and the
 * program stops when the native returns. Passing a value of the wrong type is an error. */

/* Returns true if an error was raised, here or in a callback, or if a callback exited the program. */
static inline bool brolga_failed(brolga_vm *vm) { return vm->functions->failed(vm); }

/* Raises a run-time error, truncating the message to 1,023 bytes. Returns NULL, for the native to return. */
__attribute__((format(printf, 2, 3))) static inline brolga_value brolga_error(brolga_vm *vm, const char *format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return vm->functions->raise(vm, message);
}

/* ---- Creating values */

static inline brolga_value brolga_nil(brolga_vm *vm) { return vm->functions->nil(vm); }
static inline brolga_value brolga_bool(brolga_vm *vm, bool truth) { return vm->functions->boolean(vm, truth); }
static inline brolga_value brolga_number(brolga_vm *vm, double number) { return vm->functions->number(vm, number); }

/* Copies `length` bytes into a new string. Invalid UTF-8 sequences become U+FFFD. */
static inline brolga_value brolga_string(brolga_vm *vm, const char *bytes, size_t length) {
    return vm->functions->string(vm, bytes, length);
}

/* Creates a list of the `count` values at `items`. */
static inline brolga_value brolga_list(brolga_vm *vm, size_t count, const brolga_value *items) {
    return vm->functions->list(vm, count, items);
}

/* Creates an empty dictionary. */
static inline brolga_value brolga_dict(brolga_vm *vm) { return vm->functions->dict(vm); }

/* Returns the printed form of `value`, as a string. */
static inline brolga_value brolga_text(brolga_vm *vm, brolga_value value) { return vm->functions->text(vm, value); }

/* ---- Reading values */

static inline brolga_type brolga_type_of(brolga_vm *vm, brolga_value value) { return vm->functions->type_of(vm, value); }
static inline bool brolga_to_bool(brolga_vm *vm, brolga_value truth) { return vm->functions->to_bool(vm, truth); }
static inline double brolga_to_number(brolga_vm *vm, brolga_value number) { return vm->functions->to_number(vm, number); }

/* Returns a NUL-terminated copy, valid until the native returns. An embedded NUL is an error. */
static inline const char *brolga_to_c_string(brolga_vm *vm, brolga_value string) {
    return vm->functions->to_c_string(vm, string);
}

/* Borrows a string's bytes, which are not NUL-terminated. The next call of any function here may move them. */
static inline const char *brolga_bytes(brolga_vm *vm, brolga_value string, size_t *length) {
    if (length) *length = 0;
    return vm->functions->bytes(vm, string, length);
}

/* Returns the field or bound method `name` of an instance. */
static inline brolga_value brolga_get(brolga_vm *vm, brolga_value instance, const char *name) {
    return vm->functions->get(vm, instance, name);
}

/* ---- Lists. An index out of range is an error. */

/* Returns the number of elements of a list, or of entries of a dictionary. */
static inline size_t brolga_count(brolga_vm *vm, brolga_value collection) { return vm->functions->count(vm, collection); }

static inline brolga_value brolga_item(brolga_vm *vm, brolga_value list, size_t index) {
    return vm->functions->item(vm, list, index);
}

static inline void brolga_set_item(brolga_vm *vm, brolga_value list, size_t index, brolga_value value) {
    vm->functions->set_item(vm, list, index, value);
}

/* Inserts `value` at `index`, which may be the length, and moves the later elements. */
static inline void brolga_insert_item(brolga_vm *vm, brolga_value list, size_t index, brolga_value value) {
    vm->functions->insert_item(vm, list, index, value);
}

static inline void brolga_append_item(brolga_vm *vm, brolga_value list, brolga_value value) {
    brolga_insert_item(vm, list, brolga_count(vm, list), value);
}

/* Removes and returns the element at `index`, and moves the later elements. */
static inline brolga_value brolga_remove_item(brolga_vm *vm, brolga_value list, size_t index) {
    return vm->functions->remove_item(vm, list, index);
}

/* ---- Dictionaries. In Lox a key is any value, but storing to NaN is an error. In Fun it is a string, or a number
 * that stands for its printed form. */

static inline bool brolga_has_entry(brolga_vm *vm, brolga_value dict, brolga_value key) {
    return vm->functions->has_entry(vm, dict, key);
}

/* Returns the value for `key`, or nil. */
static inline brolga_value brolga_get_entry(brolga_vm *vm, brolga_value dict, brolga_value key) {
    return vm->functions->get_entry(vm, dict, key);
}

static inline void brolga_set_entry(brolga_vm *vm, brolga_value dict, brolga_value key, brolga_value value) {
    vm->functions->set_entry(vm, dict, key, value);
}

/* Removes `key`, and returns its value or nil. */
static inline brolga_value brolga_remove_entry(brolga_vm *vm, brolga_value dict, brolga_value key) {
    return vm->functions->remove_entry(vm, dict, key);
}

/* Returns a new list of the keys, in order of insertion. */
static inline brolga_value brolga_keys(brolga_vm *vm, brolga_value dict) { return vm->functions->keys(vm, dict); }

/* ---- Side effects */

static inline void brolga_set(brolga_vm *vm, brolga_value instance, const char *name, brolga_value value) {
    vm->functions->set(vm, instance, name, value);
}

/* Calls a function, a bound method or a class. */
static inline brolga_value brolga_call(brolga_vm *vm, brolga_value callee, size_t count, const brolga_value *arguments) {
    return vm->functions->call(vm, callee, count, arguments);
}

/* Writes the printed form of `value` to standard output, in order with the program's output. */
static inline void brolga_write(brolga_vm *vm, brolga_value value) { vm->functions->write(vm, value); }

/* ---- Lifetimes. Unpinning and releasing also work after an error. */

/* Returns a persistent handle, which is valid until it is released. */
static inline brolga_value brolga_keep(brolga_vm *vm, brolga_value value) { return vm->functions->keep(vm, value); }

/* Invalidates a persistent or local handle. NULL is ignored. */
static inline void brolga_release(brolga_vm *vm, brolga_value value) { vm->functions->release(vm, value); }

/* As brolga_bytes, but the bytes stay alive at the same address until every pin has been matched by an unpin. */
static inline const char *brolga_pin(brolga_vm *vm, brolga_value string, size_t *length) {
    if (length) *length = 0;
    return vm->functions->pin(vm, string, length);
}

/* Takes a result of brolga_pin. NULL is ignored. */
static inline void brolga_unpin(brolga_vm *vm, const char *bytes) { vm->functions->unpin(vm, bytes); }

/* Collects and compacts the whole heap now. */
static inline void brolga_collect(brolga_vm *vm) { vm->functions->collect(vm); }

#endif
