/* The renderer of docs/guides/renderer.md, whose blocks of C are the numbered files. Its passes
 * only fill a buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "1.c"

enum { FRAMES = 20, BUFFER_SIZE = 1 << 20 };

static VkBuffer buffer;

static void check(VkResult result) {
    if (result < 0)
        exit(1);
}

static VkDevice make_device(VkPhysicalDevice physical_device) {
    const char *extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    VkDevice device;
    check(vkCreateDevice(physical_device, &info, NULL, &device));
    return device;
}

static void make_buffer(VkDevice device) {
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_SIZE,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo room = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = BUFFER_SIZE};
    VkDeviceMemory memory;
    check(vkCreateBuffer(device, &info, NULL, &buffer));
    check(vkAllocateMemory(device, &room, NULL, &memory));
    check(vkBindBufferMemory(device, buffer, memory, 0));
}

static VkCommandBuffer make_commands(VkDevice device) {
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    check(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    check(vkAllocateCommandBuffers(device, &info, &commands));
    return commands;
}

static void begin_commands(VkCommandBuffer commands) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &info));
}

static void submit_commands(VkQueue queue, VkCommandBuffer commands) {
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    check(vkEndCommandBuffer(commands));
    check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
}

static void draw(VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 0);
}

#define draw_shadows draw
#define draw_models draw
#define draw_sky draw

int main(void) {
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo =
                                     &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                          .apiVersion = VK_API_VERSION_1_1}};
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkQueue queue;
    uint32_t queue_family = 0;
    check(vkCreateInstance(&info, NULL, &instance));
    check(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical_device));
    VkDevice device = make_device(physical_device);
    vkGetDeviceQueue(device, queue_family, 0, &queue);
    make_buffer(device);
    VkCommandBuffer commands = make_commands(device);
#include "2.c"
    for (int frame = 0; frame < FRAMES; frame++) {
#include "3.c"
        check(vkQueueWaitIdle(queue));
    }
#include "4.c"
#include "5.c"
}
