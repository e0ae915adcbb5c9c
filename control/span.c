/* Overlap of strided spans, as a small problem in integers.
 *
 * Count a's repeats forwards from its first run, and b's backwards from its last. They share a byte
 * if some sum of whole pitches, x1 p1 + ... + x4 p4 with 0 <= x <= count - 1, comes within a run of
 * the distance between those two runs. */
#include "span.h"

enum { MAX_TERMS = 4, MAX_SEARCH_STEPS = 1 << 22 };

typedef struct {
    bfly_repeat terms[MAX_TERMS]; /* by rising pitch */
    int term_count;
    int steps;
} search;

/* From the first repeat to the last. */
static int64_t reach(bfly_repeat repeat) {
    return repeat.pitch * (repeat.count - 1);
}

static void insert_term(search *s, bfly_repeat term) {
    if (reach(term) == 0)
        return;
    int at = s->term_count++;
    for (; at > 0 && s->terms[at - 1].pitch > term.pitch; at--)
        s->terms[at] = s->terms[at - 1];
    s->terms[at] = term;
}

/* A term whose steps a finer one fills without a gap only makes that one longer. */
static void merge_terms(search *s) {
    int kept = 0;
    for (int t = 0; t < s->term_count; t++) {
        bfly_repeat term = s->terms[t], *finer = &s->terms[kept > 0 ? kept - 1 : 0];
        if (kept > 0 && term.pitch % finer->pitch == 0 && term.pitch / finer->pitch <= finer->count)
            finer->count += reach(term) / finer->pitch;
        else
            s->terms[kept++] = term;
    }
    s->term_count = kept;
}

/* Whether the first `terms` terms have a sum from low to high. */
static bool has_sum(search *s, int terms, int64_t low, int64_t high) {
    if (terms == 0 || high < 0)
        return low <= 0 && high >= 0;
    bfly_repeat term = s->terms[terms - 1];
    int64_t least = low; /* that this term must contribute */
    for (int t = 0; t < terms - 1; t++)
        least -= reach(s->terms[t]);
    for (int64_t x = least > 0 ? (least - 1) / term.pitch + 1 : 0;
         x < term.count && x * term.pitch <= high; x++)
        if (++s->steps > MAX_SEARCH_STEPS ||
            has_sum(s, terms - 1, low - x * term.pitch, high - x * term.pitch))
            return true;
    return false;
}

bool bfly_spans_overlap(const bfly_span *a, const bfly_span *b) {
    int64_t gap = (int64_t)((uintptr_t)b->start - (uintptr_t)a->start);
    int64_t a_reach = reach(a->inner) + reach(a->outer),
            b_reach = reach(b->inner) + reach(b->outer);
    if (gap >= a_reach + a->run || gap <= -(b_reach + b->run))
        return false;
    search s = {0};
    insert_term(&s, a->inner);
    insert_term(&s, a->outer);
    insert_term(&s, b->inner);
    insert_term(&s, b->outer);
    merge_terms(&s);
    return has_sum(&s, s.term_count, gap + b_reach - (a->run - 1), gap + b_reach + (b->run - 1));
}

bool bfly_span_overlaps_itself(const bfly_span *span) {
    if (span->outer.count == 1)
        return false;
    bfly_span first = *span, others = *span;
    first.outer.count = 1;
    others.start += span->outer.pitch;
    others.outer.count--;
    return bfly_spans_overlap(&first, &others);
}

bfly_span bfly_span_merged(bfly_span span) {
    const bfly_repeat once = {0, 1};
    if (span.outer.pitch == span.inner.pitch * span.inner.count) {
        span.inner.count *= span.outer.count;
        span.outer = once;
    }
    for (int level = 0; level < 2; level++)
        if (span.inner.count == 1 || span.inner.pitch == span.run) {
            span.run *= span.inner.count;
            span.inner = span.outer;
            span.outer = once;
        }
    return span;
}
