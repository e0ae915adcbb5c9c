/* bfly_bench: times bfly beside cuBLAS or OpenBLAS in the same run, and checks what it times. */
#include <stdlib.h>

#include "suites.h"

static void print_families(void) {
    puts("\nFamilies:");
    for (int family = 0; family < TEST_ALL_FAMILIES; family++)
        printf("  %s\n", test_family_name((test_family)family));
}

int main(int argc, char **argv) {
    options o;
    parse_options(&o, argc, argv);
    if (o.help) {
        fputs(USAGE, stdout);
        print_suites();
        print_families();
        return EXIT_SUCCESS;
    }
    for (char **name = o.suites; *name; name++)
        if (!is_suite(*name))
            die("there is no suite '%s': try --help", *name);

    bench b;
    open_bench(&b, &o);
    if (!*o.suites)
        run_suites(&b, "solve");
    for (char **name = o.suites; *name; name++)
        run_suites(&b, *name);
    close_bench(&b);
    return b.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
