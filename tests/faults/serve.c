/* Runs a program's main() again and again in one process, with the fault that tests/cli/sweeper.py
 * asks for on the socket that FAULT_SOCKET numbers.
 *
 *     asked     FAULT NTH
 *     answered  at CALL ADDRESS...    the call that was struck, or with NTH 0 each that could be
 *               paused                for `pause`, which then waits for a byte
 *               end CODE SIGNAL BLOCKS DESCRIPTORS    the last two count what was leaked */
#include "inject.h"

#include <execinfo.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_FRAMES = 64, MOST_DESCRIPTORS = 128, STACK_SIZE = 256 << 10 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
extern const char __executable_start[], etext[];
int __real_main(int count, char **arguments);
int __wrap_main(int count, char **arguments);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

#define AS_NAME(name, calls) #name,
static const char *const names[] = {FAULTS(AS_NAME)};

static int driver;
static bool pauses;

static void tell(const char *line) {
    if (send(driver, line, strlen(line), MSG_NOSIGNAL) < 0)
        _exit(EXIT_FAILURE);
}

/* Frames in libraries are left out, and addresses are those that addr2line takes. */
static void tell_place(const char *call) {
    void *frames[MOST_FRAMES];
    char line[MOST_FRAMES * 20];
    int length = sprintf(line, "at %s", call);
    for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count; i++) {
        const char *frame = frames[i];
        if (frame > __executable_start && frame < etext)
            length += sprintf(line + length, " %tx", frame - __executable_start - 1);
    }
    (void)sprintf(line + length, "\n%s", pauses ? "paused\n" : "");
    tell(line);
    if (pauses)
        (void)recv(driver, line, 1, 0);
}

static int count_descriptors(void) {
    struct pollfd all[MOST_DESCRIPTORS];
    int open = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        all[fd] = (struct pollfd){.fd = fd};
    (void)poll(all, MOST_DESCRIPTORS, 0);
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        open += !(all[fd].revents & POLLNVAL);
    return open;
}

/* Or a value that a failed call never set could be right, left there by the run before. */
__attribute__((noinline)) static void soil_stack(void) {
    char stack[STACK_SIZE];
    memset(stack, 0xA5, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}

static void run_once(fault which, long nth, int count, char **arguments) {
    char line[100];
    int descriptors = count_descriptors();
    pauses = which == FAULT_pause && nth;
    (void)lseek(STDIN_FILENO, 0, SEEK_SET);
    soil_stack();
    inject_begin(which, nth, tell_place);
    int code = __real_main(count, arguments);
    outcome result = inject_end();
    (void)fflush(stdout);
    (void)sprintf(line, "end %d %d %ld %d\n", code, result.signal, result.blocks,
                  count_descriptors() - descriptors);
    tell(line);
}

int __wrap_main(int count, char **arguments) {
    const char *number = getenv("FAULT_SOCKET");
    if (!number)
        return __real_main(count, arguments);
    driver = (int)strtol(number, NULL, 10);
    for (char asked[100] = ""; recv(driver, asked, sizeof asked - 1, 0) > 0;) {
        size_t length = strcspn(asked, " ");
        fault which = 0;
        asked[length] = '\0';
        while (strcmp(names[which], asked) != 0)
            which++;
        run_once(which, strtol(asked + length + 1, NULL, 10), count, arguments);
    }
    return EXIT_SUCCESS;
}
