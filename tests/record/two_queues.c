/* A Vulkan layer that gives a software driver a second queue, which feeds the first. It serves one
 * instance and one device. With NO_TIMESTAMPS in the environment, the queues have none. */
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

static VkInstance instance;
static PFN_vkGetInstanceProcAddr next_for_instance;
static PFN_vkGetDeviceProcAddr next_for_device;
static VkQueue first;
static void *second; /* a dispatchable handle points at the loader's pointer */

#define FUNCTIONS(X)                                                                               \
    X(GetDeviceQueue)                                                                              \
    X(QueueSubmit) X(QueueWaitIdle) X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice)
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
    FIND_FOR_DEVICE(GetDeviceQueue)
    FIND_FOR_DEVICE(QueueSubmit)
    FIND_FOR_DEVICE(QueueWaitIdle)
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

static PFN_vkVoidFunction my_GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction own(const char *name) {
#define OFFER(function)                                                                            \
    if (strcmp(name, "vk" #function) == 0)                                                         \
        return (PFN_vkVoidFunction)my_##function;
    FUNCTIONS(OFFER)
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
