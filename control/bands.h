/* Bands: with mixed sizes, neighbouring orders that are solved together, as copies padded to the
 * largest of them. That pays where a job for each order would leave the device idle. */
#ifndef BFLY_CONTROL_BANDS_H
#define BFLY_CONTROL_BANDS_H

#include "plan.h"

/* A band's run takes the workspace: the solver's own, then `room` for one round of copies. */
struct bfly_band {
    int groups; /* from the one that holds the band */
    int64_t count;
    bfly_spec spec;
    void *solver;
    size_t room_offset, room;
};

/* Gives bands to a plan's groups, where that is faster, and enlarges workspace_bytes for them. */
bfly_status bfly_make_bands(bfly_plan *plan, const bfly_options *options);
void bfly_band_destroy(const bfly_plan *plan, bfly_band *band);

/* Solves the systems of the band that starts at `group`. `job` is as bfly_padding_ops takes it. */
bfly_status bfly_run_band(const bfly_plan *plan, const bfly_group *group, bfly_job job);

#endif
