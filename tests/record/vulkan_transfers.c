/* Passes one row of texels through every kind of transfer, moving it along each time, and
 * prints what arrives. An argument that the layer passed down wrongly would change that. */
#include "examples/vulkan/device.h"

#include <stdbool.h>
#include <stdio.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define GENERAL VK_IMAGE_LAYOUT_GENERAL

enum { WIDTH = 16, ROW_BYTES = WIDTH * 4, MOVED = 4 /* texels */ };

static const VkImageSubresourceRange colour = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
static const VkImageSubresourceRange depth = {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1};
static const VkImageSubresourceLayers layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
static const VkExtent3D moved = {MOVED, 1, 1};

static device gpu;
static VkCommandBuffer commands;

static void open_device(void) {
    VkApplicationInfo program = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &program};
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                     .pQueuePriorities = (float[]){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    CHECK(vkCreateInstance(&instance, NULL, &gpu.instance));
    CHECK(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical));
    CHECK(vkCreateDevice(gpu.physical, &info, NULL, &gpu.handle));
    vkGetDeviceQueue(gpu.handle, 0, 0, &gpu.queue);
}

static VkImage make_image(VkImageSubresourceRange range, VkSampleCountFlagBits samples) {
    bool is_depth = range.aspectMask == depth.aspectMask;
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = is_depth ? VK_FORMAT_D16_UNORM : VK_FORMAT_R8G8B8A8_UNORM,
                              .extent = {WIDTH, 1, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = samples,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImage image;
    VkMemoryRequirements needs;
    CHECK(vkCreateImage(gpu.handle, &info, NULL, &image));
    vkGetImageMemoryRequirements(gpu.handle, image, &needs);
    CHECK(vkBindImageMemory(gpu.handle, image, device_allocate(&gpu, needs, 0), 0));
    VkImageMemoryBarrier layout = {TYPE(IMAGE_MEMORY_BARRIER), .newLayout = GENERAL, .image = image,
                                   .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .subresourceRange = range};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &layout);
    return image;
}

/* The command buffer, once all that is in it has finished. */
static VkCommandBuffer then(void) {
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
                         NULL, 0, NULL);
    return commands;
}

/* The texels go from the buffer's start to the fifth texel of `a`, and back to byte 16. */
static void use_first_forms(VkBuffer buffer, VkImage a, VkImage b) {
    vkCmdCopyBufferToImage(then(), buffer, a, GENERAL, 1,
                           &(VkBufferImageCopy){0, 0, 0, layer, {2, 0, 0}, moved});
    vkCmdCopyImage(then(), a, GENERAL, b, GENERAL, 1,
                   &(VkImageCopy){layer, {2, 0, 0}, layer, {3, 0, 0}, moved});
    VkImageBlit blit = {
        layer, {{3, 0, 0}, {3 + MOVED, 1, 1}}, layer, {{4, 0, 0}, {4 + MOVED, 1, 1}}};
    vkCmdBlitImage(then(), b, GENERAL, a, GENERAL, 1, &blit, VK_FILTER_NEAREST);
    vkCmdCopyImageToBuffer(then(), a, GENERAL, buffer, 1,
                           &(VkBufferImageCopy){16, 0, 0, layer, {4, 0, 0}, moved});
}

/* They go on from byte 16 to the ninth texel of `a`, and all of that comes back. */
static void use_second_forms(VkBuffer buffer, VkImage a, VkImage b) {
    VkBufferCopy2 along = {VK_STRUCTURE_TYPE_BUFFER_COPY_2, NULL, 16, 32, 16};
    VkBufferImageCopy2 in = {
        VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2, NULL, 32, 0, 0, layer, {6, 0, 0}, moved};
    VkImageCopy2 copy = {
        VK_STRUCTURE_TYPE_IMAGE_COPY_2, NULL, layer, {6, 0, 0}, layer, {7, 0, 0}, moved};
    VkImageBlit2 blit = {VK_STRUCTURE_TYPE_IMAGE_BLIT_2, NULL,  layer,
                         {{7, 0, 0}, {7 + MOVED, 1, 1}}, layer, {{8, 0, 0}, {8 + MOVED, 1, 1}}};
    VkBufferImageCopy2 out = {
        VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2, NULL, 0, 0, 0, layer, {0, 0, 0}, {WIDTH, 1, 1}};
    vkCmdCopyBuffer2(then(), &(VkCopyBufferInfo2){VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, NULL,
                                                  buffer, buffer, 1, &along});
    vkCmdCopyBufferToImage2(
        then(), &(VkCopyBufferToImageInfo2){VK_STRUCTURE_TYPE_COPY_BUFFER_TO_IMAGE_INFO_2, NULL,
                                            buffer, a, GENERAL, 1, &in});
    vkCmdCopyImage2(then(), &(VkCopyImageInfo2){VK_STRUCTURE_TYPE_COPY_IMAGE_INFO_2, NULL, a,
                                                GENERAL, b, GENERAL, 1, &copy});
    vkCmdBlitImage2(then(), &(VkBlitImageInfo2){VK_STRUCTURE_TYPE_BLIT_IMAGE_INFO_2, NULL, b,
                                                GENERAL, a, GENERAL, 1, &blit, VK_FILTER_NEAREST});
    vkCmdCopyImageToBuffer2(
        then(), &(VkCopyImageToBufferInfo2){VK_STRUCTURE_TYPE_COPY_IMAGE_TO_BUFFER_INFO_2, NULL, a,
                                            GENERAL, buffer, 1, &out});
}

/* Leaves `target` with 255 in each texel's first byte. */
static void clear_and_resolve(VkImage target) {
    const VkExtent3D half = {WIDTH / 2, 1, 1};
    VkImage samples = make_image(colour, VK_SAMPLE_COUNT_4_BIT);
    VkImage depths = make_image(depth, VK_SAMPLE_COUNT_1_BIT);
    VkImageResolve2 right = {VK_STRUCTURE_TYPE_IMAGE_RESOLVE_2,
                             NULL,
                             layer,
                             {WIDTH / 2, 0, 0},
                             layer,
                             {WIDTH / 2, 0, 0},
                             half};
    vkCmdClearDepthStencilImage(then(), depths, GENERAL, &(VkClearDepthStencilValue){1, 0}, 1,
                                &depth);
    vkCmdClearColorImage(then(), samples, GENERAL, &(VkClearColorValue){{1, 0, 0, 0}}, 1, &colour);
    vkCmdResolveImage(then(), samples, GENERAL, target, GENERAL, 1,
                      &(VkImageResolve){layer, {0, 0, 0}, layer, {0, 0, 0}, half});
    vkCmdResolveImage2(then(),
                       &(VkResolveImageInfo2){VK_STRUCTURE_TYPE_RESOLVE_IMAGE_INFO_2, NULL, samples,
                                              GENERAL, target, GENERAL, 1, &right});
}

int main(void) {
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = ROW_BYTES,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkMemoryRequirements needs;
    open_device();
    CHECK(vkCreateBuffer(gpu.handle, &info, NULL, &buffer));
    vkGetBufferMemoryRequirements(gpu.handle, buffer, &needs);
    VkDeviceMemory memory = device_allocate(
        &gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu.handle, buffer, memory, 0));

    commands = device_make_commands(&gpu, device_make_pool(&gpu));
    begin_commands(commands);
    VkImage a = make_image(colour, VK_SAMPLE_COUNT_1_BIT);
    VkImage b = make_image(colour, VK_SAMPLE_COUNT_1_BIT);
    clear_and_resolve(a);
    vkCmdUpdateBuffer(then(), buffer, 0, 16, (uint32_t[MOVED]){1, 2, 3, 4});
    use_first_forms(buffer, a, b);
    use_second_forms(buffer, a, b);
    device_submit(&gpu, then(), VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(gpu.queue));

    const uint32_t *texels;
    CHECK(vkMapMemory(gpu.handle, memory, 0, ROW_BYTES, 0, (void **)&texels));
    for (size_t i = 0; i < WIDTH; i++)
        printf("%u ", texels[i]);
    return 0;
}
