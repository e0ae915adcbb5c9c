/* What Linux says about this process, and children that may hang. */
#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

long process_status(const char *label) {
    enum { LINE_BYTES = 256 };
    char line[LINE_BYTES];
    long value = -1;
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            value = strtol(line + strlen(label), NULL, 10);
    if (value < 0) {
        printf("FAILED: /proc/self/status has no line %s\n", label);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return value;
}

bool passes_in_child(bool (*body)(void)) {
    enum { HANG_SECONDS = 120 };
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        const bool passed = body();
        fflush(stdout);
        _exit(passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return false;
    if (WIFSIGNALED(status))
        printf("  the child ended with: %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}
