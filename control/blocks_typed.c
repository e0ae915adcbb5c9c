/* Gives the building blocks their names in s, d, c and z. */
#include "blocks.h"

#define TYPED(name) bfly_s##name
#define TYPE BFLY_S
#define T float
#include "blocks_typed.h"

#define TYPED(name) bfly_d##name
#define TYPE BFLY_D
#define T double
#include "blocks_typed.h"

#define TYPED(name) bfly_c##name
#define TYPE BFLY_C
#define T bfly_cfloat
#include "blocks_typed.h"

#define TYPED(name) bfly_z##name
#define TYPE BFLY_Z
#define T bfly_cdouble
#include "blocks_typed.h"
