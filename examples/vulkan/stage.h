/* A stage is one pipeline with all that it needs: its inputs, and the images that it draws to. */
#ifndef EXAMPLE_STAGE_H
#define EXAMPLE_STAGE_H

#include "device.h"

#include <stdbool.h>

typedef struct shader {
    const uint32_t *code;
    size_t size;
} shader;

typedef struct image {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view;
    VkSampler sampler;
} image;

/* Every shader's push constants. */
typedef struct constants {
    float seconds;
    int32_t shadow_radius;
    int32_t from_sun;
    float threshold;
} constants;

typedef struct stage_plan {
    VkExtent2D size;
    bool has_colour, has_depth;
    shader vertex, fragment, compute; /* the first one or two, or else the last */
    const image *inputs[2];           /* bindings 0 and 1 */
    VkBuffer output;                  /* binding 2 */
} stage_plan;

typedef struct stage {
    stage_plan plan;
    image colour, depth;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} stage;

void stage_create(stage *made, const device *gpu, stage_plan plan);
void stage_destroy(const stage *made, const device *gpu);

void stage_bind(const stage *made, VkCommandBuffer commands, constants values);

/* One render pass, which leaves its images ready to be sampled. */
void stage_draw(const stage *made, VkCommandBuffer commands, constants values, uint32_t vertices,
                uint32_t instances);

#endif
