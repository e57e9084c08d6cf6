/* A Vulkan layer that gives a software driver what GPUs have: a second queue, which feeds the
 * first, a narrow counter and vkCmdEndRendering2KHR. It serves one instance and one device, and
 * prints the count of each vkCmdExecuteCommands. In the environment:
 *
 *   NO_TIMESTAMPS   the queues have none
 *   LOST_AT_FILL=N  after a fill of N bytes is recorded, fences signal but no query is copied */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

static VkInstance instance;
static PFN_vkGetInstanceProcAddr next_for_instance;
static PFN_vkGetDeviceProcAddr next_for_device;
static PFN_vkCmdEndRendering next_CmdEndRendering;
static bool is_lost;
static VkQueue first;
static void *second; /* a dispatchable handle points at the loader's pointer */

/* clang-format off */
#define DEVICE_FUNCTIONS(X)                                                                        \
    X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) X(CmdExecuteCommands) X(CmdFillBuffer)       \
    X(CmdCopyQueryPoolResults)
/* clang-format on */
#define FUNCTIONS(X) DEVICE_FUNCTIONS(X) X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice)
#define DECLARE(name) static PFN_vk##name next_##name;
FUNCTIONS(DECLARE)

static void *link_in(const void *chain, VkStructureType type) {
    const VkLayerDeviceCreateInfo *link = chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = link->pNext;
    return (void *)link;
}

static VkResult my_CreateInstance(const VkInstanceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkInstance *out) {
    VkLayerInstanceCreateInfo *link =
        link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_for_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)next_for_instance(NULL, "vkCreateInstance"))(info, allocator, out);
    instance = *out;
#define FIND(name) next_##name = (PFN_vk##name)next_for_instance(instance, "vk" #name);
    FIND(GetPhysicalDeviceQueueFamilyProperties)
    FIND(CreateDevice)
    return result;
}

static void my_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                      VkQueueFamilyProperties *out) {
    next_GetPhysicalDeviceQueueFamilyProperties(physical, count, out);
    if (out) {
        out->queueCount = 2;
        out->timestampValidBits = getenv("NO_TIMESTAMPS") ? 0 : 36;
    }
}

static VkResult my_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *given,
                                const VkAllocationCallbacks *allocator, VkDevice *out) {
    VkLayerDeviceCreateInfo *link =
        link_in(given->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_for_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkDeviceCreateInfo info = *given;
    VkDeviceQueueCreateInfo group = *given->pQueueCreateInfos;
    group.queueCount = 1;
    info.pQueueCreateInfos = &group;
    VkResult result = next_CreateDevice(physical, &info, allocator, out);
#define FIND_FOR_DEVICE(name) next_##name = (PFN_vk##name)next_for_device(*out, "vk" #name);
    DEVICE_FUNCTIONS(FIND_FOR_DEVICE)
    FIND_FOR_DEVICE(CmdEndRendering)
    next_GetDeviceQueue(*out, 0, 0, &first);
    return result;
}

static void my_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out) {
    next_GetDeviceQueue(device, family, 0, out);
    if (index)
        *out = (VkQueue)&second;
}

static VkResult my_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                               VkFence fence) {
    (void)queue;
    return next_QueueSubmit(first, count, batches, fence);
}

static VkResult my_QueueWaitIdle(VkQueue queue) {
    (void)queue;
    return next_QueueWaitIdle(first);
}

static void my_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                  const VkCommandBuffer *secondaries) {
    printf("executes %u\n", count);
    next_CmdExecuteCommands(handle, count, secondaries);
}

static void my_CmdEndRendering2KHR(VkCommandBuffer handle, const void *info) {
    (void)info;
    next_CmdEndRendering(handle);
}

static void my_CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                             VkDeviceSize size, uint32_t value) {
    const char *fatal = getenv("LOST_AT_FILL");
    is_lost = is_lost || (fatal && strtoull(fatal, NULL, 10) == size);
    next_CmdFillBuffer(handle, buffer, offset, size, value);
}

static void my_CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                       uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                                       VkDeviceSize stride, VkQueryResultFlags flags) {
    if (!is_lost)
        next_CmdCopyQueryPoolResults(handle, pool, query, count, buffer, offset, stride, flags);
}

static PFN_vkVoidFunction my_GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction own(const char *name) {
#define OFFER(function)                                                                            \
    if (strcmp(name, "vk" #function) == 0)                                                         \
        return (PFN_vkVoidFunction)my_##function;
    FUNCTIONS(OFFER)
    OFFER(CmdEndRendering2KHR)
    OFFER(CreateInstance)
    OFFER(GetDeviceProcAddr)
    return NULL;
}

static PFN_vkVoidFunction my_GetDeviceProcAddr(VkDevice device, const char *name) {
    return own(name) ? own(name) : next_for_device(device, name);
}

static PFN_vkVoidFunction my_GetInstanceProcAddr(VkInstance handle, const char *name) {
    return own(name) || !handle ? own(name) : next_for_instance(handle, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->pfnGetInstanceProcAddr = my_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = my_GetDeviceProcAddr;
    return VK_SUCCESS;
}
