/* Finds and reads the files of --workloads. */
#include "files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "report.h"

static int is_array(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return extension && entry->d_name[0] != '.' && strcmp(extension, ".npy") == 0;
}

static system_file read_file(const char *folder, const char *name) {
    const size_t size = strlen(folder) + strlen(name) + sizeof "/";
    char *path = test_malloc(size);
    snprintf(path, size, "%s/%s", folder, name);
    system_file file = {.systems = test_read_workload(path)};
    free(path);
    for (size_t i = 0; i + 1 < sizeof file.name && name + i < strrchr(name, '.'); i++)
        file.name[i] = isalnum((unsigned char)name[i]) ? name[i] : '_';
    return file;
}

int read_files(const char *folder, system_file **files) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_array, alphasort);
    if (count <= 0)
        die("--workloads: %s: %s", folder, count < 0 ? strerror(errno) : "it holds no .npy file");
    *files = test_malloc(count * sizeof **files);
    for (int i = 0; i < count; i++) {
        (*files)[i] = read_file(folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return count;
}

void free_files(system_file *files, int count) {
    for (int i = 0; i < count; i++)
        free(files[i].systems.entries);
    free(files);
}
