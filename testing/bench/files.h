/* A folder of real systems, to be timed in place of generated ones. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include "workload.h"

typedef struct {
    char name[32]; /* the file's, cut short and made safe to print in a table */
    test_workload systems;
} system_file;

/* Reads the folder's .npy files in order of name, and returns their number. Ends the program with a
 * message if there is none, or one is not as workload.h describes. */
int read_files(const char *folder, system_file **files);
void free_files(system_file *files, int count);

#endif
