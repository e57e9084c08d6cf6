/* Times the passes of a headless Vulkan renderer. Every call to the timer is in this file. */
#include "renderer.h"

#include <passtime/timer_vulkan.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES_IN_FLIGHT = 2 };
enum { SHADOW, MAIN, BLOOM, BLOOM_DOWN, BLOOM_UP, TONEMAP, PASS_COUNT };

static const char *const pass_names[PASS_COUNT] = {"shadow",     "main",     "bloom",
                                                   "bloom down", "bloom up", "tonemap"};
static const quality qualities[] = {{"low", 512, 0}, {"medium", 1024, 1}, {"high", 2048, 3}};

typedef struct settings {
    quality level;
    long frames;
    const char *capture, *picture;
} settings;

typedef struct program {
    device gpu;
    renderer *scene;
    ptm_timer *timer;
    ptm_name names[PASS_COUNT];
} program;

static void print_message(void *user, const char *message) {
    (void)user;
    fprintf(stderr, "timer: %s\n", message);
}

/* If this fails the timer is NULL, and the program draws as before. */
static ptm_timer_status start_timer(program *app, const char *capture) {
    ptm_vulkan_device vulkan = {.size = sizeof vulkan,
                                .instance = app->gpu.instance,
                                .physical_device = app->gpu.physical,
                                .device = app->gpu.handle,
                                .queues = {{app->gpu.queue, app->gpu.family}}};
    ptm_timer_options options = {
        .size = sizeof options, .path = capture, .flags = PTM_TIMER_LAUNCHES, .log = print_message};
    ptm_timer_status status = ptm_vulkan_create(&vulkan, &options, &app->timer);
    for (int i = 0; i < PASS_COUNT; i++)
        app->names[i] = ptm_timer_name(app->timer, pass_names[i]);
    return status;
}

static void record_frame(program *app, VkCommandBuffer commands, float seconds) {
    ptm_timer *timer = app->timer;
    ptm_pass pass = ptm_vulkan_begin(timer, commands, app->names[SHADOW], PTM_NO_PARENT);
    draw_shadow(app->scene, commands, seconds);
    ptm_vulkan_end(timer, commands, pass);

    pass = ptm_vulkan_begin(timer, commands, app->names[MAIN], PTM_NO_PARENT);
    draw_main(app->scene, commands);
    ptm_vulkan_end(timer, commands, pass);

    ptm_pass bloom = ptm_vulkan_begin(timer, commands, app->names[BLOOM], PTM_NO_PARENT);
    for (int level = 0; level < BLOOM_LEVELS; level++) {
        pass = ptm_vulkan_begin(timer, commands, app->names[BLOOM_DOWN], bloom);
        draw_bloom_down(app->scene, commands, level);
        ptm_vulkan_end(timer, commands, pass);
    }
    for (int level = BLOOM_LEVELS - 2; level >= 0; level--) {
        pass = ptm_vulkan_begin(timer, commands, app->names[BLOOM_UP], bloom);
        draw_bloom_up(app->scene, commands, level);
        ptm_vulkan_end(timer, commands, pass);
    }
    ptm_vulkan_end(timer, commands, bloom);

    pass = ptm_vulkan_begin(timer, commands, app->names[TONEMAP], PTM_NO_PARENT);
    dispatch_tonemap(app->scene, commands);
    ptm_vulkan_end(timer, commands, pass);
}

static void run_frames(program *app, long count) {
    const device *gpu = &app->gpu;
    VkCommandPool pool = device_make_pool(gpu);
    VkCommandBuffer commands[FRAMES_IN_FLIGHT];
    VkFence fences[FRAMES_IN_FLIGHT];
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) {
        VkFenceCreateInfo done = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL,
                                  VK_FENCE_CREATE_SIGNALED_BIT};
        CHECK(vkCreateFence(gpu->handle, &done, NULL, &fences[i]));
        commands[i] = device_make_commands(gpu, pool);
    }
    for (long frame = 0; frame < count; frame++) {
        long turn = frame % FRAMES_IN_FLIGHT;
        CHECK(vkWaitForFences(gpu->handle, 1, &fences[turn], VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(gpu->handle, 1, &fences[turn]));

        ptm_timer_begin_frame(app->timer);
        begin_commands(commands[turn]);
        record_frame(app, commands[turn], (float)frame / 60);
        device_submit(gpu, commands[turn], fences[turn]);
        ptm_timer_end_frame(app->timer);
    }
    CHECK(vkDeviceWaitIdle(gpu->handle));
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        vkDestroyFence(gpu->handle, fences[i], NULL);
    vkDestroyCommandPool(gpu->handle, pool, NULL);
}

static void print_row(const char *name, ptm_reason reason, const ptm_pass_stats *stats) {
    if (reason == PTM_TIMED)
        printf("%-10s %8.3f %8.3f %8.3f %8.3f\n", name, (double)stats->last_ns / 1e6,
               (double)stats->mean_ns / 1e6, (double)stats->p95_ns / 1e6,
               (double)stats->max_ns / 1e6);
    else
        printf("%-10s %s\n", name, ptm_reason_text(reason));
}

/* What an overlay would show. Any thread may do this, at any time. */
static void print_overlay(const program *app) {
    ptm_pass_stats stats;
    printf("%-10s %8s %8s %8s %8s\n", "ms", "last", "mean", "p95", "max");
    for (int i = 0; i < PASS_COUNT; i++)
        print_row(pass_names[i], ptm_timer_stats(app->timer, app->names[i], &stats), &stats);
    print_row("frame", ptm_timer_span_stats(app->timer, &stats), &stats);
}

static bool save_picture(const uint8_t *pixels, const char *path) {
    FILE *file = fopen(path, "wb");
    if (file) {
        fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            fwrite(pixels + 4 * i, 3, 1, file);
        if (fclose(file) == 0)
            return true;
    }
    perror(path);
    return false;
}

static bool read_option(settings *chosen, const char *name, const char *value) {
    if (strcmp(name, "-o") == 0)
        return (chosen->capture = value) != NULL;
    if (strcmp(name, "--picture") == 0)
        return (chosen->picture = value) != NULL;
    if (value && strcmp(name, "--frames") == 0) {
        char *end;
        chosen->frames = strtol(value, &end, 10);
        return !*end && chosen->frames > 0;
    }
    for (size_t i = 0; value && i < sizeof qualities / sizeof *qualities; i++) {
        chosen->level = qualities[i];
        if (strcmp(name, "--quality") == 0 && strcmp(value, chosen->level.name) == 0)
            return true;
    }
    return false;
}

int main(int argc, char **argv) {
    settings chosen = {.level = qualities[1], .frames = 120};
    for (int i = 1; i < argc; i += 2) {
        if (read_option(&chosen, argv[i], argv[i + 1]))
            continue;
        fprintf(stderr,
                "Usage: %s [--quality low|medium|high] [--frames N] [-o FILE.passtime] "
                "[--picture FILE.ppm]\n",
                argv[0]);
        return 2;
    }
    program app;
    device_open(&app.gpu, NULL);
    app.scene = renderer_create(&app.gpu, chosen.level);
    bool good = start_timer(&app, chosen.capture) == PTM_TIMER_OK;
    run_frames(&app, chosen.frames);

    printf("%ld frames at %s quality on %s\n", chosen.frames, chosen.level.name,
           app.gpu.properties.deviceName);
    ptm_timer_resolve(app.timer);
    print_overlay(&app);
    if (ptm_timer_destroy(app.timer) != PTM_TIMER_OK)
        good = false;
    if (chosen.picture && !save_picture(renderer_pixels(app.scene), chosen.picture))
        good = false;
    renderer_destroy(app.scene);
    device_close(&app.gpu);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
