/* Parses the benchmark's command line. */
#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "families.h"
#include "report.h"

enum {
    DEFAULT_REPEATS = 5,
    DEFAULT_DRAWS = 3,
    MAX_THREADS = 1024,
    MAX_NRHS = 1 << 24,
    METHOD_COUNT = BFLY_METHOD_NOPIV + 1
};

const char *const TYPE_LETTERS = "sdcz";
const char *const METHOD_NAMES[METHOD_COUNT] = {"auto", "rbt", "pivot", "nopiv"};

const char *const USAGE =
    "usage: bfly_bench [cpu|gpu] [OPTION]... [SUITE]...\n"
    "Times bfly, checks on, beside a peer. A ratio above 1 means that bfly is the faster.\n"
    "It runs on the GPU if there is one, unless told where.\n"
    "\n"
    "  -t, --types LETTERS   among sdcz\n"
    "  -n, --sizes LIST      such as 4,8,16 or 1:160,192:1024:64 (first:last:step)\n"
    "  -r, --nrhs LIST       right-hand sides; the item n means as many as the order\n"
    "  -m, --methods LIST    among auto (the default), rbt, pivot and nopiv\n"
    "  -f, --family NAME     of the matrices; Gaussian by default\n"
    "  -w, --workloads DIR   .npy files for 'files' and 'jobs': float64 in C order, of shape\n"
    "                        (systems, n, n + 1), with b as the last column\n"
    "  -c, --count N         systems; by default min(2^21, 2^26 / n^2) on a GPU and\n"
    "                        min(2^16, 2^22 / n^2) on the CPU\n"
    "  -s, --shrink N        divides the default count by N\n"
    "  -u, --distinct N      repeats N systems to fill the batch; by default all differ\n"
    "  -d, --draws N         the time is the mean over N batches; 3 by default\n"
    "  -j, --threads N       on the CPU, for bfly and for the peer; 1 by default\n"
    "  -R, --repeats N       the time is the median of N runs after a warm-up; 5 by default\n"
    "  -p, --peer-repeats N  the same for the peer; 0 leaves the peer out\n"
    "  -C, --cpu-time        the process's CPU time, for one thread on a busy machine\n"
    "  -o, --tsv FILE        also writes the rows to FILE\n"
    "  -h, --help\n";

static const struct option LONG_OPTIONS[] = {{"types", required_argument, NULL, 't'},
                                             {"sizes", required_argument, NULL, 'n'},
                                             {"nrhs", required_argument, NULL, 'r'},
                                             {"methods", required_argument, NULL, 'm'},
                                             {"family", required_argument, NULL, 'f'},
                                             {"workloads", required_argument, NULL, 'w'},
                                             {"count", required_argument, NULL, 'c'},
                                             {"shrink", required_argument, NULL, 's'},
                                             {"distinct", required_argument, NULL, 'u'},
                                             {"draws", required_argument, NULL, 'd'},
                                             {"threads", required_argument, NULL, 'j'},
                                             {"repeats", required_argument, NULL, 'R'},
                                             {"peer-repeats", required_argument, NULL, 'p'},
                                             {"cpu-time", no_argument, NULL, 'C'},
                                             {"tsv", required_argument, NULL, 'o'},
                                             {"help", no_argument, NULL, 'h'},
                                             {NULL, 0, NULL, 0}};

static int parse_integer(const char *option, const char *text, int least, int most) {
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    if (end == text || *end != '\0' || value < least || value > most)
        die("%s: '%s' is not a whole number from %d to %d", option, text, least, most);
    return (int)value;
}

/* Ends `*text` at its first `separator`, returns that part, and leaves the rest or NULL. */
static char *split(char **text, char separator) {
    char *part = *text;
    *text = strchr(part, separator);
    if (*text)
        *(*text)++ = '\0';
    return part;
}

void add_item(const char *option, list *to, int item) {
    for (int i = 0; i < to->length; i++)
        if (to->items[i] == item)
            return;
    if (to->length == MAX_LIST)
        die("%s: more than %d items", option, MAX_LIST);
    to->items[to->length++] = item;
}

/* first[:last[:step]] */
static void append_range(const char *option, list *to, char *text, int most) {
    const int first = parse_integer(option, split(&text, ':'), 1, most);
    const int last = text ? parse_integer(option, split(&text, ':'), first, most) : first;
    const int step = text ? parse_integer(option, text, 1, most) : 1;
    for (int item = first; item <= last; item += step)
        add_item(option, to, item);
}

static void parse_sizes(list *to, char *text) {
    while (text)
        append_range("--sizes", to, split(&text, ','), BFLY_MAX_N);
}

static void parse_nrhs(list *to, char *text) {
    while (text) {
        char *item = split(&text, ',');
        if (strcmp(item, "n") == 0)
            add_item("--nrhs", to, NRHS_IS_N);
        else
            append_range("--nrhs", to, item, MAX_NRHS);
    }
}

static int parse_method(const char *text) {
    for (int method = 0; method < METHOD_COUNT; method++)
        if (strcmp(text, METHOD_NAMES[method]) == 0)
            return method;
    die("--methods: '%s' is none of auto, rbt, pivot and nopiv", text);
}

static void parse_methods(list *to, char *text) {
    while (text)
        add_item("--methods", to, parse_method(split(&text, ',')));
}

static int parse_family(const char *text) {
    for (int family = 0; family < TEST_ALL_FAMILIES; family++)
        if (strcasecmp(text, test_family_name((test_family)family)) == 0)
            return family;
    die("--family: there is no family '%s': try --help", text);
}

static const char *parse_types(const char *text) {
    if (*text == '\0' || text[strspn(text, TYPE_LETTERS)] != '\0')
        die("--types: '%s' is not made of the letters %s", text, TYPE_LETTERS);
    return text;
}

static void parse_option(options *o, int letter, char *text) {
    // clang-format off
    switch (letter) {
    case 't': o->types = parse_types(text); break;
    case 'n': parse_sizes(&o->sizes, text); break;
    case 'r': parse_nrhs(&o->nrhs, text); break;
    case 'm': parse_methods(&o->methods, text); break;
    case 'f': o->family = parse_family(text); break;
    case 'w': o->workloads = text; break;
    case 'c': o->count = parse_integer("--count", text, 1, INT_MAX); break;
    case 's': o->shrink = parse_integer("--shrink", text, 1, INT_MAX); break;
    case 'u': o->distinct = parse_integer("--distinct", text, 1, INT_MAX); break;
    case 'd': o->draws = parse_integer("--draws", text, 1, INT_MAX); break;
    case 'j': o->threads = parse_integer("--threads", text, 1, MAX_THREADS); break;
    case 'R': o->repeats = parse_integer("--repeats", text, 1, MAX_REPEATS); break;
    case 'p': o->peer_repeats = parse_integer("--peer-repeats", text, 0, MAX_REPEATS); break;
    case 'C': o->cpu_time = true; break;
    case 'o': o->tsv = text; break;
    case 'h': o->help = true; break;
    default: die("try --help");
    }
    // clang-format on
}

void parse_options(options *o, int argc, char **argv) {
    *o = (options){.device = "auto",
                   .family = SUITES_FAMILY,
                   .shrink = 1,
                   .draws = DEFAULT_DRAWS,
                   .threads = 1,
                   .repeats = DEFAULT_REPEATS,
                   .peer_repeats = -1};
    int letter = 0;
    while ((letter = getopt_long(argc, argv, "t:n:r:m:f:w:c:s:u:d:j:R:p:Co:h", LONG_OPTIONS,
                                 NULL)) != -1)
        parse_option(o, letter, optarg);
    o->suites = argv + optind;
    if (*o->suites && (strcmp(*o->suites, "cpu") == 0 || strcmp(*o->suites, "gpu") == 0))
        o->device = *o->suites++;
    if (o->peer_repeats < 0)
        o->peer_repeats = o->repeats;
    if (o->methods.length == 0)
        add_item("--methods", &o->methods, BFLY_METHOD_AUTO);
    if (o->cpu_time && o->threads > 1)
        die("--cpu-time adds up the time of all threads: use it with one");
}
