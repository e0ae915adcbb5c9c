/* The command line, the loop over cases, and the report. */
#include "harness.h"

#include <limits.h>
#include <omp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scalar.h"

enum { MESSAGES_PER_CASE = 8, MESSAGE_SIZE = 400, EXIT_USAGE = 2 };

test_settings test;

static struct {
    const char *types, *word;
    long low, high;
    bool narrowed; /* by --n, so that a case may find nothing to check */
} filter = {"sdcz", "", 0, INT_MAX, false};

/* Of the running case. */
static atomic_bool checked;
static atomic_long failures;
static const char *skipped;

static _Thread_local char context[MESSAGE_SIZE];

void test_count_check(void) {
    if (!checked)
        checked = true;
}

void test_skip(const char *reason) {
    skipped = reason;
}

void test_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

static void report(const char *file, int line, const char *message) {
    const char *slash = strrchr(file, '/');
    printf("  %s:%d: %s%s%s\n", slash ? slash + 1 : file, line, context, *context ? ": " : "",
           message);
}

void test_fail(const char *file, int line, const char *format, ...) {
    if (failures++ >= MESSAGES_PER_CASE)
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report(file, line, message);
}

void test_require(bfly_status status, const char *call, const char *file, int line) {
    if (status == BFLY_SUCCESS)
        return;
    report(file, line, call);
    printf("FAILED with status %d: %s\n", status, bfly_last_error());
    exit(EXIT_FAILURE);
}

void *test_malloc(size_t bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory) {
        fprintf(stderr, "out of memory for %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

bool test_wants(int n) {
    return filter.low <= n && n <= filter.high;
}

bfly_queue *test_open_queue(const char *name) {
    int device = BFLY_DEVICE_CPU;
    if (strcmp(name, "gpu") == 0) {
        device = 0;
    } else if (strcmp(name, "auto") == 0) {
        device = BFLY_DEVICE_AUTO;
    } else if (strcmp(name, "cpu") != 0) {
        fprintf(stderr, "the device must be cpu, gpu or auto, not \"%s\"\n", name);
        exit(EXIT_USAGE);
    }
    if (device == 0 && bfly_device_count() == 0) {
        puts("skipped: no GPU");
        exit(TEST_SKIPPED);
    }
    bfly_queue *queue = NULL;
    REQUIRE(bfly_queue_create(&queue, device));
    return queue;
}

static bool parse_range(const char *text) {
    char *end = NULL;
    filter.low = filter.high = strtol(text, &end, 10);
    if (*end == ':')
        filter.high = strtol(end + 1, &end, 10);
    filter.narrowed = true;
    return end != text && *end == '\0' && filter.low <= filter.high;
}

static bool parse_option(const char *name, const char *value) {
    if (strcmp(name, "--types") == 0) {
        filter.types = value;
        return value[strspn(value, "sdcz")] == '\0';
    }
    if (strcmp(name, "--case") == 0) {
        filter.word = value;
        return true;
    }
    return strcmp(name, "--n") == 0 && parse_range(value);
}

static bool parse(int argc, char **argv) {
    test.quick = getenv("BFLY_TEST_QUICK") != NULL;
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "--quick") == 0)
            test.quick = true;
        else if (argv[i][0] != '-' && !test.operand)
            test.operand = argv[i];
        else if (i + 1 < argc && parse_option(argv[i], argv[i + 1]))
            i++;
        else
            return false;
    }
    return argc >= 2;
}

static bool run_case(const test_case *chosen, bfly_type type) {
    double start = omp_get_wtime();
    failures = 0;
    checked = false;
    skipped = NULL;
    *context = '\0';
    if (chosen->once)
        chosen->once();
    else
        chosen->per_type(type);
    if (!checked && !skipped && !filter.narrowed)
        test_fail(__FILE__, __LINE__, "the case checked nothing");
    const char *result = failures ? "FAILED" : skipped ? "skipped" : "ok";
    printf("%-7s %c %s (%.1f s", result, chosen->once ? ' ' : test_letter(type), chosen->name,
           omp_get_wtime() - start);
    if (failures)
        printf(", %ld failures", (long)failures);
    if (skipped)
        printf(", %s", skipped);
    puts(")");
    return failures == 0;
}

int test_main(int argc, char **argv, const test_case *cases, int count) {
    if (!parse(argc, argv)) {
        fprintf(stderr, "usage: %s cpu|gpu [--quick] [--types sdcz] [--n LOW:HIGH] [--case WORD]\n",
                argv[0]);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    test.queue = test_open_queue(argv[1]);
    test.gpu = bfly_queue_device(test.queue) != BFLY_DEVICE_CPU;
    int ran = 0, failed = 0;
    for (int i = 0; i < count; i++) {
        if (!strstr(cases[i].name, filter.word))
            continue;
        for (int type = 0; type < (cases[i].once ? 1 : TEST_TYPES); type++) {
            if (cases[i].once || strchr(filter.types, test_letter(type))) {
                ran++;
                failed += !run_case(&cases[i], type);
            }
        }
    }
    printf("%d of %d cases failed on %s\n", failed, ran, bfly_queue_name(test.queue));
    bfly_queue_destroy(test.queue);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
