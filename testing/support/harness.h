/* Runs a program's test cases on the back end named on its command line, and reports failures.
 *
 *     program cpu|gpu [--quick] [--types sdcz] [--n N|LOW:HIGH] [--case WORD] [operand]
 *
 * --quick, or BFLY_TEST_QUICK in the environment, asks for the least work that still reaches every
 * kernel, as under a sanitizer. --case runs the cases whose name contains WORD. */
#ifndef TESTING_HARNESS_H
#define TESTING_HARNESS_H

#include <stdbool.h>

#include <bfly.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TEST_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { TEST_SKIPPED = 77 }; /* the exit status that CTest shows as skipped */

typedef struct {
    bfly_queue *queue;
    bool gpu;
    bool quick;
    const char *operand; /* or NULL */
} test_settings;
extern test_settings test;

/* Set one of the two functions: {"name", .once = f} or {"name", .per_type = g}. */
typedef struct {
    const char *name;
    void (*once)(void);
    void (*per_type)(bfly_type type);
} test_case;

/* The whole of a test program's main(). Returns its exit status. */
int test_main(int argc, char **argv, const test_case *cases, int count);

/* Whether --n admits this order. */
bool test_wants(int n);

/* Opens "cpu", "gpu" or "auto". Exits with TEST_SKIPPED if there is no GPU to open. */
bfly_queue *test_open_queue(const char *name);

/* CHECK(condition, format, ...) is the condition, and if it is false fails the case with a message.
 * Only a case's first few messages are printed. Any thread may check. */
#define CHECK(condition, ...)                                                                      \
    test_counted((condition) || (test_fail(__FILE__, __LINE__, __VA_ARGS__), false))

/* REQUIRE(call) ends the program with bfly's message unless the call returns BFLY_SUCCESS. */
#define REQUIRE(call) test_require((call), #call, __FILE__, __LINE__)

/* Says why this machine cannot run the case, which should then return. */
void test_skip(const char *reason);

/* Says what the calling thread is working on, for its later messages. */
void test_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* malloc that ends the program rather than return NULL. */
void *test_malloc(size_t bytes) __attribute__((returns_nonnull));

/* The workings of the macros. */
void test_count_check(void);
static inline bool test_counted(bool passed) {
    test_count_check();
    return passed;
}
void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void test_require(bfly_status status, const char *call, const char *file, int line);

#ifdef __cplusplus
}
#endif

#endif
