/* A Vulkan device with one queue and no window. Nothing here is about timing. */
#ifndef EXAMPLE_DEVICE_H
#define EXAMPLE_DEVICE_H

#include <vulkan/vulkan_core.h>

typedef struct device {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice handle;
    VkQueue queue;
    uint32_t family;
} device;

/* Ends the program if the call fails. */
#define CHECK(call) check(call, #call)
void check(VkResult result, const char *call);

/* Takes the best GPU, or else a software driver. `features` is a pNext chain, or NULL. */
void device_open(device *gpu, const void *features);
void device_close(const device *gpu);

VkDeviceMemory device_allocate(const device *gpu, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags);

/* Its command buffers can be begun again one by one. */
VkCommandPool device_make_pool(const device *gpu);
VkCommandBuffer device_make_commands(const device *gpu, VkCommandPool pool);

void begin_commands(VkCommandBuffer commands);

/* Ends the command buffer and submits it. `fence` may be null. */
void device_submit(const device *gpu, VkCommandBuffer commands, VkFence fence);

#endif
