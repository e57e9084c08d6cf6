/* Shortens C++ signatures to the function's name and whatever tells it from the others:
 *
 *   void at::native::vectorized_elementwise_kernel<(int)4, at::native::FillFunctor<float>,
 * ...>(...) → vectorized_elementwise_kernel<FillFunctor>
 *
 * Different names stay different. */
#ifndef PTM_BASE_SHORT_NAMES_H
#define PTM_BASE_SHORT_NAMES_H

#include "base/arena.h"

/* Replaces each name in place. They may repeat, or be NULL. */
ptm_status ptm_shorten_names(ptm_arena *arena, const char **names, size_t count);

#endif
