// Calls `large` on a stack that is too small for its frame, and reports whether it wrote below the guard page.

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { DATA_SIZE = 1 << 20, GUARD_SIZE = 4096, STACK_SIZE = 8192 };

double large(double);

static char *data;
static char signal_stack[1 << 16];

static void report_fault(int signal_number) {
    (void)signal_number;
    const char *message = strspn(data, "x") == DATA_SIZE - 1 ? "intact\n" : "overwritten\n";
    _exit(write(STDOUT_FILENO, message, strlen(message)) < 0);
}

static void call_large(void) {
    large(1);
    _exit(1);
}

int main(void) {
    data = mmap(NULL, DATA_SIZE + GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(data, 'x', DATA_SIZE - 1);
    mprotect(data + DATA_SIZE, GUARD_SIZE, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_fault, .sa_flags = SA_ONSTACK}, NULL);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = data + DATA_SIZE + GUARD_SIZE, .ss_size = STACK_SIZE};
    makecontext(&context, call_large, 0);
    return setcontext(&context);
}
