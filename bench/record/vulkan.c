/* Prints the host time of a render pass in nanoseconds: its begin and end, and its share of the
 * submit. With an argument it writes a pair of timestamps around each, as a profiler must. */
#include "bench/record/batches.h"
#include "examples/vulkan/device.h"

enum { BATCHES = 41, PASSES = 200 };

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static void record(VkCommandBuffer commands, const VkRenderPassBeginInfo *pass,
                   VkQueryPool queries) {
    const VkPipelineStageFlagBits bottom = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
    if (queries)
        vkCmdResetQueryPool(commands, queries, 0, 2 * PASSES);
    for (uint32_t i = 0; i < PASSES; i++) {
        if (queries)
            vkCmdWriteTimestamp(commands, bottom, queries, 2 * i);
        vkCmdBeginRenderPass(commands, pass, VK_SUBPASS_CONTENTS_INLINE);
        vkCmdEndRenderPass(commands);
        if (queries)
            vkCmdWriteTimestamp(commands, bottom, queries, 2 * i + 1);
    }
}

int main(int count, char **arguments) {
    (void)arguments;
    device gpu;
    device_open(&gpu, NULL);
    VkQueryPool queries = VK_NULL_HANDLE;
    VkQueryPoolCreateInfo queries_info = {TYPE(QUERY_POOL_CREATE_INFO),
                                          .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                          .queryCount = 2 * PASSES};
    if (count > 1)
        CHECK(vkCreateQueryPool(gpu.handle, &queries_info, NULL, &queries));
    VkRenderPassBeginInfo pass = {TYPE(RENDER_PASS_BEGIN_INFO), .renderArea.extent = {1, 1}};
    VkRenderPassCreateInfo pass_info = {TYPE(RENDER_PASS_CREATE_INFO), .subpassCount = 1,
                                        .pSubpasses = &(VkSubpassDescription){0}};
    CHECK(vkCreateRenderPass(gpu.handle, &pass_info, NULL, &pass.renderPass));
    VkFramebufferCreateInfo target = {TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = pass.renderPass,
                                      .width = 1, .height = 1, .layers = 1};
    CHECK(vkCreateFramebuffer(gpu.handle, &target, NULL, &pass.framebuffer));

    VkCommandBuffer commands = device_make_commands(&gpu, device_make_pool(&gpu));
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = thread_ns();
        begin_commands(commands);
        record(commands, &pass, queries);
        device_submit(&gpu, commands, VK_NULL_HANDLE);
        times[batch] = (thread_ns() - start) / PASSES;
        CHECK(vkQueueWaitIdle(gpu.queue));
    }
    report(times, BATCHES, PASSES);
    return 0;
}
