/* Turning cubes under a sun, with shadows and bloom. Nothing here is about timing. */
#ifndef EXAMPLE_RENDERER_H
#define EXAMPLE_RENDERER_H

#include "device.h"

enum { WIDTH = 480, HEIGHT = 270, BLOOM_LEVELS = 4 };

typedef struct quality {
    const char *name;
    uint32_t shadow_size;  /* of the map, in texels a side */
    int32_t shadow_radius; /* of the main pass's filter, in texels */
} quality;

typedef struct renderer renderer;

renderer *renderer_create(const device *gpu, quality level);
void renderer_destroy(renderer *scene);

/* A frame's passes, in order. The bloom goes down from level 0, and up again from the last level
 * but one. */
void draw_shadow(renderer *scene, VkCommandBuffer commands, float seconds);
void draw_main(const renderer *scene, VkCommandBuffer commands);
void draw_bloom_down(const renderer *scene, VkCommandBuffer commands, int level);
void draw_bloom_up(const renderer *scene, VkCommandBuffer commands, int level);
void dispatch_tonemap(const renderer *scene, VkCommandBuffer commands);

/* The last frame as rows of RGBA bytes, once the device is idle. */
const uint8_t *renderer_pixels(const renderer *scene);

#endif
