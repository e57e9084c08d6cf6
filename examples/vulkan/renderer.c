#include "renderer.h"

#include "stage.h"

#include <stdlib.h>

/* The build compiles each of shaders/ to an array. */
#include "bloom_down_frag.h"
#include "bloom_up_frag.h"
#include "cubes_frag.h"
#include "cubes_vert.h"
#include "screen_vert.h"
#include "tonemap_comp.h"

#define SHADER(words) ((shader){words, sizeof(words)})

enum { CUBE_VERTICES = 36, CUBES = 12 * 12 + 1 /* the last is the ground */, GROUP_SIZE = 8 };

struct renderer {
    const device *gpu;
    constants values;
    stage shadow, main, down[BLOOM_LEVELS], up[BLOOM_LEVELS - 1], tonemap;
    VkBuffer picture;
    VkDeviceMemory memory;
    void *pixels;
};

static void make_picture(renderer *scene) {
    const device *gpu = scene->gpu;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = sizeof(uint32_t) * WIDTH * HEIGHT,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CHECK(vkCreateBuffer(gpu->handle, &info, NULL, &scene->picture));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->handle, scene->picture, &needs);
    scene->memory = device_allocate(
        gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu->handle, scene->picture, scene->memory, 0));
    CHECK(vkMapMemory(gpu->handle, scene->memory, 0, VK_WHOLE_SIZE, 0, &scene->pixels));
}

static const image *add_bloom(stage *made, const device *gpu, int level, shader fragment,
                              const image *from, const image *added) {
    stage_create(made, gpu,
                 (stage_plan){.size = {WIDTH / (2U << level), HEIGHT / (2U << level)},
                              .has_colour = true,
                              .vertex = SHADER(screen_vert),
                              .fragment = fragment,
                              .inputs = {from, added}});
    return &made->colour;
}

renderer *renderer_create(const device *gpu, quality level) {
    renderer *scene = calloc(1, sizeof *scene);
    if (!scene)
        abort();
    scene->gpu = gpu;
    scene->values.shadow_radius = level.shadow_radius;
    stage_create(&scene->shadow, gpu,
                 (stage_plan){.size = {level.shadow_size, level.shadow_size},
                              .has_depth = true,
                              .vertex = SHADER(cubes_vert)});
    stage_create(&scene->main, gpu,
                 (stage_plan){.size = {WIDTH, HEIGHT},
                              .has_colour = true,
                              .has_depth = true,
                              .vertex = SHADER(cubes_vert),
                              .fragment = SHADER(cubes_frag),
                              .inputs = {&scene->shadow.depth}});
    const image *glow = &scene->main.colour;
    for (int i = 0; i < BLOOM_LEVELS; i++)
        glow = add_bloom(&scene->down[i], gpu, i, SHADER(bloom_down_frag), glow, NULL);
    for (int i = BLOOM_LEVELS - 2; i >= 0; i--)
        glow =
            add_bloom(&scene->up[i], gpu, i, SHADER(bloom_up_frag), glow, &scene->down[i].colour);
    make_picture(scene);
    stage_create(&scene->tonemap, gpu,
                 (stage_plan){.compute = SHADER(tonemap_comp),
                              .inputs = {&scene->main.colour, glow},
                              .output = scene->picture});
    return scene;
}

void renderer_destroy(renderer *scene) {
    const device *gpu = scene->gpu;
    stage_destroy(&scene->shadow, gpu);
    stage_destroy(&scene->main, gpu);
    for (int i = 0; i < BLOOM_LEVELS; i++)
        stage_destroy(&scene->down[i], gpu);
    for (int i = 0; i < BLOOM_LEVELS - 1; i++)
        stage_destroy(&scene->up[i], gpu);
    stage_destroy(&scene->tonemap, gpu);
    vkDestroyBuffer(gpu->handle, scene->picture, NULL);
    vkFreeMemory(gpu->handle, scene->memory, NULL);
    free(scene);
}

void draw_shadow(renderer *scene, VkCommandBuffer commands, float seconds) {
    scene->values.seconds = seconds;
    constants values = {.seconds = seconds, .from_sun = true};
    stage_draw(&scene->shadow, commands, values, CUBE_VERTICES, CUBES - 1);
}

void draw_main(const renderer *scene, VkCommandBuffer commands) {
    stage_draw(&scene->main, commands, scene->values, CUBE_VERTICES, CUBES);
}

void draw_bloom_down(const renderer *scene, VkCommandBuffer commands, int level) {
    stage_draw(&scene->down[level], commands, (constants){.threshold = level == 0 ? 1 : 0}, 3, 1);
}

void draw_bloom_up(const renderer *scene, VkCommandBuffer commands, int level) {
    stage_draw(&scene->up[level], commands, scene->values, 3, 1);
}

void dispatch_tonemap(const renderer *scene, VkCommandBuffer commands) {
    stage_bind(&scene->tonemap, commands, scene->values);
    vkCmdDispatch(commands, (WIDTH + GROUP_SIZE - 1) / GROUP_SIZE,
                  (HEIGHT + GROUP_SIZE - 1) / GROUP_SIZE, 1);
    VkMemoryBarrier written = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask =
                                   VK_ACCESS_HOST_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                         &written, 0, NULL, 0, NULL);
}

const uint8_t *renderer_pixels(const renderer *scene) {
    return scene->pixels;
}
