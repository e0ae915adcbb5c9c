/* Prints rows, for people and as TSV, from one list of columns. */
#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_COUNT = 23, TSV_DIGITS = 5, NS_PER_US = 1000, MIB = 1 << 20 };

typedef struct {
    const char *name;
    int width;        /* negative to align left */
    const char *text; /* NULL for a number */
    double number;
    int digits; /* significant; 0 for a whole number */
} cell;

typedef struct {
    cell cells[COLUMN_COUNT];
} line;

static double if_positive(int value) {
    return value > 0 ? (double)value : (double)NAN;
}

static line cells_of(const row *r, const char *type) {
    return (line){{{"suite", -9, r->suite, 0, 0},
                   {"job", -12, r->job, 0, 0},
                   {"type", 4, type, 0, 0},
                   {"n", 4, NULL, if_positive(r->n), 0},
                   {"nrhs", 4, NULL, if_positive(r->nrhs), 0},
                   {"count", 8, NULL, (double)r->count, 0},
                   {"threads", 7, NULL, if_positive(r->threads), 0},
                   {"method", -6, r->method, 0, 0},
                   {"route", -5, r->route, 0, 0},
                   {"family", -11, r->family, 0, 0},
                   {"ns", 9, NULL, r->ns, 4},
                   {"call_us", 8, NULL, r->ns * (double)r->count / NS_PER_US, 3},
                   {"gflops", 7, NULL, r->flops / r->ns, 3},
                   {"gb_s", 6, NULL, r->bytes / r->ns, 3},
                   {"eta", 5, NULL, r->eta, 2},
                   {"refined", 7, NULL, r->refined, 2},
                   {"fallback", 8, NULL, r->fallback, 2},
                   {"flagged", 7, NULL, r->flagged, 0},
                   {"launches", 8, NULL, r->launches, 0},
                   {"work_mib", 8, NULL, r->workspace / MIB, 3},
                   {"peer_ns", 9, NULL, r->peer_ns, 4},
                   {"peer_eta", 8, NULL, r->peer_eta, 2},
                   {"ratio", 6, NULL, r->peer_ns / r->ns, 3}}};
}

/* Large figures are written out in full, which reads better in a column than an exponent. */
static void print_cell(FILE *file, const cell *c, int width, int digits) {
    if (c->text || isnan(c->number))
        fprintf(file, "%*s", width, c->text ? c->text : "-");
    else if (c->digits == 0 || (c->number >= pow(10, digits - 1) && c->number < INT32_MAX))
        fprintf(file, "%*.0f", width, c->number);
    else
        fprintf(file, "%*.*g", width, digits, c->number);
}

static void print_line(const report *to, const line *l, const char *peer, const char *device,
                       const char *hardware) {
    for (const cell *c = l->cells; c < l->cells + COLUMN_COUNT; c++) {
        print_cell(stdout, c, c->width, c->digits);
        putchar(' ');
        if (to->tsv) {
            print_cell(to->tsv, c, 0, TSV_DIGITS);
            fputc('\t', to->tsv);
        }
    }
    puts(peer);
    if (to->tsv)
        fprintf(to->tsv, "%s\t%s\t%s\n", peer, device, hardware);
    if (fflush(NULL) != 0)
        die("cannot write the results: %s", strerror(errno));
}

row blank_row(const char *suite, const char *job, char type, int64_t count, int threads) {
    row r = {.suite = suite, .job = job, .type = type, .count = count, .threads = threads};
    r.method = r.route = r.family = r.peer = "-";
    r.ns = r.flops = r.bytes = r.eta = r.refined = r.fallback = r.flagged = NAN;
    r.launches = r.workspace = r.peer_ns = r.peer_eta = NAN;
    return r;
}

report open_report(const bfly_queue *queue, const char *tsv_path) {
    const report to = {bfly_queue_name(queue),
                       bfly_queue_device(queue) == BFLY_DEVICE_CPU ? "cpu" : "gpu",
                       tsv_path ? fopen(tsv_path, "w") : NULL};
    if (tsv_path && !to.tsv)
        die("%s: %s", tsv_path, strerror(errno));
    printf("# bfly %s on %s\n"
           "# ns: per system or element. ratio: peer_ns / ns. refined, fallback: shares of the "
           "systems.\n"
           "# eta: the worst backward error in units of roundoff, in a sample of the batch.\n",
           bfly_version(), to.hardware);
    const row blank = blank_row("", "", '-', 0, 0);
    line headings = cells_of(&blank, "");
    for (cell *c = headings.cells; c < headings.cells + COLUMN_COUNT; c++)
        c->text = c->name;
    print_line(&to, &headings, "peer", "device", "hardware");
    return to;
}

void print_row(const report *to, const row *r) {
    const char type[] = {r->type, '\0'};
    const line l = cells_of(r, type);
    print_line(to, &l, r->peer, to->device, to->hardware);
}

void close_report(report *to) {
    if (to->tsv && fclose(to->tsv) != 0)
        die("cannot write the results: %s", strerror(errno));
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("bfly_bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void require(bfly_status status) {
    if (status < 0)
        die("%s", bfly_last_error());
}
