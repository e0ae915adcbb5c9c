/* Loads and launches the kernels of build.py. */
#include "peer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../bench.h"

enum { LINE_BYTES = 128 };

static struct {
    const void *kernel;
    unsigned long systems, threads, shared_bytes; /* of a thread block */
} chosen;

static bool find_in_index(const char *folder, const char *name) {
    char path[PATH_MAX], line[LINE_BYTES];
    snprintf(path, sizeof path, "%s/index", folder);
    FILE *index = fopen(path, "r");
    if (!index)
        die("BFLY_CUSOLVERDX: %s: %s", path, strerror(errno));
    bool found = false;
    while (!found && fgets(line, sizeof line, index))
        found = strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ';
    fclose(index);
    if (!found)
        return false;
    char *rest = line + strlen(name);
    chosen.systems = strtoul(rest, &rest, 0);
    chosen.threads = strtoul(rest, &rest, 0);
    chosen.shared_bytes = strtoul(rest, &rest, 0);
    if (chosen.systems == 0)
        die("%s: the line of %s is damaged", path, name);
    return true;
}

static void load(const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.cubin", folder, name);
#if CUDART_VERSION >= 13000
    static cudaLibrary_t library;
    cudaKernel_t kernel = NULL;
    cudaError_t error = library ? cudaLibraryUnload(library) : cudaSuccess;
    if (!error)
        error = cudaLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0);
    if (!error)
        error = cudaLibraryGetKernel(&kernel, library, "peer");
    if (!error)
        error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     (int)chosen.shared_bytes);
    if (error)
        die("%s: %s", path, cudaGetErrorString(error));
    chosen.kernel = kernel;
#else
    die("%s: only a build with CUDA 13 can load it", path);
#endif
}

bool cusolverdx_suits(const char *function, const peer_arrays *p) {
    const char *folder = getenv("BFLY_CUSOLVERDX");
    char name[LINE_BYTES];
    snprintf(name, sizeof name, "%s_%c%d", function, test_letter(p->type), p->n);
    if (!folder || p->nrhs != 1 || p->op != BFLY_NO_TRANS || !find_in_index(folder, name))
        return false;
    load(folder, name);
    return true;
}

cudaError_t cusolverdx_run(const peer_arrays *p, cudaStream_t stream) {
    void *A = p->A, *X = p->X;
    int *info = p->info, count = p->count;
    void *arguments[] = {(void *)&A, (void *)&X, (void *)&info, &count};
    const dim3 blocks = {(count + chosen.systems - 1) / chosen.systems, 1, 1};
    const dim3 threads = {chosen.threads, 1, 1};
    return cudaLaunchKernel(chosen.kernel, blocks, threads, arguments, chosen.shared_bytes, stream);
}
