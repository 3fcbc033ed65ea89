/* Natives that use each part of brolga.h, rightly and wrongly. */
#include "brolga.h"
#include <stdint.h>
#include <string.h>
#include <unistd.h>

BROLGA_NATIVE(type_of, 1) { return brolga_number(vm, brolga_type_of(vm, args[0])); }
BROLGA_NATIVE(negate, 1) { return brolga_bool(vm, !brolga_to_bool(vm, args[0])); }
BROLGA_NATIVE(text, 1) { return brolga_text(vm, args[0]); }
BROLGA_NATIVE(nothing, 0) { return NULL; }
BROLGA_NATIVE(not_utf8, 0) { return brolga_string(vm, "a\xFFz", 3); }
BROLGA_NATIVE(get, 2) { return brolga_get(vm, args[0], brolga_to_c_string(vm, args[1])); }
BROLGA_NATIVE(item, 2) { return brolga_item(vm, args[0], (size_t)brolga_to_number(vm, args[1])); }
BROLGA_NATIVE(pair, 2) { return brolga_list(vm, 2, args); }
BROLGA_NATIVE(refuse, 1) { return brolga_error(vm, "No %s, %d times.", brolga_to_c_string(vm, args[0]), 3); }
BROLGA_NATIVE(call0, 1) { return brolga_call(vm, args[0], 0, NULL); }
BROLGA_NATIVE(call1, 2) { return brolga_call(vm, args[0], 1, args + 1); }
BROLGA_NATIVE(call8, 9) { return brolga_call(vm, args[0], 8, args + 1); }
BROLGA_NATIVE(call5, 6) { return brolga_call(vm, args[0], 5, args + 1); }

BROLGA_NATIVE(set, 3) {
    brolga_set(vm, args[0], brolga_to_c_string(vm, args[1]), args[2]);
    return NULL;
}

BROLGA_NATIVE(size, 1) { return brolga_number(vm, (double)brolga_count(vm, args[0])); }
BROLGA_NATIVE(remove_item, 2) { return brolga_remove_item(vm, args[0], (size_t)brolga_to_number(vm, args[1])); }
BROLGA_NATIVE(dict, 0) { return brolga_dict(vm); }
BROLGA_NATIVE(has_entry, 2) { return brolga_bool(vm, brolga_has_entry(vm, args[0], args[1])); }
BROLGA_NATIVE(get_entry, 2) { return brolga_get_entry(vm, args[0], args[1]); }
BROLGA_NATIVE(remove_entry, 2) { return brolga_remove_entry(vm, args[0], args[1]); }
BROLGA_NATIVE(list_keys, 1) { return brolga_keys(vm, args[0]); }

BROLGA_NATIVE(set_item, 3) {
    brolga_set_item(vm, args[0], (size_t)brolga_to_number(vm, args[1]), args[2]);
    return NULL;
}

BROLGA_NATIVE(insert_item, 3) {
    brolga_insert_item(vm, args[0], (size_t)brolga_to_number(vm, args[1]), args[2]);
    return NULL;
}

BROLGA_NATIVE(append_item, 2) {
    brolga_append_item(vm, args[0], args[1]);
    return NULL;
}

BROLGA_NATIVE(set_entry, 3) {
    brolga_set_entry(vm, args[0], args[1], args[2]);
    return NULL;
}

BROLGA_NATIVE(put, 1) {
    brolga_write(vm, args[0]);
    return NULL;
}

BROLGA_NATIVE(collect, 0) {
    brolga_collect(vm);
    return NULL;
}

/* The NaN whose bits are those of a boxed reference. */
BROLGA_NATIVE(odd_nan, 0) {
    uint64_t bits = 0xFFFC000012345678;
    double number;
    memcpy(&number, &bits, sizeof number);
    return brolga_number(vm, number);
}

BROLGA_NATIVE(tail, 1) {
    size_t length;
    const char *bytes = brolga_bytes(vm, args[0], &length);
    return length ? brolga_string(vm, bytes + 1, length - 1) : NULL;
}

BROLGA_NATIVE(with_cleanup, 1) {
    brolga_value result = brolga_call(vm, args[0], 0, NULL);
    fputs(brolga_failed(vm) ? "cleaned up after a failure\n" : "cleaned up\n", stderr);
    return result;
}

static brolga_value kept;

BROLGA_NATIVE(keep, 1) {
    brolga_release(vm, kept);
    kept = brolga_keep(vm, args[0]);
    return NULL;
}

BROLGA_NATIVE(keep_wrongly, 1) { return kept = args[0]; }
BROLGA_NATIVE(kept, 0) { return kept; }
BROLGA_NATIVE(call_kept, 0) { return brolga_call(vm, kept, 0, NULL); }

static struct {
    const char *bytes;
    size_t length;
} pins[4096];
static int pin_count;

BROLGA_NATIVE(pin, 1) {
    pins[pin_count].bytes = brolga_pin(vm, args[0], &pins[pin_count].length);
    return brolga_number(vm, pin_count++);
}

BROLGA_NATIVE(pin_wrongly, 1) {
    pins[pin_count].bytes = brolga_bytes(vm, args[0], &pins[pin_count].length);
    return brolga_number(vm, pin_count++);
}

BROLGA_NATIVE(unpin, 1) {
    brolga_unpin(vm, pins[(int)brolga_to_number(vm, args[0])].bytes);
    return NULL;
}

BROLGA_NATIVE(pinned, 1) {
    int index = (int)brolga_to_number(vm, args[0]);
    return brolga_string(vm, pins[index].bytes, pins[index].length);
}

BROLGA_NATIVE(address, 1) { return brolga_number(vm, (double)(uintptr_t)brolga_bytes(vm, args[0], NULL)); }

BROLGA_NATIVE(resident_mib, 0) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1) brolga_error(vm, "Cannot read statm.");
    if (file) fclose(file);
    return brolga_number(vm, (double)(pages * sysconf(_SC_PAGESIZE) >> 20));
}
