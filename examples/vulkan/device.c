#include "device.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 32, MOST_FAMILIES = 32, MOST_EXTENSIONS = 1024 };

static _Noreturn void stop(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(EXIT_FAILURE);
}

void check(VkResult result, const char *call) {
    if (result >= VK_SUCCESS)
        return;
    fprintf(stderr, "VkResult %d from ", (int)result);
    stop(call);
}

static bool find_family(VkPhysicalDevice physical, uint32_t *out_family) {
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[MOST_FAMILIES] = {0};
    uint32_t count = MOST_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (*out_family = 0; *out_family < count; ++*out_family)
        if ((families[*out_family].queueFlags & needed) == needed)
            return true;
    return false;
}

static int rank_of(VkPhysicalDeviceType type) {
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        return 3;
    return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : 2;
}

static bool choose_physical(device *gpu) {
    VkPhysicalDevice found[MOST_DEVICES];
    uint32_t count = MOST_DEVICES, family;
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, found) < VK_SUCCESS)
        return false;
    int best = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(found[i], &properties);
        if (rank_of(properties.deviceType) <= best || !find_family(found[i], &family))
            continue;
        best = rank_of(properties.deviceType);
        gpu->physical = found[i];
        gpu->properties = properties;
        gpu->family = family;
    }
    return best > 0;
}

static bool has_extension(VkPhysicalDevice physical, const char *name) {
    static VkExtensionProperties extensions[MOST_EXTENSIONS];
    uint32_t count = MOST_EXTENSIONS;
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

void device_open(device *gpu, const void *features) {
    VkApplicationInfo program = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                 .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &program};
    if (vkCreateInstance(&instance, NULL, &gpu->instance) != VK_SUCCESS || !choose_physical(gpu))
        stop("No Vulkan device can draw. Install your GPU's driver, or mesa-vulkan-drivers.");

    const char *calibration = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = gpu->family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = has_extension(gpu->physical, calibration),
                               .ppEnabledExtensionNames = &calibration};
    CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->handle));
    vkGetDeviceQueue(gpu->handle, gpu->family, 0, &gpu->queue);
}

void device_close(const device *gpu) {
    vkDestroyDevice(gpu->handle, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

VkDeviceMemory device_allocate(const device *gpu, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);
    for (uint32_t type = 0; type < kinds.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1) ||
            (kinds.memoryTypes[type].propertyFlags & flags) != flags)
            continue;
        VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size,
                                     .memoryTypeIndex = type};
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(gpu->handle, &info, NULL, &memory));
        return memory;
    }
    stop("The device has no suitable memory.");
}

VkCommandPool device_make_pool(const device *gpu) {
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = gpu->family};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(gpu->handle, &info, NULL, &pool));
    return pool;
}

VkCommandBuffer device_make_commands(const device *gpu, VkCommandPool pool) {
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(gpu->handle, &info, &commands));
    return commands;
}

void begin_commands(VkCommandBuffer commands) {
    VkCommandBufferBeginInfo once = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CHECK(vkBeginCommandBuffer(commands, &once));
}

void device_submit(const device *gpu, VkCommandBuffer commands, VkFence fence) {
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(gpu->queue, 1, &submit, fence));
}
